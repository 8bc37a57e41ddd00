package placement

import (
	"context"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// hardwired reports whether a reference that the user might be meant to keep up
// is out of their reach: no other input changes it.
func hardwired(ctx context.Context, p *check.Pass, c check.Case, trace *judge.Trace, f judge.Fault) (bool, error) {
	if f.Kind != properties.DanglingReference || !f.Evidence.Has(evidence.WiredByHand) || f.Other == nil ||
		f.Field.LastKey() == "namespace" || check.Holds(p.Content(c.Needs), f.Got) {
		return false, nil
	}
	// A monitor's namespaceSelector, say, may be an input beside its namespace.
	block := p.Inputs.Input(strings.TrimSuffix(c.Input.Name, lastKey(c.Input.Name)) + f.Field.LastKey())
	if model.TypeOf(block.Default) == model.Map && !p.Inputs.IsUnread(block) {
		return false, nil
	}
	got, values := judge.Printed(f.Got), c.Request().Values
	for _, input := range p.Inputs.Scalars(values) {
		if input.Name == c.Input.Name || !mayFill(input, got, f) {
			continue
		}
		other, err := p.Render(ctx, pipelines.Request{Values: values.With(input.Name, c.Value)})
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(other.Objects(), func(o judge.Object) bool {
			now, _ := f.Field.Get(o.Content)
			return o.File == f.Place.File && o.Kind() == f.Place.Object && strings.Contains(judge.Printed(now), judge.Printed(c.Value)) &&
				(o.Name() == f.Name || slices.ContainsFunc(trace.Scene().Objects(), func(old judge.Object) bool { return old.Name() == o.Name() }))
		}) {
			return false, nil
		}
	}
	return true, nil
}

// mayFill reports whether an input is worth a try: it holds what the reference says,
// or it is empty and has the name of such a field.
func mayFill(input pipelines.Input, got string, f judge.Fault) bool {
	if !model.IsEmpty(input.Default) {
		return model.TypeOf(input.Default) != model.Boolean && strings.Contains(got, judge.Printed(input.Default))
	}
	name := strings.ToLower(input.Name)
	return slices.ContainsFunc([]string{"port", "name", "existing", strings.ToLower(f.Other.Place.Object), strings.ToLower(f.Field.LastKey())},
		func(word string) bool { return strings.Contains(name, word) })
}

// ordered reports whether the input is a name beside a switch "create" that is on.
func ordered(p *check.Pass, c check.Case) bool {
	parent, isName := strings.CutSuffix(c.Input.Name, ".name")
	create, isSet := c.Needs[parent+".create"]
	return isName && (create == true || !isSet && p.Inputs.Input(parent+".create").Default == true)
}
