package run

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A shelf is the corpus as a run found it. It knows which entry is whose.
type shelf struct {
	// root is where the entries' paths start.
	root      string
	forced    string
	entries   []corpus.Stored
	sightings []corpus.Sighting
}

// readShelf returns what can be read, even with an error.
func (o *Options) readShelf() (*shelf, error) {
	working, workingErr := os.Getwd()
	store := corpus.Open(o.Corpus)
	entries, entriesErr := store.Load()
	s := &shelf{root: config.Lineage(working)[0], forced: o.forced(), entries: entries}
	var err error
	s.sightings, err = store.Sightings()
	return s, errors.Join(workingErr, entriesErr, err)
}

// path returns a target's [corpus.Entry.Path].
func (s *shelf) path(t target) string {
	absolute, err := filepath.Abs(t.Path)
	if err != nil {
		return ""
	}
	relative, _ := filepath.Rel(s.root, absolute)
	return filepath.ToSlash(relative)
}

// claims reports whether a target owns what was saved under its name and a path:
// the path is its own, or no target of its sort is there, as after a move.
func (s *shelf) claims(t target, path string) bool {
	home := filepath.Join(s.root, filepath.FromSlash(path))
	there, err := os.Stat(home)
	if here, _ := os.Stat(t.Path); path == "" || err != nil || os.SameFile(here, there) {
		return true
	}
	other, err := discover.One(home, s.forced)
	return err != nil || !search.SameKind(other.Pipeline, t.Pipeline)
}

// OwnedBy leaves out the entries that belong to another chart, whatever its name.
func OwnedBy(chart string, entries []corpus.Stored) []corpus.Stored {
	working, _ := os.Getwd()
	s, t := &shelf{root: config.Lineage(working)[0]}, target{Target: discover.Target{Path: chart, Pipeline: discover.Helm}}
	return lo.Filter(entries, func(e corpus.Stored, _ int) bool { return s.claims(t, e.Entry.Path) })
}

// of returns a target's entries.
func (s *shelf) of(t target, d *pipelines.Description) []corpus.Stored {
	named := lo.Filter(s.entries, func(e corpus.Stored, _ int) bool { return search.Saved(e.Entry, d.Name, d.Kind) })
	home, claimed := s.path(t), map[string]bool{}
	return lo.Filter(named, func(e corpus.Stored, _ int) bool {
		// What has moved is another's, if this target has its own entry for the finding.
		if e.Entry.Path != "" && e.Entry.Path != home && slices.ContainsFunc(named, func(own corpus.Stored) bool { return own.ID == e.ID && own.Entry.Path == home }) {
			return false
		}
		if _, ok := claimed[e.Entry.Path]; !ok {
			claimed[e.Entry.Path] = s.claims(t, e.Entry.Path)
		}
		return claimed[e.Entry.Path]
	})
}

func entriesOf(stored []corpus.Stored) []corpus.Entry {
	return lo.Map(stored, func(s corpus.Stored, _ int) corpus.Entry { return s.Entry })
}
