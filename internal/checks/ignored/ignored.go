// Package ignored checks that a value which the target offers has its effect.
//
// To have missed an effect proves nothing, so each fault rests on the parse trees as
// well as on a rendering, and its message says what the proof is.
package ignored

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check looks for values that never arrive, or not everywhere.
var Check = &check.Check{
	Name:    "ignored",
	Doc:     "Each value that the target offers has its effect, in every place that its like reach.",
	Kinds:   check.Kinds(properties.ValueIgnored),
	Inspect: notePods,
	Cases:   cases,
	Run:     run,
	Weigh:   weigh,
}

// The causes.
const (
	unread    properties.Cause = "unread"
	misnested properties.Cause = "misnested"
	missed    properties.Cause = "missed"
	unmatched properties.Cause = "unmatched"
)

func cases(_ context.Context, p *check.Pass) ([]check.Case, error) {
	var all []check.Case
	if p.Description.Unmatched != nil {
		all = append(all, check.Case{})
	}
	if p.AsGiven {
		return all, nil
	}
	return slices.Concat(all, unreadCases(p), fieldCases(p), podCases(p)), nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (verdict judge.Verdict, err error) {
	if c.Input.Name == "" {
		verdict.Faults, err = unmatchedFaults(p)
		return verdict, err
	}
	for _, find := range []func(context.Context, *check.Pass, check.Case) ([]judge.Fault, error){unreadFaults, misnestedFaults, missedFaults, fieldFaults} {
		if verdict.Faults, err = find(ctx, p, c); err != nil || len(verdict.Faults) > 0 {
			break
		}
	}
	return verdict, err
}

func fault(cause properties.Cause, message, advice string) judge.Fault {
	return judge.Fault{Kind: properties.ValueIgnored, Stage: pipelines.StageRender, Cause: cause, Message: message, Advice: advice}
}

func unmatchedFaults(p *check.Pass) ([]judge.Fault, error) {
	if p.Description.Unmatched == nil {
		return nil, nil
	}
	all, err := p.Description.Unmatched()
	var faults []judge.Fault
	for _, u := range all {
		f := fault(unmatched, u.What+" matches nothing, and is skipped in silence", "Correct its name or its selector, or remove it.").At(u.Origin)
		f.Subject, f.Place.Object, f.Evidence = u.What, u.Object, f.Evidence.If(u.ByLabel, evidence.OnOffer)
		faults = append(faults, f)
	}
	return faults, p.Judge.Guard().Error(err)
}
