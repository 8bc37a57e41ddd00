package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// rolesAtOnce bounds the traces that are held in memory.
const rolesAtOnce = 400

// A planned trial may have passed in a rendering that it shared with others.
type planned struct {
	trial
	passed bool
}

// varyInputs traces each input, and runs the cases that the checks propose for it.
func (s *Search) varyInputs(ctx context.Context, checks []*check.Check) error {
	if s.AsGiven {
		return nil
	}
	var roles []role
	for i, r := range s.roles() {
		// Inputs that are filed together must fall to one shard.
		if family := s.Inputs.Family(r.input.Name); family != r.input.Name {
			i = model.Spread(family)
		}
		if s.mine(i) {
			roles = append(roles, r)
		}
	}
	if err := s.findSway(ctx, roles); err != nil {
		return err
	}
	done := 0
	for some := range slices.Chunk(roles, rolesAtOnce) {
		plans := make([][]*planned, len(some))
		err := s.each(ctx, "", len(some), func(ctx context.Context, i int) error {
			traces, err := s.traceRole(ctx, some[i])
			for _, c := range checks {
				for _, traced := range lo.Ternary(c.Vary != nil, traces, nil) {
					plans[i] = append(plans[i], s.plan(c, c.Vary(s.Pass, traced))...)
				}
			}
			return err
		})
		if err == nil {
			err = s.screen(ctx, plans)
		}
		if err == nil {
			err = s.runPlans(ctx, plans, func() { s.progress("inputs", &done, len(roles)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runOwnCases runs the cases that checks propose by themselves.
func (s *Search) runOwnCases(ctx context.Context, checks []*check.Check) error {
	for _, c := range checks {
		if c.Cases == nil {
			continue
		}
		cases, err := c.Cases(ctx, s.Pass)
		if err != nil {
			return err
		}
		// The cases of one input are proved together, and so fall to one shard.
		plans := lo.PartitionBy(s.plan(c, cases), func(p *planned) string { return p.Input.Name })
		plans = lo.Filter(plans, func(plan []*planned, _ int) bool { return s.mine(model.Spread(s.Inputs.Family(plan[0].Input.Name))) })
		done := 0
		if err := s.runPlans(ctx, plans, func() { s.progress(c.Name, &done, len(plans)) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Search) plan(c *check.Check, cases []check.Case) (plan []*planned) {
	for _, one := range cases {
		if t := (trial{Case: one, check: c}); !s.sparedLow || !s.isHopeless(t) {
			plan = append(plan, &planned{trial: t})
		}
	}
	return plan
}

// runPlans runs each input's trials, and records the findings in the order of the plans.
func (s *Search) runPlans(ctx context.Context, plans [][]*planned, done func()) error {
	found := make([][]properties.Finding, len(plans))
	err := s.each(ctx, "", len(plans), func(ctx context.Context, i int) (err error) {
		found[i], err = s.runPlan(ctx, plans[i])
		done()
		return err
	})
	for _, finding := range slices.Concat(found...) {
		s.Record(finding)
	}
	return err
}

// runPlan runs the trials that have not passed yet, and proves the faults that they show.
func (s *Search) runPlan(ctx context.Context, plan []*planned) (findings []properties.Finding, err error) {
	var suspects []suspect
	for _, p := range plan {
		t := p.trial
		if p.passed {
			s.ledger.count(t.Input.Name, t.Value)
			continue
		}
		if !s.options.Exhaustive {
			if s.isNeedless(suspects, t) {
				continue
			}
			t.Skip = func(fault judge.Fault) bool { return s.addsNothing(suspects, p.trial, fault) }
		}
		verdict, err := t.check.Judge(ctx, s.Pass, t.Case)
		if err != nil {
			return nil, err
		}
		if verdict.Judged && (t.Trace == nil || t.Trace.HasSinks()) {
			s.ledger.count(t.Input.Name, t.Value)
		}
		if t.varies() {
			for _, sus := range s.suspectsOf(t, verdict.Faults) {
				suspects = append(suspects, sus.lightened(suspects))
			}
			continue
		}
		for _, group := range lo.PartitionBy(verdict.Faults, matterOf) {
			proved, err := s.proveScene(ctx, suspect{trial: s.asScene(p.trial), faults: group})
			if err != nil {
				return nil, err
			}
			findings = append(findings, proved...)
		}
	}
	proved, err := s.proveInput(ctx, suspects)
	return append(findings, proved...), err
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

// isNeedless reports whether a trial could only show again, and with a less
// likely value, that the input lacks quotes.
func (s *Search) isNeedless(suspects []suspect, t trial) bool {
	return slices.ContainsFunc(suspects, func(old suspect) bool { return old.faults[0].Cause == properties.CauseUnquoted }) &&
		!judge.Harmless(t.Value) && s.isHopeless(t)
}

// addsNothing reports whether a fault could neither worsen a finding nor add a site to it.
func (s *Search) addsNothing(suspects []suspect, t trial, fault judge.Fault) bool {
	atMost := s.rank(t, fault).Then.Rank()
	return slices.ContainsFunc(suspects, func(old suspect) bool {
		// Another value may get the answer that the server has withheld.
		if matterOf(old.faults[0]) != matterOf(fault) || old.rule.Then.Rank() < atMost || old.unheard() && atMost > properties.Low.Rank() {
			return false
		}
		outranked := atMost == properties.Low.Rank() && old.rule.Then != properties.Low
		return outranked || slices.ContainsFunc(old.faults, func(f judge.Fault) bool { return f.Place == fault.Place })
	})
}

// Try judges one value, with each check that takes any. Each fault comes back as a
// finding whose value is as simple as it can be, unless such a finding has been recorded.
func (s *Search) Try(ctx context.Context, traced check.Traced, value any) ([]properties.Finding, error) {
	var suspects []suspect
	for _, c := range s.options.Checks {
		if !c.AnyValue || !s.Inputs.Fits(traced.Input, value) {
			continue
		}
		t := trial{Case: traced.With(cmp.Or(traced.Fresh, traced.Trace), value, ""), check: c}
		t.Skip = func(fault judge.Fault) bool {
			return s.ledger.has(s.id(t.Input.Name, fault), s.rank(t, fault).Then)
		}
		verdict, err := c.Judge(ctx, s.Pass, t.Case)
		if err != nil {
			return nil, err
		}
		if verdict.Judged {
			s.ledger.count(t.Input.Name, value)
		}
		suspects = append(suspects, s.suspectsOf(t, verdict.Faults)...)
	}
	for i := range suspects {
		suspects[i].random = true
	}
	return s.proveInput(ctx, suspects)
}
