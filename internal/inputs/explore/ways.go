package explore

import (
	"cmp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// maxAttempts bounds the ways that are tried for one branch.
const maxAttempts = 4

// followWays goes after each branch by the ways that the survey found, the
// branches nearest to the defaults first.
func (e *explorer) followWays() {
	distance := make([]int, len(e.description.Branches))
	order := make([]int, len(distance))
	for i, branch := range e.description.Branches {
		order[i] = i
		if len(branch.Ways) > 0 {
			distance[i] = len(e.unmet(e.base.draft, branch.Ways[0]))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	runAll(e, order, e.open, func(t *task, branch int) { t.reach(branch, e.base) }, e.noteObstacle)
}

// open reports whether a branch is still worth going after.
func (e *explorer) open(branch int) bool {
	if e.spares && e.description.Branches[branch].Borrowed {
		return false
	}
	if _, refuses := refusalOf(e.description.Branches[branch]); refuses || e.base.err != nil {
		return !e.result.Covered[branch]
	}
	return e.reached[branch] == nil
}

func (e *explorer) noteObstacle(t *task, branch int) {
	e.obstacle[branch] = cmp.Or(e.obstacle[branch], t.blocked)
}

func refusalOf(branch model.Branch) (string, bool) {
	if len(branch.Ways) == 0 || len(branch.Ways[0]) == 0 {
		return "", false
	}
	way := branch.Ways[0]
	message, ok := way[len(way)-1].Value.(survey.Refusal)
	return string(message), ok
}

func needsLookup(way []model.Condition) bool {
	return slices.ContainsFunc(way, func(c model.Condition) bool { return c.Value == survey.Lookup && !c.Not })
}

// unmet returns the conditions that no item of a draft meets.
func (c *catalog) unmet(d draft, way []model.Condition) []model.Condition {
	return slices.DeleteFunc(slices.Clone(way), func(cond model.Condition) bool {
		return cond.Input == "" || slices.ContainsFunc(c.expand(d, pathOf(cond.Input)), func(path model.Path) bool {
			return c.met(d, demand{cond, path})
		})
	})
}

// reach tries the ways to a branch until one of them renders with it.
func (t *task) reach(branch int, from trial) {
	_, refuses := refusalOf(t.description.Branches[branch])
	attempts := 0
	for _, way := range t.description.Branches[branch].Ways {
		if needsLookup(way) {
			continue
		}
		before := len(t.trials)
		end, ok := t.follow(from, way, nil, refuses)
		if slices.ContainsFunc(t.trials[before:], func(r trial) bool {
			return r.covers(branch) && (r.err == nil || refuses || t.base.err != nil)
		}) {
			return
		}
		if ok && end.err != nil {
			t.blocked = cmp.Or(t.blocked, obstacleOf(end))
		}
		if len(t.trials) > before {
			if attempts++; attempts == maxAttempts {
				return
			}
		}
	}
}

// follow meets the conditions of a way one after another, and renders after
// each change, so that ways which begin alike share their first scenes. A
// wildcard on the way to focus stands for focus's item. If toRefusal is set, the
// last change is meant to be refused. ok is false if some condition cannot be met.
func (t *task) follow(at trial, way []model.Condition, focus model.Path, toRefusal bool) (end trial, ok bool) {
	var demands []demand
	for _, c := range way {
		if c.Input != "" {
			demands = append(demands, demand{c, pathOf(c.Input)})
		}
	}
	for i := range demands {
		demands[i].path = aim(demands[i].path, focus)
	}
	// A second pass mends what later changes undid.
	for range 2 {
		for i := range demands {
			if at, ok = t.bind(at, demands, i); !ok {
				return at, false
			}
			if t.met(at.draft, demands[i]) {
				continue
			}
			if at, ok = t.meet(at, demands[i], demands, toRefusal); !ok {
				t.blocked = cmp.Or(t.blocked, "no legal value is known that makes "+describe(demands[i]))
				return at, false
			}
		}
	}
	if i := slices.IndexFunc(demands, func(d demand) bool { return !t.met(at.draft, d) }); i >= 0 {
		t.blocked = cmp.Or(t.blocked, "no legal value is known that makes "+describe(demands[i]))
	}
	return at, true
}

// aim replaces the wildcards that a pattern has on the way to focus.
func aim(path, focus model.Path) model.Path {
	path = slices.Clone(path)
	for i := range min(len(path), len(focus)) {
		if path[i].Wildcard() {
			path[i] = focus[i]
		} else if path[i] != focus[i] {
			break
		}
	}
	return path
}

// bind picks an item for each wildcard of one demand, for all the demands that
// share it. It gives an empty collection an item first.
func (t *task) bind(at trial, demands []demand, i int) (trial, bool) {
	for {
		n := slices.IndexFunc(demands[i].path, model.Step.Wildcard)
		if n < 0 {
			return at, true
		}
		collection := demands[i].path[:n:n]
		if !model.IsTruthy(t.valueAt(at.draft, collection)) && n > 0 {
			at, _ = t.meet(at, demand{model.Condition{Test: model.Truthy}, collection}, demands, false)
		}
		items := steps(t.valueAt(at.draft, collection))
		if len(items) == 0 {
			return at, false
		}
		misses := func(item model.Step) (count int) {
			for _, d := range demands {
				// A way that asks for a key by name means the item under it.
				if d.Test == model.Present && !d.Not && slices.Equal(pathOf(d.Input), append(collection, item)) {
					count -= len(demands)
				}
				if d.path = aim(d.path, append(collection, item)); !t.met(at.draft, d) {
					count++
				}
			}
			return count
		}
		best := slices.MinFunc(items, func(a, b model.Step) int { return misses(a) - misses(b) })
		for j := range demands {
			demands[j].path = aim(demands[j].path, append(collection, best))
		}
	}
}

// meet changes one input to meet a demand, by the first option that renders.
// If none does, it returns the first, since a later change may mend it.
func (t *task) meet(at trial, want demand, all []demand, toRefusal bool) (trial, bool) {
	bound := slices.DeleteFunc(slices.Clone(all), func(d demand) bool { return slices.ContainsFunc(d.path, model.Step.Wildcard) })
	options := t.options(at.draft, want, bound)
	if len(options) == 0 {
		return at, false
	}
	var first trial
	for i, option := range options {
		final := toRefusal && len(bound) == len(all) && !slices.ContainsFunc(all, func(d demand) bool { return !t.met(option, d) })
		repairs := sceneRepairs
		if final {
			repairs = 0
		}
		r := t.step(at, option, append(bound, want), repairs)
		if r.err == nil || r.inherited || final && r.refused() && !bySchema(r.err) {
			return r, true
		}
		if i == 0 {
			first = r
		}
	}
	return first, true
}

// step renders a change to an earlier trial, and notes what became of it.
func (t *task) step(from trial, d draft, keep []demand, repairs int) trial {
	r := t.settle(d, keep, repairs)
	r.inherited = r.err != nil && from.err != nil && !from.refused() && sameFailure(r.err, from.err)
	// A value that has rendered does not explain the failure of the next change.
	r.blind = r.blind && r.err != nil
	t.trials = append(t.trials, r)
	return r
}

// followNeighbours goes after the branches that are left, from the scenes that
// reached those around them: these may hold an input that the survey missed.
func (e *explorer) followNeighbours() {
	branches := e.description.Branches
	all := make([]int, len(branches))
	for i := range all {
		all[i] = i
	}
	runAll(e, all, e.open, func(t *task, branch int) {
		for other := branch - 1; other >= 0 && branches[other].File == branches[branch].File; other-- {
			if from := e.reached[other]; from != nil && encloses(branches[other], branches[branch]) {
				if len(from.values) > len(e.base.values) {
					t.reach(branch, e.render(*from))
				}
				break
			}
		}
		for i := range t.trials {
			t.trials[i].inherited = true
		}
	}, e.noteObstacle)
}

// encloses reports whether a way to inner begins like one to outer.
func encloses(outer, inner model.Branch) bool {
	return slices.ContainsFunc(outer.Ways, func(short []model.Condition) bool {
		return slices.ContainsFunc(inner.Ways, func(long []model.Condition) bool {
			return len(short) <= len(long) && slices.Equal(short, long[:len(short)])
		})
	})
}
