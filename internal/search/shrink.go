package search

import (
	"context"
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A method is the way in which a case shows its faults.
type method uint8

const (
	// inspecting looks at one rendering by itself.
	inspecting method = iota
	// comparing holds an awkward value against its trace.
	comparing
	// moving holds the references for one name against those for another.
	moving
)

// A suspect is a case with faults of one cause, not yet shrunk or replayed.
type suspect struct {
	judge.Case
	method   method
	faults   []judge.Fault
	severity properties.Severity
	// random is true where the values were not tried in their listed order.
	random bool
	// guessed and last are those of an inspected scene.
	guessed []string
	last    string
}

// examine judges a case from the start. An inspection asks the server only about one place.
func (s *Search) examine(ctx context.Context, m method, c judge.Case, about judge.Fault) ([]judge.Fault, error) {
	request := pipelines.Request{Values: c.Needs, Exact: c.Exact && m == inspecting}
	stage, err := s.judge.Render(ctx, request, s.base.rendering)
	switch {
	case err != nil:
		return nil, err
	case m == inspecting:
		faults := s.judge.Inspect(stage, nil)
		if about.Stage != pipelines.StageServer && about.Stage != pipelines.StageTyped {
			return faults, nil
		}
		refused, err := s.judge.SubmitAbout(ctx, stage, about)
		return append(faults, refused...), err
	case stage.Err != nil:
		return nil, nil
	}
	subject, err := s.trace(ctx, stage, c.Input)
	if err != nil {
		return nil, err
	}
	if m == moving {
		return s.judge.Move(ctx, subject.trace, c)
	}
	c.Skip = func(fault judge.Fault) bool { return fault.Cause != about.Cause }
	verdict, err := s.judge.Compare(ctx, subject.trace, c)
	return verdict.Faults, err
}

// retry returns the suspect with another case, if that fails in the same way
// and as badly. The fault that it had first stays first.
func (s *Search) retry(ctx context.Context, old suspect, c judge.Case) (suspect, bool, error) {
	lead := old.faults[0]
	faults, err := s.examine(ctx, old.method, c, lead)
	faults = slices.DeleteFunc(faults, func(f judge.Fault) bool {
		return f.Cause != lead.Cause || old.method != inspecting && s.rank(old.method, c, f).Rank() < old.severity.Rank()
	})
	i := slices.IndexFunc(faults, func(f judge.Fault) bool { return f.Key() == lead.Key() && f.Kind == lead.Kind })
	if err != nil || i < 0 {
		return old, false, err
	}
	old.Case, old.faults = c, slices.Concat(faults[i:i+1], faults[:i], faults[i+1:])
	return old, true, nil
}

// shrinkNeeds leaves out every other input that the fault does not need.
func (s *Search) shrinkNeeds(ctx context.Context, sus suspect) (suspect, error) {
	// What the pipeline requires stays, and so does the content that holds the input.
	fixed := pipelines.Values{}
	for name, value := range sus.Needs {
		if _, required := s.base.Values[name]; required || name != sus.Input.Name && below(sus.Input.Name, name) {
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

func (s *Search) shrinkAround(ctx context.Context, sus suspect, fixed pipelines.Values) (suspect, error) {
	try := func(needs pipelines.Values) (ok bool, err error) {
		c := sus.Case
		c.Needs = union(needs.Without(c.Input.Name), fixed)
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
func (s *Search) likelyNeeds(sus suspect) []pipelines.Values {
	const perKind = 2
	var own, showing []pipelines.Values
	both, inFile := pipelines.Values{}, pipelines.Values{}
	for _, sc := range s.scenes {
		if !contains(sus.Needs, sc.Values) {
			continue
		}
		if len(own) < perKind && related(sc.Last, sus.Input.Name) {
			own, both = append(own, sc.Values), union(both, sc.Values)
			maps.Copy(inFile, sc.Values)
		}
		if len(showing) < perKind && sc.shows(sus.faults[0].Place) {
			showing, both = append(showing, sc.Values), union(both, sc.Values)
		}
		if sc.changes(sus.faults[0].Place.File) {
			maps.Copy(inFile, sc.Values)
		}
	}
	return slices.Concat([]pipelines.Values{nil}, own, showing, []pipelines.Values{both, inFile})
}

func (sc *scene) changes(file string) bool {
	for leaf := range sc.added {
		if leaf.Place.File == file {
			return true
		}
	}
	return false
}

func (sc *scene) shows(place judge.Place) bool {
	for leaf := range sc.added {
		if leaf.Place == place {
			return true
		}
	}
	return false
}

func union(a, b pipelines.Values) pipelines.Values {
	both := make(pipelines.Values, len(a)+len(b))
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// shrinkSteps bounds the work on one value.
const shrinkSteps = 300

// shrinkValue makes a random value as simple as it can be. The listed values of
// a domain are simple already, and say more to a reader than any shorter one.
func (s *Search) shrinkValue(ctx context.Context, sus suspect) (suspect, error) {
	listed := slices.Concat(sus.Domain.Common(), sus.Domain.Rare())
	if sus.method != comparing {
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
