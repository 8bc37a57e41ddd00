package corpus

import (
	"os"
	"testing"
)

// FuzzDecodeEntry holds that an entry that can be read is saved inside the store,
// and loads from there as the same finding.
func FuzzDecodeEntry(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1/release-namespace.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"version": 1, "kind": "k", "input": "../../a", "value": [1e999, {"a": -0.0}], "needs": {"": null}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := decodeEntry(data)
		if err != nil {
			return
		}
		store := Open(t.TempDir())
		if _, err := store.Save(entry); err != nil {
			t.Fatal(err)
		}
		if loaded, err := store.Load(); err != nil || len(loaded) != 1 || !sameFinding(loaded[0].Entry, entry) {
			t.Errorf("saved %+v, and loaded %+v (%v)", entry, loaded, err)
		}
	})
}
