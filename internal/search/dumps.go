package search

import (
	"maps"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
)

// fewestDumped is the number of scenes that a dump changes in, at the least.
const fewestDumped = 50

// setDumpsAside takes a long line that changes in half of the scenes for a dump of all values.
// If it counted, no two scenes would merge, and no two inputs could share a rendering.
func (s *scenery) setDumpsAside() {
	changes := map[judge.Place]int{}
	for _, sc := range s.scenes {
		for leaf := range sc.added {
			if leaf.MayBeDump() {
				changes[leaf.Place]++
			}
		}
	}
	needed := max(fewestDumped, lo.CountBy(s.scenes, func(sc *scene) bool { return sc.changed })/2)
	s.Judge.SetDumps(lo.MapValues(changes, func(n int, _ judge.Place) bool { return n >= needed }))
	for _, sc := range s.scenes {
		maps.DeleteFunc(sc.added, func(leaf judge.Leaf, _ bool) bool { return s.Judge.IsDump(leaf) })
	}
}
