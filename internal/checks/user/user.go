// Package user checks the properties that the user has written, in Go or in CEL.
package user

import (
	"context"
	"fmt"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check holds each property against every scene, and against the common values of each input.
var Check = &check.Check{
	Name: "properties",
	Doc:  "What the user has written holds for every input.",
	Kinds: []check.Kind{{Name: properties.PropertyFailed, Summary: "A property that you wrote does not hold.",
		Doc: `Write one with fuzz.Holds in Go, or in CEL under properties in manifestfuzz.yaml. It sees the
inputs, and the objects as the server stores them. An expression that cannot be evaluated, as when
it reads a field that is absent, does not hold: guard the field with has().

It is low if it takes content that the target only passes on, such as an extra container.`}},
	Inspect: func(ctx context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
		return breaches(ctx, p, scene.Rendering)
	},
	Vary:     vary,
	AnyValue: true,
	Run:      run,
	Weigh:    weigh,
	Conclude: conclude,
}

func vary(p *check.Pass, traced check.Traced) (cases []check.Case) {
	if len(p.Properties) == 0 || traced.Fresh == nil {
		return nil
	}
	for _, value := range traced.Domain.Common() {
		if p.Inputs.Fits(traced.Input, value) {
			cases = append(cases, traced.With(traced.Fresh, value, ""))
		}
	}
	return cases
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	if len(p.Properties) == 0 {
		return judge.Verdict{}, nil
	}
	r, err := p.Render(ctx, c.Request())
	if err != nil || r.Refused() {
		return judge.Verdict{}, err
	}
	faults, err := breaches(ctx, p, r)
	if err != nil || len(faults) == 0 || c.Domain.Name() == "" {
		return judge.Verdict{Judged: true, Faults: faults}, err
	}
	// The value is to blame only for what holds without it.
	if r, err = p.Render(ctx, pipelines.Request{Values: c.Needs}); err != nil {
		return judge.Verdict{}, err
	}
	anyway, err := breaches(ctx, p, r)
	return judge.Verdict{Judged: true, Faults: judge.Without(faults, anyway)}, err
}

func breaches(ctx context.Context, p *check.Pass, r *judge.Rendering) (faults []judge.Fault, err error) {
	if len(p.Properties) == 0 || r.Failure() != nil || r.Refused() || p.OnOtherCluster(r.Request.Values) {
		return nil, nil
	}
	objects, stored := r.Objects(), map[int]map[string]any{}
	outcome := check.Outcome{
		Description: p.Description, Values: r.Request.Values, Defaults: p.Inputs.Defaults(), Objects: r.Plain(),
		Stored: func(i int) (_ map[string]any, err error) {
			if _, known := stored[i]; !known {
				stored[i], err = p.Judge.Stored(ctx, r, objects[i])
			}
			return stored[i], err
		},
	}
	for _, property := range p.Properties {
		found, met, err := property.Breaches(outcome)
		if err != nil {
			return nil, fmt.Errorf("the property %s: %w", property.Name, err)
		}
		if met {
			p.Applied(property)
		}
		for _, breach := range found {
			fault := judge.Fault{
				Kind: properties.PropertyFailed, Cause: properties.CauseProperty, Stage: pipelines.StageServer, Subject: property.Name,
				Place: judge.Place{File: p.Description.Name}, Message: property.Name + " does not hold: " + breach.Message,
			}
			if p.Server == nil {
				fault.Stage = pipelines.StageUnstructured
			}
			if breach.Object >= 0 {
				fault = fault.In(r, objects[breach.Object], nil)
			}
			faults = append(faults, judge.Without([]judge.Fault{fault}, faults)...)
		}
	}
	return faults, nil
}

// weigh does not ask how likely a value is: the user has said that the property holds for all.
func weigh(p *check.Pass, c check.Case, _ judge.Fault) evidence.Set {
	if c.Domain.Name() != "" {
		return evidence.Set{}.If(c.Certainty == choose.Guessed, evidence.GuessedDomain).
			If(c.Certainty != choose.Declared && p.Inputs.PassedThrough(c.Input.Name), evidence.PassedOn)
	}
	return evidence.Set{}.If(slices.ContainsFunc(p.Own(c.Request().Values).Names(), p.Inputs.PassedThrough), evidence.PassedOn)
}

func conclude(p *check.Pass) (notes []string) {
	for _, name := range p.IdleProperties() {
		notes = append(notes, "the property "+name+" never applied to any object, so it was not checked")
	}
	return notes
}
