// Package baseline tells the findings that are known from those that are new.
package baseline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/manifestfuzz/manifestfuzz/internal/userfile"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const version = 1

// An Entry is one known finding. It holds no line number and no value, so that
// edits and other seeds leave it valid.
type Entry struct {
	// Target is relative to the baseline's file, with forward slashes.
	Target   string              `json:"target"`
	ID       string              `json:"id"`
	Kind     properties.Kind     `json:"kind"`
	Severity properties.Severity `json:"severity"`
	Input    string              `json:"input"`
	Sites    []Site              `json:"sites"`
}

// A Site is what stays of a [properties.Site] when lines and list items move.
type Site struct {
	File   string `json:"file,omitempty"`
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func siteOf(site properties.Site) Site {
	return Site{File: site.File, Object: site.Object, Field: listIndex.ReplaceAllString(site.Field, "[]")}
}

// Record returns the entry for a finding.
func Record(target string, f properties.Finding) Entry {
	sites := []Site{}
	for _, site := range f.Sites {
		sites = append(sites, siteOf(site))
	}
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field))
	})
	return Entry{Target: target, ID: f.ID, Kind: f.Kind, Severity: f.Severity, Input: f.Input, Sites: slices.Compact(sites)}
}

// Known is the entries of one target.
type Known []Entry

// Has reports whether a site of a finding is known, at this severity or a worse one.
func (k Known) Has(f properties.Finding, site properties.Site) bool {
	return slices.ContainsFunc(k, func(e Entry) bool {
		return e.ID == f.ID && e.Severity.Rank() >= f.Severity.Rank() && (len(f.Sites) == 0 || slices.Contains(e.Sites, siteOf(site)))
	})
}

// A File is a baseline on disk.
type File struct {
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`

	path string
}

// New returns an empty baseline that [File.Write] puts at path.
func New(path string) *File { return &File{Version: version, Findings: []Entry{}, path: path} }

// Read reads a baseline.
func Read(path string) (*File, error) {
	text, err := userfile.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w (--write-baseline makes a baseline)", err)
	} else if err != nil {
		return nil, err
	}
	f := &File{path: path}
	err = json.Unmarshal([]byte(text), f)
	switch {
	case f.Version > version:
		return nil, fmt.Errorf("%s: the baseline has version %d; it needs a newer manifestfuzz", path, f.Version)
	case err != nil:
		return nil, fmt.Errorf("%s: not a baseline: %w", path, err)
	case f.Version != version:
		return nil, fmt.Errorf("%s: not a baseline: it has no version", path)
	case f.Findings == nil:
		return nil, fmt.Errorf(`%s: not a baseline: it has no "findings"`, path)
	}
	return f, nil
}

// name returns what the file calls a target.
func (f *File) name(target string) string {
	dir, dirErr := filepath.Abs(filepath.Dir(f.path))
	absolute, err := filepath.Abs(target)
	if dirErr == nil && err == nil {
		if relative, err := filepath.Rel(dir, absolute); err == nil {
			target = relative
		}
	}
	return filepath.ToSlash(target)
}

// Vanished reports whether an entry's target is no longer where it was.
func (f *File) Vanished(e Entry) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(f.path), filepath.FromSlash(e.Target)))
	return os.IsNotExist(err)
}

// Of reports whether an entry is about a target.
func (f *File) Of(target string, e Entry) bool { return e.Target == f.name(target) }

// For returns the entries that may match a target's findings: its own, and
// those of targets that have vanished, since it may be one of them after a move.
func (f *File) For(target string) Known {
	name := f.name(target)
	return slices.DeleteFunc(slices.Clone(f.Findings), func(e Entry) bool { return e.Target != name && !f.Vanished(e) })
}

// Set replaces the entries of a target, and drops those of vanished ones.
func (f *File) Set(target string, findings []properties.Finding) {
	name := f.name(target)
	f.Findings = slices.DeleteFunc(f.Findings, func(e Entry) bool { return e.Target == name || f.Vanished(e) })
	for _, finding := range findings {
		f.Findings = append(f.Findings, Record(name, finding))
	}
}

// Write saves the baseline, in an order that keeps its diffs small.
func (f *File) Write() error {
	slices.SortFunc(f.Findings, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Input, b.Input), cmp.Compare(a.ID, b.ID))
	})
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	// A full disk must not cost the old baseline.
	if err := maybe.WriteFile(f.path, append(data, '\n'), 0o666); err != nil {
		return fmt.Errorf("cannot write the baseline %s: %w", f.path, err)
	}
	return nil
}
