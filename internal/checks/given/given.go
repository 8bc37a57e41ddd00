// Package given checks that each of the user's own values arrives as it was written.
//
// Its cases name an input and hold no value: that stays in the user's file.
package given

import (
	"context"
	"errors"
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

func cases(ctx context.Context, p *check.Pass) ([]check.Case, error) {
	if !p.AsGiven {
		return nil, nil
	}
	var names []string
	for _, g := range writtenBelow(p, "") {
		name, err := filedUnder(ctx, p, g)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	// The scene without an input is that of the target's refusal.
	return append([]check.Case{{}}, lo.Map(lo.Uniq(names), func(name string, _ int) check.Case {
		return check.Case{Case: judge.Case{Input: p.Inputs.Input(name), Value: "<as given>", Via: pipelines.AsGiven}}
	})...), nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	layers, err := layersOf(ctx, p, c.Input.Name)
	if err != nil {
		return judge.Verdict{}, err
	}
	verdict := judge.Verdict{Judged: len(layers) > 0}
	for _, g := range lo.Filter(layers, func(g pipelines.Given, _ int) bool { return g.OverriddenBy != "" }) {
		verdict.Faults = append(verdict.Faults, ignored(g, overridden, g.Input+" is overridden by "+g.OverriddenBy, "", evidence.Layered))
	}
	last, stays := lo.Find(layers, func(g pipelines.Given) bool { return g.OverriddenBy == "" })
	v := value{Pass: p, Given: last, name: c.Input.Name, request: c.Request()}
	// No engine has a say in what the files alone tell.
	switch {
	case c.Input.Name != "" && !stays, c.About != nil && c.About.Cause == overridden:
		return verdict, nil
	case c.About != nil && c.About.Message == v.repeated().Message:
		return judge.Verdict{Judged: true, Faults: []judge.Fault{v.repeated()}}, nil
	}
	if v.rendering, _, err = p.Control(ctx, v.request); err != nil {
		return verdict, err
	}
	if c.Input.Name == "" {
		return judge.Verdict{Faults: refusal(v.rendering)}, nil
	}
	found, err := v.faults(ctx)
	verdict.Faults = append(verdict.Faults, found...)
	return verdict, err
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
	switch block, err := strayBlock(ctx, v.Pass, v.Given); {
	case err != nil:
		return nil, err
	case block != "":
		return v.studied(ctx, studied.stray)
	case v.rendering.Failure() != nil:
		// That shows neither an effect nor its lack.
		return nil, nil
	}
	if effect, err := v.hasEffect(ctx); err != nil {
		return nil, err
	} else if !effect {
		return v.studied(ctx, studied.idle)
	}
	return v.arrived(ctx)
}

// arrived returns the faults of a value that has an effect.
func (v value) arrived(ctx context.Context) ([]judge.Fault, error) {
	faults, err := v.mangled(ctx)
	if len(faults) == 0 && v.repeatsDefault() {
		faults = append(faults, v.repeated())
	}
	return faults, err
}

// others returns the values that are tried in its place.
func (v value) others() []any {
	others := check.Others(v.Value)
	if v.Holder == v.Input && model.IsScalar(v.Preset) && v.Preset != v.Value {
		others = append(others, v.Preset)
	}
	return others
}

func (v value) repeated() judge.Fault {
	return ignored(v.Given, needless, v.Input+" only repeats the default", "", evidence.Harmless)
}

func (v value) repeatsDefault() bool {
	return v.Holder == v.Input && model.IsScalar(v.Preset) && v.Preset == v.Value
}
