// Package quotes checks that the quotes which a template writes around a value do not become a part of it.
package quotes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check reads the arguments and images of containers. YAML takes quotes away only around a whole scalar.
var Check = &check.Check{
	Name:    "quotes",
	Doc:     "The quotes that a template writes around a value add nothing to an argument, a variable or an image.",
	Kinds:   check.Kinds(properties.ValueChanged),
	Inspect: inspect,
	Mangles: true,
	Settle:  settle,
}

var (
	quotedFlag = regexp.MustCompile(`^(--?[\w.-]+=)(?:"(.+)"|'(.+)')$`)
	quotedTag  = regexp.MustCompile(`^([^\s"']+[:/@])(?:"(.+)"|'(.+)')$`)
	shell      = regexp.MustCompile(`(^|/)(ba|a|da|z)?sh$|\.sh$`)
	// quotesValue matches a line of a template that puts quotes around what it prints.
	quotesValue = regexp.MustCompile(`["']\{\{|\bs?quote\b`)
)

func inspect(_ context.Context, p *check.Pass, scene check.Scene) (faults []judge.Fault, _ error) {
	if len(p.Description.Inputs) == 0 || scene.Failure() != nil {
		return nil, nil
	}
	for _, object := range scene.ChangedFrom(scene.Base) {
		if !strings.Contains(object.Document.Text, "ontainers:") {
			continue
		}
		model.Walk(object.Content, func(field pipelines.Path, value any) {
			text, _ := value.(string)
			if isPadded(object, field, text) {
				faults = append(faults, judge.Fault{
					Kind: properties.ValueChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout,
					Want: strings.TrimSpace(text), Got: text, Evidence: evidence.Set{evidence.Silent},
					Message: fmt.Sprintf("a line break inside the quotes arrives as a part of the value: %q", text),
					Advice:  "Trim the space around what the helper prints, with {{- and -}}.",
				}.In(scene.Rendering, object, slices.Clone(field)))
			}
			if !strings.HasSuffix(text, `"`) && !strings.HasSuffix(text, "'") {
				return
			}
			// Quotes in a scalar that has its own are there on purpose.
			if parts := quotedParts(object, field, text); parts != nil && strings.Contains(object.Document.Text, " "+text) {
				faults = append(faults, judge.Fault{
					Kind: properties.ValueChanged, Stage: pipelines.StageYAML, Cause: properties.CauseStrayQuotes,
					Want: strings.Join(parts[1:], ""), Got: text,
					Evidence: evidence.Set{evidence.Silent}.If(field.LastKey() != "image", evidence.QuotedFlag),
					Message:  fmt.Sprintf("the quotes in %s arrive as a part of the value", text),
					Advice:   "Put the quotes around the whole scalar, or leave them out.",
				}.In(scene.Rendering, object, slices.Clone(field)))
			}
		})
	}
	return faults, nil
}

// isPadded reports whether a variable or an argument is one word, behind a line break that its quotes have caught.
func isPadded(object judge.Object, field pipelines.Path, text string) bool {
	word := strings.TrimLeft(text, " \n")
	if word == text || len(strings.Fields(word)) != 1 || !slices.Contains([]string{"value", "args", "command"}, field.LastKey()) {
		return false
	}
	return strings.Contains(object.Document.Text, `"\n`+strings.TrimSpace(word)) || strings.Contains(object.Document.Text, "\"\n"+strings.TrimSpace(word))
}

// quotedParts matches an image, or an argument that no shell reads, whose end is in quotes.
func quotedParts(object judge.Object, field pipelines.Path, text string) []string {
	switch field.LastKey() {
	case "image":
		return quotedTag.FindStringSubmatch(text)
	case "args", "command":
		container, _ := field[:max(len(field)-2, 0)].Get(object.Content)
		fields, _ := container.(map[string]any)
		command, _ := fields["command"].([]any)
		args, _ := fields["args"].([]any)
		if fields["image"] != nil && !slices.ContainsFunc(slices.Concat(command, args), func(word any) bool { return shell.MatchString(judge.Printed(word)) }) {
			return quotedFlag.FindStringSubmatch(text)
		}
	}
	return nil
}

// settle finds the quotes that came with a value, or that stand around a constant which the author runs every day.
func settle(_ context.Context, _ *check.Pass, _ check.Case, _ judge.Fault, site properties.Site) (evidence.Set, error) {
	return evidence.Set{}.If(!quotesValue.MatchString(site.Source), evidence.Ours), nil
}
