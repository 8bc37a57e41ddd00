package ignored

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// fieldCases proposes the fields of a Go struct that have changed no output so far.
func fieldCases(p *check.Pass) (cases []check.Case) {
	// Where no input at all has an effect, the test is at fault and not the fields.
	if p.Description.Data == nil || !slices.ContainsFunc(p.Inputs.Listed(), func(input pipelines.Input) bool { return p.Reached(input.Name) }) {
		return nil
	}
	seen := map[string]bool{}
	for _, values := range settings(p) {
		document, _ := values.Over(p.Description.Data.Document)
		for _, path := range ownFields(nil, p.Description.Data.Shape, document) {
			name := path.String()
			if seen[name] || isTraced(p, name) {
				continue
			}
			seen[name] = true
			now, _ := path.Get(document)
			if value, ok := another(p, name, now); ok {
				cases = append(cases, check.Case{Case: judge.Case{Needs: values.Without(name), Input: p.Inputs.Input(name), Value: value}})
			}
		}
	}
	return cases
}

// settings returns the inputs of the base, and of each stage.
func settings(p *check.Pass) []pipelines.Values {
	all := []pipelines.Values{p.Base.Values}
	for _, stage := range p.Stages {
		all = append(all, stage.Values)
	}
	return all
}

// allSet gives a value to each input that has none. A stage holds only those that add a field.
func allSet(p *check.Pass) pipelines.Values {
	all := p.Base.Values
	for _, scene := range p.Scenes {
		value, isFree := scene.Values[scene.Last], !model.IsTruthy(p.Inputs.Input(scene.Last).Default)
		for name := range all {
			isFree = isFree && !catalogue.Related(name, scene.Last)
		}
		if isFree && len(p.Own(scene.Values)) == 1 && model.IsTruthy(value) {
			all = all.With(scene.Last, value)
		}
	}
	return all
}

// ownFields returns the innermost fields that the user's own structs declare, in the blocks that are there.
func ownFields(path model.Path, shape *godata.Shape, value any) (all []model.Path) {
	entries, _ := value.(map[string]any)
	for _, field := range shape.Fields {
		switch at := path.Key(field.Name); {
		case field.Fixed, field.Metadata:
		case field.Fields != nil && !field.Whole && entries[field.Name] != nil:
			all = append(all, ownFields(at, field.Shape, entries[field.Name])...)
		case field.Fields == nil || field.Whole:
			all = append(all, at)
		}
	}
	return all
}

// another returns a value for a field that differs from the one that it has.
func another(p *check.Pass, name string, now any) (any, bool) {
	for _, scene := range p.Scenes {
		if value := scene.Values[name]; model.IsTruthy(value) && (!model.IsScalar(value) || value != now) {
			return value, true
		}
	}
	if now == nil || !model.IsScalar(now) {
		return nil, false
	}
	return check.Others(now)[0], true
}

// fieldFaults finds a field that changes nothing: not alone, not with all others set,
// and not beside any other input that it was tried with.
func fieldFaults(ctx context.Context, p *check.Pass, c check.Case) ([]judge.Fault, error) {
	name := c.Input.Name
	if p.Description.Data == nil || isTraced(p, name) || isRead(p, name) {
		return nil, nil
	}
	if r, err := p.Render(ctx, pipelines.Request{Values: c.Needs}); err != nil || r.Err != nil {
		return nil, err
	}
	trials := []judge.Case{c.Case}
	for _, values := range append(settings(p), allSet(p)) {
		trials = append(trials, judge.Case{Needs: values.Without(name), Value: c.Value})
	}
	for _, scene := range p.Scenes {
		if value, isSet := scene.Values[name]; isSet {
			trials = append(trials, judge.Case{Needs: scene.Values.Without(name), Value: value})
		}
	}
	for _, trial := range trials {
		if effect, err := p.HasEffect(ctx, pipelines.Request{Values: trial.Needs}, name, trial.Value); err != nil || effect {
			return nil, err
		}
	}
	f := fault(unread, name+" is a field of the input, and no value that was tried changes any object", "Use the field, or hide it with the tag fuzz:\"-\".")
	f.Evidence = evidence.Set{evidence.OtherUses}
	return []judge.Fault{f.At(pipelines.Origin{File: p.Description.Name})}, nil
}

// isTraced reports whether a marker has shown an effect. A switch refuses every marker, which looks like one.
func isTraced(p *check.Pass, name string) bool {
	return p.Reached(name) && p.Inputs.Input(name).Types != model.Boolean
}

// isRead reports whether a template names an input, or something inside it.
func isRead(p *check.Pass, name string) bool {
	return slices.ContainsFunc(p.Description.Inputs, func(input pipelines.Input) bool {
		return input.Uses != 0 && catalogue.Below(input.Name, name)
	})
}
