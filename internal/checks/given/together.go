package given

import (
	"context"
	"maps"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// arrivals holds what a few shared renderings prove of all the values. Most need no rendering of their own then.
type arrivals struct {
	once   sync.Once
	proved map[string]judge.Arrival
	err    error
}

// arrival returns what is proved of the value without a rendering of its own.
func (v value) arrival(ctx context.Context) (judge.Arrival, error) {
	if v.Exhaustive || v.request.Exact || len(v.request.Values) > 0 {
		return judge.Unproved, nil
	}
	all := check.State[arrivals](v.Pass)
	all.once.Do(func() { all.proved, all.err = markTogether(ctx, v.Pass) })
	return all.proved[v.Input], all.err
}

func markTogether(ctx context.Context, p *check.Pass) (map[string]judge.Arrival, error) {
	inputs := lo.FilterMap(p.Description.Given, func(g pipelines.Given, _ int) (pipelines.Input, bool) {
		input := p.Inputs.Input(g.Input)
		input.Default = g.Value
		return input, g.Origin.File != "" && g.OverriddenBy == "" && mayBeRead(p, g.Input) && !steers(input)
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
		!model.IsTruthy(input.Default) && input.Uses&model.Tested != 0 || model.HasTemplateSyntax(input.Default)
}
