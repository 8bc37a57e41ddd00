// Package nesting checks that a block lands under the key that is written for it.
package nesting

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check needs no schema, and so serves the kinds whose definition is not at hand.
var Check = &check.Check{
	Name:  "nesting",
	Doc:   "A block of yours arrives as YAML, lands under the key that is named after it, and leaves an embedded file whole.",
	Kinds: check.Kinds(properties.FieldPruned, properties.StructureChanged, properties.ParseError),
	Cases: cases,
	Run:   run,
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	taken := map[string]bool{}
	for _, scene := range p.Scenes {
		value := scene.Values[scene.Last]
		if taken[scene.Last] || model.TypeOf(value)&model.Collections == 0 {
			continue
		}
		input := p.Inputs.Input(scene.Last)
		if model.TypeOf(value) == model.Map && model.IsTruthy(value) && p.Inputs.PassedThrough(scene.Last) || isPrintedBare(input, value) {
			taken[scene.Last] = true
			all = append(all, check.Case{Case: judge.Case{Needs: scene.Values.Without(scene.Last), Input: input, Value: value}})
		}
	}
	return all, nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (verdict judge.Verdict, _ error) {
	r, err := p.Render(ctx, c.Request())
	if err != nil || r.Err != nil {
		return verdict, err
	}
	if isPrintedBare(p.Inputs.Input(c.Input.Name), c.Value) {
		return judge.Verdict{Faults: inGoNotation(p, r, c)}, nil
	}
	entries, _ := c.Value.(map[string]any)
	if len(entries) == 0 {
		return verdict, nil
	}
	b := block{c.Input.Name, entries, p.Inputs.Input(c.Input.Name).Uses&model.Ranged != 0}
	bare := sync.OnceValue(func() (without *judge.Rendering) {
		if without, err = p.Render(ctx, pipelines.Request{Values: c.Needs}); err != nil {
			return r
		}
		return without
	})
	for _, object := range r.ChangedFrom(p.Defaults) {
		fault := judge.Fault{
			Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Ordinary},
			Advice: "Indent the block further than its key.",
		}
		if key, ok := b.beside(object.Content); ok {
			fault.Message = fmt.Sprintf("%s of the %s stays empty, and the content of %s lands beside it", key.Field(), object.Kind(), b.input)
			verdict.Faults = append(verdict.Faults, fault.In(r, object, key[:len(key)-1].Key(b.firstKey())))
		}
		for _, f := range filesOf(object) {
			if fault.Message = f.mishap(b, bare); fault.Message != "" {
				fault.Kind, fault.Advice = properties.StructureChanged, "Indent the block as far as its place in the file needs."
				verdict.Faults = append(verdict.Faults, fault.In(r, object, f.field))
			}
		}
	}
	return verdict, err
}

// A block is the map that an input holds.
type block struct {
	input   string
	entries map[string]any
	// looped is true if a template writes the entries one by one, and so may count on some.
	looped bool
}

func (b block) firstKey() string { return slices.Min(lo.Keys(b.entries)) }

// beside returns the empty key that is named after the block, and has the block's entries for its siblings.
func (b block) beside(content any) (key pipelines.Path, found bool) {
	name, _ := pipelines.ParsePath(b.input)
	model.Walk(content, func(field pipelines.Path, value any) {
		if found || value != nil || len(field) == 0 || field[len(field)-1] != name[len(name)-1] {
			return
		}
		parent, _ := field[:len(field)-1].Get(content)
		siblings, _ := parent.(map[string]any)
		if fmt.Sprint(lo.PickByKeys(siblings, lo.Keys(b.entries))) == fmt.Sprint(b.entries) {
			key, found = slices.Clone(field), true
		}
	})
	return key, found
}
