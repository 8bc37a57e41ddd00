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

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A scenery knows where to look: the scenes that reach each branch, and the stages that they merge into.
type scenery struct {
	*check.Pass
	*workers
	ledger *ledger
	// sparedLow is true if [Options.SpareLow] took effect.
	sparedLow bool
	// surplus holds the inputs of a huge target that others stand for.
	surplus map[string]bool

	explored *explore.Result
	// base is the scene of Defaults.
	base       *scene
	basePlaces map[judge.Place]bool
	// scenes are small, and in the order of their size.
	scenes []*scene
	// merged are those of them that the stages are made of.
	merged []*scene
	// stages are the renderings in which inputs are varied: base, then the merged scenes.
	stages []*stage
	// suspects are the faults that scenes show by themselves.
	suspects []suspect
}

// A scene is a set of inputs that reaches something, and what it shows.
type scene struct {
	explore.Scene
	// added holds what the scene's objects have, and the base's have not. Once
	// the stages are built, only its places are kept.
	added   map[judge.Leaf]bool
	places  []judge.Place
	changed bool
	// printers are the branches that print an input here, and do not run in the base.
	printers []int
	// looksAlike is true for a switch that leaves all values as they are. It may
	// pick another input that has the same default.
	looksAlike bool
	// faults are those that the judge sees in it, and not in the base.
	faults []judge.Fault
	// found holds what each check makes of it.
	found map[*check.Check][]judge.Fault
}

// explore finds the scenes, and makes the server serve their definitions until release is called.
func (s *scenery) explore(ctx context.Context) (release func(), err error) {
	if s.Defaults, err = s.Render(ctx, pipelines.Request{}); err != nil {
		return nil, err
	}
	// No value mends this, and each try could take the whole time limit again.
	if errors.Is(s.Defaults.Err, instrument.ErrLimit) {
		return nil, s.Defaults.Err
	}
	// A partial target has listed its objects as unchecked.
	if errors.Is(s.Defaults.Err, model.ErrLookedUp) && !s.Description.Partial {
		return nil, fmt.Errorf("%w: %w: %w", ErrNothingChecked, model.ErrLookedUp, s.Defaults.Err)
	}
	if s.AsGiven {
		s.explored = s.unexplored()
		s.Base, s.base = s.explored.Base, &scene{Scene: s.explored.Base}
		return s.Judge.Define(ctx, s.Defaults.Plain())
	}
	description := *s.Description
	description.Starts = slices.Concat(description.Starts, s.options.Starts)
	var definitions definitionSet
	definitions.add(s.Defaults, nil)
	tried := 0
	s.explored, err = explore.Run(ctx, &description, func(values pipelines.Values) (explore.Outcome, error) {
		r, err := s.Render(ctx, pipelines.Request{Values: values})
		if err != nil {
			return explore.Outcome{}, err
		}
		definitions.add(r, s.Defaults)
		s.progress("ways to its branches", &tried, 0)
		return explore.Outcome{Covered: model.BranchSetOf(r.Covered()...), Objects: r.Plain(), Err: r.Failure()}, nil
	}, explore.Options{Workers: s.options.Workers, Space: s.Space, Seed: s.Seed, SpareBorrowed: s.options.SpareBorrowed, Unvaried: s.surplus})
	if err != nil {
		return nil, err
	}
	s.Base = s.explored.Base
	s.Base.Values = s.withoutSecrets(s.Base.Values)
	s.base = &scene{Scene: s.Base}
	if s.Defaults, err = s.Render(ctx, pipelines.Request{Values: s.Base.Values}); err != nil {
		return nil, err
	}
	s.Scenes = slices.Concat(s.explored.Scenes, s.explored.Failed)
	slices.SortStableFunc(s.Scenes, func(a, b explore.Scene) int { return cmp.Compare(len(a.Values), len(b.Values)) })
	for i := range s.Scenes {
		s.Scenes[i].Values = s.withoutSecrets(s.Scenes[i].Values)
		s.scenes = append(s.scenes, &scene{Scene: s.Scenes[i]})
	}
	return s.Judge.Define(ctx, slices.Concat(s.Defaults.Plain(), definitions.objects()))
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

// add passes over those that are the same in known, which may be nil.
func (d *definitionSet) add(r, known *judge.Rendering) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, object := range r.ChangedFrom(known) {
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
func (s *scenery) inspectScenes(ctx context.Context) error {
	base := s.Defaults
	if err := s.inspect(ctx, s.base, base); err != nil {
		return err
	}
	err := s.each(ctx, "scenes", len(s.scenes), func(ctx context.Context, i int) error {
		sc := s.scenes[i]
		r, err := s.Render(ctx, pipelines.Request{Values: sc.Values})
		if err != nil {
			return err
		}
		sc.added, sc.changed = r.Added(base), !r.Refused() && r.Differs(base)
		sc.printers = slices.Clone(lo.Filter(r.Covered(), func(branch, _ int) bool {
			return !s.Base.Covered.Has(branch) && len(s.Description.Branches[branch].Prints) > 0
		}))
		sc.looksAlike = len(sc.Values) == 1 && sc.Values[sc.Last] == true && len(sc.added) == 0 && len(base.Added(r)) == 0
		return s.inspect(ctx, sc, r)
	})
	if err != nil {
		return err
	}
	if !s.options.Exhaustive {
		s.setDumpsAside()
	}
	anything := len(base.Objects()) > 0 || s.AsGiven && base.Refused() || len(s.Description.Slips) > 0
	for i, sc := range slices.Concat([]*scene{s.base}, s.scenes) {
		sc.places = slices.Clone(lo.UniqMap(lo.Keys(sc.added), func(leaf judge.Leaf, _ int) judge.Place { return leaf.Place }))
		s.suspect(sc, nil)
		anything = anything || len(sc.added) > 0 || len(sc.faults) > 0
		if sc.changed {
			// Of several edits to a Go value, any one may have made the change.
			if s.Space == nil || len(s.Own(sc.Values)) == 1 {
				s.ledger.reach(sc.Last)
			}
			if s.mine(i) {
				s.ledger.count(sc.Last, sc.Values[sc.Last])
			}
		}
	}
	if !anything {
		return fmt.Errorf("%w: no input makes the %s pipeline render a Kubernetes object", ErrNothingChecked, s.Description.Kind)
	}
	return nil
}

func runs(r *judge.Rendering, branch int) bool {
	_, ran := slices.BinarySearch(r.Covered(), branch)
	return ran
}

// inspect shows a scene's rendering to the judge, and then to the checks.
func (s *scenery) inspect(ctx context.Context, sc *scene, r *judge.Rendering) error {
	faults := s.Judge.Inspect(r, s.baseFor(sc))
	if !s.OnOtherCluster(sc.Values) {
		refused, err := s.Judge.Submit(ctx, r, s.baseFor(sc))
		if err != nil {
			return err
		}
		faults = append(faults, refused...)
	}
	return s.consult(ctx, sc, r, faults)
}

// consult asks the checks about a scene in which the judge has seen some faults.
// It keeps what the base does not have too.
func (s *scenery) consult(ctx context.Context, sc *scene, r *judge.Rendering, faults []judge.Fault) error {
	old := *s.base
	faults = judge.Without(faults, old.faults)
	// A suspect is run again before it is reported, and thousands of renderings would fill the memory.
	sc.faults, sc.found = judge.Detached(faults), map[*check.Check][]judge.Fault{}
	for _, c := range s.options.Checks {
		if c.Inspect == nil {
			continue
		}
		found, err := c.Inspect(ctx, s.Pass, check.Scene{Rendering: r, Base: s.baseFor(sc), Faults: slices.Clone(faults)})
		if err != nil {
			return err
		}
		sc.found[c] = judge.Detached(judge.Without(found, old.found[c]))
	}
	return nil
}

// baseFor returns the rendering to compare a scene with, or nil if there is none.
func (s *scenery) baseFor(sc *scene) *judge.Rendering {
	if sc == s.base || s.Defaults.Err != nil {
		return nil
	}
	return s.Defaults
}

// suspect notes the faults of a scene, but not those that a part of it has already
// shown, nor those that the known facts drop before any work is spent on them.
func (s *scenery) suspect(sc *scene, known evidence.Set) {
	for _, c := range s.options.Checks {
		faults := slices.DeleteFunc(slices.Clone(sc.found[c]), func(fault judge.Fault) bool {
			return slices.ContainsFunc(s.suspects, func(old suspect) bool {
				// Defaults that fail for want of a value explain nothing in a scene that has it.
				return contains(sc.Values, old.Needs) && contains(old.Needs, s.Base.Values) && slices.ContainsFunc(old.faults, func(f judge.Fault) bool { return f.Key() == fault.Key() })
			}) || s.ledger.drops(rank.Of(rank.Fault{Kind: fault.Kind, Evidence: known}), "", fault)
		})
		t := trial{Case: check.Case{Case: judge.Case{Needs: sc.Values}}, check: c, guessed: sc.Guessed, last: sc.Last}
		for _, group := range lo.PartitionBy(faults, matterOf) {
			s.suspects = append(s.suspects, suspect{trial: t, faults: group})
		}
	}
}

// traceMadeUp learns where the made-up defaults show.
func (s *scenery) traceMadeUp(ctx context.Context) error {
	for _, input := range s.Inputs.ScalarDefaults() {
		for _, st := range lo.Ternary(input.MadeUp, s.stages, nil) {
			trace, err := s.Judge.Trace(ctx, st.rendering, input)
			if err != nil {
				return err
			}
			s.MadeUp = append(s.MadeUp, trace.Sinks()...)
		}
	}
	return nil
}

func contains(all, part pipelines.Values) bool {
	for name, value := range part {
		if other, ok := all[name]; !ok || !reflect.DeepEqual(value, other) {
			return false
		}
	}
	return true
}
