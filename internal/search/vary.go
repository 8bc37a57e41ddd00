package search

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Subject is an input, in a stage where it shows.
type Subject struct {
	Input  pipelines.Input
	Domain properties.Domain

	certainty properties.Certainty
	trace     *judge.Trace
}

func (sub Subject) with(value any, via string) judge.Case {
	return judge.Case{
		Needs: sub.trace.Scene().Request.Values, Input: sub.Input, Value: value, Via: via,
		Domain: sub.Domain, Certainty: sub.certainty,
	}
}

// A role is one input's part in the stages that can give it a scalar.
type role struct {
	name  string
	parts []part
}

type part struct {
	stage *judge.Rendering
	input pipelines.Input
}

func (s *Search) roles() []role {
	var roles []role
	index := map[string]int{}
	for _, stage := range s.stages {
		for _, input := range s.inputs.scalars(stage.Request.Values) {
			i, ok := index[input.Name]
			if !ok {
				i, index[input.Name] = len(roles), len(roles)
				roles = append(roles, role{name: input.Name})
			}
			roles[i].parts = append(roles[i].parts, part{stage, input})
		}
	}
	return roles
}

// Subjects traces every input, and returns it once for each stage in which it
// shows in a new place.
func (s *Search) Subjects(ctx context.Context) ([]Subject, error) {
	roles := s.roles()
	subjects := make([][]Subject, len(roles))
	err := s.each(ctx, "traces", len(roles), func(ctx context.Context, i int) (err error) {
		subjects[i], _, err = s.traceRole(ctx, roles[i])
		return err
	})
	return slices.Concat(subjects...), err
}

// traceRole also returns the references and namespaces that the input breaks.
func (s *Search) traceRole(ctx context.Context, r role) (subjects []Subject, moved []suspect, err error) {
	seen := map[judge.Leaf]bool{}
	var unseen []Subject
	for _, p := range r.parts {
		subject, err := s.trace(ctx, p.stage, p.input)
		if err != nil {
			return nil, nil, err
		}
		if !subject.trace.Reached {
			continue
		}
		s.ledger.reach(r.name)
		if mover, ok := subject.trace.Mover(); ok {
			c := subject.with(mover, "")
			faults, err := s.judge.Move(ctx, p.stage, c)
			if err != nil {
				return nil, nil, err
			}
			moved = append(moved, s.suspectsOf(moving, c, faults)...)
		}
		if !subject.trace.HasSinks() && subject.certainty >= properties.FromName {
			unseen = append(unseen, subject)
		}
		if narrow := subject.trace.Narrow(seen); narrow != nil {
			subject.trace = narrow
			subjects = append(subjects, subject)
		} else if s.options.Exhaustive && subject.trace.HasSinks() {
			subjects = append(subjects, subject)
		}
		// What toYaml prints in one place, it prints as well in any other.
		if len(subjects) > 0 && !s.options.Exhaustive && s.inputs.passedThrough(r.name) {
			break
		}
	}
	// An input that shows nowhere can still stop the engine.
	if len(subjects) == 0 {
		subjects = unseen[:min(len(unseen), 1)]
	}
	return subjects, moved, nil
}

func (s *Search) trace(ctx context.Context, stage *judge.Rendering, input pipelines.Input) (Subject, error) {
	trace, err := s.judge.Trace(ctx, stage, input)
	if err != nil || !trace.Reached {
		return Subject{trace: trace}, err
	}
	domain, certainty := s.inputs.domain(input, trace.Sinks())
	// Only its sinks tell that an empty input wants a number, and so a number for a marker.
	if plain := domain.Harmless(); (input.Default == nil || input.Default == "") && len(plain) > 0 && isNumber(plain[0]) && input.Types.Allows(plain[0]) {
		numeric := input
		numeric.Default = plain[0]
		trace, err = s.judge.Trace(ctx, stage, numeric)
	}
	return Subject{Input: input, Domain: domain, certainty: certainty, trace: trace}, err
}

func (s *Search) varyInputs(ctx context.Context, cases func(Subject) []judge.Case) error {
	roles := s.roles()
	found := make([][]properties.Finding, len(roles))
	err := s.each(ctx, "inputs", len(roles), func(ctx context.Context, i int) (err error) {
		// Inputs that are filed together must fall to one shard.
		if s.mine(s.inputs.familyIndex(roles, i)) {
			found[i], err = s.vary(ctx, roles[i], cases)
		}
		return err
	})
	for _, finding := range slices.Concat(found...) {
		s.Record(finding)
	}
	return err
}

func (c *catalogue) familyIndex(roles []role, i int) int {
	if family := c.family(roles[i].name); family != roles[i].name {
		return shardOf(family)
	}
	return i
}

// vary tries one input's values, and proves the faults that they show.
func (s *Search) vary(ctx context.Context, r role, cases func(Subject) []judge.Case) ([]properties.Finding, error) {
	subjects, suspects, err := s.traceRole(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, subject := range subjects {
		for _, c := range cases(subject) {
			if !s.options.Exhaustive {
				c.Skip = func(fault judge.Fault) bool { return s.addsNothing(suspects, c, fault) }
			}
			verdict, err := s.judge.Compare(ctx, subject.trace, c)
			if err != nil {
				return nil, err
			}
			if verdict.Judged && subject.trace.HasSinks() {
				s.ledger.count(r.name, c.Value)
			}
			c.Skip = nil
			suspects = append(suspects, s.suspectsOf(comparing, c, verdict.Faults)...)
		}
	}
	return s.proveInput(ctx, suspects)
}

// cases lists the values to try: those that people give, then those that are
// merely legal, then one that the seed chooses.
func (s *Search) cases(subject Subject) []judge.Case {
	values := slices.Concat(subject.Domain.Common(), subject.Domain.Rare())
	random := rand.New(rand.NewSource(s.options.Seed ^ int64(shardOf(subject.Input.Name))))
	if value := subject.Domain.Draw(random); !slices.Contains(values, value) {
		values = append(values, value)
	}
	if !subject.trace.HasSinks() {
		values = subject.Domain.Common()
	}
	values = slices.DeleteFunc(values, func(value any) bool { return !s.Fits(subject, value) })
	if s.inputs.passedThrough(subject.Input.Name) && !s.options.Exhaustive {
		values = values[:min(len(values), passedThroughValues)]
	}
	var cases []judge.Case
	otherWays := s.description.Deliveries[min(len(s.description.Deliveries), 1):]
	for _, value := range values {
		cases = append(cases, subject.with(value, ""))
		if whole, ok := value.(int64); ok && whole != 0 {
			for _, via := range otherWays {
				cases = append(cases, subject.with(value, via))
			}
			// The way of delivery changes a number's type, and one number shows that.
			if !s.options.Exhaustive {
				otherWays = nil
			}
		}
	}
	return cases
}

// passedThroughValues is the number of values for an input that only toYaml prints.
const passedThroughValues = 2

// Fits reports whether a user may give the input a value of this type.
func (s *Search) Fits(subject Subject, value any) bool {
	input := subject.Input
	if !input.Types.Allows(value) {
		return false
	}
	// What is passed through arrives as it was given, so its type is the user's affair.
	retyped := input.Default != nil && isNumber(input.Default) != isNumber(value)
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
	}
	var suspects []suspect
	for _, group := range groupBy(faults, func(f judge.Fault) class { return class{f.Cause, s.rank(m, c, f)} }) {
		suspects = append(suspects, suspect{Case: c, method: m, faults: group, severity: s.rank(m, c, group[0])})
	}
	return suspects
}

// Try judges one value. Each fault comes back as a finding whose value is as
// simple as it can be, unless such a finding has been recorded.
func (s *Search) Try(ctx context.Context, subject Subject, value any) ([]properties.Finding, error) {
	if !s.Fits(subject, value) {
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
