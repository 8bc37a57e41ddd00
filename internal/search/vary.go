package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// rolesAtOnce bounds the traces that are held in memory.
const rolesAtOnce = 128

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
	step := func() { s.progress("inputs", &done, len(roles)) }
	// The release's name shows in every file of every stage. In a round of its own, it keeps no core waiting for its end.
	wide, narrow := lo.FilterReject(roles, func(r role, _ int) bool { return r.input.Domain == properties.ReleaseNames.Name() })
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.varyInRounds(ctx, checks, wide, step) })
	group.Go(func() error { return s.varyInRounds(ctx, checks, narrow, step) })
	return group.Wait()
}

func (s *Search) varyInRounds(ctx context.Context, checks []*check.Check, roles []role, done func()) error {
	for some := range slices.Chunk(roles, rolesAtOnce) {
		inquiries := lo.Times(len(some), func(int) *inquiry { return &inquiry{Search: s} })
		err := s.each(ctx, "", len(some), func(ctx context.Context, i int) error {
			return s.traceRole(ctx, some[i], func(traced check.Traced) error { return inquiries[i].add(ctx, s.variations(checks, traced)) })
		})
		if err == nil {
			err = s.screen(ctx, inquiries)
		}
		if err == nil {
			err = s.conclude(ctx, inquiries, done)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Search) variations(checks []*check.Check, traced check.Traced) (plan []*planned) {
	for _, c := range checks {
		if c.Vary != nil {
			plan = append(plan, s.plan(c, c.Vary(s.Pass, traced))...)
		}
	}
	return plan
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
		inquiries := lo.Map(plans, func(plan []*planned, _ int) *inquiry { return &inquiry{Search: s, waiting: plan} })
		done := 0
		if err := s.conclude(ctx, inquiries, func() { s.progress(c.Name, &done, len(plans)) }); err != nil {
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

// conclude ends the inquiries, and records the findings in their order.
func (s *Search) conclude(ctx context.Context, inquiries []*inquiry, done func()) error {
	err := s.each(ctx, "", len(inquiries), func(ctx context.Context, i int) error {
		defer done()
		return inquiries[i].conclude(ctx)
	})
	for _, q := range inquiries {
		for _, finding := range q.findings {
			s.Record(finding)
		}
	}
	return err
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
