package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A prover turns suspects into findings.
type prover struct{ *scenery }

// A suspect is a trial with faults of one matter, not yet shrunk or confirmed.
type suspect struct {
	trial
	faults []judge.Fault
	// rule ranks the faults. A scene has none until it is shrunk.
	rule *rank.Rule
	// random is true where the values were not tried in their listed order.
	random bool
	// unconfirmed is true for a low one that the unmodified pipeline, which is slow, was spared.
	unconfirmed bool
}

func (sus suspect) unheard() bool { return sus.faults[0].Evidence.Has(evidence.Unheard) }

func (sus suspect) has(fault judge.Fault) bool {
	return slices.ContainsFunc(sus.faults, func(own judge.Fault) bool { return own.Key() == fault.Key() })
}

// lightened lets go of the files that the suspect's sites do not need, and of all if an earlier one of
// its rank can show those. The namespace fails for many values, and each rendering is the whole target.
func (sus suspect) lightened(earlier []suspect) suspect {
	if slices.ContainsFunc(earlier, func(old suspect) bool {
		return old.rule.Then == sus.rule.Then && old.unheard() == sus.unheard() && len(judge.Without(slices.Clone(sus.faults), old.faults)) == 0
	}) {
		sus.faults = judge.Detached(sus.faults)
	} else {
		sus.faults = judge.Cropped(sus.faults)
	}
	return sus
}

// A matter is what makes one finding of the faults of one input.
type matter struct {
	cause   properties.Cause
	subject string
}

func matterOf(f judge.Fault) matter { return matter{f.Cause, f.Subject} }

// suspectsOf sorts the faults of a trial that varies an input by their matter and severity.
func (s *prover) suspectsOf(t trial, faults []judge.Fault) []suspect {
	type class struct {
		matter
		severity properties.Severity
		unheard  bool
	}
	t.Trace, t.Skip = nil, nil
	faults = slices.DeleteFunc(faults, func(f judge.Fault) bool { return s.ledger.drops(s.rank(t, f), t.Input.Name, f) })
	var suspects []suspect
	for _, group := range lo.PartitionBy(faults, func(f judge.Fault) class {
		return class{matterOf(f), s.rank(t, f).Then, f.Evidence.Has(evidence.Unheard)}
	}) {
		suspects = append(suspects, suspect{trial: t, faults: group, rule: s.rank(t, group[0])})
	}
	return suspects
}

// proofTries bounds the witnesses that are tried for one finding.
const proofTries = 3

// proveInput makes one finding for each matter among the suspects of one input,
// under the worst witness that holds when it is confirmed.
func (s *prover) proveInput(ctx context.Context, suspects []suspect) ([]properties.Finding, error) {
	var findings []properties.Finding
	for _, group := range lo.PartitionBy(suspects, func(sus suspect) matter { return matterOf(sus.faults[0]) }) {
		slices.SortStableFunc(group, func(a, b suspect) int {
			return cmp.Or(cmp.Compare(b.rule.Then.Rank(), a.rule.Then.Rank()), rankOf(a.unheard())-rankOf(b.unheard()))
		})
		for _, sus := range group[:min(len(group), proofTries)] {
			sus, held, err := s.prove(ctx, sus)
			if err != nil {
				return nil, err
			}
			if !held {
				continue
			}
			settled, err := s.settle(ctx, sus, otherFaults(sus, group))
			if err != nil {
				return nil, err
			}
			findings = append(findings, settled...)
			break
		}
	}
	return findings, nil
}

// prove shrinks a suspect, and confirms it on the unmodified pipeline.
func (s *prover) prove(ctx context.Context, sus suspect) (suspect, bool, error) {
	sus, err := s.shrinkNeeds(ctx, sus)
	// Few people read a low finding, and there are many.
	if err == nil && sus.rule.Then != properties.Low {
		sus, err = s.shrinkContent(ctx, sus)
	}
	if err == nil {
		sus, err = s.shrinkValue(ctx, sus)
	}
	if err != nil {
		return sus, false, err
	}
	sus, held, err := s.confirmUnlessLow(ctx, sus)
	sus.rule = rank.Of(rank.Fault{Kind: sus.faults[0].Kind, Evidence: s.evidence(sus.trial, sus.faults[0])})
	sus.faults = slices.DeleteFunc(sus.faults, func(f judge.Fault) bool { return f.Evidence.Has(evidence.Unheard) && sus.rule.Then != properties.Low })
	return sus, held, err
}

// confirmUnlessLow runs a suspect again. A large target's low ones are spared the unmodified pipeline.
func (s *prover) confirmUnlessLow(ctx context.Context, sus suspect) (suspect, bool, error) {
	again := sus.Case
	sus.unconfirmed = s.sparedLow && s.rank(sus.trial, sus.faults[0]).Then == properties.Low
	again.Exact = !sus.unconfirmed
	return s.retry(ctx, sus, again)
}

// confirm keeps those of a suspect's faults that the unmodified pipeline shows too.
func (s *prover) confirm(ctx context.Context, sus suspect) (suspect, bool, error) {
	exact := sus.Case
	exact.Exact, sus.unconfirmed = true, false
	confirmed, held, err := s.retry(ctx, sus, exact)
	confirmed.faults = slices.DeleteFunc(slices.Clone(confirmed.faults), func(f judge.Fault) bool { return !sus.has(f) })
	return confirmed, held, err
}

// otherFaults returns the places that other witnesses hit. An unlikely witness
// adds none to a finding of a likely one.
func otherFaults(proved suspect, group []suspect) []judge.Fault {
	all := slices.Clone(proved.faults)
	for _, other := range group {
		if other.rule.Then != properties.Low && !other.unheard() || proved.rule.Then == properties.Low {
			all = append(all, judge.Without(slices.Clone(other.faults), all)...)
		}
	}
	return all[len(proved.faults):]
}

// proveScene makes findings of what a scene shows. Its faults may need different parts of it.
func (s *prover) proveScene(ctx context.Context, sus suspect) ([]properties.Finding, error) {
	var findings []properties.Finding
	for rest := sus.faults; len(rest) > 0; {
		sus.faults, rest = rest, rest[1:]
		// A large scene's guesses may have nothing to do with the fault, but a small one's have.
		if len(s.Own(sus.Needs)) == 1 && s.ledger.drops(s.rank(sus.trial, sus.faults[0]), sus.last, sus.faults[0]) {
			continue
		}
		shrunk, err := s.shrinkNeeds(ctx, sus)
		if err == nil {
			shrunk, err = s.shrinkContent(ctx, shrunk)
		}
		if err != nil {
			return nil, err
		}
		if shrunk.rule = s.rank(shrunk.trial, shrunk.faults[0]); s.ledger.drops(shrunk.rule, sus.last, shrunk.faults[0]) {
			continue
		}
		shrunk, held, err := s.confirmUnlessLow(ctx, shrunk)
		if err != nil {
			return nil, err
		}
		shrunk.faults = slices.DeleteFunc(slices.Clone(shrunk.faults), func(f judge.Fault) bool {
			return !held || s.rank(shrunk.trial, f).Then != shrunk.rule.Then || !sus.has(f)
		})
		if rest = judge.Without(slices.Clone(rest), shrunk.faults); len(shrunk.faults) == 0 {
			continue
		}
		own := s.Own(shrunk.Needs)
		// Several edits to a Go value are about none of them, and one fault must not get two ids.
		if name := blame(own, lo.Ternary(s.Space == nil, sus.last, "")); name != "" {
			shrunk.Input, shrunk.Value, shrunk.Needs, shrunk.blamed = pipelines.Input{Name: name}, own[name], shrunk.Needs.Without(name), true
		}
		settled, err := s.settle(ctx, shrunk, nil)
		if err != nil {
			return nil, err
		}
		findings = append(findings, settled...)
	}
	return findings, nil
}

// blame picks the input of a finding: the one that the scene is about, or else
// content rather than a switch.
func blame(own pipelines.Values, last string) string {
	if _, ok := own[last]; ok {
		return last
	}
	names := own.Names()
	for _, name := range slices.Backward(names) {
		if model.TypeOf(own[name]) != model.Boolean {
			return name
		}
	}
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}
