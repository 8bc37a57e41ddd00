package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The widths, in characters, beyond which text from a target is cut.
const (
	shortWidth = 60
	longWidth  = 300
)

// Plain spells out whatever a terminal would obey instead of print: escapes,
// line breaks, and marks that change the direction of text. The result is [Inert].
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return Inert(plain.String())
}

var (
	// GitHub's runner obeys a line that starts with ::, after any white space.
	leadingCommand = regexp.MustCompile(`(?m)((?:^|\r)[\s\v\x{85}\p{Z}]*)::`)
	// It also obeys ##[ anywhere in a line, as Azure does ##vso[ and TeamCity ##teamcity[.
	inlineCommand = regexp.MustCompile(`##(\w*\[)`)
)

// Inert spells out one character of whatever a CI system would obey in its log.
// Inside a JSON string, the text keeps its meaning.
func Inert(text string) string {
	if strings.Contains(text, "::") {
		text = leadingCommand.ReplaceAllString(text, `$1\u003a:`)
	}
	if strings.Contains(text, "##") {
		text = inlineCommand.ReplaceAllString(text, `#\u0023$1`)
	}
	return text
}

// PlainLines is [Plain] for text whose line breaks and leading tabs matter.
func PlainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, "\t")
		lines[i] = line[:len(line)-len(rest)] + Plain(rest)
	}
	return strings.Join(lines, "\n")
}

// About puts a target's path before an error's text, unless that starts with it.
func About(path, text string) string {
	text = strings.TrimPrefix(text, path+": ")
	if strings.HasPrefix(text, path+string(filepath.Separator)) {
		return text
	}
	return path + ": " + text
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return text
}

// literal writes a value as JSON, in which "111" and 111 differ.
func literal(value any) string {
	text, err := model.JSON(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return text
}

// Count writes "1 site" or "3 sites".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Witness says what went in, in a few words.
func Witness(input string, value any) string {
	if input == "" {
		return "the defaults"
	}
	return input + " = " + clip(literal(value), shortWidth)
}

func assignments(values pipelines.Values) string {
	var parts []string
	for _, name := range values.Names() {
		parts = append(parts, name+" = "+clip(literal(values[name]), longWidth))
	}
	return strings.Join(parts, ", ")
}

func fieldOf(site properties.Site) string { return strings.TrimSpace(site.Object + " " + site.Field) }

// outcome returns what was wanted and what came. It leaves out what is not known.
func outcome(kind properties.Kind, site properties.Site) (want, got string) {
	if site.Want == nil && site.Got == nil {
		return "", ""
	}
	// Only a comparison of two objects can show that a field is missing from one.
	compared := slices.Contains([]properties.Kind{
		properties.TypeChanged, properties.ValueChanged, properties.ValueDropped, properties.StructureChanged, properties.FieldPruned,
	}, kind)
	describe := func(value any) string {
		switch {
		case value == nil && compared:
			return "nothing"
		case value == nil:
			return ""
		}
		text := clip(literal(value), longWidth)
		if site.Want != nil && site.Got != nil && model.TypeName(site.Want) != model.TypeName(site.Got) {
			text += " (" + model.TypeName(value) + ")"
		}
		return text
	}
	// The server names the type that it refuses, and no value that it would take.
	if kind == properties.TypeChanged && site.Want == nil {
		return "", describe(site.Got)
	}
	return describe(site.Want), describe(site.Got)
}

// A fact is one labelled line of a finding.
type fact struct{ Label, Text string }

// facts tells the story of one site, in the order in which it happened. The
// text is safe to print.
func facts(t *Target, f *Finding, site properties.Site) []fact {
	var all []fact
	add := func(label, text string) {
		if text != "" {
			all = append(all, fact{label, Plain(text)})
		}
	}
	input := lo.Ternary(site.Given, "your values", "the defaults")
	if f.Input != "" {
		input = assignments(pipelines.Values{f.Input: f.Value})
	}
	if via := map[string]string{"file": "in a values file", "set": "with --set"}[f.Via]; f.Via != "" && f.Via != pipelines.AsGiven {
		input += ", given " + cmp.Or(via, "by "+f.Via)
	}
	if t.Deployed {
		add("in", t.Name)
	}
	if !t.Deployed || f.Input != "" {
		add("input", input)
	}
	needs := f.Needs
	if site.Needs != nil {
		needs = site.Needs
	}
	add("needs", assignments(needs))
	for _, step := range f.Before {
		given := lo.OmitBy(step.Values, func(_ string, value any) bool { return value == nil })
		unset := lo.Map(step.Values.Without(given.Names()...).Names(), func(name string, _ int) string { return "without that " + name })
		inputs := cmp.Or(strings.Join(lo.Compact(append(unset, assignments(given))), ", "), "the same inputs")
		add("before", inputs+lo.Ternary(step.Revision != "", " on "+step.Revision, ""))
	}
	if was := site.Was; was != nil {
		add("was", strings.TrimSpace(fmt.Sprintf("%s:%d  %s", was.File, was.Line, clip(strings.TrimSpace(was.Source), longWidth))))
	}
	add("rendered", clip(strings.TrimSpace(site.Rendered), longWidth))
	add("field", fieldOf(site))
	if other := site.Other; other != nil {
		add("other end", other.Object+" in "+t.place(*other))
	}
	want, got := outcome(f.Kind, site)
	add("wanted", want)
	add("got", got)
	verdict := clip(f.Server, 2*longWidth)
	if start, ok := strings.CutSuffix(f.Server, "stored "+literal(site.Got)); ok {
		verdict = start + "stored that"
	}
	if t.Server == "" && !f.Confirmed {
		// The typed decoder stood in for the server.
		add("decoder", verdict)
	} else {
		add("server", verdict)
	}
	add("history", f.History)
	add("holds on", strings.Join(f.Versions, ", "))
	add("why", why(f, site))
	if rule, ok := lo.Find(rank.Rules(), func(r rank.Rule) bool { return r.Name == f.RankedBy }); ok && f.Severity == properties.Low {
		add("low", rule.Why+" ("+rule.Name+")")
	}
	if f.Dependency != "" {
		add("owner", "the dependency "+f.Dependency)
	}
	if len(f.Edits) == 0 {
		add("fix", t.advice(f, site))
	}
	for _, edit := range f.Edits {
		if edit.File == site.File && edit.Line == site.Line || len(f.Edits) == 1 {
			add("fix", fmt.Sprintf("proved: make line %d of %s read: %s", edit.Line, edit.File, strings.TrimSpace(edit.After)))
		}
	}
	if !f.Confirmed {
		add("note", "not confirmed by an API server on the unmodified pipeline")
	}
	if f.Reproduce != "" {
		all = append(all, fact{"reproduce", PlainLines(f.Reproduce)})
	}
	return all
}

// story is the facts as lines of text.
func story(t *Target, f *Finding, site properties.Site) string {
	lines := []string{Plain(f.Message)}
	for _, fact := range facts(t, f, site) {
		lines = append(lines, fact.Label+": "+fact.Text)
	}
	return strings.Join(lines, "\n")
}
