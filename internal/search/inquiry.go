package search

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// An inquiry runs the trials of one input, and proves the faults that they show.
type inquiry struct {
	*Search
	// waiting holds the trials that have yet to run.
	waiting  []*planned
	suspects []suspect
	findings []properties.Finding
	// echoes holds the texts that have lacked quotes only where an earlier value did.
	// They would do the same in the next stage, and a namespace shows in nearly all.
	echoes []string
}

// A planned trial may have passed in a rendering that it shared with others.
type planned struct {
	trial
	passed bool
}

// add keeps the trials of one trace for the screen, if any can share a rendering.
// Others run at once, so that their trace takes no memory.
func (q *inquiry) add(ctx context.Context, plan []*planned) error {
	if q.screens() && slices.ContainsFunc(plan, func(p *planned) bool { return p.Likely }) {
		q.waiting = append(q.waiting, plan...)
		return nil
	}
	return q.runAll(ctx, plan)
}

// conclude runs the trials that wait, and turns all suspects into findings.
func (q *inquiry) conclude(ctx context.Context) error {
	if err := q.runAll(ctx, q.waiting); err != nil {
		return err
	}
	q.waiting = nil
	proved, err := q.proveInput(ctx, q.suspects)
	q.suspects, q.findings = nil, append(q.findings, proved...)
	return err
}

func (q *inquiry) runAll(ctx context.Context, plan []*planned) error {
	for _, p := range plan {
		if p.passed {
			q.ledger.count(p.Input.Name, p.Value)
		} else if err := q.runTrial(ctx, p.trial); err != nil {
			return err
		}
	}
	return nil
}

func (q *inquiry) runTrial(ctx context.Context, t trial) error {
	var skipped []properties.Cause
	c := t.Case
	if !q.options.Exhaustive {
		if q.isNeedless(t) {
			return nil
		}
		c.Skip = func(fault judge.Fault) bool {
			skips := q.addsNothing(t, fault)
			if skips {
				skipped = append(skipped, fault.Cause)
			}
			return skips
		}
	}
	verdict, err := t.check.Judge(ctx, q.Pass, c)
	if err != nil {
		return err
	}
	if verdict.Judged && (t.Trace == nil || t.Trace.HasSinks()) {
		q.ledger.count(t.Input.Name, t.Value)
	}
	if t.varies() {
		if len(verdict.Faults) == 0 && slices.Equal(lo.Uniq(skipped), []properties.Cause{properties.CauseUnquoted}) {
			q.noteEcho(t.Value)
		}
		for _, sus := range q.suspectsOf(t, verdict.Faults) {
			q.suspects = append(q.suspects, sus.lightened(q.suspects))
		}
		return nil
	}
	for _, group := range lo.PartitionBy(verdict.Faults, matterOf) {
		proved, err := q.proveScene(ctx, suspect{trial: q.asScene(t), faults: group})
		if err != nil {
			return err
		}
		q.findings = append(q.findings, proved...)
	}
	return nil
}

// noteEcho spares a value that has ever added a site, for that is the one which adds the next.
func (q *inquiry) noteEcho(value any) {
	if text, ok := value.(string); ok && !slices.ContainsFunc(q.suspects, func(old suspect) bool { return old.Value == text }) {
		q.echoes = append(q.echoes, text)
	}
}

// asScene adds what is known of the scene whose inputs a check has taken for a case.
func (s *Search) asScene(t trial) trial {
	for _, sc := range s.Scenes {
		if contains(t.Needs, sc.Values) {
			t.guessed, t.last = append(t.guessed, sc.Guessed...), sc.Last
		}
	}
	return t
}

// isNeedless reports whether a trial could only show again that the input lacks quotes:
// its value is an echo, or is less likely than one that has shown it.
func (q *inquiry) isNeedless(t trial) bool {
	text, isText := t.Value.(string)
	return slices.ContainsFunc(q.suspects, func(old suspect) bool { return old.faults[0].Cause == properties.CauseUnquoted }) &&
		!judge.Harmless(t.Value) && (q.isHopeless(t) || isText && slices.Contains(q.echoes, text))
}

// addsNothing reports whether a fault could neither worsen a finding nor add a site to it.
func (q *inquiry) addsNothing(t trial, fault judge.Fault) bool {
	atMost := q.rank(t, fault).Then.Rank()
	return slices.ContainsFunc(q.suspects, func(old suspect) bool {
		// Another value may get the answer that the server has withheld.
		if matterOf(old.faults[0]) != matterOf(fault) || old.rule.Then.Rank() < atMost || old.unheard() && atMost > properties.Low.Rank() {
			return false
		}
		outranked := atMost == properties.Low.Rank() && old.rule.Then != properties.Low
		return outranked || slices.ContainsFunc(old.faults, func(f judge.Fault) bool { return f.Place == fault.Place })
	})
}
