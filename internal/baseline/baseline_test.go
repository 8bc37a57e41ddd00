package baseline

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

const sample = "testdata/v1/baseline.json"

// finding is the one that the sample lists.
func finding() properties.Finding {
	return properties.Finding{
		ID: "3f9a1c07", Kind: properties.TypeChanged, Severity: properties.Medium, Input: "image.tag", Value: "1.10",
		Sites: []properties.Site{{File: "templates/pod.yaml", Line: 7, Object: "Pod", Field: "spec.containers[0].env[2].value"}},
	}
}

func TestVersion1KnowsItsFinding(t *testing.T) {
	file, err := Read(sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name  string
		edit  func(*properties.Finding)
		known bool
	}{
		{"a moved line", func(f *properties.Finding) { f.Sites[0].Line = 70 }, true},
		{"a moved item", func(f *properties.Finding) { f.Sites[0].Field = "spec.containers[1].env[0].value" }, true},
		{"another witness", func(f *properties.Finding) { f.Value, f.Kind = "a: b", properties.ParseError }, true},
		{"a lower severity", func(f *properties.Finding) { f.Severity = properties.Low }, true},
		{"a higher severity", func(f *properties.Finding) { f.Severity = properties.High }, false},
		{"another field", func(f *properties.Finding) { f.Sites[0].Field = "metadata.labels.version" }, false},
		{"another file", func(f *properties.Finding) { f.Sites[0].File = "templates/job.yaml" }, false},
		{"another id", func(f *properties.Finding) { f.ID = "3f9a1c08" }, false},
	} {
		f := finding()
		test.edit(&f)
		if got := file.For("testdata/v1/shop").Has(f, f.Sites[0]); got != test.known {
			t.Errorf("%s: known is %v", test.name, got)
		}
	}
}

func TestWriteGivesVersion1(t *testing.T) {
	dir := t.TempDir()
	file := New(filepath.Join(dir, "baseline.json"))
	file.Set(filepath.Join(dir, "shop"), []properties.Finding{finding()})
	writeErr := file.Write()
	got, gotErr := os.ReadFile(file.path)
	want, wantErr := os.ReadFile(sample)
	if err := errors.Join(writeErr, gotErr, wantErr); err != nil || string(got) != string(want) {
		t.Errorf("wrote %s (%v)", got, err)
	}
}

func TestEntriesStayWithTheirTargetUntilItMoves(t *testing.T) {
	dir := t.TempDir()
	shop, store := filepath.Join(dir, "shop"), filepath.Join(dir, "store")
	if err := os.Mkdir(shop, 0o777); err != nil {
		t.Fatal(err)
	}
	file := New(filepath.Join(dir, "baseline.json"))
	file.Set(shop, []properties.Finding{finding()})
	file.Set(store, nil)
	if len(file.For(shop)) != 1 || len(file.For(store)) != 0 {
		t.Errorf("shop knows %v, and store %v", file.For(shop), file.For(store))
	}
	if err := os.Rename(shop, store); err != nil {
		t.Fatal(err)
	}
	if len(file.For(store)) != 1 {
		t.Error("the entry did not follow the move")
	}
}

var damaged = map[string]string{
	``:                                 "not a baseline",
	`{"version": 1, "findings": [`:     "not a baseline",
	`{"findings": []}`:                 "no version",
	`{"version": 2, "findings": true}`: "needs a newer manifestfuzz",
	`{"version": 1, "targets": []}`:    `no "findings"`,
}

func readText(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "known.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestDamageNamesTheFileAndTheCause(t *testing.T) {
	for text, want := range damaged {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "known.json") {
			t.Errorf("%q: got %v, want the file and %s", text, err, want)
		}
	}
}

// FuzzRead holds that whatever is read can be written, and read again.
func FuzzRead(f *testing.F) {
	f.Add(`{"version": 1, "findings": [{"target": "shop", "id": "1", "sites": [{"file": "a"}]}]}`)
	for text := range damaged {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := readText(t, text)
		if err != nil {
			return
		}
		writeErr := file.Write()
		again, err := Read(file.path)
		if writeErr != nil || err != nil || len(again.Findings) != len(file.Findings) {
			t.Errorf("wrote %v (%v), and read %v (%v)", file, writeErr, again, err)
		}
	})
}
