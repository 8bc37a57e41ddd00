package given

import (
	"context"
	"maps"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// arrival returns what a few shared renderings prove of the value. Most need no rendering of their own then.
func (v value) arrival(ctx context.Context) (judge.Arrival, error) {
	if !v.isPlain() {
		return judge.Unproved, nil
	}
	proved, err := check.State[memo.Once[struct{}, map[string]judge.Arrival]](v.Pass).Do(struct{}{}, func() (map[string]judge.Arrival, error) {
		return markTogether(ctx, v.Pass)
	})
	return proved[v.Input], err
}

// isPlain reports whether the value's case is the search's first look at it, which may take short cuts.
func (v value) isPlain() bool { return !v.Exhaustive && !v.request.Exact && len(v.request.Values) == 0 }

// hasEffect reports whether another value in its place changes the output.
func (v value) hasEffect(ctx context.Context) (bool, error) {
	if arrival, err := v.arrival(ctx); err != nil || arrival != judge.Unproved {
		return true, err
	}
	alone := func() (bool, error) { return v.HasEffect(ctx, v.request, v.Input, v.others()...) }
	if !v.isPlain() {
		return alone()
	}
	return check.State[memo.Once[string, bool]](v.Pass).Do(v.Input, alone)
}

func markTogether(ctx context.Context, p *check.Pass) (map[string]judge.Arrival, error) {
	inputs := lo.FilterMap(p.Description.Given, func(g pipelines.Given, _ int) (pipelines.Input, bool) {
		input := p.Inputs.Input(g.Input)
		input.Default = g.Value
		return input, g.Origin.File != "" && g.OverriddenBy == "" && mayRead(p.Description, g.Input) && !steers(input)
	})
	proved := map[string]judge.Arrival{}
	// A marker is true to a template, so the values that are false go apart from the others.
	type group struct{ truthy, fragile bool }
	groups := lo.GroupBy(lo.UniqBy(inputs, func(input pipelines.Input) string { return input.Name }), func(input pipelines.Input) group {
		return group{model.IsTruthy(input.Default), isFragile(input.Default)}
	})
	for g, inputs := range groups {
		more, err := p.Judge.Arrivals(ctx, p.Defaults, inputs, lo.Ternary(g.fragile, judge.Intact, judge.Shown))
		if err != nil {
			return nil, err
		}
		maps.Copy(proved, more)
	}
	return proved, nil
}

// steers reports whether a marker in an input is known to do more than show.
func steers(input pipelines.Input) bool {
	return input.Default == nil || len(input.Compared) > 0 || input.Uses&(model.Counted|model.Versioned) != 0 ||
		!model.IsTruthy(input.Default) && input.Uses&model.Tested != 0
}
