package survey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxWays bounds each disjunctive normal form.
const maxWays = 10

// A formula is a condition on inputs. Formulas share their parts.
type formula struct {
	op     operator
	parts  []*formula
	atom   *atom
	ways   [2][]way // for the formula and for its negation, once solved
	solved [2]bool
	tested bool
}

type operator uint8

const (
	opAtom operator = iota
	opAnd
	opOr
	opNot
)

// Every survey shares these two, so they are never written to.
var (
	always = &formula{op: opAnd, ways: [2][]way{{{}}, nil}, solved: [2]bool{true, true}, tested: true}
	never  = &formula{op: opOr, ways: [2][]way{nil, {{}}}, solved: [2]bool{true, true}, tested: true}
)

func truthOf(b bool) *formula {
	if b {
		return always
	}
	return never
}

func and(parts ...*formula) *formula { return combine(opAnd, always, never, parts) }
func or(parts ...*formula) *formula  { return combine(opOr, never, always, parts) }

func combine(op operator, neutral, decisive *formula, parts []*formula) *formula {
	var kept []*formula
	for _, part := range parts {
		if part == decisive {
			return decisive
		}
		if part != neutral && (len(kept) == 0 || kept[len(kept)-1] != part) {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return &formula{op: op, parts: kept}
}

func not(f *formula) *formula {
	switch {
	case f == always:
		return never
	case f == never:
		return always
	case f.op == opNot:
		return f.parts[0]
	}
	return &formula{op: opNot, parts: []*formula{f}}
}

// An atom is one test of one input.
type atom struct {
	model.Condition
	path model.Path
	// cost says how far from the defaults it is to pass the test, and to fail it.
	cost [2]int
	id   int
}

// A literal is twice an atom's id, plus one if the atom is negated.
type literal int32

// A way is a conjunction of literals, the outermost first.
type way struct {
	literals []literal
	cost     int
}

// logic makes atoms and solves formulas.
type logic struct {
	defaults map[string]any
	atoms    []*atom
	known    map[model.Condition]*formula
	// marks holds the last round in which each literal was marked.
	marks []int
	round int
}

// test returns the formula for a test of an input. The operand must be a scalar.
func (l *logic) test(path model.Path, test model.Test, operand any) *formula {
	c := model.Condition{Input: path.String(), Test: test, Value: operand}
	if f, ok := l.known[c]; ok {
		return f
	}
	values := matches(l.defaults, path)
	if len(values) == 0 {
		values = []any{nil}
	}
	cost := [2]int{2, 2}
	if test == model.Truthy || test == model.Present {
		if _, isSwitch := values[0].(bool); !isSwitch {
			cost = [2]int{3, 5}
		}
	}
	for _, value := range values {
		if passes(c, value) {
			cost[0] = 0
		} else {
			cost[1] = 0
		}
	}
	l.known[c] = l.add(&atom{Condition: c, path: path, cost: cost})
	return l.known[c]
}

// whichItem keeps a test of one item from being taken for a test of them all.
const whichItem Unknown = "which item is meant"

// unknown returns a new formula that no input is known to decide.
func (l *logic) unknown(reason Unknown) *formula {
	cost := [2]int{4, 4}
	switch reason {
	case Lookup:
		cost = [2]int{100, 0}
	case whichItem:
		cost = [2]int{0, 1}
	}
	return l.add(&atom{Condition: model.Condition{Value: reason}, cost: cost})
}

func (l *logic) add(a *atom) *formula {
	a.id = len(l.atoms)
	l.atoms = append(l.atoms, a)
	return &formula{atom: a}
}

// solve returns the cheapest ways to make f true, or false if negated is 1.
func (l *logic) solve(f *formula, negated int) []way {
	if f.solved[negated] {
		return f.ways[negated]
	}
	var ways []way
	switch {
	case f.op == opAtom:
		ways = []way{{[]literal{literal(2*f.atom.id + negated)}, f.atom.cost[negated]}}
	case f.op == opNot:
		ways = l.solve(f.parts[0], 1-negated)
	case (f.op == opOr) == (negated == 0):
		for _, part := range f.parts {
			ways = append(ways, l.solve(part, negated)...)
		}
		ways = cheapest(ways)
	default:
		ways = []way{{}}
		for _, part := range f.parts {
			ways = l.product(ways, l.solve(part, negated))
		}
	}
	f.ways[negated], f.solved[negated] = ways, true
	return ways
}

// product returns the cheapest ways to take one of each list. It ranks the pairs first, since few are ever joined.
func (l *logic) product(as, bs []way) (kept []way) {
	if len(as) == 1 && len(as[0].literals) == 0 {
		return bs
	}
	type pair struct{ a, b, cost, length int }
	pairs := make([]pair, 0, maxWays*maxWays)
	for i, a := range as {
		l.mark(a)
		for j, b := range bs {
			p := pair{i, j, a.cost, len(a.literals)}
			for _, x := range b.literals {
				if !l.isMarked(x) {
					p.cost, p.length = p.cost+l.atoms[x/2].cost[x%2], p.length+1
				}
			}
			pairs = append(pairs, p)
		}
	}
	slices.SortFunc(pairs, func(p, q pair) int { return cmp.Or(p.cost-q.cost, p.length-q.length, p.a-q.a, p.b-q.b) })
	for _, p := range pairs {
		if len(kept) == maxWays {
			break
		}
		a, b := as[p.a], bs[p.b]
		if l.mark(a, b); slices.ContainsFunc(kept, l.isAllMarked) {
			continue
		}
		if both, ok := l.join(a, b); ok {
			kept = append(kept, way{both, p.cost})
		}
	}
	return kept
}

// mark makes a set of the literals of some ways, in place of the last one.
func (l *logic) mark(ways ...way) {
	l.marks = append(l.marks, make([]int, 2*len(l.atoms)-len(l.marks))...)
	l.round++
	for _, w := range ways {
		for _, x := range w.literals {
			l.marks[x] = l.round
		}
	}
}

func (l *logic) isMarked(x literal) bool { return l.marks[x] == l.round }

func (l *logic) isAllMarked(w way) bool {
	return !slices.ContainsFunc(w.literals, func(x literal) bool { return !l.isMarked(x) })
}

func (l *logic) join(a, b way) ([]literal, bool) {
	l.mark(a)
	for _, x := range b.literals {
		rivals := func(y literal) bool { return l.excludes(x, y) || l.excludes(y, x) }
		if !l.isMarked(x) && (l.isMarked(x^1) || l.atoms[x/2].Input != "" && slices.ContainsFunc(a.literals, rivals)) {
			return nil, false
		}
	}
	both := slices.Grow(slices.Clip(a.literals), len(b.literals))
	for _, x := range b.literals {
		if !l.isMarked(x) {
			both = append(both, x)
		}
	}
	return both, true
}

// excludes reports whether no value that meets x can meet y.
func (l *logic) excludes(x, y literal) bool {
	a, b := l.atoms[x/2], l.atoms[y/2]
	if a.Input == "" || !strings.HasPrefix(b.Input, a.Input) {
		return false
	}
	if x%2 == 0 {
		return a.Test == model.Equals && a.Input == b.Input && passes(b.Condition, a.Value) != (y%2 == 0)
	}
	if y%2 == 1 || !b.path.HasPrefix(a.path) {
		return false
	}
	return b.Test == model.Truthy && (a.Test == model.Present || a.Test == model.Truthy)
}

// cheapest keeps the best ways, and none that asks for more than a better one.
func cheapest(ways []way) []way {
	slices.SortStableFunc(ways, func(a, b way) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(len(a.literals), len(b.literals)))
	})
	var kept []way
	for _, w := range ways {
		if len(kept) < maxWays && !slices.ContainsFunc(kept, w.includes) {
			kept = append(kept, w)
		}
	}
	return kept
}

func (w way) includes(other way) bool {
	for _, x := range other.literals {
		if !slices.Contains(w.literals, x) {
			return false
		}
	}
	return true
}

// conditions spells out ways.
func (l *logic) conditions(solved []way, refusal *Refusal) [][]model.Condition {
	ways := [][]model.Condition{}
	for _, w := range solved {
		conditions := make([]model.Condition, len(w.literals))
		for i, x := range w.literals {
			conditions[i] = l.atoms[x/2].Condition
			conditions[i].Not = x%2 == 1
		}
		if refusal != nil {
			conditions = append(conditions, model.Condition{Value: *refusal})
		}
		ways = append(ways, conditions)
	}
	return ways
}
