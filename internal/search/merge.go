package search

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A stage is a large scene: the union of small ones that do not hide each other.
type stage struct {
	explore.Scene
	rendering *judge.Rendering
	// keep holds what the small scenes showed, and the union must go on showing.
	keep map[judge.Leaf]bool
	// printers holds those of the small scenes, which the union must go on running:
	// two branches may print the same text for one value, and not for another.
	printers []int
	// broken holds the unions that it has turned down for a fault.
	broken []*scene
	novelty
}

// mergeScenes builds the stages. An input such as the namespace shows in nearly
// every scene, and varying it in each would take too long. Merging also finds
// the faults that need two features at once.
func (s *scenery) mergeScenes(ctx context.Context) error {
	if s.Defaults.Err == nil {
		s.stages = []*stage{{Scene: s.Base, rendering: s.Defaults}}
	}
	// The server says nothing more of an object that it refuses, so such a scene would silence all in its stage.
	refused, taken := lo.FilterReject(s.scenes, func(sc *scene, _ int) bool { return sc.isRefused() })
	s.merged = s.worthMerging(slices.Concat(taken, refused))
	l := &line{scenery: s, cores: semaphore.NewWeighted(int64(s.options.Workers))}
	for _, scenes := range lo.PartitionBy(s.merged, (*scene).isRefused) {
		if err := l.run(ctx, scenes); err != nil {
			return err
		}
	}
	stages := l.stages
	for _, st := range stages {
		for _, broken := range st.broken {
			s.suspect(broken, nil)
		}
	}
	for _, sc := range s.scenes {
		sc.added = nil
	}
	merged := lo.Map(stages, func(st *stage, _ int) *scene { return &scene{Scene: st.Scene} })
	err := s.each(ctx, "stages", len(stages), func(ctx context.Context, i int) error { return s.inspect(ctx, merged[i], stages[i].rendering) })
	s.findNovelties(stages)
	for i, st := range stages {
		st.keep, st.broken = nil, nil
		s.suspect(merged[i], evidence.Set{evidence.Combined})
		s.stages, s.Stages = append(s.stages, st), append(s.Stages, st.Scene)
	}
	return err
}

// isRefused reports whether the server refuses something in the scene, and not in the base.
func (sc *scene) isRefused() bool {
	return slices.ContainsFunc(sc.faults, func(f judge.Fault) bool { return f.Reason != "" && !f.Evidence.Has(evidence.Warned) })
}

// worthMerging returns the sound scenes that show a branch or a field which no
// earlier one shows. Each keeps only what it is first to show: many scenes turn one
// component on, and if all stood for its defaults, none could change them.
func (s *scenery) worthMerging(scenes []*scene) []*scene {
	covered := slices.Clone(s.Base.Covered)
	s.basePlaces = s.Defaults.Places()
	places := maps.Clone(s.basePlaces)
	var worthy []*scene
	shown := map[judge.Leaf]bool{}
	for _, sc := range scenes {
		if sc.Apart || len(sc.added)+len(sc.printers) == 0 && !sc.looksAlike || s.OnOtherCluster(sc.Values) || slices.ContainsFunc(sc.faults, judge.Fault.Hides) {
			continue
		}
		before := len(places)
		for _, place := range sc.places {
			places[place] = true
		}
		printers := lo.Reject(sc.printers, func(branch, _ int) bool { return covered.Has(branch) })
		if covered.Join(sc.Covered) || len(places) > before {
			sc.printers, sc.added = printers, lo.OmitBy(judge.Lines(sc.added), func(leaf judge.Leaf, _ bool) bool { return shown[leaf] })
			maps.Copy(shown, sc.added)
			worthy = append(worthy, sc)
		}
	}
	return worthy
}

// clash reports whether two scenes give one input different values.
func clash(a, b pipelines.Values) bool {
	for name, value := range b {
		if other, ok := a[name]; ok && !reflect.DeepEqual(value, other) {
			return true
		}
	}
	return false
}

// mergeInto adds the scenes to a stage, if the union shows all that each part shows.
func (s *scenery) mergeInto(ctx context.Context, st *stage, scenes ...*scene) (bool, error) {
	union := explore.Scene{Values: maps.Clone(st.Values), Guessed: slices.Clone(st.Guessed)}
	for _, sc := range scenes {
		if clash(union.Values, sc.Values) {
			return false, nil
		}
		maps.Copy(union.Values, sc.Values)
		union.Guessed, union.Last = append(union.Guessed, sc.Guessed...), sc.Last
	}
	r, err := s.Judge.Render(ctx, pipelines.Request{Values: union.Values}, st.rendering)
	if err != nil || r.Refused() {
		return false, err
	}
	if faults := judge.Without(s.Judge.Inspect(r, st.rendering), s.base.faults); slices.ContainsFunc(faults, judge.Fault.Hides) {
		if len(scenes) == 1 {
			broken := &scene{Scene: union}
			err = s.consult(ctx, broken, r, faults)
			st.broken = append(st.broken, broken)
		}
		return false, err
	}
	printers := st.printers
	for _, sc := range scenes {
		printers = lo.Union(printers, sc.printers)
	}
	if slices.ContainsFunc(printers, func(branch int) bool { return !runs(r, branch) }) {
		return false, nil
	}
	files := r.ChangedFiles(st.rendering)
	for _, sc := range scenes {
		for leaf := range sc.added {
			files[leaf.Place.File] = true
		}
	}
	shown := judge.Lines(r.AddedIn(s.Defaults, files))
	lost := func(leaves map[judge.Leaf]bool) bool {
		for leaf := range leaves {
			if files[leaf.Place.File] && !shown[leaf] {
				return true
			}
		}
		return false
	}
	if slices.ContainsFunc(scenes, func(sc *scene) bool { return lost(sc.added) }) || lost(st.keep) {
		return false, nil
	}
	for _, sc := range scenes {
		maps.Copy(st.keep, sc.added)
	}
	st.Scene, st.rendering, st.printers = union, r, printers
	return true, nil
}
