package operator_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var oneByOne = flag.Bool("one-by-one", false, "switch the faults on one by one, and not all at once")

// shownAs holds the kind and the input of each fault's finding.
var shownAs = map[operator.Fault]string{
	operator.NilPointer:     "render-error Spec.Replicas",
	operator.EmptySlice:     "render-error Spec.Hosts",
	operator.TwoSwitches:    "server-rejected Spec.Metrics",
	operator.LongName:       "server-rejected Name",
	operator.MapOrder:       "unstable-output Spec.Env",
	operator.EndlessWrite:   "endless-write ",
	operator.ImmutableField: "upgrade-rejected Spec.Tier",
	operator.NoMemoryLimit:  "property-failed Spec.Tier",
}

func TestEachFaultIsFoundAndNothingElse(t *testing.T) {
	atOnce := len(shownAs)
	if *oneByOne {
		atOnce = 1
	}
	for faults := range slices.Chunk(slices.Sorted(maps.Keys(shownAs)), atOnce) {
		t.Run(fmt.Sprint(faults), func(t *testing.T) {
			findings, err := fuzz.Find(t.Context(), shops(faults...), limited)
			if err != nil {
				t.Fatal(err)
			}
			var got, want []string
			for _, f := range findings {
				if t.Logf("%s %s %s: %s", f.Severity, f.Kind, f.Input, f.Message); f.Severity != properties.Low {
					got = append(got, string(f.Kind)+" "+f.Input)
				}
			}
			for _, fault := range faults {
				want = append(want, shownAs[fault])
			}
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
