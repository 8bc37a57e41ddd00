// Package baseline tells the findings that are known from those that are new.
package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/samber/lo"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const version = 1

// An Entry is one known finding. No line number and no value decides what it
// matches, so that edits and other seeds leave it valid.
type Entry struct {
	// Target is relative to the baseline's file, with forward slashes.
	Target   string              `json:"target"`
	ID       string              `json:"id"`
	Kind     properties.Kind     `json:"kind"`
	Severity properties.Severity `json:"severity"`
	Input    string              `json:"input"`
	Sites    []Site              `json:"sites"`
	// Case is nil in the entries of the first release.
	Case *Case `json:"case,omitempty"`
}

// A Case is what has to pass before its entry may go. Its fields are those of a [corpus.Entry].
type Case struct {
	Target  string         `json:"target"`
	Stage   string         `json:"stage"`
	Cause   string         `json:"cause"`
	Check   string         `json:"check,omitempty"`
	Subject string         `json:"subject,omitempty"`
	Before  []corpus.Step  `json:"before,omitempty"`
	Value   any            `json:"value"`
	Via     string         `json:"via,omitempty"`
	Domain  string         `json:"domain,omitempty"`
	Needs   map[string]any `json:"needs,omitempty"`
	Flags   []string       `json:"flags,omitempty"`
	Object  string         `json:"object,omitempty"`
	Field   string         `json:"field,omitempty"`
	// Offline is true if no server had a say in the entry's sites.
	Offline bool `json:"offline,omitempty"`
}

// CaseOf returns the case of a corpus entry.
func CaseOf(e corpus.Entry, offline bool) *Case {
	return &Case{
		Target: e.Target, Stage: e.Stage, Cause: e.Cause, Value: e.Value, Via: e.Via, Domain: e.Domain,
		Check: e.Check, Subject: e.Subject, Before: e.Before, Needs: e.Needs, Flags: e.Flags, Object: e.Object, Field: e.Field, Offline: offline,
	}
}

// Replayable returns an entry that has a case, in the form that can be run.
func (e Entry) Replayable() corpus.Entry {
	c := e.Case
	return corpus.Entry{
		Target: c.Target, ID: e.ID, Kind: string(e.Kind), Severity: string(e.Severity), Input: e.Input, Stage: c.Stage, Cause: c.Cause,
		Check: c.Check, Subject: c.Subject, Before: c.Before,
		Value: c.Value, Via: c.Via, Domain: c.Domain, Needs: c.Needs, Flags: c.Flags, Object: c.Object, Field: c.Field,
	}
}

// Covers reports whether an entry knows all that another one does.
func (e Entry) Covers(other Entry) bool {
	return e.ID == other.ID && e.Severity.Rank() >= other.Severity.Rank() && lo.Every(e.Sites, other.Sites)
}

// Join returns an entry that covers both, with the case of the worse, or else of e.
func (e Entry) Join(other Entry) Entry {
	if other.Severity.Rank() > e.Severity.Rank() {
		e, other = other, e
	}
	e.Sites, e.Case = sorted(slices.Concat(e.Sites, other.Sites)), cmp.Or(e.Case, other.Case)
	return e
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
	return Entry{Target: target, ID: f.ID, Kind: f.Kind, Severity: f.Severity, Input: f.Input, Sites: sorted(sites)}
}

func sorted(sites []Site) []Site {
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field))
	})
	return append([]Site{}, slices.Compact(sites)...)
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
	// read holds the findings as they were on disk.
	read []Entry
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
	// This decoder reads whole numbers as int64, as inputs hold them.
	err = kjson.Unmarshal([]byte(text), f)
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
	f.read = slices.Clone(f.Findings)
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

// Of returns the entries of a target, which has a name and some findings. If it
// has none, they are those of the vanished targets that it can be after a move.
func (f *File) Of(target, name string, findings []properties.Finding) []Entry {
	byTarget := lo.GroupBy(f.read, func(e Entry) string { return e.Target })
	if own := byTarget[f.name(target)]; own != nil {
		return own
	}
	return lo.Filter(f.read, func(e Entry, _ int) bool {
		return f.Vanished(e) && slices.ContainsFunc(byTarget[e.Target], func(sibling Entry) bool {
			return sibling.Case != nil && sibling.Case.Target == name ||
				slices.ContainsFunc(findings, func(found properties.Finding) bool { return found.ID == sibling.ID })
		})
	})
}

// For returns the entries that may match a target's findings: its own, and
// those of targets that have vanished, since it may be one of them after a move.
func (f *File) For(target string) Known {
	name := f.name(target)
	return slices.DeleteFunc(slices.Clone(f.Findings), func(e Entry) bool { return e.Target != name && !f.Vanished(e) })
}

// Drop takes an entry out.
func (f *File) Drop(entry Entry) {
	f.Findings = slices.DeleteFunc(f.Findings, func(e Entry) bool { return keyOf(e) == keyOf(entry) })
}

// Add files an entry under a target.
func (f *File) Add(target string, entry Entry) {
	entry.Target = f.name(target)
	f.Findings = append(f.Findings, entry)
}
