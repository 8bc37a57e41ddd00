package shipped_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/command/shipped"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestEveryClaimHolds(t *testing.T) {
	server := envtest.Shared(t)
	catalog := corpus.Shipped()
	for _, cause := range catalog.Causes {
		t.Run(cause.Name, func(t *testing.T) {
			at := slices.IndexFunc(catalog.Patterns, func(p corpus.Pattern) bool { return p.Name == cause.Pattern })
			if at < 0 || cause.Why == "" || len(cause.Values) == 0 {
				t.Fatalf("incomplete cause: %+v", cause)
			}
			pattern := catalog.Patterns[at]
			for _, claim := range cause.Values {
				if domain, _ := properties.DomainNamed(claim.Domain); !domain.Legal(claim.Value) {
					t.Errorf("%#v is no legal %s", claim.Value, claim.Domain)
				}
				seen, broke, err := shipped.Observe(t.Context(), server, pattern, claim.Domain, claim.Value)
				if err != nil || !broke || !reflect.DeepEqual(seen, claim) {
					t.Errorf("claimed %#v\nseen    %#v\nbroke: %v, error: %v", claim, seen, broke, err)
				}
			}
		})
	}
}

// A pattern that fails for every value would prove nothing about the shipped ones.
func TestEveryPatternWorksForAPlainValue(t *testing.T) {
	server := envtest.Shared(t)
	for _, pattern := range corpus.Shipped().Patterns {
		works := slices.ContainsFunc([]any{"plain", "1.2.3", int64(7)}, func(value any) bool {
			seen, broke, err := shipped.Observe(t.Context(), server, pattern, "word", value)
			if err != nil {
				t.Fatal(err)
			}
			return !broke && seen.Silent
		})
		// Through a values file, no number at all suits %d.
		if works == (pattern.Name == "printf-d") {
			t.Errorf("%s works for a plain value: %v", pattern.Name, works)
		}
	}
}

func TestEnoughDistinctValues(t *testing.T) {
	distinct := map[any]bool{}
	for _, domain := range corpus.Domains() {
		for _, v := range corpus.Values(domain) {
			distinct[v.Value] = true
		}
	}
	if len(distinct) < 200 {
		t.Errorf("only %d distinct values are shipped", len(distinct))
	}
}

func TestEveryDomainHasShippedValues(t *testing.T) {
	for _, domain := range properties.Domains() {
		if !slices.Contains(corpus.Domains(), domain.Name()) {
			t.Errorf("corpus.Strings(%q) panics", domain.Name())
		}
	}
}
