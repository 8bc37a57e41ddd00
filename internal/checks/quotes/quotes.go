// Package quotes checks that the quotes which a template writes around a value do not become a part of it.
package quotes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check reads the arguments, variables and images of containers. YAML takes quotes away only around a whole scalar.
var Check = &check.Check{
	Name:    "quotes",
	Doc:     "The quotes that a template writes around a value add nothing to an argument, a variable or an image.",
	Kinds:   check.Kinds(properties.ValueChanged),
	Inspect: inspect,
	Mangles: true,
	Settle:  settle,
}

var (
	quotedFlag  = regexp.MustCompile(`^(--?[\w.-]+=)(?:"(.+)"|'(.+)')$`)
	quotedTag   = regexp.MustCompile(`^([^\s"']+[:/@])(?:"(.+)"|'(.+)')$`)
	quotedWhole = regexp.MustCompile(`^(?:"([^"\n]+)"|'([^'\n]+)')$`)
	neverOpened = regexp.MustCompile(`^([^"'\n]+)["']$`)
	shell       = regexp.MustCompile(`(^|/)(ba|a|da|z)?sh$|\.sh$`)
	// These match a line of a template that puts quotes around what it prints, or one behind it.
	byHand     = regexp.MustCompile(`["']\{\{`)
	byFunction = regexp.MustCompile(`\bs?quote\b`)
	closes     = regexp.MustCompile(`\}\}[^{}]*["']\s*$`)
	// quotesHelper matches one that quotes what a helper prints or a variable holds, as it comes.
	quotesHelper = regexp.MustCompile(`(\binclude [^|}]*|\{\{-? *\$\w+ *)\| *s?quote *-?\}\}`)
	// byHandAround matches an item in quotes that ends in an action which quotes too.
	byHandAround = regexp.MustCompile(`- +['"].*\| *s?quote *-?\}\}['"]\s*$`)
	callsHelper  = regexp.MustCompile(`\{\{-? *(include|template) `)
)

func inspect(_ context.Context, p *check.Pass, scene check.Scene) (faults []judge.Fault, _ error) {
	if len(p.Description.Inputs) == 0 || scene.Failure() != nil {
		return nil, nil
	}
	for _, object := range scene.ChangedFrom(scene.Base) {
		if !strings.Contains(object.Document.Text, "ontainers:") && !holdsVariables(object) {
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
			if parts := strayParts(object, field, text); parts != nil {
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

func holdsVariables(object judge.Object) bool {
	return object.Kind() == "ConfigMap" || object.Kind() == "Secret"
}

var variableName = regexp.MustCompile(`^[A-Z][A-Z\d_]*$`)

// strayParts matches a value that holds quotes which YAML was meant to take away.
func strayParts(object judge.Object, field pipelines.Path, text string) []string {
	isVariable := len(field) > 2 && field.LastKey() == "value" && field[:len(field)-2].LastKey() == "env" ||
		holdsVariables(object) && len(field) == 2 && variableName.MatchString(field.LastKey())
	if parts := quotedWhole.FindStringSubmatch(text); parts != nil && isVariable {
		return parts
	}
	if parts := neverOpened.FindStringSubmatch(text); parts != nil && isBare(object.Document.Text, text) && (isVariable || slices.Contains([]string{"image", "args", "command"}, field.LastKey())) {
		return parts
	}
	return quotedParts(object, field, text)
}

// isBare reports whether a scalar stands in some YAML without quotes of its own.
func isBare(yaml, scalar string) bool { return strings.Contains(yaml, " "+scalar) }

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
func settle(_ context.Context, p *check.Pass, c check.Case, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	var written bool
	switch got := judge.Printed(fault.Got); {
	case quotedWhole.MatchString(got):
		written = layers(site.Source) > 1 || quotesHelper.MatchString(site.Source) && !isGiven(p, c, got)
	case neverOpened.MatchString(got):
		written = closes.MatchString(site.Source)
	case fault.Cause == properties.CauseStrayQuotes && !isBare(site.Rendered, got):
		// Quotes that are typed inside a scalar's own are there on purpose.
		written = byHandAround.MatchString(site.Source)
	default:
		written = layers(site.Source) > 0 || callsHelper.MatchString(site.Source) && !isGiven(p, c, got[strings.IndexAny(got+`"`, `"'`):])
	}
	return evidence.Set{}.If(!written, evidence.Ours), nil
}

// isGiven reports whether a default or a value of the case holds a text.
func isGiven(p *check.Pass, c check.Case, text string) (found bool) {
	model.Walk([]any{p.Inputs.Defaults(), map[string]any(c.Request().Values)}, func(_ pipelines.Path, value any) {
		found = found || strings.Contains(judge.Printed(value), text)
	})
	return found
}

// layers counts the ways in which a line quotes. An author who takes one way twice means it.
func layers(line string) int {
	return lo.Count([]bool{byHand.MatchString(line), byFunction.MatchString(line)}, true)
}
