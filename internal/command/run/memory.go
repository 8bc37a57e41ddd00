package run

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A memory is what earlier runs left about one target, and what became of it in this one.
type memory struct {
	// path and given are the target's [corpus.Entry.Path] and [corpus.Entry.Flags].
	path  string
	given []string
	// servers is the number of servers that the run asks.
	servers int
	stored  []corpus.Stored
	// saved and retried hold the outcomes of the corpus's entries and of the baseline's, on every server.
	saved, retried []search.Replayed
	// searched holds the ids that the search found by itself.
	searched []string
}

// recall runs the saved entries of a target that fall to this shard.
func (s *searcher) recall(ctx context.Context, t target, p pipelines.Pipeline, d *pipelines.Description, o search.Options, m *memory) ([]search.Replayed, error) {
	m.path, m.given, m.servers, m.stored = s.shelf.path(t), s.given(t), len(s.versions()), s.shelf.of(t, d)
	entries := entriesOf(m.stored)
	if s.Shards > 1 && len(entries) > 0 {
		mine, err := search.Share(p, o)
		if err != nil {
			return nil, err
		}
		entries = lo.Filter(entries, func(e corpus.Entry, _ int) bool {
			// Each shard may carry a corpus of its own from night to night.
			var shard, shards int
			if _, err := fmt.Sscanf(s.sighting(m, e.Target, e.ID).Shard, "%d/%d", &shard, &shards); err == nil && shards == s.Shards {
				return shard == s.Shard
			}
			return mine(e)
		})
	}
	saved, err := s.rerun(ctx, t, p, o, entries)
	m.saved = slices.Concat(m.saved, saved)
	return saved, err
}

// shows reports whether an outcome is a finding, and not the echo of another.
func shows(outcome search.Replayed) bool { return outcome.Status == search.Fails && !outcome.Hidden }

// join makes findings of the saved entries that still fail, where the search has missed them.
func join(result *search.Result, saved []search.Replayed) {
	unjudged := 0
	for _, outcome := range saved {
		if outcome.Doubt != "" {
			unjudged++
		}
		if !shows(outcome) {
			continue
		}
		again := outcome.Finding
		i := slices.IndexFunc(result.Findings, func(f properties.Finding) bool { return f.ID == again.ID })
		if i < 0 {
			result.Findings = append(result.Findings, again)
			continue
		}
		kept := result.Findings[i]
		if again.Severity.Rank() > kept.Severity.Rank() {
			kept, again = again, kept
		} else {
			again.Sites = lo.Filter(again.Sites, func(site properties.Site, _ int) bool {
				return site.Object == outcome.Entry.Object && site.Field == outcome.Entry.Field
			})
		}
		for _, site := range again.Sites {
			known := baseline.Known{baseline.Record("", kept)}.Has(again, site)
			if !known && (again.Severity != properties.Low || kept.Severity == properties.Low) {
				if site.Needs == nil && len(again.Needs) > 0 {
					site.Needs = again.Needs
				}
				kept.Sites = append(slices.Clip(kept.Sites), site)
			}
		}
		result.Findings[i] = kept
	}
	slices.SortStableFunc(result.Findings, func(a, b properties.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	if unjudged > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s of the corpus could not be judged (replay says why)", report.Count(unjudged, "entry")))
	}
}

// entry returns the corpus entry of one of the target's findings.
func (m *memory) entry(t *report.Target, f *report.Finding) corpus.Entry {
	entry := search.Entry(t.Name, t.Pipeline, f.Finding)
	entry.Path, entry.Flags = m.path, m.given
	if len(f.Versions) > 0 && len(f.Versions) < m.servers {
		entry.Flags = append(slices.Clip(m.given), versionFlag(f.Versions[0]))
	}
	return entry
}

// holder returns the file that shows an entry's finding already. If there is none,
// it returns the entry's [corpus.Entry.Relapse]: a simpler entry that has stopped
// failing must not take its place.
func (m *memory) holder(next corpus.Entry) (file string, relapse int) {
	for _, old := range m.stored {
		if old.ID != next.ID {
			continue
		}
		outcomes := lo.Filter(m.saved, func(r search.Replayed, _ int) bool {
			return r.Entry.ID == old.ID && reflect.DeepEqual(r.Entry, old.Entry)
		})
		same := reflect.DeepEqual(old.Value, next.Value) && old.Via == next.Via && (len(old.Needs)+len(next.Needs) == 0 || reflect.DeepEqual(old.Needs, next.Needs))
		fails := same || slices.ContainsFunc(outcomes, func(r search.Replayed) bool { return shows(r) && r.Finding.ID == next.ID })
		switch {
		case fails && properties.Severity(old.Severity).Rank() >= properties.Severity(next.Severity).Rank() && len(old.Flags) <= len(next.Flags):
			return old.Path, 0
		case old.Entry.Path != next.Path:
		case fails || len(outcomes) == 0:
			relapse = max(relapse, old.Relapse)
		default:
			relapse = max(relapse, old.Relapse+1)
		}
	}
	return "", relapse
}

// beyond returns the cases of the target's findings that another search has not matched.
func (m *memory) beyond(other *search.Result, t *report.Target) []corpus.Entry {
	var entries []corpus.Entry
	for _, f := range t.Findings {
		ours := baseline.Record("", f.Finding)
		if !slices.ContainsFunc(other.Findings, func(theirs properties.Finding) bool { return baseline.Record("", theirs).Covers(ours) }) {
			entries = append(entries, m.entry(t, &f))
		}
	}
	return entries
}

// sighting returns what the last nightly run saw of a finding, or the zero value.
func (s *searcher) sighting(m *memory, name, id string) corpus.Sighting {
	found, _ := lo.Find(s.shelf.sightings, func(other corpus.Sighting) bool {
		return other.Target == name && other.Path == m.path && other.ID == id
	})
	return found
}

// chronicle tells which findings are new, known and fixed since the last nightly
// run, and leaves word for the next one.
func (s *searcher) chronicle(out *report.Target, m *memory) {
	shard := ""
	if s.Shards > 1 {
		shard = fmt.Sprintf("%d/%d", s.Shard, s.Shards)
	}
	note := func(id string, fixed bool) {
		s.keeper.saveSighting(corpus.Sighting{Target: out.Name, Path: m.path, ID: id, Fixed: fixed, Shard: shard, Time: time.Now().UTC()})
	}
	for i := range out.Findings {
		f := &out.Findings[i]
		if !s.keeper.wants(f) {
			continue
		}
		last := s.sighting(m, out.Name, f.ID)
		f.History = report.Known
		if last.Fixed || !slices.ContainsFunc(m.stored, func(old corpus.Stored) bool { return old.ID == f.ID }) {
			f.History = report.New
		}
		if last.Fixed || f.History == report.New && shard != "" {
			note(f.ID, false)
		}
	}
	if out.Error != "" {
		return
	}
	found := slices.Concat(out.Findings, out.Suppressed)
	for _, outcomes := range lo.PartitionBy(m.saved, func(r search.Replayed) string { return r.Entry.ID }) {
		e := outcomes[0].Entry
		all := len(outcomes) == m.servers*lo.CountBy(m.stored, func(old corpus.Stored) bool { return old.ID == e.ID })
		if all && objection(outcomes) == "" && !s.sighting(m, out.Name, e.ID).Fixed && !slices.ContainsFunc(found, func(f report.Finding) bool { return f.ID == e.ID }) {
			out.Fixed = append(out.Fixed, report.Gone{Target: out.Path, ID: e.ID, Kind: properties.Kind(e.Kind), Input: e.Input})
			note(e.ID, true)
		}
	}
}

// objection says what keeps the outcomes of a case from proving its fault gone,
// or is empty. A case whose input is gone, or has no effect, has no fault.
func objection(outcomes []search.Replayed) string {
	for _, outcome := range outcomes {
		if outcome.Status == search.Fails {
			return "its case fails: " + outcome.Finding.Message
		}
		if outcome.Doubt != "" {
			return outcome.Doubt
		}
	}
	return ""
}
