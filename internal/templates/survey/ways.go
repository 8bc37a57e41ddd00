package survey

import (
	"slices"
	"sync"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A solver works out each way once. When it has them all, it keeps no logic and no branches.
type solver struct {
	mu       sync.Mutex
	logic    *logic
	branches map[*parse.ListNode]*branch
	solved   map[*parse.ListNode][][]model.Condition
}

func (r *Result) solveAll() {
	for body := range r.ways.branches {
		r.Ways(body)
	}
	for _, f := range r.facts {
		f.ways, f.outputs, f.mentions = r.ways.logic.waysTo(f), nil, nil
	}
	r.ways.logic, r.ways.branches = nil, nil
}

// Ways returns the known ways to reach the body of a branch, those nearest to
// the defaults first. It returns nil if no entry calls the body's template, and
// an empty list if the conditions around the body contradict each other.
//
// A condition without an Input holds an [Unknown] or a [Refusal].
func (r *Result) Ways(body *parse.ListNode) [][]model.Condition {
	r.ways.mu.Lock()
	defer r.ways.mu.Unlock()
	if branch, l := r.ways.branches[body], r.ways.logic; branch != nil && r.ways.solved[body] == nil {
		r.ways.solved[body] = l.conditions(l.solve(or(branch.reach...), 0), branch.refusal)
	}
	return r.ways.solved[body]
}

// WaysTo returns the best way to each of the first places that use an input.
func (r *Result) WaysTo(input model.Path) (ways [][]model.Condition) {
	r.ways.mu.Lock()
	defer r.ways.mu.Unlock()
	for _, f := range r.factsOf(input) {
		if f.ways == nil {
			f.ways = r.ways.logic.waysTo(f)
		}
		ways = append(ways, f.ways...)
	}
	return ways
}

func (l *logic) waysTo(f *fact) [][]model.Condition {
	sites := f.outputs
	if len(sites) == 0 {
		sites = f.mentions
	}
	var best []way
	for _, s := range sites {
		if ways := l.solve(or(s.reach...), 0); len(ways) > 0 {
			best = append(best, ways[0])
		}
	}
	slices.SortStableFunc(best, func(a, b way) int { return a.cost - b.cost })
	best = slices.CompactFunc(best, func(a, b way) bool { return slices.Equal(a.literals, b.literals) })
	return l.conditions(best[:min(len(best), maxSites)], nil)
}

// MayTest returns a test that fails, without solving, for most branches whose ways do not speak of an input.
func (r *Result) MayTest(input string) func(body *parse.ListNode) bool {
	known := map[*formula]bool{}
	var speaks func(*formula) bool
	speaks = func(f *formula) bool {
		if _, ok := known[f]; !ok {
			known[f] = f.atom != nil && f.atom.Input == input || slices.ContainsFunc(f.parts, speaks)
		}
		return known[f]
	}
	return func(body *parse.ListNode) bool {
		branch := r.ways.branches[body]
		return branch == nil || slices.ContainsFunc(branch.reach, speaks)
	}
}
