package nightly

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

func TestAFindingIsFixedOnlyOnceItsValueHasRunAgain(t *testing.T) {
	o, store := Options{Out: t.TempDir()}, target{goPackage: goPackage{ImportPath: "shop"}, name: "FuzzStore"}
	if err := os.CopyFS(o.coverage(store), os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	found := []corpus.Stored{{Entry: corpus.Entry{Target: "Store", ID: "3f9a1c07", Kind: "type-changed", Input: "Namespace", Value: "111"}}}
	for i, night := range []struct {
		entries []corpus.Stored
		whole   bool
		want    []string
	}{
		{found, true, []string{"known"}},
		{nil, false, []string{"untried"}},
		{nil, true, []string{"fixed"}},
		{nil, true, nil},
		{found, true, []string{"new"}},
	} {
		last, err := o.recall(store)
		outcome := Outcome{Entries: night.entries}
		if err == nil {
			err = o.compare(t.Context(), store, last, night.whole, &outcome)
		}
		var got []string
		for _, change := range outcome.Changes {
			got = append(got, change.State)
		}
		if err != nil || !slices.Equal(got, night.want) {
			t.Errorf("night %d: got %v (%v), want %v", i, got, err, night.want)
		}
	}
	seeds, _ := filepath.Glob(filepath.Join(o.coverage(store), store.name, "*"))
	if len(seeds) != 1 {
		t.Fatalf("the fuzzer is given %v", seeds)
	}
	if data, err := os.ReadFile(seeds[0]); err != nil || !strings.Contains(string(data), `string("111")`) {
		t.Errorf("the fuzzer is given %s (%v)", data, err)
	}
}
