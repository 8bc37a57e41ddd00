package survey

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

func TestProductIsTheCheapestOfAllPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l := &logic{defaults: map[string]any{"a": true, "b": "x"}, known: map[model.Condition]*formula{}}
	formulas := []*formula{l.unknown(Lookup)}
	for _, key := range []string{"a", "b", "c", "d"} {
		path := model.Path{}.Key(key)
		formulas = append(formulas, l.test(path, model.Truthy, nil), l.test(path.Key("below"), model.Truthy, nil), l.test(path, model.Equals, "x"), l.test(path, model.Equals, "y"))
	}
	pick := func() *formula { return formulas[random.IntN(len(formulas))] }
	for range 500 {
		first, second := or(pick(), not(pick()), pick()), or(pick(), pick())
		as, bs := l.solve(first, 0), l.solve(second, 0)
		var all []way
		for _, a := range as {
			for _, b := range bs {
				both, clash := way{slices.Clone(a.literals), a.cost}, false
				for _, x := range b.literals {
					if !slices.Contains(a.literals, x) {
						clash = clash || slices.ContainsFunc(a.literals, func(y literal) bool { return x^1 == y || l.excludes(x, y) || l.excludes(y, x) })
						both = way{append(both.literals, x), both.cost + l.atoms[x/2].cost[x%2]}
					}
				}
				if !clash {
					all = append(all, both)
				}
			}
		}
		if got, want := fmt.Sprint(l.product(as, bs)), fmt.Sprint(cheapest(all)); got != want {
			t.Fatalf("%v and %v give %s, want %s", as, bs, got, want)
		}
		formulas = append(formulas, and(first, second))
	}
}
