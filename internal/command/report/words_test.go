package report

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestNothingIsWantedOnlyWhereAFieldShouldBeAbsent(t *testing.T) {
	for kind, want := range map[properties.Kind]string{properties.TypeChanged: "", properties.StructureChanged: "nothing"} {
		if wanted, got := outcome(kind, properties.Site{Got: int64(9090)}); wanted != want || got != "9090" {
			t.Errorf("%s: wanted %q, and got %q", kind, wanted, got)
		}
	}
}
