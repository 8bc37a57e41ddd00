// Package switches checks that a switch can be turned off. One that only picks a
// branch shows in no field, so no round trip tells that its false is lost.
package switches

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check rests on the parse trees as well as on renderings, since to have missed an effect proves nothing.
var Check = &check.Check{
	Name:  "switches",
	Doc:   "A switch that falls back on true can be turned off.",
	Kinds: check.Kinds(properties.ValueDropped),
	Cases: cases,
	Run:   run,
}

func cases(ctx context.Context, p *check.Pass) (all []check.Case, _ error) {
	if p.AsGiven {
		return nil, nil
	}
	stages := []pipelines.Values{p.Base.Values}
	for _, stage := range p.Stages {
		stages = append(stages, stage.Values)
	}
	for _, described := range p.Description.Inputs {
		if described.Overruled.Line == 0 {
			continue
		}
		name, holding := instance(p, described.Name, stages)
		input := p.Inputs.Input(name)
		if _, isSwitch := input.Default.(bool); name == "" || !isSwitch && input.Default != nil || !input.Types.Allows(false) {
			continue
		}
		lost, err := isLost(ctx, p, input, false, holding...)
		if err != nil {
			return nil, err
		}
		if lost {
			all = append(all, check.Case{Case: judge.Case{Needs: holding[0], Input: input, Value: false, Domain: properties.Booleans}})
		}
	}
	return all, nil
}

// instance returns an input's name and the stages that have a place for it. For
// a field of every item, that is the field of one item.
func instance(p *check.Pass, name string, stages []pipelines.Values) (string, []pipelines.Values) {
	pattern, _ := pipelines.ParsePath(name)
	_, last, isPattern := lo.FindLastIndexOf(pattern, pipelines.Step.Wildcard)
	if !isPattern {
		return name, stages
	}
	for _, stage := range stages {
		for _, leaf := range slices.Sorted(maps.Keys(catalogue.Leaves(lo.Assign(p.Inputs.Defaults(), stage)))) {
			if path, _ := pipelines.ParsePath(leaf); len(path) > last+1 && path.HasPrefix(pattern[:last+1]) {
				return slices.Concat(path[:last+1], pattern[last+1:]).String(), []pipelines.Values{stage}
			}
		}
	}
	return "", nil
}

// isLost reports whether false renders as true does in each stage. A switch that is printed is left to the round trip.
func isLost(ctx context.Context, p *check.Pass, input pipelines.Input, exact bool, stages ...pipelines.Values) (bool, error) {
	for _, stage := range stages {
		on := pipelines.Request{Values: stage.With(input.Name, true)}
		r, err := p.Render(ctx, on)
		if err != nil || r.Err != nil {
			return false, err
		}
		input.Default, on.Exact = true, exact
		if trace, err := p.Judge.Trace(ctx, r, input); err != nil || trace.HasSinks() {
			return false, err
		}
		if effect, err := p.HasEffect(ctx, on, input.Name, false); err != nil || effect {
			return false, err
		}
	}
	return true, nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	place := p.Inputs.Input(c.Input.Name).Overruled
	if place.Line == 0 {
		return judge.Verdict{Judged: true}, nil
	}
	lost, err := isLost(ctx, p, c.Input, c.Exact, c.Needs)
	if err != nil || !lost {
		return judge.Verdict{Judged: true}, err
	}
	return judge.Verdict{Judged: true, Faults: []judge.Fault{judge.Fault{
		Kind: properties.ValueDropped, Stage: pipelines.StageRender, Cause: properties.CauseZeroAsUnset,
		Want: false, Got: true, Evidence: evidence.Set{evidence.Silent},
		Message: "false is taken for unset, so the switch cannot be turned off",
	}.At(place)}}, nil
}
