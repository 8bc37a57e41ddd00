package examples_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

func TestReleasedProgramsStillBuild(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/released.txtar")
	if err != nil {
		t.Fatal(err)
	}
	config := &packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax, Tests: true, Overlay: map[string][]byte{}}
	var folders []string
	for _, file := range archive.Files {
		path, err := filepath.Abs(filepath.Join("released", file.Name))
		if err != nil {
			t.Fatal(err)
		}
		// The programs import each other, and not the examples of today.
		config.Overlay[path] = bytes.ReplaceAll(file.Data, []byte("manifestfuzz/examples/"), []byte("manifestfuzz/examples/released/"))
		folders = append(folders, filepath.Dir(path))
	}
	folders = slices.Compact(folders)
	loaded, err := packages.Load(config, folders...)
	if err != nil || len(loaded) < len(folders) {
		t.Fatalf("%d packages in %d folders: %v", len(loaded), len(folders), err)
	}
	for _, p := range loaded {
		for _, problem := range p.Errors {
			t.Error(problem)
		}
	}
}
