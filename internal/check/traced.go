package check

import (
	"context"
	"math/rand"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Traced is an input, with where it shows in one rendering and the domain that follows from that.
type Traced struct {
	Input     pipelines.Input
	Domain    properties.Domain
	Certainty choose.Certainty
	Trace     *judge.Trace
	// Fresh is the part of Trace that no earlier one has shown, or nil.
	Fresh *judge.Trace
}

// With returns the case that gives the input a value.
func (t Traced) With(trace *judge.Trace, value any, via string) Case {
	return Case{Trace: trace, Case: judge.Case{
		Needs: trace.Scene().Request.Values, Input: t.Input, Value: value, Via: via, Domain: t.Domain, Certainty: t.Certainty,
	}}
}

// Spliced returns a legal value that starts as this one does, and ends as a random one does.
func (t Traced) Spliced(random *rand.Rand, value any) any {
	start, end := judge.Printed(value), judge.Printed(t.Domain.Draw(random))
	return t.Domain.FromText(start[:random.Intn(len(start)+1)] + end[random.Intn(len(end)+1):])
}

// Trace learns where an input shows in a rendering.
func (p *Pass) Trace(ctx context.Context, r *judge.Rendering, input pipelines.Input) (Traced, error) {
	trace, err := p.Judge.Trace(ctx, r, input)
	if err != nil || !trace.Matters() {
		return Traced{Trace: trace}, err
	}
	domain, certainty := p.Inputs.Domain(input, trace.Sinks())
	// Only its sinks tell that an empty input wants a number, and so a number for a marker.
	// A default in quotes tells nothing either, where the quotes are gone in the output.
	empty := model.IsEmpty(input.Default)
	if plain := domain.Harmless(); len(plain) > 0 && model.IsNumber(plain[0]) && input.Types.Allows(plain[0]) && (empty || trace.ReadsAsNumber()) {
		numeric := input
		numeric.Default = plain[0]
		counted, err := p.Judge.Trace(ctx, r, numeric)
		if err != nil {
			return Traced{}, err
		}
		if empty || counted.HasSinks() {
			trace = counted
		}
	}
	return Traced{Input: input, Domain: domain, Certainty: certainty, Trace: trace}, nil
}

// TraceOf returns the trace of a case's input among its needs, or nil if those do not render.
func (p *Pass) TraceOf(ctx context.Context, c Case) (*judge.Trace, error) {
	if c.Trace != nil {
		return c.Trace, nil
	}
	r, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil || r.Err != nil {
		return nil, err
	}
	traced, err := p.Trace(ctx, r, c.Input)
	return traced.Trace, err
}
