package search

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// rolesAtOnce bounds the traces that are held in memory.
const rolesAtOnce = 400

// A plan is one input's cases, and what tracing it has shown already.
type plan struct {
	trials   []*trial
	suspects []suspect
}

type trial struct {
	judge.Trial
	// shared is true if the case is expected to pass, and may share a rendering.
	shared bool
	passed bool
}

func (s *Search) varyInputs(ctx context.Context, trials func(Subject) []*trial) error {
	var roles []role
	for i, r := range s.roles() {
		// Inputs that are filed together must fall to one shard.
		if family := s.inputs.family(r.name); family != r.name {
			i = shardOf(family)
		}
		if s.mine(i) {
			roles = append(roles, r)
		}
	}
	done := 0
	for some := range slices.Chunk(roles, rolesAtOnce) {
		plans := make([]plan, len(some))
		err := s.each(ctx, "", len(some), func(ctx context.Context, i int) error {
			t, err := s.traceRole(ctx, some[i])
			plans[i].suspects = t.moved
			for _, subject := range t.subjects {
				plans[i].trials = append(plans[i].trials, trials(subject)...)
			}
			return err
		})
		if err == nil {
			err = s.screen(ctx, plans)
		}
		if err != nil {
			return err
		}
		found := make([][]properties.Finding, len(some))
		err = s.each(ctx, "", len(some), func(ctx context.Context, i int) (err error) {
			found[i], err = s.vary(ctx, plans[i])
			s.progress("inputs", &done, len(roles))
			return err
		})
		for _, finding := range slices.Concat(found...) {
			s.Record(finding)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// vary runs the trials that have not passed yet, and proves the faults that they show.
func (s *Search) vary(ctx context.Context, p plan) ([]properties.Finding, error) {
	for _, t := range p.trials {
		c := t.Case
		if t.passed {
			s.ledger.count(c.Input.Name, c.Value)
			continue
		}
		if !s.options.Exhaustive {
			if s.isNeedless(p.suspects, c) {
				continue
			}
			c.Skip = func(fault judge.Fault) bool { return s.addsNothing(p.suspects, t.Case, fault) }
		}
		verdict, err := s.judge.Compare(ctx, t.Trace, c)
		if err != nil {
			return nil, err
		}
		if verdict.Judged && t.Trace.HasSinks() {
			s.ledger.count(c.Input.Name, c.Value)
		}
		p.suspects = append(p.suspects, s.suspectsOf(comparing, t.Case, verdict.Faults)...)
	}
	return s.proveInput(ctx, p.suspects)
}

// isNeedless reports whether a case could only show again, and with a less
// likely value, that the input lacks quotes.
func (s *Search) isNeedless(suspects []suspect, c judge.Case) bool {
	return s.rankValue(c, judge.Fault{}) == properties.Low && !judge.Harmless(c.Value) &&
		slices.ContainsFunc(suspects, func(old suspect) bool { return old.faults[0].Cause == properties.CauseUnquoted })
}

// Random values are nearly free where they share a rendering.
const (
	sharedDraws = 24
	loneDraws   = 1
)

// trials lists the values to try: those that people give, then those that are
// merely legal, then some that the seed chooses.
func (s *Search) trials(subject Subject) []*trial {
	independent := subject.trace.Independent()
	safe := independent && (s.inputs.passedThrough(subject.Input.Name) || subject.trace.Quoted())
	shares := func(value any) bool {
		// A zero often takes another branch.
		return independent && !judge.IsZero(value) && (safe || judge.Harmless(value))
	}
	values := subject.Domain.Common()
	if subject.trace.HasSinks() {
		values = slices.Concat(values, subject.Domain.Rare())
		random := rand.New(rand.NewSource(s.options.Seed ^ int64(shardOf(subject.Input.Name))))
		for i := range sharedDraws {
			if value := subject.Domain.Draw(random); (i < loneDraws || shares(value)) && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	var trials []*trial
	add := func(value any, via string) {
		trials = append(trials, &trial{Trial: judge.Trial{Trace: subject.trace, Case: subject.with(value, via)}, shared: via == "" && shares(value)})
	}
	otherWays := s.description.Deliveries[min(len(s.description.Deliveries), 1):]
	for _, value := range values {
		if !s.fits(subject, value) {
			continue
		}
		add(value, "")
		if whole, ok := value.(int64); ok && whole != 0 && !s.inputs.passedThrough(subject.Input.Name) {
			for _, via := range otherWays {
				add(value, via)
			}
			// The way of delivery changes a number's type, and one number shows that.
			otherWays = nil
		}
	}
	return trials
}

// fits reports whether a user may give the input a value of this type.
func (s *Search) fits(subject Subject, value any) bool {
	input := subject.Input
	if !input.Types.Allows(value) {
		return false
	}
	// What is passed through arrives as it was given, so its type is the user's affair.
	retyped := input.Default != nil && model.IsNumber(input.Default) != model.IsNumber(value)
	if retyped && s.inputs.passedThrough(input.Name) {
		return false
	}
	return (model.TypeOf(input.Default) == model.Boolean) == (model.TypeOf(value) == model.Boolean) || input.Default == nil
}

// addsNothing reports whether a fault could neither worsen a finding nor add a site to it.
func (s *Search) addsNothing(suspects []suspect, c judge.Case, fault judge.Fault) bool {
	// Only the server knows whether these are silent.
	fault.Silent = fault.Kind == properties.ValueChanged || fault.Kind == properties.ValueDropped ||
		fault.Kind == properties.TypeChanged && fault.Got == nil
	atMost := s.rankValue(c, fault).Rank()
	return slices.ContainsFunc(suspects, func(old suspect) bool {
		if old.faults[0].Cause != fault.Cause || old.severity.Rank() < atMost {
			return false
		}
		outranked := atMost == properties.Low.Rank() && old.severity != properties.Low
		return outranked || slices.ContainsFunc(old.faults, func(f judge.Fault) bool { return f.Place == fault.Place })
	})
}

// suspectsOf sorts the faults of one case by their cause and severity.
func (s *Search) suspectsOf(m method, c judge.Case, faults []judge.Fault) []suspect {
	type class struct {
		cause    properties.Cause
		severity properties.Severity
		unheard  bool
	}
	var suspects []suspect
	for _, group := range lo.PartitionBy(faults, func(f judge.Fault) class { return class{f.Cause, s.rank(m, c, f), f.Unheard} }) {
		suspects = append(suspects, suspect{Case: c, method: m, faults: group, severity: s.rank(m, c, group[0])})
	}
	return suspects
}

// Try judges one value. Each fault comes back as a finding whose value is as
// simple as it can be, unless such a finding has been recorded.
func (s *Search) Try(ctx context.Context, subject Subject, value any) ([]properties.Finding, error) {
	if !s.fits(subject, value) {
		return nil, nil
	}
	c := subject.with(value, "")
	c.Skip = func(fault judge.Fault) bool {
		fault.Silent = fault.Kind == properties.ValueChanged
		return s.ledger.has(s.id(c.Input.Name, fault), s.rankValue(c, fault))
	}
	verdict, err := s.judge.Compare(ctx, subject.trace, c)
	if err != nil {
		return nil, err
	}
	if verdict.Judged {
		s.ledger.count(c.Input.Name, value)
	}
	c.Skip = nil
	suspects := s.suspectsOf(comparing, c, verdict.Faults)
	for i := range suspects {
		suspects[i].random = true
	}
	return s.proveInput(ctx, suspects)
}

// hashOf is the same on every machine, as shards need.
func hashOf(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

func shardOf(text string) int { return int(hashOf(text) >> 33) }
