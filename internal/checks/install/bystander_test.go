package install

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestOnlyAColonThatOpensAMapCanMakeAKey(t *testing.T) {
	fault := judge.Fault{Reason: properties.ReasonUnknownField, Field: pipelines.Path{}.Key("fsGroup")}
	for guess, want := range map[string]bool{"https://example.com": true, "a: b": false} {
		if got := isRegardless(pipelines.Values{"source": guess}, fault); got != want {
			t.Errorf("%q: got %v", guess, got)
		}
	}
}

func TestWhetherAGuessHasAPartInAWrongType(t *testing.T) {
	guesses := pipelines.Values{"job": map[string]any{"ttl": int64(20), "name": "shop"}}
	for _, test := range []struct {
		field      string
		got        any
		regardless bool
	}{
		{"ttl", "20", true},
		{"ttl", int64(20), false},
		{"volumes", "20", false},
		{"configMap", "name:settings", true},
		{"configMap", "name:shop", false},
	} {
		fault := judge.Fault{Reason: properties.ReasonWrongType, Field: pipelines.Path{}.Key("spec").Key(test.field), Got: test.got}
		if got := isRegardless(guesses, fault); got != test.regardless {
			t.Errorf("%#v in %s: got %v", test.got, test.field, got)
		}
	}
}
