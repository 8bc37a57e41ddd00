package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/fix"
	"github.com/manifestfuzz/manifestfuzz/internal/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Mended holds the proved edits for one target, or else the reason that there are none.
type Mended struct {
	Path string
	*fix.Result
	Err error
}

// Fix searches each target, and proves edits for what it finds. It writes nothing.
func Fix(ctx context.Context, o Options) ([]Mended, error) {
	session := o.start(ctx, o.versions()[0], &progress{out: o.Progress, terminal: o.Terminal})
	defer session.stop()
	targets, err := o.resolve()
	if err != nil {
		return nil, err
	}
	crds, err := o.definitions(ctx, targets)
	if err != nil {
		return nil, err
	}
	// Among many targets, those without templates are no mistake of the user's.
	editable := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.err == nil && fix.Supports(t.Target) != nil })
	if len(editable) == 0 {
		editable = targets
	}
	var all []Mended
	for _, t := range editable {
		m := Mended{Path: t.Path, Err: t.err}
		if m.Err == nil {
			m.Err = fix.Supports(t.Target)
		}
		if m.Err == nil {
			session.progress.begin("Checking " + t.Path)
			m.Result, m.Err = session.mend(ctx, t, crds, nil)
		}
		switch {
		case ctx.Err() != nil:
			return nil, errInterrupted
		case errors.Is(m.Err, errServer):
			return nil, m.Err
		}
		all = append(all, m)
	}
	return all, nil
}

// mend proves edits for what a search has found. If found is nil, it searches first.
func (s *session) mend(ctx context.Context, t target, crds *definitions, found *search.Result) (result *fix.Result, err error) {
	own, err := crds.named(ctx, t.config.CRDs)
	if err != nil {
		return nil, err
	}
	err = s.with(ctx, t, crds, func(ctx context.Context, p pipelines.Pipeline, _ *pipelines.Description, o search.Options) (err error) {
		// A proof has to see every input.
		o.Shard, o.Shards = 0, 0
		first := found
		if first == nil {
			if first, err = search.Check(ctx, p, o); err != nil {
				return err
			}
		}
		s.progress.begin("Proving edits for " + t.Path)
		result, err = fix.Prove(ctx, fix.Target{
			Target: t.Target, Original: p, Options: o, Found: first,
			Open: func(copied discover.Target) (pipelines.Pipeline, error) {
				return s.open(copied, s.version, apiVersions(own))
			},
			Wanted: func(f properties.Finding, site properties.Site) bool {
				_, ignored := t.config.Ignores(f, site)
				return !ignored && f.Dependency == "" && (s.SaveLow || f.Severity != properties.Low)
			},
		})
		return err
	})
	return result, err
}

// attachEdits gives a target's findings their proved edits. A report is worth
// having without them, so a failure is only noted.
func (s *searcher) attachEdits(ctx context.Context, session *session, t target, found *search.Result, out *report.Target) {
	if !s.ProveEdits || fix.Supports(t.Target) != nil || len(found.Findings) == 0 {
		return
	}
	if s.Shards > 1 || s.Duration > 0 {
		out.Notes = append(out.Notes, "edits are proved only by a whole check, without --shard")
		return
	}
	result, err := session.mend(ctx, t, s.crds, found)
	if err != nil {
		out.Notes = append(out.Notes, fmt.Sprintf("no edits are offered: %v", err))
		return
	}
	for i, f := range out.Findings {
		out.Findings[i].Edits = result.Edits[f.ID]
	}
}
