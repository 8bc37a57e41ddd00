// Package nesting checks that a block lands under the key that is written for it.
package nesting

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	Name:    "nesting",
	Doc:     "A block of yours arrives as YAML, lands under the key that is named after it, and leaves an embedded file whole.",
	Kinds:   check.Kinds(properties.FieldPruned, properties.StructureChanged, properties.ParseError),
	Inspect: inspect,
	Cases:   cases,
	Run:     run,
}

// unheard marks the scenes that change what no schema describes.
type unheard struct{ check.Notes[bool] }

func inspect(_ context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	if scene.Base != nil && slices.ContainsFunc(scene.ChangedFrom(scene.Base), func(o judge.Object) bool { return p.Judge.IsUnserved(o) || len(filesOf(o)) > 0 }) {
		check.State[unheard](p).Put(scene, true)
	}
	// Where the server knows the kind, it has said so already.
	if slices.ContainsFunc(scene.Faults, func(f judge.Fault) bool { return f.Kind == properties.FieldPruned }) {
		return nil, nil
	}
	return append(emptyKeys(scene.Rendering, scene.Base), brokenFiles(p, scene.Rendering)...), nil
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	taken := map[string]int{}
	for _, scene := range p.Scenes {
		value := scene.Values[scene.Last]
		if model.TypeOf(value)&model.Collections == 0 || !model.IsTruthy(value) {
			continue
		}
		input := p.Inputs.Input(scene.Last)
		isUnheard, _ := check.State[unheard](p).Get(scene.Values)
		// A block of one line survives most slips of indentation.
		if taken[scene.Last] >= lo.Ternary(isUnheard, 2, 1) {
			continue
		}
		if p.Inputs.PassedThrough(scene.Last) && (model.TypeOf(value) == model.Map || isUnheard && isBorneOut(p, input, model.List)) || barePart(p, scene.Last, value) != nil {
			taken[scene.Last]++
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
	if model.TypeOf(c.Value)&model.Collections == 0 || !model.IsTruthy(c.Value) {
		return judge.Verdict{Faults: append(emptyKeys(r, nil), brokenFiles(p, r)...)}, nil
	}
	if part := barePart(p, c.Input.Name, c.Value); part != nil {
		return judge.Verdict{Faults: inGoNotation(p, r, c, part)}, nil
	}
	b := block{c.Input.Name, c.Value, p.Inputs.Input(c.Input.Name).Uses&model.Ranged != 0}
	bare := sync.OnceValue(func() (without *judge.Rendering) {
		if without, err = p.Render(ctx, pipelines.Request{Values: c.Needs}); err != nil {
			return r
		}
		return without
	})
	if empty := emptyKeys(r, nil); len(empty) > 0 {
		verdict.Faults = judge.Without(empty, emptyKeys(bare(), nil))
	}
	for _, object := range r.ChangedFrom(p.Defaults) {
		fault := judge.Fault{
			Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Ordinary},
			Advice: "Indent the block further than its key.",
		}
		if key, landed := b.beside(object.Content); landed != nil {
			fault.Message = fmt.Sprintf("%s of the %s stays empty, and the content of %s lands beside it", key.Field(), object.Kind(), b.input)
			verdict.Faults = append(verdict.Faults, fault.In(r, object, landed))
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

// A block is the map or the list that an input holds.
type block struct {
	input   string
	content any
	// looped is true if a template writes the entries one by one, and so may count on some.
	looped bool
}

func (b block) name() string {
	path, _ := pipelines.ParsePath(b.input)
	return path.LastKey()
}

// isNamed reports whether a key is the block's name, or its last words, as annotations is for secretAnnotations.
func (b block) isNamed(step pipelines.Step) bool {
	key, _ := step.Key()
	return key != "" && (key == b.name() || strings.HasSuffix(b.name(), strings.ToUpper(key[:1])+key[1:]))
}

// telltale returns a key that a text has if it holds the block: a map's first, or the one above a list.
func (b block) telltale() string {
	if entries, ok := b.content.(map[string]any); ok {
		return slices.Min(lo.Keys(entries))
	}
	return b.name()
}

// beside returns the empty key that is named after the block, and where the block has joined a map or a list above that.
func (b block) beside(content any) (key, landed pipelines.Path) {
	model.Walk(content, func(field pipelines.Path, value any) {
		if value != nil || len(field) == 0 || !b.isNamed(field[len(field)-1]) {
			return
		}
		for n := len(field) - 1; n >= 0 && landed == nil; n-- {
			key = slices.Clone(field)
			landed = b.placeIn(content, key[:n:n])
		}
	})
	return key, landed
}

// placeIn returns the place of the block's first entry or item, if the map or the list at a field has all of them.
func (b block) placeIn(content any, field pipelines.Path) pipelines.Path {
	node, _ := field.Get(content)
	switch own := b.content.(type) {
	case map[string]any:
		if entries, _ := node.(map[string]any); fmt.Sprint(lo.PickByKeys(entries, lo.Keys(own))) == fmt.Sprint(own) {
			return field.Key(b.telltale())
		}
	case []any:
		items, _ := node.([]any)
		for i := range len(items) - len(own) + 1 {
			if fmt.Sprint(items[i:i+len(own)]) == fmt.Sprint(own) {
				return field.Index(i)
			}
		}
	}
	return nil
}
