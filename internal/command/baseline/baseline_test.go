package baseline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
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
	file.Add(filepath.Join(dir, "shop"), Record("", finding()))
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
	file.Add(shop, Record("", finding()))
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

func TestACaseKeepsItsTypes(t *testing.T) {
	file, err := Read("testdata/v1/with-case.json")
	if err != nil {
		t.Fatal(err)
	}
	want := corpus.Entry{
		Target: "shop", ID: "3f9a1c07", Kind: "value-changed", Severity: "high", Stage: "render", Cause: "number-format",
		Input: "maxBytes", Value: int64(1000000), Via: "file", Domain: "count", Needs: map[string]any{"ports": []any{int64(80)}},
		Flags: []string{"-f prod.yaml"}, Object: "Pod", Field: "spec.containers[0].args[0]",
	}
	if got := file.Findings[0].Replayable(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir := t.TempDir()
	path, shop := filepath.Join(dir, "baseline.json"), filepath.Join(dir, "shop")
	entry := func(id string, field int) Entry {
		return Entry{Target: "shop", ID: id, Severity: properties.High, Sites: []Site{{Field: fmt.Sprint(field)}}}
	}
	first := New(path)
	first.Add(shop, entry("mended", 0))
	first.Add(shop, entry("disputed", 0))
	if err := first.Write(); err != nil {
		t.Fatal(err)
	}
	var writers []*File
	for i := range 16 {
		file, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		file.Add(shop, entry(fmt.Sprint(i), i))
		file.Add(shop, entry("shared", i))
		writers = append(writers, file)
	}
	writers[0].Drop(entry("mended", 0))
	writers[0].Drop(entry("disputed", 0))
	writers[1].Add(shop, entry("disputed", 1))
	var group sync.WaitGroup
	for _, file := range writers {
		group.Go(func() {
			if err := file.Write(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	file, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	got := index(file.Findings)
	if _, stays := got[key{"shop", "mended"}]; stays || len(got) != 18 || len(got[key{"shop", "shared"}].Sites) != 16 || len(got[key{"shop", "disputed"}].Sites) != 2 {
		t.Errorf("got %v", file.Findings)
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
		if writeErr != nil || err != nil || len(again.Findings) != len(index(file.Findings)) {
			t.Errorf("wrote %v (%v), and read %v (%v)", file, writeErr, again, err)
		}
	})
}
