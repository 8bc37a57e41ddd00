package install

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var opensMap = regexp.MustCompile(`:(\s|$)`)

// isRegardless reports whether our guesses have no part in a fault: the template fails
// for any value, or they hold only plain scalars, and neither the refused key nor the refused value.
func isRegardless(guesses pipelines.Values, fault judge.Fault) bool {
	var refused string
	switch {
	case fault.Kind == properties.RenderError:
		return model.FailsForAnyValue(fault.Message)
	case fault.Reason == properties.ReasonUnknownField, fault.Kind == properties.DuplicateKey:
		refused = fault.Field.LastKey()
	case fault.Reason == properties.ReasonWrongType && (isQuotedNumber(guesses, fault) || enclosesAll(fault.Got, guesses)):
		return true
	case fault.Reason == properties.ReasonWrongType && fault.Got != nil:
		refused = judge.Printed(fault.Got)
	default:
		return false
	}
	for name, value := range catalogue.Leaves(guesses) {
		path, _ := pipelines.ParsePath(name)
		_, isWhole := guesses[name]
		holdsKey := !isWhole && slices.ContainsFunc(path, func(step pipelines.Step) bool { key, _ := step.Key(); return key == refused })
		if text := judge.Printed(value); holdsKey || !model.IsScalar(value) || !model.IsTruthy(value) || opensMap.MatchString(text) || strings.Contains(refused, text) {
			return false
		}
	}
	return true
}

// enclosesAll reports whether each guess lies whole inside a refused value. The template has then built that around them.
func enclosesAll(refused any, guesses pipelines.Values) bool {
	return len(guesses) > 0 && lo.EveryBy(lo.Values(guesses), func(guess any) (found bool) {
		model.Walk(refused, func(leaf pipelines.Path, _ any) {
			for n := 1; n <= len(leaf) && !model.IsScalar(guess); n++ {
				part, _ := leaf[:n].Get(refused)
				found = found || reflect.DeepEqual(part, guess)
			}
		})
		return found
	})
}

// isQuotedNumber reports whether we gave a number, alone or under the field's own name, and the template has made text of it.
func isQuotedNumber(guesses pipelines.Values, fault judge.Fault) bool {
	for name, value := range catalogue.Leaves(guesses) {
		_, isWhole := guesses[name]
		if model.IsNumber(value) && fault.Got == judge.Printed(value) && (isWhole && wantedType.MatchString(fault.Server) || strings.HasSuffix(name, "."+fault.Field.LastKey())) {
			return true
		}
	}
	return false
}

// isShown reports whether a guess that toYaml prints has the shape of the author's example. A comment
// may belong to another input, so a list needs a plural name, and a map more than a row of settings.
func isShown(p *check.Pass, name string, value any) bool {
	input := p.Inputs.Input(name)
	return input.Default == nil && p.Inputs.PassedThrough(name) && slices.ContainsFunc(input.Examples, func(example any) bool {
		entries, _ := example.(map[string]any)
		return model.TypeOf(example) == model.TypeOf(value) &&
			(model.TypeOf(value) == model.List && model.IsPlural(name) || !lo.EveryBy(lo.Values(entries), model.IsScalar))
	})
}

// isOneLine reports whether a guess is a scalar for an input whose name tells of one, such as a path or a port.
func isOneLine(p *check.Pass, name string, value any) bool {
	input := p.Inputs.Input(name)
	domain, certainty := p.Inputs.Domain(input, nil)
	return model.IsScalar(value) && input.Uses&(model.Serialized|model.Indented|model.Templated|model.Ranged|model.Keyed) == 0 &&
		certainty > choose.Guessed && domain.Name() != properties.Files.Name() && domain.Legal(value)
}

// settleParse tries whether our guesses have any part in a parse error. They have none if
// the templates only paste their plain words into values, where YAML is not expected.
func settleParse(ctx context.Context, p *check.Pass, given pipelines.Values, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	r, err := p.Render(ctx, pipelines.Request{Values: given})
	if err != nil || r.Err != nil {
		return nil, err
	}
	if content := p.Content(p.Own(given)); wrapsItems(content, r) || isWholeDocument(content, r) {
		return evidence.Set{evidence.Ours}, nil
	}
	guesses := lo.OmitBy(p.Guesses(given), func(name string, value any) bool {
		return fault.Stage == pipelines.StageYAML && (isShown(p, name, value) || isOneLine(p, name, value))
	})
	if names := guesses.Names(); len(names) == 1 && fault.Stage == pipelines.StageYAML && strings.Contains(site.Source, "indent ") {
		if anyway, err := takesNoBlock(ctx, p, given, names[0], fault); err != nil || anyway {
			return evidence.Set{evidence.Regardless}, err
		}
	}
	for name, value := range catalogue.Leaves(guesses) {
		word := judge.Printed(value)
		if p.Inputs.PassedThrough(name) || strings.ContainsAny(word, " \n\"'[]{}") ||
			slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool { return check.StandsForYAML(f.Text, word) }) {
			return nil, nil
		}
	}
	return evidence.Set{evidence.Regardless}, nil
}

// takesNoBlock reports whether a block that the author offers breaks its document both as a map and as a list of two lines.
func takesNoBlock(ctx context.Context, p *check.Pass, given pipelines.Values, name string, fault judge.Fault) (bool, error) {
	if !p.Inputs.PassedThrough(name) || model.TypeOf(p.DefaultOf(name))&model.Collections == 0 {
		return false, nil
	}
	entries := map[string]any{"a": "b", "c": "d"}
	for _, block := range []any{entries, []any{entries, entries}} {
		r, err := p.Render(ctx, pipelines.Request{Values: given.With(name, block), Loose: true})
		if err != nil || !slices.ContainsFunc(p.Judge.Inspect(r, nil), func(f judge.Fault) bool { return f.Kind == fault.Kind && f.Key() == fault.Key() }) {
			return false, err
		}
	}
	return true, nil
}
