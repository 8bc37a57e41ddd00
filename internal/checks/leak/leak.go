// Package leak checks that one component's value stays out of the others.
package leak

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check holds a rendering against one in which no template sees what another has changed.
var Check = &check.Check{
	Name:  "leak",
	Doc:   "A value for one component does not turn up in another, as it does when merge or set changes a shared map.",
	Kinds: check.Kinds(properties.StructureChanged),
	Cases: cases,
	Run:   run,
}

const shared properties.Cause = "shared-map"

// cases proposes the content of each component's map, by itself and where all components run.
func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	owners := lo.CountValuesBy(p.Inputs.Listed(), func(in pipelines.Input) string { return componentsKey(in.Name) })
	seen, stages := map[string]bool{}, lo.Slice(p.BareStages(), 0, 2)
	for _, scene := range p.Scenes {
		value, key := scene.Values[scene.Last], componentsKey(scene.Last)
		if model.TypeOf(value) != model.Map || !model.IsTruthy(value) || key == "" || owners[key] < 2 || seen[scene.Last] {
			continue
		}
		seen[scene.Last] = true
		needs := scene.Values.Without(scene.Last)
		for _, others := range stages {
			all = append(all, check.Case{Case: judge.Case{Needs: lo.Assign(others, needs), Input: p.Inputs.Input(scene.Last), Value: value}})
		}
	}
	return all, nil
}

// componentsKey returns the last key of an input that lies in a block of its own, or "".
func componentsKey(input string) string {
	path, _ := pipelines.ParsePath(input)
	if len(path) < 2 || slices.Contains([]string{"global", "common", "default", "defaults"}, path[:1].LastKey()) {
		return ""
	}
	return path.LastKey()
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	together, err := p.Render(ctx, c.Request())
	if err != nil || together.Failure() != nil || !together.Output.Rewrites {
		return judge.Verdict{}, err
	}
	meant, err := isolatedLandings(ctx, p, c)
	if err != nil {
		return judge.Verdict{}, err
	}
	// A value that arrives nowhere by itself is meant to travel through the shared map.
	if len(meant) == 0 {
		return judge.Verdict{Judged: true}, nil
	}
	without, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil || without.Failure() != nil {
		return judge.Verdict{}, err
	}
	verdict := judge.Verdict{Judged: true}
	for _, at := range landings(together, without, c.Value) {
		if slices.ContainsFunc(meant, func(own landing) bool { return own.File == at.File }) {
			continue
		}
		verdict.Faults = append(verdict.Faults, judge.Fault{
			Kind: properties.StructureChanged, Stage: pipelines.StageRender, Cause: shared, Evidence: evidence.Set{evidence.Silent, evidence.Ordinary},
			Message: fmt.Sprintf("%s is for the %s %s, and turns up in the %s %s too", c.Input.Name, meant[0].Kind(), meant[0].Name(), at.Kind(), at.Name()),
			Advice:  "merge and set change their first argument, which later templates read. In " + meant[0].File + ", give them a deepCopy of it.",
		}.In(together, at.Object, at.field))
	}
	return verdict, nil
}

// isolatedLandings returns where the content lands if no template sees another's changes.
func isolatedLandings(ctx context.Context, p *check.Pass, c check.Case) ([]landing, error) {
	with, err := p.Render(ctx, pipelines.Request{Values: c.Request().Values, Isolated: true})
	if err != nil || with.Failure() != nil {
		return nil, err
	}
	without, err := p.Render(ctx, pipelines.Request{Values: c.Needs, Isolated: true})
	if err != nil || without.Failure() != nil {
		return nil, err
	}
	return landings(with, without, c.Value), nil
}

// A landing is the first field of an object that holds a part of some content.
type landing struct {
	judge.Object
	field pipelines.Path
}

// landings returns where a rendering has a part of the content, and the one without it has not.
func landings(with, without *judge.Rendering, content any) (all []landing) {
	parts := map[[2]string]bool{}
	model.Walk(content, func(path pipelines.Path, value any) { parts[[2]string{path.LastKey(), judge.Printed(value)}] = true })
	added := with.Added(without)
	for _, object := range with.ChangedFrom(without) {
		var first pipelines.Path
		model.Walk(object.Content, func(field pipelines.Path, value any) {
			if text := judge.Printed(value); first == nil && parts[[2]string{field.LastKey(), text}] && added[judge.Leaf{Place: object.Place(field), Value: text}] {
				first = slices.Clone(field)
			}
		})
		if first != nil {
			all = append(all, landing{object, first})
		}
	}
	return all
}
