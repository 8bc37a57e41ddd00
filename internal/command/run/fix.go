package run

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/fix"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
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
// If only lists any kinds or ids, no other finding is mended.
func Fix(ctx context.Context, o Options, only []string) ([]Mended, error) {
	picked := &selection{low: o.SaveLow, only: only, met: map[string]bool{}}
	// An id may be that of a low finding.
	o.SaveLow = o.SaveLow || slices.ContainsFunc(only, findingID.MatchString)
	if err := picked.validate(); err != nil {
		return nil, err
	}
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
			m.Result, m.Err = session.mend(ctx, t, crds, nil, picked)
		}
		switch {
		case ctx.Err() != nil:
			return nil, errInterrupted
		case errors.Is(m.Err, errServer):
			return nil, m.Err
		}
		all = append(all, m)
	}
	for _, word := range only {
		if findingID.MatchString(word) && !picked.met[word] && !slices.ContainsFunc(all, func(m Mended) bool { return m.Err != nil }) {
			return nil, fmt.Errorf("--only %s: no finding has this id", word)
		}
	}
	return all, nil
}

var findingID = regexp.MustCompile(`^[0-9a-f]{8}$`)

// A selection says which findings to mend.
type selection struct {
	low bool
	// only holds kinds and ids, and met the ids of the findings that they have matched.
	only []string
	met  map[string]bool
}

func (s *selection) validate() error {
	var kinds []string
	for _, kind := range checks.Kinds() {
		kinds = append(kinds, string(kind.Name))
	}
	for _, word := range s.only {
		if !findingID.MatchString(word) && !slices.Contains(kinds, word) {
			return fmt.Errorf("--only takes a finding's id or its kind: %w", config.Unknown("kind", word, kinds))
		}
	}
	return nil
}

// has remembers a finding, whose kind may change with its witness once the line is edited.
func (s *selection) has(f properties.Finding) bool {
	shown := s.low || f.Severity != properties.Low
	if len(s.only) == 0 {
		return shown
	}
	if slices.Contains(s.only, f.ID) || shown && slices.Contains(s.only, string(f.Kind)) {
		s.met[f.ID] = true
	}
	return s.met[f.ID] && (shown || slices.Contains(s.only, f.ID))
}

// mend proves edits for what a search has found. If found is nil, it searches first.
func (s *session) mend(ctx context.Context, t target, crds *definitions, found *search.Result, picked *selection) (result *fix.Result, err error) {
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
		opener := func(s session) func(discover.Target) (pipelines.Pipeline, error) {
			return func(copied discover.Target) (pipelines.Pipeline, error) {
				return s.open(copied, s.version, model.DefinedAPIs(own))
			}
		}
		job := fix.Target{
			Target: t.Target, Original: p, Options: o, Found: first, Open: opener(*s),
			Wanted: func(f properties.Finding, site properties.Site) bool {
				_, ignored := t.config.Ignores(f, site)
				return picked.has(f) && !ignored && f.Dependency == ""
			},
		}
		if t.Reader().TakesValues && len(s.ValuesFiles)+len(s.Set) > 0 {
			shipped, options := *s, *s.Options
			options.ValuesFiles, options.Set, shipped.Options = nil, nil, &options
			job.OpenShipped = opener(shipped)
		}
		result, err = fix.Prove(ctx, job)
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
	result, err := session.mend(ctx, t, s.crds, found, &selection{low: s.SaveLow})
	if err != nil {
		out.Notes = append(out.Notes, fmt.Sprintf("no edits are offered: %v", err))
		return
	}
	for i, f := range out.Findings {
		out.Findings[i].Edits = result.Edits[f.ID]
	}
}
