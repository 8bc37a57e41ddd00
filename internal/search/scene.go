package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A scene is a set of inputs that reaches something, and what it shows.
type scene struct {
	explore.Scene
	// rendering is kept only for the base.
	rendering *judge.Rendering
	// added holds what the scene's objects have, and the base's have not.
	added   map[judge.Leaf]bool
	changed bool
	// printers are the branches that print an input here, and do not run in the base.
	printers []int
	// looksAlike is true for a switch that leaves all values as they are. It may
	// pick another input that has the same default.
	looksAlike bool
	faults     []judge.Fault
}

func (s *Search) explore(ctx context.Context) error {
	defaults, err := s.judge.Render(ctx, pipelines.Request{}, nil)
	if err != nil {
		return err
	}
	// No value mends this, and each try could take the whole time limit again.
	if errors.Is(defaults.Err, instrument.ErrLimit) {
		return defaults.Err
	}
	description := *s.description
	description.Starts = slices.Concat(description.Starts, s.options.Starts)
	var definitions definitionSet
	s.explored, err = explore.Run(ctx, &description, func(values pipelines.Values) (explore.Outcome, error) {
		r, err := s.judge.Render(ctx, pipelines.Request{Values: values}, defaults)
		if err != nil {
			return explore.Outcome{}, err
		}
		definitions.add(r)
		return explore.Outcome{Covered: r.Covered(), Objects: r.Plain(), Err: r.Failure()}, nil
	}, explore.Options{Workers: s.options.Workers})
	if err != nil {
		return err
	}
	s.base = &scene{Scene: s.explored.Base}
	s.base.Values = s.withoutSecrets(s.base.Values)
	if s.base.rendering, err = s.judge.Render(ctx, pipelines.Request{Values: s.base.Values}, defaults); err != nil {
		return err
	}
	for _, found := range slices.Concat(s.explored.Scenes, s.explored.Failed) {
		found.Values = s.withoutSecrets(found.Values)
		s.scenes = append(s.scenes, &scene{Scene: found})
	}
	slices.SortStableFunc(s.scenes, func(a, b *scene) int { return cmp.Compare(len(a.Values), len(b.Values)) })
	release, err := s.judge.Define(ctx, slices.Concat(s.base.rendering.Plain(), definitions.objects()))
	if err == nil {
		s.release = release
	}
	return err
}

// A definitionSet collects the definitions that only some inputs render. Of two
// with one name it keeps that of the fewest inputs, whichever came first.
type definitionSet struct {
	mu     sync.Mutex
	byName map[string]definition
}

type definition struct {
	object pipelines.Object
	inputs int
}

func (d *definitionSet) add(r *judge.Rendering) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, object := range r.Objects() {
		if !judge.IsDefinition(object.Object) {
			continue
		}
		old, known := d.byName[object.Name()]
		inputs := len(r.Request.Values)
		if !known || inputs < old.inputs || inputs == old.inputs && object.Document.Text < old.object.Document.Text {
			if d.byName == nil {
				d.byName = map[string]definition{}
			}
			d.byName[object.Name()] = definition{object.Object, inputs}
		}
	}
}

func (d *definitionSet) objects() []pipelines.Object {
	var objects []pipelines.Object
	for _, name := range slices.Sorted(maps.Keys(d.byName)) {
		objects = append(objects, d.byName[name].object)
	}
	return objects
}

// inspectScenes takes every scene through all the stages.
func (s *Search) inspectScenes(ctx context.Context) error {
	base := s.base.rendering
	var err error
	if s.base.faults, err = s.inspect(ctx, base, nil); err != nil {
		return err
	}
	err = s.each(ctx, "scenes", len(s.scenes), func(ctx context.Context, i int) error {
		sc := s.scenes[i]
		r, err := s.judge.Render(ctx, pipelines.Request{Values: sc.Values}, base)
		if err != nil {
			return err
		}
		sc.added, sc.changed = r.Added(base), r.Differs(base)
		sc.printers = slices.DeleteFunc(slices.Clone(r.Covered()), func(branch int) bool {
			return len(s.description.Branches[branch].Prints) == 0 || runs(base, branch)
		})
		sc.looksAlike = len(sc.Values) == 1 && sc.Values[sc.Last] == true && len(sc.added) == 0 && len(base.Added(r)) == 0
		sc.faults, err = s.inspect(ctx, r, s.base)
		return err
	})
	if err != nil {
		return err
	}
	anything := len(base.Objects()) > 0
	for i, sc := range slices.Concat([]*scene{s.base}, s.scenes) {
		s.suspect(sc.Scene, sc.faults)
		anything = anything || len(sc.added) > 0 || len(sc.faults) > 0
		if sc.changed {
			s.ledger.reach(sc.Last)
			if s.mine(i) {
				s.ledger.count(sc.Last, sc.Values[sc.Last])
			}
		}
	}
	if !anything {
		return fmt.Errorf("%w: no input makes the %s pipeline render a Kubernetes object", ErrNothingChecked, s.Kind())
	}
	return nil
}

func runs(r *judge.Rendering, branch int) bool {
	_, ran := slices.BinarySearch(r.Covered(), branch)
	return ran
}

// inspect returns the faults of a rendering that the base, if not nil, does not have.
func (s *Search) inspect(ctx context.Context, r *judge.Rendering, base *scene) ([]judge.Fault, error) {
	if base == nil {
		base = &scene{}
	}
	faults := s.judge.Inspect(r, base.usable())
	if !s.onOtherCluster(r.Request.Values) {
		refused, err := s.judge.Submit(ctx, r, base.usable())
		if err != nil {
			return nil, err
		}
		faults = append(faults, refused...)
	}
	return judge.Without(faults, base.faults), nil
}

// usable returns the scene's rendering, or nil if it has no output.
func (sc *scene) usable() *judge.Rendering {
	if sc.rendering == nil || sc.rendering.Err != nil {
		return nil
	}
	return sc.rendering
}

// onOtherCluster reports whether the inputs pretend to another Kubernetes
// version, of which our server knows nothing.
func (s *Search) onOtherCluster(values pipelines.Values) bool {
	for name, value := range values {
		if _, isText := value.(string); isText && s.inputs.byName[name].Ambient {
			return true
		}
	}
	return false
}

// suspect notes the faults of a scene, but not those that a part of it has already shown.
func (s *Search) suspect(sc explore.Scene, faults []judge.Fault) {
	faults = slices.DeleteFunc(slices.Clone(faults), func(fault judge.Fault) bool {
		return slices.ContainsFunc(s.suspects, func(old suspect) bool {
			return contains(sc.Values, old.Needs) && slices.ContainsFunc(old.faults, func(f judge.Fault) bool { return f.Key() == fault.Key() })
		})
	})
	for _, group := range lo.PartitionBy(faults, func(f judge.Fault) properties.Cause { return f.Cause }) {
		s.suspects = append(s.suspects, suspect{
			Case: judge.Case{Needs: sc.Values}, method: inspecting, faults: group, guessed: sc.Guessed, last: sc.Last,
		})
	}
}

func contains(all, part pipelines.Values) bool {
	for name, value := range part {
		if other, ok := all[name]; !ok || !reflect.DeepEqual(value, other) {
			return false
		}
	}
	return true
}

// reportScenes turns the faults that scenes show by themselves into findings.
func (s *Search) reportScenes(ctx context.Context) error {
	found := make([][]properties.Finding, len(s.suspects))
	err := s.each(ctx, "faults", len(s.suspects), func(ctx context.Context, i int) (err error) {
		found[i], err = s.proveScene(ctx, s.suspects[i])
		return err
	})
	for _, finding := range slices.Concat(found...) {
		if s.mine(shardOf(finding.ID)) {
			s.Record(finding)
		}
	}
	return err
}
