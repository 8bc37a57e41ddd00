// Package given checks that each of the user's own values arrives as it was written.
//
// Its cases name an input and hold no value: that stays in the user's file.
package given

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check has cases only in a run that takes the values as they are given.
var Check = &check.Check{
	Name: "given",
	Doc:  "With --as-given, each line of your values has an effect, and arrives as you wrote it.",
	Kinds: check.Kinds(
		properties.ValueIgnored, properties.RenderError, properties.TypeChanged, properties.ValueChanged, properties.ValueDropped, properties.StructureChanged,
	),
	Cases: cases,
	Run:   run,
}

// The causes.
const (
	deadKey    properties.Cause = "dead-key"
	waiting    properties.Cause = "waiting"
	needless   properties.Cause = "needless"
	overridden properties.Cause = "overridden"
	retyped    properties.Cause = "retyped"
	refused    properties.Cause = "refused"
)

func cases(_ context.Context, p *check.Pass) ([]check.Case, error) {
	if !p.AsGiven {
		return nil, nil
	}
	// The scene without an input is that of the target's refusal.
	all := []check.Case{{}}
	for _, name := range lo.Uniq(lo.FilterMap(p.Description.Given, func(g pipelines.Given, _ int) (string, bool) { return filedUnder(p, g), g.Origin.File != "" })) {
		all = append(all, check.Case{Case: judge.Case{Input: p.Inputs.Input(name), Value: "<as given>", Via: pipelines.AsGiven}})
	}
	return all, nil
}

// filedUnder returns the input of a value's finding: its largest block that nothing uses, or else its own.
func filedUnder(p *check.Pass, g pipelines.Given) string {
	path, _ := pipelines.ParsePath(g.Input)
	for p.Description.MayUse != nil && len(path) > 1 && !p.Description.MayUse(path[:len(path)-1]) {
		path = path[:len(path)-1]
	}
	return path.String()
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	r, err := p.Render(ctx, c.Request())
	if err != nil {
		return judge.Verdict{}, err
	}
	if c.Input.Name == "" {
		return judge.Verdict{Faults: refusal(r)}, nil
	}
	var faults []judge.Fault
	layers := lo.Filter(p.Description.Given, func(g pipelines.Given, _ int) bool { return g.Origin.File != "" && filedUnder(p, g) == c.Input.Name })
	for _, g := range lo.Filter(layers, func(g pipelines.Given, _ int) bool { return g.OverriddenBy != "" }) {
		faults = append(faults, ignored(g, overridden, g.Input+" is overridden by "+g.OverriddenBy, "", evidence.Layered))
	}
	if g, ok := lo.Find(layers, func(g pipelines.Given) bool { return g.OverriddenBy == "" }); ok {
		found, err := value{Pass: p, Given: g, name: c.Input.Name, request: c.Request(), rendering: r}.faults(ctx)
		if err != nil {
			return judge.Verdict{}, err
		}
		faults = append(faults, found...)
	}
	return judge.Verdict{Judged: len(layers) > 0, Faults: faults}, nil
}

// refusal makes a fault of the target's own no. To a user who installs, that is the answer.
func refusal(r *judge.Rendering) []judge.Fault {
	if !errors.Is(r.Err, pipelines.ErrRefused) {
		return nil
	}
	reason := strings.TrimPrefix(r.Err.Error(), pipelines.ErrRefused.Error()+": ")
	return []judge.Fault{{
		Kind: properties.RenderError, Stage: pipelines.StageRender, Cause: refused, Evidence: evidence.Set{evidence.Blocks},
		Message: "the target refuses these values: " + strings.Join(strings.Fields(reason), " "), Advice: "Give what it asks for.",
	}}
}

func ignored(g pipelines.Given, cause properties.Cause, message, advice string, facts ...evidence.Fact) judge.Fault {
	return judge.Fault{
		Kind: properties.ValueIgnored, Stage: pipelines.StageRender, Cause: cause, Message: message, Advice: advice, Evidence: facts,
	}.Given(g.Origin)
}

// A value is one scalar that the user gave, and that no later layer replaces.
type value struct {
	*check.Pass
	pipelines.Given
	// name is the input that its findings are filed under.
	name      string
	request   pipelines.Request
	rendering *judge.Rendering
}

func (v value) faults(ctx context.Context) ([]judge.Fault, error) {
	if path, _ := pipelines.ParsePath(v.Input); v.Description.MayUse != nil && !v.Description.MayUse(path) {
		return v.dead(ctx)
	}
	// What does not render shows neither an effect nor its lack.
	if v.rendering.Failure() != nil {
		return nil, nil
	}
	others := check.Others(v.Value)
	if v.Holder == v.Input && model.IsScalar(v.Preset) && v.Preset != v.Value {
		others = append(others, v.Preset)
	}
	effect, err := v.HasEffect(ctx, v.request, v.Input, slices.Concat(others, v.Inputs.Input(v.Input).Compared)...)
	switch {
	case err != nil:
		return nil, err
	case !effect:
		return v.idle(ctx, others)
	}
	faults, err := v.mangled(ctx)
	if len(faults) == 0 && v.repeatsDefault() {
		faults = append(faults, ignored(v.Given, needless, v.Input+" only repeats the default", "", evidence.Harmless))
	}
	return faults, err
}

func (v value) repeatsDefault() bool {
	return v.Holder == v.Input && model.IsScalar(v.Preset) && v.Preset == v.Value
}
