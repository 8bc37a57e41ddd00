// Package absence checks that a filled default can be taken away.
package absence

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check looks only for a failure to render or parse. Whether an object still makes
// sense without the content is the affair of whoever takes it away.
var Check = &check.Check{
	Name:  "absence",
	Doc:   "The target still renders when a filled list is emptied, or an optional block is set to null.",
	Kinds: check.Kinds(properties.RenderError, properties.ParseError),
	Cases: cases,
	Run:   run,
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	if p.AsGiven || p.Space != nil {
		return nil, nil
	}
	for _, input := range p.Inputs.Listed() {
		absent, ok := absenceOf(p, input)
		for _, needs := range lo.Ternary(ok, lo.Slice(p.BareStages(), 0, 2), nil) {
			if !slices.ContainsFunc(needs.Names(), func(name string) bool { return catalogue.Related(name, input.Name) }) {
				all = append(all, check.Case{Case: judge.Case{Needs: needs, Input: input, Value: absent}})
			}
		}
	}
	return all, nil
}

// absenceOf returns how a user takes an input's default away. A block is optional
// if a template both tests it and passes it on whole.
func absenceOf(p *check.Pass, input pipelines.Input) (absent any, ok bool) {
	path, _ := pipelines.ParsePath(input.Name)
	filled, _ := path.Get(p.Inputs.Defaults())
	switch {
	case input.Ambient || !model.IsTruthy(filled):
		return nil, false
	case model.TypeOf(filled) == model.List:
		return []any{}, input.Uses&(model.Serialized|model.Ranged) != 0
	}
	return nil, model.TypeOf(filled) == model.Map && input.Uses&model.Tested != 0 && input.Uses&model.Serialized != 0
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	filled, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil || filled.Failure() != nil {
		return judge.Verdict{}, err
	}
	emptied, err := p.Render(ctx, c.Request())
	if err != nil || emptied.Refused() || emptied.Failure() == nil {
		return judge.Verdict{}, err
	}
	// A template that takes the first item of a list may rightly count on one.
	return judge.Verdict{Judged: true, Faults: lo.Filter(p.Judge.Inspect(emptied, nil), func(f judge.Fault, _ int) bool {
		return f.Kind == properties.ParseError || f.Kind == properties.RenderError && c.Value == nil
	})}, nil
}
