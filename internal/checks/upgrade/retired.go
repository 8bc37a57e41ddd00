package upgrade

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// isRetired reports whether no template of the target reads an input, whatever the others are.
func isRetired(p *check.Pass, name string) bool {
	return !p.Inputs.Exists(name) || p.Inputs.Lists(name) && !p.Inputs.IsParent(name) && p.Inputs.IsUnread(p.Inputs.Input(name))
}

// retiredCases returns one case for each part of the earlier version's inputs that is no longer read.
func retiredCases(ctx context.Context, p *check.Pass, earlier *version) (cases []check.Case, err error) {
	done := map[string]bool{}
	for _, input := range earlier.inputs.Listed() {
		field, err := pipelines.ParsePath(input.Name)
		if err != nil || input.Uses == 0 || input.Ambient || slices.ContainsFunc(field, pipelines.Step.Wildcard) || !isRetired(p, input.Name) {
			continue
		}
		if p.AsGiven && !slices.ContainsFunc(p.Description.Given, func(g pipelines.Given) bool { return catalogue.Below(g.Input, input.Name) }) {
			continue
		}
		for len(field) > 1 && !p.Inputs.Exists(field[:len(field)-1].String()) {
			field = field[:len(field)-1]
		}
		for _, value := range otherValues(input) {
			if done[field.String()] || len(earlier.judge.Guard().In(value)) > 0 {
				continue
			}
			c := check.Case{
				Case:   judge.Case{Needs: p.Base.Values, Input: pipelines.Input{Name: input.Name}, Value: value},
				Before: []properties.Step{{Revision: earlier.revision}},
			}
			verdict, err := run(ctx, p, c)
			if err != nil {
				return nil, err
			}
			if len(verdict.Faults) > 0 {
				done[field.String()], cases = true, append(cases, c)
			}
		}
	}
	return cases, nil
}

// otherValues returns some that a user may have given in place of an input's default.
func otherValues(input pipelines.Input) []any {
	values := slices.Concat(input.Enum, input.Examples, input.Compared)
	switch preset := input.Default.(type) {
	case bool:
		return []any{!preset}
	case int64:
		return append(values, preset+1)
	case []any:
		return append(values, []any{"example"}, []any{map[string]any{"name": "example"}})
	case map[string]any:
		return append(values, map[string]any{"example": "example"})
	}
	return append(values, "example")
}

// retirement judges a value that both versions take, and that only the earlier one heeds.
func (s step) retirement(ctx context.Context, input string) (judge.Verdict, error) {
	installed, err := s.install(ctx, s.from, s.after)
	if err != nil || installed.refusal != "" {
		return judge.Verdict{Doubt: "the earlier version does not install with the value"}, err
	}
	old, field, err := s.effect(ctx, s.from, input)
	if err != nil || old == nil {
		return judge.Verdict{Judged: true}, err
	}
	with, err := current(s.Pass).render(ctx, pipelines.Request{Values: s.after, Exact: s.exact})
	if err != nil || with.Failure() != nil {
		// To refuse a value that is gone tells the user so.
		return judge.Verdict{Judged: true}, err
	}
	if still, _, err := s.effect(ctx, current(s.Pass), input); err != nil || still != nil {
		return judge.Verdict{Judged: true}, err
	}
	fault := judge.Fault{
		Kind: properties.UpgradeLossy, Cause: properties.CauseRetired, Subject: earlierSubject, Stage: pipelines.StageRender,
		Place: judge.Place{File: old.File, Object: old.Kind()}, Evidence: evidence.Set{evidence.Retired},
		Message: "the value had an effect in the earlier version, and is now ignored in silence",
		Advice:  "Go on reading the old name, or fail with a message that names the new one.",
	}
	if next := with.find(old.ref); next != nil {
		fault = fault.In(with.Rendering, next.Object, field)
	}
	fault.Was, err = s.earlierSite(ctx, old, field)
	return judge.Verdict{Judged: true, Faults: []judge.Fault{fault}}, err
}

// effect returns the first object and field that an input changes in a version, or nil.
// It takes the fast path, whose random values are the same each time.
func (s step) effect(ctx context.Context, v *version, input string) (*object, pipelines.Path, error) {
	with, err := v.render(ctx, pipelines.Request{Values: s.after})
	if err != nil {
		return nil, nil, err
	}
	without, err := v.render(ctx, pipelines.Request{Values: s.after.Without(input)})
	if err != nil {
		return nil, nil, err
	}
	for _, o := range slices.Concat(with.objects, without.objects) {
		a, b := with.find(o.ref), without.find(o.ref)
		if a == nil || b == nil {
			return o, nameField, nil
		}
		if d, differs := lo.First(model.Differences(b.sent, a.sent)); differs {
			return a, d.Field, nil
		}
	}
	return nil, nil, nil
}
