package nesting

import (
	"fmt"
	"reflect"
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

// isPrintedBare reports whether the templates print a list or a map as they would a scalar.
func isPrintedBare(p *check.Pass, input pipelines.Input, value any) bool {
	kind := model.TypeOf(value)
	items, _ := value.([]any)
	if input.Uses&(model.Printed|model.Serialized) != model.Printed || kind&model.Collections == 0 || !model.IsTruthy(value) {
		return false
	}
	// Go's notation of a list of one scalar is YAML too.
	if len(items) == 1 && model.IsScalar(items[0]) {
		return false
	}
	return isBorneOut(p, input, kind)
}

// barePart returns what the templates print as they would a scalar: a whole block, or a record that the author shows as an item. It may be nil.
func barePart(p *check.Pass, name string, value any) any {
	input := p.Inputs.Input(name)
	if isPrintedBare(p, input, value) {
		return value
	}
	items, _ := value.([]any)
	first := lo.FirstOrEmpty(items)
	isShown := slices.ContainsFunc(append(slices.Clip(input.Examples), p.DefaultOf(name)), func(example any) bool {
		shown, _ := example.([]any)
		return reflect.DeepEqual(lo.FirstOrEmpty(shown), first)
	})
	if isShown && model.TypeOf(first) == model.Map && model.IsTruthy(first) && p.Inputs.Input(name+"[*]").Uses&(model.Printed|model.Serialized) == model.Printed {
		return first
	}
	return nil
}

// isBorneOut reports whether a filled default, an example or a plural speaks for a type. Authors write {} and [] for anything that is not set.
func isBorneOut(p *check.Pass, input pipelines.Input, kind model.Type) bool {
	return model.IsPlural(input.Name) && model.TypeOf(input.Default) == kind ||
		slices.ContainsFunc(append(slices.Clip(input.Examples), p.DefaultOf(input.Name)), func(shown any) bool { return model.TypeOf(shown) == kind && model.IsTruthy(shown) })
}

// inGoNotation finds a value that is printed as [a b] or map[a:b].
func inGoNotation(p *check.Pass, r *judge.Rendering, c check.Case, part any) (faults []judge.Fault) {
	notation := fmt.Sprint(part)
	for _, fault := range p.Judge.Inspect(r, p.Defaults) {
		if fault.Kind == properties.ParseError && slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool {
			return f.Name == fault.Place.File && strings.Contains(f.Text, notation)
		}) {
			fault.Evidence = fault.Evidence.With(evidence.Ordinary)
			faults = append(faults, fault)
		}
	}
	for _, object := range r.ChangedFrom(p.Defaults) {
		for _, f := range filesOf(object) {
			if strings.Contains(strings.TrimSpace(f.text), "\n") && strings.Contains(f.text, ": "+notation) {
				faults = append(faults, printedAs(notation, c).In(r, object, f.field))
			}
		}
		model.Walk(lo.Ternary(strings.Contains(object.Document.Text, notation), object.Content, nil), func(field pipelines.Path, value any) {
			// A shell may take the notation apart, so other text of several lines does not count.
			if text, _ := value.(string); "["+text+"]" == notation || strings.Contains(text, notation) && !strings.Contains(text, "\n") {
				faults = append(faults, printedAs(text, c).In(r, object, slices.Clone(field)))
			}
		})
	}
	return faults
}

func printedAs(text string, c check.Case) judge.Fault {
	return judge.Fault{
		Kind: properties.StructureChanged, Stage: pipelines.StageRender, Cause: properties.CauseLayout, Got: text, Evidence: evidence.Set{evidence.Ordinary},
		Message: fmt.Sprintf("%s is printed in Go's notation, and arrives as the one text %q", c.Input.Name, text),
		Advice:  "Print it with toYaml or toJson, or join its items.",
	}
}
