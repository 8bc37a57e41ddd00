package roundtrip

import (
	"math/rand"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Random values are nearly free where they share a rendering.
const (
	sharedDraws = 24
	loneDraws   = 1
)

// vary lists the values to try: those that people give, then those that are
// merely legal, then some that the seed chooses.
func vary(p *check.Pass, traced check.Traced) []check.Case {
	trace, name := traced.Fresh, traced.Input.Name
	// An empty input that is printed as a block, and takes no word, waits for a list or a map.
	if trace == nil || !trace.HasSinks() && model.IsEmpty(traced.Input.Default) && traced.Input.Uses&(model.Serialized|model.Ranged) != 0 {
		return nil
	}
	independent, passedThrough := trace.Independent(), p.Inputs.PassedThrough(name)
	safe := independent && (passedThrough || trace.Quoted())
	likely := func(value any) bool {
		// A zero often takes another branch.
		return independent && !judge.IsZero(value) && (safe || judge.Harmless(value))
	}
	values, bare := traced.Domain.Common(), bareValues(p, traced.Input, traced.Domain)
	// Compiled code may stumble over a value that it never prints.
	if trace.HasSinks() || p.Space != nil {
		values = lo.Uniq(slices.Concat(values, traced.Domain.Rare(), withFragments(traced), bare, forEmitters(p, traced)))
		random := rand.New(rand.NewSource(p.Seed ^ int64(model.Spread(name))))
		for i := range sharedDraws {
			if value := traced.Domain.Draw(random); (i < loneDraws || likely(value)) && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	var cases []check.Case
	otherWays := p.Description.Deliveries[min(len(p.Description.Deliveries), 1):]
	for _, value := range values {
		// An entry of our own has text only because we gave it that.
		isBare := slices.Contains(bare, value) && traced.Input.Types.Allows(value) && !passedThrough
		if !isBare && !p.Inputs.Fits(traced.Input, value) {
			continue
		}
		c := traced.With(trace, value, "")
		c.Likely = likely(value)
		cases = append(cases, c)
		if whole, ok := value.(int64); ok && whole != 0 && !passedThrough {
			for _, via := range otherWays {
				cases = append(cases, traced.With(trace, value, via))
			}
			// The way of delivery changes a number's type, and one number shows that.
			otherWays = nil
		}
	}
	return cases
}
