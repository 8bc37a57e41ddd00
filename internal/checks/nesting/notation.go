package nesting

import (
	"fmt"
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

// isPrintedBare reports whether the templates print a list or a map as they would a scalar. Authors
// also write {} for a scalar that is not set, so an example or a plural must bear the type out.
func isPrintedBare(input pipelines.Input, value any) bool {
	kind := model.TypeOf(value)
	items, _ := value.([]any)
	if input.Uses&(model.Printed|model.Serialized) != model.Printed || kind&model.Collections == 0 || !model.IsTruthy(value) {
		return false
	}
	// Go's notation of a list of one scalar is YAML too.
	if len(items) == 1 && model.IsScalar(items[0]) {
		return false
	}
	return model.IsPlural(input.Name) && model.TypeOf(input.Default) == kind || slices.ContainsFunc(input.Examples, func(example any) bool { return model.TypeOf(example) == kind })
}

// inGoNotation finds a value that is printed as [a b] or map[a:b].
func inGoNotation(p *check.Pass, r *judge.Rendering, c check.Case) (faults []judge.Fault) {
	notation := fmt.Sprint(c.Value)
	facts := evidence.Set{evidence.Ordinary}
	for _, fault := range p.Judge.Inspect(r, p.Defaults) {
		if fault.Kind == properties.ParseError && slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool {
			return f.Name == fault.Place.File && strings.Contains(f.Text, notation)
		}) {
			fault.Evidence = fault.Evidence.With(facts...)
			faults = append(faults, fault)
		}
	}
	for _, object := range r.ChangedFrom(p.Defaults) {
		model.Walk(lo.Ternary(strings.Contains(object.Document.Text, notation), object.Content, nil), func(field pipelines.Path, value any) {
			// A shell may take the notation apart, so text of several lines does not count.
			if text, _ := value.(string); "["+text+"]" == notation || strings.Contains(text, notation) && !strings.Contains(text, "\n") {
				faults = append(faults, judge.Fault{
					Kind: properties.StructureChanged, Stage: pipelines.StageRender, Cause: properties.CauseLayout, Got: text, Evidence: facts,
					Message: fmt.Sprintf("%s is printed in Go's notation, and arrives as the one text %q", c.Input.Name, text),
					Advice:  "Print it with toYaml or toJson, or join its items.",
				}.In(r, object, slices.Clone(field)))
			}
		})
	}
	return faults
}
