// Package roundtrip checks that a legal value is stored as it was given.
package roundtrip

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check holds each awkward value against a harmless marker in the same input.
var Check = &check.Check{
	Name: "round-trip",
	Doc:  "Every legal value of an input is stored as it was given.",
	Kinds: check.Kinds(
		properties.RenderError, properties.ParseError, properties.TypeChanged, properties.ValueChanged, properties.ValueDropped,
		properties.StructureChanged, properties.DuplicateKey, properties.ServerRejected, properties.NameCollision, properties.NameDrift,
		properties.DecoderMismatch,
	),
	Vary:     vary,
	AnyValue: true,
	Run:      run,
	Weigh:    weigh,
	Settle:   settle,
	Owns:     func(entry corpus.Entry) bool { return entry.Domain != "" },
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	trace, err := p.TraceOf(ctx, c)
	if trace == nil || err != nil {
		return judge.Verdict{}, err
	}
	if c.About != nil {
		c.Skip = func(fault judge.Fault) bool { return fault.Cause != c.About.Cause }
	}
	return p.Judge.Compare(ctx, trace, c.Case)
}

func weigh(p *check.Pass, c check.Case, fault judge.Fault) evidence.Set {
	isCommon := c.Domain.IsCommon(c.Value) || isForeseen(c.Input, c.Value) || model.TypeOf(c.Value)&(model.Numbers|model.Boolean) != 0 && slices.Contains(bareValues(p, c.Input, c.Domain), c.Value)
	return evidence.Set{}.If(c.Certainty == choose.Guessed, evidence.GuessedDomain).
		If(isRefusedChoice(c, fault) || model.TypeOf(c.Value) == model.Boolean && model.LacksValue(fault.Message), evidence.WantsMore).
		If(isRetyped(c, fault), evidence.PassedOn).
		If(!isCommon, evidence.Unlikely)
}

// isRetyped reports whether a number, given where the default is text, stays one in a block that is printed whole.
func isRetyped(c check.Case, fault judge.Fault) bool {
	return fault.Kind == properties.TypeChanged && model.IsNumber(c.Value) && model.TypeOf(c.Input.Default) == model.String &&
		c.Input.Uses&model.Serialized != 0 && strings.HasSuffix(c.Input.Name, "."+fault.Field.LastKey())
}

// isRefusedChoice reports whether one of a schema's choices arrived as it was given, and the
// server knows it but takes it only with other values.
func isRefusedChoice(c check.Case, fault judge.Fault) bool {
	return fault.Kind == properties.ServerRejected && slices.Contains(c.Input.Enum, c.Value) &&
		(fault.Got == c.Value || fault.Got == nil) && !strings.Contains(fault.Server, "Unsupported value")
}

// settle finds a false that gives way to another switch, which is on and shows in the same field.
func settle(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	if fault.Kind != properties.ValueDropped || c.Value != false {
		return nil, nil
	}
	r, err := p.Render(ctx, c.Request())
	if err != nil || r.Err != nil {
		return nil, err
	}
	for _, name := range otherSwitches(p, c, site) {
		other := p.Inputs.Input(name)
		other.Default = true
		trace, err := p.Judge.Trace(ctx, r, other)
		if err != nil || slices.ContainsFunc(trace.Sinks(), func(s choose.Sink) bool { return slices.Equal(s.Field, fault.Field) }) {
			return evidence.Set{evidence.EitherSwitch}, err
		}
	}
	return nil, nil
}

var callsOr = regexp.MustCompile(`[({] *or `)

// otherSwitches returns those that the case turns on, and those that are on by default in the site's "or".
// One that has the input's own key is its fallback.
func otherSwitches(p *check.Pass, c check.Case, site properties.Site) []string {
	names := slices.DeleteFunc(p.Own(c.Needs).Names(), func(name string) bool { return c.Needs[name] != true || name == c.Input.Name })
	if !callsOr.MatchString(site.Source) {
		return names
	}
	key := c.Input.Name[strings.LastIndexByte(c.Input.Name, '.')+1:]
	for _, other := range p.Inputs.ScalarDefaults() {
		if other.Default == true && strings.Contains(site.Source, "."+other.Name) && !strings.HasSuffix(strings.ToLower(other.Name), strings.ToLower(key)) {
			names = append(names, other.Name)
		}
	}
	return names
}
