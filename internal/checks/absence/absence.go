// Package absence checks that a filled default can be taken away.
package absence

import (
	"context"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check looks only for a failure to render or parse. Nobody takes away content
// that the server requires, or that another field refers to.
var Check = &check.Check{
	Name:  "absence",
	Doc:   "The target still renders when a filled list is emptied, or an optional block is set to null.",
	Kinds: check.Kinds(properties.RenderError, properties.ParseError),
	Cases: cases,
	Run:   run,
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	if p.AsGiven || p.Space != nil {
		return nil, nil
	}
	stages := lo.Slice(p.BareStages(), 0, 2)
	for _, input := range p.Inputs.Listed() {
		absent, ok := absenceOf(p, input)
		for _, needs := range lo.Ternary(ok, stages, nil) {
			if !catalogue.Touches(needs, input.Name) {
				all = append(all, check.Case{Case: judge.Case{Needs: needs, Input: input, Value: absent}})
			}
		}
	}
	return all, nil
}

// absenceOf returns how a user takes an input's default away. A block is optional
// if a template both tests it and passes it on whole. One with a switch is switched off instead.
func absenceOf(p *check.Pass, input pipelines.Input) (absent any, ok bool) {
	filled := defaultOf(p, input)
	block, _ := filled.(map[string]any)
	switch {
	case input.Ambient || !model.IsTruthy(filled) || lo.HasKey(block, "enabled") || lo.HasKey(block, "enable"):
		return nil, false
	case model.TypeOf(filled) == model.List:
		return []any{}, input.Uses&(model.Serialized|model.Ranged) != 0
	}
	return nil, model.TypeOf(filled) == model.Map && input.Uses&model.Tested != 0 && input.Uses&model.Serialized != 0
}

func defaultOf(p *check.Pass, input pipelines.Input) any {
	path, _ := pipelines.ParsePath(input.Name)
	value, _ := path.Get(p.Inputs.Defaults())
	return value
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	filled, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil || filled.Failure() != nil {
		return judge.Verdict{}, err
	}
	emptied, err := p.Render(ctx, c.Request())
	if err != nil || emptied.Refused() || emptied.Failure() == nil {
		return judge.Verdict{}, err
	}
	if needed, err := isNeeded(ctx, p, filled, defaultOf(p, c.Input)); err != nil || needed {
		return judge.Verdict{}, err
	}
	// A template that takes the first item of a list may rightly count on one.
	return judge.Verdict{Judged: true, Faults: lo.Filter(p.Judge.Inspect(emptied, nil), func(f judge.Fault, _ int) bool {
		return f.Kind == properties.ParseError || f.Kind == properties.RenderError && c.Value == nil
	})}, nil
}

// isNeeded reports whether, without the field that the content fills, the server refuses an object or
// a reference breaks. A map that fills no field is a program's configuration, which that needs.
func isNeeded(ctx context.Context, p *check.Pass, r *judge.Rendering, content any) (bool, error) {
	fills, whole := false, p.Judge.Placed(r)
	rest := whole
	rest.Objects = slices.Clone(whole.Objects)
	for i, object := range r.Objects() {
		field := filledBy(content, object)
		if field == nil {
			continue
		}
		fills, rest.Objects[i].Content = true, field.With(object.Content, nil).(map[string]any)
		with, err := p.Judge.Ask(ctx, r, object.Content)
		if err != nil {
			return false, err
		}
		without, err := p.Judge.Ask(ctx, r, rest.Objects[i].Content)
		if err != nil || len(without) > len(with) {
			return true, err
		}
	}
	if !fills {
		return model.TypeOf(content) == model.Map, nil
	}
	return placement.Wire(rest).Resolved() < placement.Wire(whole).Resolved(), nil
}

// filledBy returns the field that holds the content, or a list that a loop has made of it.
func filledBy(content any, object judge.Object) (field pipelines.Path) {
	if judge.IsDefinition(object.Object) {
		return nil
	}
	model.Walk(object.Content, func(leaf pipelines.Path, _ any) {
		for n := len(leaf) - 1; n > 0 && field == nil; n-- {
			if block, _ := leaf[:n].Get(object.Content); reflect.DeepEqual(block, content) || isMadeFrom(block, content) {
				field = slices.Clone(leaf[:n])
			}
		}
	})
	return field
}

// isMadeFrom reports whether two lists are of one length, and each item has a field with a scalar of its counterpart.
func isMadeFrom(block, content any) bool {
	made, _ := block.([]any)
	given, _ := content.([]any)
	return len(given) > 0 && slices.EqualFunc(made, given, func(made, given any) (shares bool) {
		fields, _ := made.(map[string]any)
		model.Walk(given, func(_ pipelines.Path, scalar any) {
			shares = shares || lo.SomeBy(lo.Values(fields), func(value any) bool { return model.SameScalar(value, scalar) })
		})
		return shares
	})
}
