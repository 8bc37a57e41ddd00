package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/fatih/color"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
)

// A Listing is the entries of a corpus, and what became of those that were run.
type Listing struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
	// Errors name damaged entries, and targets that could not run.
	Errors []string `json:"errors,omitempty"`
}

// Unjudged is the status of an entry that could not be judged, and may still fail.
const Unjudged search.Status = "unjudged"

// An Entry is one saved finding.
type Entry struct {
	File     string `json:"file"`
	Target   string `json:"target"`
	Pipeline string `json:"pipeline"`
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
	Input    string `json:"input"`
	Value    any    `json:"value"`

	// Status and Path are empty if the entry was not run.
	Status search.Status `json:"status,omitempty"`
	Path   string        `json:"path,omitempty"`
	// Why says what kept it from being judged.
	Why string `json:"why,omitempty"`
	// Server is set if the entry was run on more than one.
	Server string `json:"server,omitempty"`
	// Finding says how the entry fails now.
	Finding *Finding `json:"finding,omitempty"`
	// Dir is what the finding's files are relative to.
	Dir string `json:"-"`
	// Adviser may be nil.
	Adviser advice.Adviser `json:"-"`

	home string
}

// NewEntry returns an entry that was not run.
func NewEntry(s corpus.Stored) Entry {
	return Entry{File: s.Path, Target: s.Target, Pipeline: s.Pipeline, ID: s.ID, Kind: s.Kind, Severity: s.Severity, Input: s.Input, Value: s.Value, home: s.Entry.Path}
}

// Count returns the number of entries that have a status.
func (l *Listing) Count(status search.Status) int {
	n := 0
	for _, entry := range l.Entries {
		if entry.Status == status {
			n++
		}
	}
	return n
}

// JSON writes the listing for programs.
func (l *Listing) JSON(w io.Writer) error { return writeJSON(w, l) }

// Text writes the listing for people. With explain, it starts with the whole
// story of each entry that fails.
func (l *Listing) Text(w io.Writer, o Options, explain bool) error {
	p := &printer{Options: o}
	var rows [][]string
	var failing group
	for _, e := range l.Entries {
		row := []string{e.ID, e.Severity, e.Kind, cmp.Or(e.Path, e.home, e.Target), Witness(e.Input, e.Value), e.File}
		if e.Status != "" {
			row = append([]string{string(e.Status)}, append(row, e.Server)...)
		}
		rows = append(rows, row)
		if explain && e.Finding != nil {
			target := &Target{Path: e.Path, Dir: e.Dir, Adviser: e.Adviser}
			target.Pipeline = e.Pipeline
			failing = append(failing, located{e.Finding, target})
		}
	}
	for _, g := range lo.PartitionBy(failing, byRemedy) {
		p.finding(g[0])
		p.line("")
	}
	p.Verbose = true
	p.table("", rows)
	if l.Count("") < len(l.Entries) {
		counts := fmt.Sprintf("%d failing, %d passing, %d stale", l.Count(search.Fails), l.Count(search.Passes), l.Count(search.Stale))
		if n := l.Count(Unjudged); n > 0 {
			counts += fmt.Sprintf(", %d not judged", n)
		}
		p.line("%s: %s.", Count(len(l.Entries), "entry"), counts)
	} else if len(l.Errors) == 0 {
		p.line("%s.", Count(len(l.Entries), "entry"))
	}
	if l.Count("") > 0 {
		p.line("To learn which still fail, name their targets: manifestfuzz corpus list ./...")
	}
	if l.Count(search.Stale) > 0 {
		p.line("A stale entry proves nothing, because the target no longer takes its input. Delete its file.")
	}
	for _, e := range l.Entries {
		if e.Status == Unjudged {
			p.line("%s was not judged: %s", Plain(e.ID), Plain(clip(e.Why, longWidth)))
		}
	}
	if !o.ErrorsApart {
		for _, text := range l.Errors {
			p.line("%s: %s", p.paint("error", color.Bold, color.FgRed), PlainLines(text))
		}
	}
	_, err := p.out.WriteTo(w)
	return err
}
