package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// One fault can show as any kind of its family, depending on the witness.
var families = [][]properties.Kind{
	{properties.RenderError, properties.ParseError, properties.TypeChanged, properties.ValueChanged,
		properties.StructureChanged, properties.FieldPruned, properties.ServerRejected},
	{properties.ValueDropped, properties.ValueChanged},
	{properties.DuplicateKey},
	{properties.ValueIgnored},
	{properties.NameCollision},
	{properties.WrongNamespace, properties.DanglingReference, properties.NameDrift},
}

func TestShippedCases(t *testing.T) {
	root, cases := t.TempDir(), corpus.Cases()
	args := []string{"check"}
	for _, c := range cases {
		broken, mended := filepath.Join(root, c.Name, "broken"), filepath.Join(root, c.Name, "mended")
		if err := errors.Join(os.CopyFS(broken, c.Broken), os.CopyFS(mended, c.Mended)); err != nil {
			t.Fatal(err)
		}
		args = append(args, broken, mended)
	}
	store := t.TempDir()
	targets := start(t, store, append(args, "--show", "low")...).finish(1)
	if len(targets) != 2*len(cases) {
		t.Fatalf("the report has %d targets for %d cases", len(targets), len(cases))
	}
	for i, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			broken, mended := targets[2*i], targets[2*i+1]
			if broken.Pipeline != c.Pipeline || mended.Pipeline != c.Pipeline {
				t.Errorf("taken for %s and %s, want %s", broken.Pipeline, mended.Pipeline, c.Pipeline)
			}
			if !slices.ContainsFunc(broken.Findings, func(f report.Finding) bool { return proves(f, c) }) {
				t.Errorf("no confirmed %s on %q among %+v", c.Kind, c.Input, broken.Findings)
			}
			if mended.Server == "" || mended.Stats.ServerRequests == 0 {
				t.Error("the mended twin never reached the server")
			}
			for _, f := range mended.Findings {
				if f.Severity != properties.Low {
					t.Errorf("false alarm in the mended twin: %s on %q: %s", f.Kind, f.Input, f.Message)
				}
			}
		})
	}
	t.Run("replay", func(t *testing.T) { replayTwins(t, root, store, targets) })
}

// replayTwins holds that each saved finding fails, and passes once its target
// is the mended twin, unless the twin has that finding too.
func replayTwins(t *testing.T, root, store string, targets []report.Target) {
	args, saved, stays := []string{"replay", "--format", "json", "--corpus", store}, map[string]bool{}, map[string]bool{}
	for pair := range slices.Chunk(targets, 2) {
		broken, mended := pair[0], pair[1]
		args = append(args, broken.Path)
		for _, f := range broken.Findings {
			saved[f.Saved] = true
			stays[f.Saved] = slices.ContainsFunc(mended.Findings, func(left report.Finding) bool { return left.Input == f.Input && left.Cause == f.Cause })
		}
	}
	want := func(status search.Status, except map[string]bool) {
		var listing report.Listing
		out, _ := exec.CommandContext(t.Context(), "manifestfuzz", args...).Output()
		if err := json.Unmarshal(out, &listing); err != nil || len(listing.Errors) > 0 || len(listing.Entries) != len(saved) {
			t.Fatalf("%d entries ran, of %d (%v, %v)", len(listing.Entries), len(saved), err, listing.Errors)
		}
		for _, e := range listing.Entries {
			if !saved[e.File] || e.Status != status && !except[e.File] || status == search.Fails && e.Finding.ID != e.ID {
				t.Errorf("%s: want %s, got %+v (%+v)", e.Path, status, e, e.Finding)
			}
		}
	}
	want(search.Fails, nil)
	for _, c := range corpus.Cases() {
		broken := filepath.Join(root, c.Name, "broken")
		if err := errors.Join(os.RemoveAll(broken), os.CopyFS(broken, c.Mended)); err != nil {
			t.Fatal(err)
		}
	}
	want(search.Passes, stays)
}

func proves(f report.Finding, c corpus.Case) bool {
	sameFamily := slices.ContainsFunc(families, func(family []properties.Kind) bool {
		return slices.Contains(family, f.Kind) && slices.Contains(family, properties.Kind(c.Kind))
	})
	sameInput := c.Input == "" || slices.ContainsFunc(f.Request().Values.Names(), func(name string) bool { return overlap(name, c.Input) })
	// Output that does not render or parse has no object to name, nor has a value that reaches none.
	sameObject := f.Kind == properties.RenderError || f.Kind == properties.ParseError || f.Kind == properties.ValueIgnored || slices.ContainsFunc(f.Sites, func(site properties.Site) bool {
		return site.Object == c.Object || c.Pipeline == "crd" && site.Object == "CustomResourceDefinition"
	})
	return f.Confirmed && f.Severity != properties.Low && sameFamily && sameInput && sameObject
}

// overlap reports whether one input is the other, or a part of it.
func overlap(a, b string) bool {
	steps := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
	}
	first, second := steps(a), steps(b)
	shared := min(len(first), len(second))
	return slices.Equal(first[:shared], second[:shared])
}
