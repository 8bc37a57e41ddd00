package fix

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	// usualValues has null, and an empty and a filled value of each type that people give a scalar.
	usualValues = []any{nil, "", "word", "8080", int64(8080), int64(0), 1.5, true, false}
	// awkwardTexts are what one kind of quotes or another mishandles. toYaml folds a long one.
	awkwardTexts = []string{`a"b`, `a\b`, "a'b", strings.Repeat("many words ", 9) + "end"}
)

// probes returns the samples that try each input of a mend's line with other values.
func (f *fixer) probes(m *mend, c claim) []sample {
	all := []sample{{values: c.needs(), rigour: probes, label: "the inputs that reach the line"}}
	for _, input := range f.inputsOf(m, c) {
		with := func(value any, via string) sample {
			return sample{values: c.needs().With(input.Name, value), via: via, rigour: probes, probe: value, label: report.Witness(input.Name, value)}
		}
		values := slices.Concat(usualValues, input.Enum, input.Examples)
		if domain, known := properties.DomainNamed(c.finding.Domain); known && input.Name == c.finding.Input {
			for _, text := range awkwardTexts {
				if domain.Legal(text) {
					values = append(values, text)
				}
			}
		}
		for _, value := range values {
			if value == nil || input.Types.Allows(value) {
				all = append(all, with(value, ""))
			}
		}
		for i, via := range f.description.Deliveries {
			if number := int64(8080); i > 0 && input.Types.Allows(number) {
				all = append(all, with(number, via))
			}
		}
		// The chart may not render without the user's values, so its own default is tried among them.
		if own, ok := inputNamed(f.shipped, input.Name); ok && !reflect.DeepEqual(own.Default, input.Default) {
			s := with(own.Default, "")
			s.rigour, s.label = kept, "the chart's own default of "+own.Name
			all = append(all, s)
		}
	}
	return all
}

func inputNamed(description *pipelines.Description, name string) (pipelines.Input, bool) {
	for _, input := range description.Inputs {
		if input.Name == name || input.Name == listIndex.ReplaceAllString(name, "[*]") {
			input.Name = name
			return input, true
		}
	}
	return pipelines.Input{Name: name}, false
}

var (
	fieldChain   = regexp.MustCompile(`(?:\.\w+)+`)
	variableName = regexp.MustCompile(`\$\w+`)
	helperCall   = regexp.MustCompile(`\b(?:include|template) +("[^"]+")`)
)

// inputsOf returns the claim's input, and the others that its line may print.
// It goes by their names, since one too many costs only time.
func (f *fixer) inputsOf(m *mend, c claim) []pipelines.Input {
	var names []string
	if c.finding.Input != "" {
		names = append(names, c.finding.Input)
	}
	for _, chain := range f.fieldsOf(m, c) {
		rooted, isRooted := chain, false
		if _, after, ok := strings.Cut(chain, ".Values."); ok {
			rooted, isRooted = after, true
		}
		for _, input := range f.description.Inputs {
			if !input.Ambient && !strings.Contains(input.Name, "[*]") && (input.Name == rooted || !isRooted && strings.HasSuffix("."+input.Name, chain)) {
				names = append(names, input.Name)
			}
		}
		// Inside a range, a field belongs to the same item as the claim's input.
		if item := strings.LastIndex(c.finding.Input, "]."); item >= 0 && !isRooted {
			if sibling, ok := inputNamed(f.description, c.finding.Input[:item+1]+chain); ok {
				names = append(names, sibling.Name)
			}
		}
	}
	slices.Sort(names)
	var inputs []pipelines.Input
	for _, name := range slices.Compact(names) {
		input, _ := inputNamed(f.description, name)
		inputs = append(inputs, input)
	}
	return inputs
}

// fieldsOf returns the chains of fields, such as .image.tag, on a mend's line and in
// the assignments and helpers that feed it.
func (f *fixer) fieldsOf(m *mend, c claim) []string {
	_, s, ok := m.locate(f.source(m.file).text)
	if !ok {
		return nil
	}
	var chains []string
	seen := map[string]bool{}
	var read func(code string, before int)
	read = func(code string, before int) {
		if seen[code] {
			return
		}
		seen[code] = true
		chains = append(chains, fieldChain.FindAllString(code, -1)...)
		for _, variable := range variableName.FindAllString(code, -1) {
			if a, ok := s.assignmentOf(variable, before); ok {
				read(a.body.of(s.text), a.start)
			}
		}
		for _, call := range helperCall.FindAllStringSubmatch(code, -1) {
			for _, origin := range c.site.Origins {
				if _, rest, ok := strings.Cut(f.source(origin.File).text, "define "+call[1]); ok {
					body, _, _ := strings.Cut(rest, `define "`)
					read(body, 0)
				}
			}
		}
	}
	for _, a := range s.within(s.line()) {
		if s.dialect == envsubst {
			chains = append(chains, "."+firstWord.FindString(strings.TrimSpace(a.body.of(s.text))))
		} else {
			read(a.body.of(s.text), a.start)
		}
	}
	return chains
}
