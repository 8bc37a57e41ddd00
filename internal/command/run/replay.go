package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// List returns the corpus's entries, or those with the given ids. The entries of
// the targets are run, and have a status. Damaged entries and targets that
// cannot run are among the listing's errors, and do not stop the others.
func List(ctx context.Context, o Options, ids []string) (*report.Listing, error) {
	listing := &report.Listing{Version: report.Version, Entries: []report.Entry{}}
	shelf, err := o.readShelf()
	if err != nil {
		listing.Errors = append(listing.Errors, err.Error())
	}
	shelf.entries = slices.DeleteFunc(shelf.entries, func(s corpus.Stored) bool { return len(ids) > 0 && !slices.Contains(ids, s.ID) })
	if len(o.Targets) == 0 {
		for _, s := range shelf.entries {
			listing.Entries = append(listing.Entries, report.NewEntry(s))
		}
		return listing, nil
	}
	targets, err := o.resolve()
	if err != nil {
		return nil, err
	}
	if len(shelf.entries) == 0 {
		for _, t := range targets {
			if t.err != nil {
				listing.Errors = append(listing.Errors, report.About(t.Path, t.err.Error()))
			}
		}
		return listing, nil
	}
	for _, version := range o.versions() {
		if err := o.replayOn(ctx, version, targets, shelf, listing); err != nil {
			return nil, err
		}
	}
	// An entry that has no home runs on each target of its name, and is stale only if none takes its input.
	taken := map[string]bool{}
	for _, e := range listing.Entries {
		taken[e.File+e.Server] = taken[e.File+e.Server] || e.Status != search.Stale
	}
	listing.Entries = slices.DeleteFunc(listing.Entries, func(e report.Entry) bool { return e.Status == search.Stale && taken[e.File+e.Server] })
	return listing, nil
}

func (o *Options) replayOn(ctx context.Context, version string, targets []target, shelf *shelf, listing *report.Listing) error {
	session := o.start(ctx, version, &progress{out: o.Progress, terminal: o.Terminal})
	defer session.stop()
	crds, err := o.definitions(ctx, targets)
	if err != nil {
		return err
	}
	for _, t := range targets {
		var entries []report.Entry
		if err = t.err; err == nil {
			err = session.with(ctx, t, crds, func(ctx context.Context, p pipelines.Pipeline, d *pipelines.Description, so search.Options) (err error) {
				session.progress.begin("Replaying " + t.Path)
				entries, err = o.replay(ctx, t, p, so, shelf.of(t, d))
				return err
			})
		}
		switch {
		case ctx.Err() != nil:
			return errInterrupted
		case errors.Is(err, errServer):
			return err
		case err != nil:
			listing.Errors = append(listing.Errors, report.About(t.Path, err.Error()))
		}
		adviser := o.adviser(t.Target)
		for _, entry := range entries {
			entry.Path, entry.Dir, entry.Adviser = t.Path, t.Dir(), adviser
			if len(o.KubeVersions) > 1 {
				entry.Server = session.version
			}
			listing.Entries = append(listing.Entries, entry)
		}
	}
	return nil
}

func (o *Options) replay(ctx context.Context, t target, p pipelines.Pipeline, so search.Options, stored []corpus.Stored) ([]report.Entry, error) {
	replayed, err := o.rerun(ctx, t, p, so, entriesOf(stored))
	if err != nil {
		return nil, err
	}
	var entries []report.Entry
	for i, outcome := range replayed {
		entry := report.NewEntry(stored[i])
		if entry.Status = outcome.Status; entry.Status == search.Fails {
			entry.Finding = &report.Finding{Finding: outcome.Finding, Fails: true}
		} else if outcome.Doubt != "" {
			entry.Status, entry.Why = report.Unjudged, outcome.Doubt
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Replay runs the targets' entries, and returns the exit status. Only a run in
// which there are entries and all of them pass is clean.
func Replay(ctx context.Context, o Options, ids []string) (*report.Listing, int, error) {
	listing, err := List(ctx, o, ids)
	if err != nil {
		return nil, ExitBroken, err
	}
	if len(listing.Entries)+len(listing.Errors) == 0 {
		listing.Errors = []string{fmt.Sprintf("nothing was replayed: %s has no entry for %s", o.Corpus, cmp.Or(append(ids, o.Targets...)...))}
	}
	switch {
	case len(listing.Errors) > 0:
		return listing, ExitBroken, nil
	case listing.Count(search.Fails) > 0:
		return listing, ExitFindings, nil
	case listing.Count(search.Passes) < len(listing.Entries):
		return listing, ExitBroken, nil
	}
	return listing, ExitClean, nil
}
