package search

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// retry returns the suspect with another case, if that fails in the same way
// and as badly. The fault that it had first stays first.
func (s *prover) retry(ctx context.Context, old suspect, c check.Case) (suspect, bool, error) {
	next, lead := old, old.faults[0]
	c.Trace, c.Skip, c.About = nil, nil, &lead
	next.Case = c
	verdict, err := old.check.Judge(ctx, s.Pass, c)
	faults := slices.DeleteFunc(verdict.Faults, func(f judge.Fault) bool {
		// A scene is ranked once it is small, by what it still needs.
		return matterOf(f) != matterOf(lead) || old.varies() && s.rank(next.trial, f).Then.Rank() < old.rule.Then.Rank()
	})
	i := slices.IndexFunc(faults, func(f judge.Fault) bool { return f.Key() == lead.Key() && f.Kind == lead.Kind })
	if err != nil || i < 0 {
		return old, false, err
	}
	next.faults = slices.Concat(faults[i:i+1], faults[:i], faults[i+1:])
	return next, true, nil
}

// shrinkNeeds leaves out every other input that the fault does not need.
func (s *prover) shrinkNeeds(ctx context.Context, sus suspect) (suspect, error) {
	// What the pipeline requires stays, and so does the content that holds the input.
	fixed := pipelines.Values{}
	for name, value := range sus.Needs {
		if _, required := s.Base.Values[name]; required || name != sus.Input.Name && catalogue.Below(sus.Input.Name, name) {
			fixed[name] = value
		}
	}
	value, isSet := sus.Needs[sus.Input.Name]
	if _, required := fixed[sus.Input.Name]; isSet && !required {
		// Some scenes render only while the input has a value. It then stays until the rest is small.
		without := sus.Case
		without.Needs = sus.Needs.Without(sus.Input.Name)
		smaller, ok, err := s.retry(ctx, sus, without)
		if !ok && err == nil {
			smaller, err = s.shrinkAround(ctx, sus, fixed.With(sus.Input.Name, value))
		}
		if sus = smaller; err != nil {
			return sus, err
		}
	}
	return s.shrinkAround(ctx, sus, fixed)
}

func (s *prover) shrinkAround(ctx context.Context, sus suspect, fixed pipelines.Values) (suspect, error) {
	try := func(needs pipelines.Values) (ok bool, err error) {
		c := sus.Case
		c.Needs = lo.Assign(needs.Without(c.Input.Name), fixed)
		if len(c.Needs) < len(sus.Needs) {
			sus, ok, err = s.retry(ctx, sus, c)
		}
		return ok, err
	}
	for _, needs := range s.likelyNeeds(sus) {
		ok, err := try(needs)
		if err != nil {
			return sus, err
		}
		if ok {
			break
		}
	}
	spare := func() []string { return sus.Needs.Without(slices.Collect(maps.Keys(fixed))...).Names() }
	for size := len(spare()); size > 1; {
		size = (min(size, len(spare())+1) + 1) / 2
		for chunk := range slices.Chunk(spare(), size) {
			if _, err := try(sus.Needs.Without(chunk...)); err != nil {
				return sus, err
			}
		}
	}
	return sus, nil
}

// likelyNeeds returns small parts of a large case that may be enough: nothing,
// the scenes that are about the input or that first showed the faulty field, both
// together, and all that change the faulty file.
func (s *prover) likelyNeeds(sus suspect) []pipelines.Values {
	const perKind = 2
	var own, showing []pipelines.Values
	both, inFile := pipelines.Values{}, pipelines.Values{}
	for _, sc := range s.scenes {
		if !contains(sus.Needs, sc.Values) {
			continue
		}
		if len(own) < perKind && catalogue.Related(sc.Last, sus.Input.Name) {
			own, both = append(own, sc.Values), lo.Assign(both, sc.Values)
			maps.Copy(inFile, sc.Values)
		}
		if len(showing) < perKind && sc.shows(sus.faults[0].Place) {
			showing, both = append(showing, sc.Values), lo.Assign(both, sc.Values)
		}
		if sc.changes(sus.faults[0].Place.File) {
			maps.Copy(inFile, sc.Values)
		}
	}
	return slices.Concat([]pipelines.Values{nil}, own, showing, []pipelines.Values{both, inFile})
}

func (sc *scene) changes(file string) bool {
	return slices.ContainsFunc(sc.places, func(place judge.Place) bool { return place.File == file })
}

func (sc *scene) shows(place judge.Place) bool { return slices.Contains(sc.places, place) }

// shrinkSteps bounds the work on one value.
const shrinkSteps = 300

// shrinkValue makes a random value as simple as it can be. The listed values of
// a domain are simple already, and say more to a reader than any shorter one.
func (s *prover) shrinkValue(ctx context.Context, sus suspect) (suspect, error) {
	listed := slices.Concat(sus.Domain.Common(), sus.Domain.Rare())
	if !sus.check.AnyValue {
		return sus, nil
	}
	candidates, settled := slices.Concat(listed, sus.Domain.Simpler(sus.Value)), false
	if i := slices.Index(listed, sus.Value); i >= 0 {
		candidates = nil
		if sus.random {
			candidates = listed[:i]
		}
	}
	for step := 0; step < shrinkSteps && len(candidates) > 0 && !settled; step++ {
		c := sus.Case
		c.Value, candidates = candidates[0], candidates[1:]
		if !c.Input.Types.Allows(c.Value) || model.IsNumber(c.Value) != model.IsNumber(sus.Value) {
			continue
		}
		simpler, ok, err := s.retry(ctx, sus, c)
		if err != nil {
			return sus, err
		}
		if ok {
			sus, candidates, settled = simpler, sus.Domain.Simpler(c.Value), slices.Contains(listed, c.Value)
		}
	}
	return sus, nil
}
