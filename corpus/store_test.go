package corpus_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

func sample() corpus.Entry {
	return corpus.Entry{
		Version: 1, Target: "shop", Pipeline: "helm", ID: "3f9a1c07", Kind: "type-changed", Severity: "high", Stage: "yaml",
		Cause: "unquoted", Input: "Release.Namespace", Value: "111", Via: "file", Domain: "namespace",
		Needs:  map[string]any{"metrics.enabled": true, "metrics.port": int64(9090)},
		Object: "Service", Field: "metadata.namespace", Want: "111", Got: int64(111),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// contents returns every file below a folder, by its relative path.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, file os.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			files[must(filepath.Rel(dir, path))] = string(must(os.ReadFile(path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestVersion1StaysReadable(t *testing.T) {
	store := corpus.Open("testdata/v1")
	if got := must(store.Load()); len(got) != 1 || !reflect.DeepEqual(got[0].Entry, sample()) {
		t.Errorf("got %#v", got)
	}
	if got := must(store.Starts("shop")); !reflect.DeepEqual(got, []map[string]any{{"replicas": int64(3)}}) {
		t.Errorf("got the starts %#v", got)
	}
}

func TestPathsAndRelapsesKeepEntriesApart(t *testing.T) {
	source, store := corpus.Open("testdata/v1-paths"), corpus.Open(t.TempDir())
	must(store.Merge(corpus.Open("testdata/v1"), source))
	want := sample()
	want.Path, want.Relapse, want.Flags = "charts/shop", 1, []string{"-f prod.yaml"}
	if got := must(store.Load()); len(got) != 2 || !reflect.DeepEqual(got[1].Entry, want) {
		t.Errorf("got %+v", got)
	}
	at := func(path string) bool { return path == "charts/shop" }
	if got := must(store.StartsAt("shop", at)); len(got) != 1 || len(must(store.Starts("shop"))) != 2 {
		t.Errorf("got the starts %v", got)
	}
	earlier := must(source.Sightings())[0]
	earlier.Fixed, earlier.Time = false, earlier.Time.Add(-time.Hour)
	if err := store.SaveSighting(earlier); err != nil {
		t.Fatal(err)
	}
	if got := must(store.Sightings()); len(got) != 1 || !got[0].Fixed {
		t.Errorf("got the sightings %v", got)
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	for _, value := range []any{
		"111", "", "a\n\"<é>\"", false, nil, int64(0), int64(math.MaxInt64), 0.5, 1.234e59,
		[]any{map[string]any{"port": int64(80)}},
	} {
		e := sample()
		e.Value, e.Want, e.Got = value, value, value
		store := corpus.Open(filepath.Join(t.TempDir(), "new folder é"))
		path := must(store.Save(e))
		if got := must(store.Load()); !reflect.DeepEqual(got, []corpus.Stored{{Entry: e, Path: path}}) {
			t.Errorf("%#v came back as %#v", value, got)
		}
	}
}

func TestSaveRefusesWhatLoadCouldNotRead(t *testing.T) {
	dir := t.TempDir()
	for _, e := range []corpus.Entry{{Kind: "type-changed", Value: math.NaN()}, {Input: "no kind"}} {
		if _, err := corpus.Open(dir).Save(e); err == nil || len(contents(t, dir)) > 0 {
			t.Errorf("%+v was saved", e)
		}
	}
}

func TestOneEntryForEachFinding(t *testing.T) {
	longer, milder, other := sample(), sample(), sample()
	longer.Value = "12345"
	milder.Value, milder.Severity = "1", "low"
	other.Target = "blog"
	store := corpus.Open(t.TempDir())
	for _, e := range []corpus.Entry{longer, sample(), sample(), milder, other} {
		if _, err := os.Stat(must(store.Save(e))); err != nil {
			t.Errorf("Save names a file that is not there: %v", err)
		}
	}
	got := must(store.Load())
	if len(contents(t, store.Dir())) != 2 || !reflect.DeepEqual([]corpus.Entry{got[0].Entry, got[1].Entry}, []corpus.Entry{other, sample()}) {
		t.Errorf("got %+v in %d files", got, len(contents(t, store.Dir())))
	}
}

func TestNamesCannotLeaveTheFolder(t *testing.T) {
	root := t.TempDir()
	store := corpus.Open(filepath.Join(root, "a", "store"))
	for _, name := range []string{"../../out", `..\..\out`, filepath.Join(root, "out"), "..", "\x00", strings.Repeat("é/long", 200)} {
		e := sample()
		e.Target, e.ID, e.Input = name, name, name
		if path := must(store.Save(e)); filepath.Dir(path) != store.Dir() {
			t.Errorf("%q was saved in %s", name, path)
		}
		if err := store.SaveStart(name, nil); err != nil || len(must(store.Starts(name))) != 1 {
			t.Errorf("%q has no start: %v", name, err)
		}
	}
	if all, inside := contents(t, root), contents(t, store.Dir()); len(all) != len(inside) {
		t.Errorf("%d files are outside the store", len(all)-len(inside))
	}
}

func TestLoadGoesOnAfterBadFiles(t *testing.T) {
	dir := t.TempDir()
	good := string(must(os.ReadFile("testdata/v1/release-namespace.json")))
	bad := map[string]string{
		"cut.json": good[:40], "empty.json": "", "other.json": `{"name": "x"}`, "trailing.json": good + "<<<<<<< HEAD",
		"newer.json": `{"version": 2, "target": {"name": "shop"}}`,
	}
	for name, text := range bad {
		write(t, filepath.Join(dir, name), text)
	}
	write(t, filepath.Join(dir, "windows.json"), "\uFEFF"+strings.ReplaceAll(strings.TrimSpace(good), "\n", "\r\n"))
	write(t, filepath.Join(dir, ".saving-1"), good[:40])
	write(t, filepath.Join(dir, "README.md"), "notes")

	got, err := corpus.Open(dir).Load()
	if len(got) != 1 || !reflect.DeepEqual(got[0].Entry, sample()) {
		t.Errorf("got %+v", got)
	}
	if !errors.Is(err, corpus.ErrNewerFormat) || strings.Count(err.Error(), "\n")+1 != len(bad) {
		t.Fatalf("got the error %v", err)
	}
	for name := range bad {
		if !strings.Contains(err.Error(), name) {
			t.Errorf("the error does not name %s: %v", name, err)
		}
	}
}

func TestMissingStoreIsEmpty(t *testing.T) {
	store := corpus.Open(filepath.Join(t.TempDir(), "absent"))
	if len(must(store.Load()))+len(must(store.Starts("shop"))) != 0 {
		t.Error("a missing folder has content")
	}
	if _, err := corpus.Open(t.TempDir()).Merge(store); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("merging a missing folder gave %v", err)
	}
}

func TestConcurrentSavesAgree(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for i := range 24 {
		group.Go(func() {
			e := sample()
			e.Value = fmt.Sprint(100 + i)
			store := corpus.Open(dir)
			_, saveErr := store.Save(e)
			if _, loadErr := store.Load(); saveErr != nil || loadErr != nil {
				t.Error(saveErr, loadErr)
			}
		})
	}
	group.Wait()
	if got := must(corpus.Open(dir).Load()); len(got) != 1 || got[0].Value != "100" {
		t.Errorf("got %+v", got)
	}
}

func TestMergeInAnyOrder(t *testing.T) {
	var shards []*corpus.Store
	for i, value := range []string{"1e3", "no", "111"} {
		shard := corpus.Open(t.TempDir())
		shared, own := sample(), sample()
		shared.Value, own.ID = value, value
		must(shard.Save(shared))
		must(shard.Save(own))
		if err := errors.Join(shard.SaveStart("shop", map[string]any{"a": true}), shard.SaveStart("shop", map[string]any{"b": int64(i)})); err != nil {
			t.Fatal(err)
		}
		shards = append(shards, shard)
	}
	forward, backward := corpus.Open(t.TempDir()), corpus.Open(t.TempDir())
	if added := must(forward.Merge(shards...)); added != 4 || len(must(forward.Starts("shop"))) != 4 || len(must(forward.Starts("blog"))) != 0 {
		t.Errorf("added %d findings to %v", added, contents(t, forward.Dir()))
	}
	slices.Reverse(shards)
	must(backward.Merge(shards...))
	if again := must(backward.Merge(forward, backward)); again != 0 {
		t.Errorf("merging again added %d", again)
	}
	if a, b := contents(t, forward.Dir()), contents(t, backward.Dir()); !reflect.DeepEqual(a, b) {
		t.Errorf("the order matters:\n%v\n%v", a, b)
	}
}
