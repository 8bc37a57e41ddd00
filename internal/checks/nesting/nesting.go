// Package nesting checks that a block lands under the key that is written for it.
package nesting

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check needs no schema, and so serves the kinds whose definition is not at hand.
var Check = &check.Check{
	Name:  "nesting",
	Doc:   "A block of yours lands under the key that is named after it, and not beside that key.",
	Kinds: check.Kinds(properties.FieldPruned),
	Cases: cases,
	Run:   run,
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	for _, scene := range lo.UniqBy(p.Scenes, func(scene explore.Scene) string { return scene.Last }) {
		if value := scene.Values[scene.Last]; model.TypeOf(value) == model.Map && model.IsTruthy(value) && p.Inputs.PassedThrough(scene.Last) {
			all = append(all, check.Case{Case: judge.Case{Needs: scene.Values.Without(scene.Last), Input: p.Inputs.Input(scene.Last), Value: value}})
		}
	}
	return all, nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (verdict judge.Verdict, _ error) {
	r, err := p.Render(ctx, c.Request())
	if err != nil || r.Err != nil {
		return verdict, err
	}
	block, _ := c.Value.(map[string]any)
	name, _ := pipelines.ParsePath(c.Input.Name)
	for _, object := range r.ChangedFrom(p.Defaults) {
		model.Walk(object.Content, func(field pipelines.Path, value any) {
			if value != nil || len(field) == 0 || field[len(field)-1] != name[len(name)-1] {
				return
			}
			parent, _ := field[:len(field)-1].Get(object.Content)
			if beside, _ := parent.(map[string]any); len(block) > 0 && reflect.DeepEqual(lo.PickByKeys(beside, lo.Keys(block)), block) {
				verdict.Faults = append(verdict.Faults, judge.Fault{
					Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Ordinary},
					Message: fmt.Sprintf("%s of the %s stays empty, and the content of %s lands beside it", field.Field(), object.Kind(), c.Input.Name),
					Advice:  "Indent the block further than its key.",
				}.In(r, object, slices.Clone(field[:len(field)-1]).Key(slices.Min(lo.Keys(block)))))
			}
		})
	}
	return verdict, nil
}
