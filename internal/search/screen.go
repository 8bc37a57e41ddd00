package search

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
)

// An ensemble holds inputs of one stage that show in different fields, with the
// trials of each.
type ensemble struct {
	stage   *judge.Rendering
	fields  map[string]bool
	members [][]*planned
}

// screens reports whether trials may share a rendering.
func (s *Search) screens() bool {
	return !s.options.Exhaustive && !s.options.AskAlways && (s.options.Typed == nil || s.options.Server == nil)
}

// screen passes the trials that come out right when many share one rendering.
// A trial that does not is left to run alone, so one failure hides no other.
func (s *Search) screen(ctx context.Context, inquiries []*inquiry) error {
	var batches [][]*planned
	for _, e := range ensembles(inquiries) {
		longest := slices.MaxFunc(e.members, func(a, b []*planned) int { return len(a) - len(b) })
		for round := range longest {
			var batch []*planned
			for _, member := range e.members {
				if round < len(member) {
					batch = append(batch, member[round])
				}
			}
			batches = append(batches, batch)
		}
	}
	return s.each(ctx, "", len(batches), func(ctx context.Context, i int) error {
		trials := make([]judge.Trial, len(batches[i]))
		for k, t := range batches[i] {
			trials[k] = judge.Trial{Trace: t.Trace, Case: t.Case.Case}
		}
		passed, err := s.Judge.Screen(ctx, trials)
		for k := range passed {
			batches[i][k].passed = passed[k]
		}
		return err
	})
}

func ensembles(inquiries []*inquiry) []*ensemble {
	var all []*ensemble
	for _, q := range inquiries {
		shared := slices.DeleteFunc(slices.Clone(q.waiting), func(t *planned) bool { return !t.Likely })
		for _, member := range lo.PartitionBy(shared, func(t *planned) *judge.Trace { return t.Trace }) {
			trace := member[0].Trace
			fields := trace.Fields()
			i := slices.IndexFunc(all, func(e *ensemble) bool {
				return e.stage == trace.Scene() && !slices.ContainsFunc(fields, func(field string) bool { return e.fields[field] })
			})
			if i < 0 {
				i, all = len(all), append(all, &ensemble{stage: trace.Scene(), fields: map[string]bool{}})
			}
			for _, field := range fields {
				all[i].fields[field] = true
			}
			all[i].members = append(all[i].members, member)
		}
	}
	return all
}
