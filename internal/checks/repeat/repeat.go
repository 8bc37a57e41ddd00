// Package repeat checks that the same input gives the same objects.
package repeat

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check renders one input many times. It knows chance by its mark, the same parts in
// another order, and so leaves alone a password or a time that is new on purpose.
var Check = &check.Check{
	Name: "repeat",
	Doc:  "The same input gives the same objects.",
	Kinds: []check.Kind{{Name: properties.UnstableOutput, Summary: "The same input gives a list or a text in changing order.",
		Doc: `Go walks a map in random order, and so do sprig's keys and values. A list that is built that way
differs at each pass or upgrade, and inside a pod template it rolls the pods. Sort the keys first.

A value that is new each time, such as a password or a time, is no finding.`}},
	Cases: cases,
	Run:   run,
}

// maxScenes bounds the scenes that are repeated, beside the defaults.
const maxScenes = 12

// cases proposes the defaults, and each input that holds a map with several entries.
func cases(ctx context.Context, p *check.Pass) ([]check.Case, error) {
	if p.Description.Repeats == 0 {
		return nil, nil
	}
	all, seen := []check.Case{{Case: judge.Case{Needs: p.Base.Values}}}, map[string]bool{}
	for _, scene := range p.Scenes {
		if len(all) <= maxScenes && !seen[scene.Last] && holdsMap(p, scene.Last, scene.Values[scene.Last]) {
			seen[scene.Last], all = true, append(all, check.Case{Case: judge.Case{Needs: scene.Values}})
		}
	}
	if p.Description.Controller == nil {
		return all, nil
	}
	// A reconciler is slow, so it gets all maps at once if it takes them.
	union := judge.Case{}
	for _, c := range all {
		union.Needs = lo.Assign(union.Needs, c.Needs)
	}
	if r, err := p.Render(ctx, union.Request()); err != nil || r.Err != nil {
		return all, err
	}
	return []check.Case{{Case: union}}, nil
}

// holdsMap reports whether a value has several entries under keys that the user chooses.
func holdsMap(p *check.Pass, name string, value any) (found bool) {
	root, _ := model.ParsePath(name)
	model.Walk(value, func(leaf model.Path, _ any) {
		for n := range leaf {
			node, _ := leaf[:n].Get(value)
			entries, _ := node.(map[string]any)
			isStruct := p.Description.Data != nil && p.Description.Data.Shape.At(slices.Concat(root, leaf[:n])).Fields != nil
			found = found || len(entries) > 1 && !isStruct
		}
	})
	return found
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	request, runs := c.Request(), p.Description.Repeats
	if c.About != nil {
		// A smaller map keeps its order more often, and what was seen once must not be lost.
		runs *= 2
	}
	first, err := p.Render(ctx, request)
	if err != nil || first.Err != nil {
		return judge.Verdict{}, err
	}
	request.Reordered = true
	var faults []judge.Fault
	for range runs {
		again, err := p.Render(ctx, request)
		if err != nil || again.Err != nil {
			return judge.Verdict{}, err
		}
		faults = append(faults, judge.Without(reordered(first, again), faults)...)
		if slices.ContainsFunc(faults, func(f judge.Fault) bool { return c.About == nil || f.Key() == c.About.Key() }) {
			break
		}
	}
	return judge.Verdict{Faults: faults}, nil
}

func reordered(first, again *judge.Rendering) (faults []judge.Fault) {
	if !again.Differs(first) {
		return nil
	}
	others := again.Objects()
	for _, object := range first.Objects() {
		i := slices.IndexFunc(others, func(o judge.Object) bool {
			return o.Kind() == object.Kind() && o.Name() == object.Name() && o.Namespace() == object.Namespace()
		})
		if i < 0 || reflect.DeepEqual(object.Content, others[i].Content) {
			continue
		}
		for _, field := range model.Reordered(object.Content, others[i].Content) {
			faults = append(faults, judge.Fault{
				Kind: properties.UnstableOutput, Cause: properties.CauseMapOrder, Stage: pipelines.StageRender,
				Message:  fmt.Sprintf("%s of the %s comes in another order from one rendering to the next", field.Field(), object.Kind()),
				Advice:   "Sort the keys of the map before the list is built from them.",
				Evidence: evidence.Set{evidence.ByChance},
			}.In(first, object, field))
		}
	}
	return faults
}
