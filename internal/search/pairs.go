package search

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// maxPairs bounds the renderings of two scenes together.
const maxPairs = 150

// inspectPairs renders the scenes that write to one list or map, and that no stage holds
// together. Two that hide each other are never merged, and that is where a key is doubled.
func (s *scenery) inspectPairs(ctx context.Context) error {
	pairs, known := s.unmetPairs(), maps.Clone(s.basePlaces)
	for _, sc := range s.scenes {
		for _, place := range sc.places {
			known[place] = true
		}
	}
	err := s.each(ctx, "pairs", len(pairs), func(ctx context.Context, i int) error {
		r, err := s.Render(ctx, pipelines.Request{Values: pairs[i].Values})
		if err != nil || r.Refused() {
			return err
		}
		// A field that neither has alone may be an item that has slipped into its neighbour. Only the server can tell.
		if lo.SomeBy(lo.Keys(r.Added(s.Defaults)), func(leaf judge.Leaf) bool { return !known[leaf.Place] }) {
			return s.inspect(ctx, pairs[i].scene, r)
		}
		if faults := judge.Without(s.Judge.Inspect(r, s.Defaults), s.base.faults); len(faults) > 0 {
			return s.consult(ctx, pairs[i].scene, r, faults)
		}
		return nil
	})
	for _, p := range pairs {
		// One input has one finding of a cause. If it has that with another partner, this partner gets the next.
		if slices.ContainsFunc(s.suspects, func(old suspect) bool { return old.last == p.Last && slices.ContainsFunc(p.faults, old.has) }) {
			p.Last = p.partner
		}
		s.suspect(p.scene, evidence.Set{evidence.Combined})
	}
	return err
}

// A pair is the union of two scenes. It is about the later one's input, and partner is the other's.
type pair struct {
	*scene
	partner string
}

// unmetPairs returns the unions of such scenes, those of the least crowded places first.
func (s *scenery) unmetPairs() (pairs []pair) {
	writers := map[string][]*scene{}
	for _, sc := range s.merged {
		if len(sc.Guessed) <= len(s.Base.Guessed) {
			for _, place := range lo.UniqMap(sc.places, func(place judge.Place, _ int) string { return holderOf(place) }) {
				writers[place] = append(writers[place], sc)
			}
		}
	}
	places := slices.Sorted(maps.Keys(writers))
	slices.SortStableFunc(places, func(a, b string) int { return len(writers[a]) - len(writers[b]) })
	staged, seen := map[*scene][]*stage{}, map[[2]*scene]bool{}
	for _, sc := range s.merged {
		staged[sc] = lo.Filter(s.stages, func(st *stage, _ int) bool { return contains(st.Values, sc.Values) })
	}
	for _, place := range places {
		for i, b := range writers[place] {
			for _, a := range writers[place][:i] {
				if seen[[2]*scene{a, b}] || lo.Some(staged[a], staged[b]) || catalogue.Related(a.Last, b.Last) || clash(a.Values, b.Values) {
					continue
				}
				seen[[2]*scene{a, b}] = true
				union := explore.Scene{Values: lo.Assign(a.Values, b.Values), Guessed: a.Guessed, Last: b.Last}
				if pairs = append(pairs, pair{&scene{Scene: union}, a.Last}); len(pairs) == maxPairs {
					return pairs
				}
			}
		}
	}
	return pairs
}

// holderOf names the map, or the items of the list, that a scalar is in.
func holderOf(place judge.Place) string {
	return place.File + " " + place.Object + " " + place.Field[:max(strings.LastIndexByte(place.Field, '.'), 0)]
}
