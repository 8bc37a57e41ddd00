package properties

import (
	"fmt"
	"slices"
)

// WithCommon returns a domain in which only these values, and the harmless ones,
// are common. The others stay legal, and their findings rank low.
func (d Domain) WithCommon(values ...any) Domain {
	return d.variant(func(v *domain) {
		values = valueList(slices.Clone(values)...)
		v.rare = slices.DeleteFunc(slices.Concat(v.common, v.rare), func(value any) bool { return isListed(values, value) })
		v.common, v.usual = values, nil
	})
}

// WithHarmless returns a domain that has these values for [Domain.Harmless].
func (d Domain) WithHarmless(values ...any) Domain {
	return d.variant(func(v *domain) { v.harmless = valueList(slices.Clone(values)...) })
}

// Between returns a domain whose whole numbers run from low to high at most, ends included.
// It panics if that leaves none.
func (d Domain) Between(low, high int64) Domain {
	if d.domain == nil || d.whole == nil || max(low, d.whole.low) > min(high, d.whole.high) {
		panic(fmt.Sprintf("properties: the domain %q has no whole numbers from %d to %d", d, low, high))
	}
	return d.variant(func(v *domain) {
		v.whole = &wholeRange{max(low, v.whole.low), min(high, v.whole.high)}
		if !isListed(slices.Concat(v.common, v.rare), v.whole.high) && high < d.whole.high {
			v.rare = append(slices.Clip(v.rare), high)
		}
	})
}

// variant returns an edited copy, less the listed values that are not legal in it.
func (d Domain) variant(edit func(*domain)) Domain {
	if d.domain == nil {
		return d
	}
	copied := *d.domain
	edit(&copied)
	v := Domain{&copied}
	for _, list := range []*[]any{&copied.common, &copied.rare, &copied.harmless} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(value any) bool { return !v.Legal(value) })
	}
	return v
}
