package search

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	// mergeTries bounds the stages that one scene is tried in.
	mergeTries = 6
	// mergeBatch is the number of scenes that are tried together first.
	mergeBatch = 8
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
	// fresh holds, in lower case, the fields and values that no earlier stage shows.
	fresh string
}

// mergeScenes builds the stages. An input such as the namespace shows in nearly
// every scene, and varying it in each would take too long. Merging also finds
// the faults that need two features at once.
func (s *Search) mergeScenes(ctx context.Context) error {
	if s.base.usable() != nil {
		s.stages = []*stage{{Scene: s.base.Scene, rendering: s.base.rendering}}
	}
	var stages []*stage
	for batch := range slices.Chunk(s.worthMerging(), mergeBatch) {
		if len(stages) > 0 && len(batch) > 1 {
			merged, err := s.mergeInto(ctx, stages[0], batch...)
			if err != nil {
				return err
			}
			if merged {
				continue
			}
		}
		for _, sc := range batch {
			var err error
			if stages, err = s.place(ctx, stages, sc); err != nil {
				return err
			}
		}
	}
	faults := make([][]judge.Fault, len(stages))
	err := s.each(ctx, "stages", len(stages), func(ctx context.Context, i int) (err error) {
		faults[i], err = s.inspect(ctx, stages[i].rendering, s.base)
		return err
	})
	shown := map[judge.Leaf]bool{}
	for i, st := range stages {
		st.fresh, st.keep = freshText(st.rendering.Added(s.base.rendering), shown), nil
		// The server refuses many a pair of features, and that is the user's choice to make.
		s.suspect(st.Scene, slices.DeleteFunc(faults[i], func(f judge.Fault) bool { return f.Kind == properties.ServerRejected }))
		s.stages = append(s.stages, st)
		s.guessed = append(s.guessed, st.Guessed...)
	}
	return err
}

// freshText joins the leaves that are not in shown, and adds them to it.
func freshText(leaves, shown map[judge.Leaf]bool) string {
	var text strings.Builder
	for leaf := range leaves {
		if !shown[leaf] {
			shown[leaf] = true
			text.WriteString(leaf.Value + "\x00" + leaf.Place.Field[strings.LastIndexByte(leaf.Place.Field, '.')+1:] + "\x00")
		}
	}
	return strings.ToLower(text.String())
}

// worthMerging returns the sound scenes that show a branch or a field which no
// earlier one shows.
func (s *Search) worthMerging() []*scene {
	covered := map[int]bool{}
	for _, branch := range s.base.Covered {
		covered[branch] = true
	}
	s.basePlaces = s.base.rendering.Places()
	places := maps.Clone(s.basePlaces)
	var worthy []*scene
	for _, sc := range s.scenes {
		if len(sc.added)+len(sc.printers) == 0 && !sc.looksAlike || s.onOtherCluster(sc.Values) || slices.ContainsFunc(sc.faults, hides) {
			continue
		}
		before := len(covered) + len(places)
		for _, branch := range sc.Covered {
			covered[branch] = true
		}
		for leaf := range sc.added {
			places[leaf.Place] = true
		}
		if len(covered)+len(places) > before {
			worthy = append(worthy, sc)
		}
	}
	return worthy
}

// hides reports whether a fault keeps the judge from seeing others in its object.
func hides(f judge.Fault) bool {
	return f.Kind == properties.RenderError || f.Kind == properties.ParseError || f.Reason == properties.ReasonWrongType
}

// place merges a scene into the first stage that takes it, or opens a new one.
func (s *Search) place(ctx context.Context, stages []*stage, sc *scene) ([]*stage, error) {
	tries := 0
	for _, st := range stages {
		if clash(st.Values, sc.Values) {
			continue
		}
		if merged, err := s.mergeInto(ctx, st, sc); err != nil || merged {
			return stages, err
		}
		if tries++; tries == mergeTries {
			break
		}
	}
	r, err := s.judge.Render(ctx, pipelines.Request{Values: sc.Values}, s.base.rendering)
	if err != nil {
		return nil, err
	}
	return append(stages, &stage{Scene: sc.Scene, rendering: r, keep: maps.Clone(sc.added), printers: sc.printers}), nil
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
func (s *Search) mergeInto(ctx context.Context, st *stage, scenes ...*scene) (bool, error) {
	union := explore.Scene{Values: maps.Clone(st.Values), Guessed: slices.Clone(st.Guessed)}
	for _, sc := range scenes {
		if clash(union.Values, sc.Values) {
			return false, nil
		}
		maps.Copy(union.Values, sc.Values)
		union.Guessed, union.Last = append(union.Guessed, sc.Guessed...), sc.Last
	}
	r, err := s.judge.Render(ctx, pipelines.Request{Values: union.Values}, st.rendering)
	if err != nil || r.Refused() {
		return false, err
	}
	if faults := judge.Without(s.judge.Inspect(r, st.rendering), s.base.faults); slices.ContainsFunc(faults, hides) {
		if len(scenes) == 1 {
			s.suspect(union, faults)
		}
		return false, nil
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
	shown := r.AddedIn(s.base.rendering, files)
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
