// Package selectors checks that each selector matches only the pods that it is meant for.
package selectors

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check holds each selector against the pods of every workload.
var Check = &check.Check{
	Name:    "selectors",
	Doc:     "No Service, disruption budget or workload selects the pods of another workload.",
	Kinds:   check.Kinds(properties.SelectorOverlap),
	Inspect: inspect,
}

func inspect(ctx context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	if !p.Judge.Rewires(scene.Rendering, scene.Base) {
		return nil, nil
	}
	faults := overlaps(p, scene.Rendering)
	values := scene.Request.Values
	if bare := p.Bare(values); len(faults) > 0 && len(bare) < len(values) {
		// Labels and names that we chose may be what overlaps. A workload that only our content brings is the target's.
		r, err := p.Render(ctx, pipelines.Request{Values: bare})
		if err != nil {
			return nil, err
		}
		anyway, content := overlaps(p, r), p.Content(values)
		faults = slices.DeleteFunc(faults, func(f judge.Fault) bool {
			return !slices.ContainsFunc(anyway, func(other judge.Fault) bool { return other.Key() == f.Key() }) &&
				(makes(r, f.Place) && makes(r, f.Other.Place) || check.HoldsObject(content, f.Place.Object) || check.HoldsObject(content, f.Other.Place.Object))
		})
	}
	return faults, nil
}

func makes(r *judge.Rendering, place judge.Place) bool {
	return slices.ContainsFunc(r.Objects(), func(o judge.Object) bool { return o.File == place.File && o.Kind() == place.Object })
}

func overlaps(p *check.Pass, r *judge.Rendering) []judge.Fault {
	if r.Failure() != nil {
		return nil
	}
	faults := r.Faults(placement.Wire(p.Judge.Placed(r)).Overlaps()...)
	leeway := p.Description.Installer.Leeway
	for i, f := range faults {
		apart := leeway&pipelines.Completed != 0 || leeway&pipelines.Samples != 0 && f.Place.File != f.Other.Place.File
		faults[i].Evidence = f.Evidence.If(apart, evidence.Incomplete)
		// A harmless overlap of the defaults must not hide one that a switch adds.
		faults[i].Subject += " and " + f.Other.Place.Object
	}
	return lo.UniqBy(faults, judge.Fault.Key)
}
