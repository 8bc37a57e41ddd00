package run

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// retry runs the cases of the baseline's entries that a search has not found again, whole.
func (s *searcher) retry(ctx context.Context, t target, p pipelines.Pipeline, o search.Options, result *search.Result, m *memory) error {
	if s.known == nil || s.Shards > 1 {
		return nil
	}
	var cases []corpus.Entry
	for _, old := range s.entriesOf(t, result.Name, result.Findings) {
		covered := slices.ContainsFunc(result.Findings, func(f properties.Finding) bool { return baseline.Record("", f).Covers(old) })
		if old = m.withCase(old); !covered && old.Case != nil {
			cases = append(cases, old.Replayable())
		}
	}
	retried, err := s.rerun(ctx, t, p, o, cases)
	if ctx.Err() != nil {
		// Ctrl-C is the way to end fuzz. Without a verdict, the entries stay.
		return nil
	}
	m.retried = slices.Concat(m.retried, retried)
	return err
}

// entriesOf returns a target's entries in the baseline. Deployments share their paths, and are told by their names.
func (s *searcher) entriesOf(t target, name string, findings []properties.Finding) []baseline.Entry {
	return lo.Filter(s.known.Of(t.Path, name, findings), func(e baseline.Entry, _ int) bool {
		if t.deployed != nil || e.Case == nil {
			return t.deployed == nil || e.Case != nil && e.Case.Target == name
		}
		return !slices.ContainsFunc(s.targets, func(other target) bool { return other.deployed != nil && other.deployed.Name() == e.Case.Target })
	})
}

// withCase lends an entry that has no case the one that the corpus has for it.
func (m *memory) withCase(old baseline.Entry) baseline.Entry {
	for _, stored := range m.stored {
		if old.Case == nil && stored.ID == old.ID {
			old.Case = baseline.CaseOf(stored.Entry, false)
		}
	}
	return old
}

// revise tells which of the baseline's entries are gone, and with --write-baseline
// brings it up to date. An entry goes only if its own case was run again and
// shows no fault, or its target is gone.
func (s *searcher) revise(r *report.Report, memories []memory, finished bool) {
	unclaimed := slices.Clone(s.known.Findings)
	for i, t := range s.targets {
		out := &r.Targets[i]
		// A target that was not looked at may be a vanished one, after a move.
		if finished = finished && !settled(*out); settled(*out) {
			continue
		}
		olds := s.entriesOf(t, out.Name, plain(out.Findings))
		unclaimed = slices.DeleteFunc(unclaimed, func(e baseline.Entry) bool {
			return slices.ContainsFunc(olds, func(old baseline.Entry) bool { return old.Target == e.Target })
		})
		entries := s.reviseTarget(r, t, out, &memories[i], olds)
		if s.WriteBaseline {
			for _, old := range olds {
				s.known.Drop(old)
			}
			for _, entry := range entries {
				s.known.Add(t.Path, entry)
			}
		}
	}
	for _, old := range unclaimed {
		switch {
		case !finished || !s.known.Vanished(old):
		case s.WriteBaseline:
			s.known.Drop(old)
		default:
			r.Gone = append(r.Gone, former(old, ""))
		}
	}
}

// reviseTarget returns the entries that a target has from now on.
func (s *searcher) reviseTarget(r *report.Report, t target, out *report.Target, m *memory, olds []baseline.Entry) []baseline.Entry {
	counting := report.Target{Findings: out.Findings}
	suppress(&counting, "config", t.config.Ignores)
	var entries []baseline.Entry
	for _, f := range counting.Findings {
		entry := baseline.Record("", f.Finding)
		entry.Case = baseline.CaseOf(m.entry(out, &f), s.Offline)
		entries = append(entries, entry)
	}
	// Defaults that give no output hide the sites of other findings.
	hidden := slices.ContainsFunc(out.Findings, func(f report.Finding) bool {
		return f.Input == "" && (f.Kind == properties.RenderError || f.Kind == properties.ParseError)
	})
	for _, old := range olds {
		outcomes := lo.Filter(m.retried, func(r search.Replayed, _ int) bool { return r.Entry.ID == old.ID })
		still := lo.Filter(outcomes, func(r search.Replayed, _ int) bool { return shows(r) && r.Finding.ID == old.ID })
		why := m.objectionTo(m.withCase(old), outcomes)
		if t.deployed != nil {
			// It has just one case, which has been run.
			why = lo.Ternary(len(out.Unchecked) > 0 || s.Offline || len(s.Checks) < len(checks.All), "some of its deployment went unchecked", "")
		}
		i := slices.IndexFunc(entries, func(e baseline.Entry) bool { return e.ID == old.ID })
		switch {
		case i >= 0 && entries[i].Covers(old):
		case i >= 0 && (why == "" || len(still) > 0) && s.seesAllSites(old, m) && !hidden:
			for _, outcome := range still {
				again := baseline.Record("", outcome.Finding)
				again.Case = old.Case
				entries[i] = entries[i].Join(again)
			}
		case i >= 0:
			entries[i] = old.Join(entries[i])
		case len(still) > 0 || slices.ContainsFunc(out.Findings, func(f report.Finding) bool { return f.ID == old.ID }):
			entries = append(entries, old)
		case why != "":
			entries, r.Unproved = append(entries, old), append(r.Unproved, former(old, why))
		case !s.WriteBaseline:
			r.Gone = append(r.Gone, former(old, ""))
		}
	}
	return entries
}

// objectionTo says what keeps an entry of the baseline from being gone, or is empty.
func (m *memory) objectionTo(old baseline.Entry, outcomes []search.Replayed) string {
	switch {
	case old.Case == nil:
		return "it has no case to run; if it is mended, delete it from the file"
	case len(outcomes) < m.servers:
		return "its case was not run"
	case objection(outcomes) != "":
		return objection(outcomes)
	}
	if more := lo.Without(m.given, old.Case.Flags...); len(more) > 0 {
		return "it was found without " + strings.Join(more, " ")
	}
	return ""
}

// seesAllSites reports whether the search looked for a finding's sites as the one that recorded them did.
func (s *searcher) seesAllSites(old baseline.Entry, m *memory) bool {
	return old.Case != nil && (old.Case.Offline || !s.Offline) && slices.Equal(old.Case.Flags, m.given) && slices.Contains(m.searched, old.ID)
}

func former(e baseline.Entry, why string) report.Gone {
	return report.Gone{Target: e.Target, ID: e.ID, Kind: e.Kind, Input: e.Input, Why: why}
}
