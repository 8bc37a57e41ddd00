package install

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// weigh says whose the refused value is: the target's, ours, or one that the user has yet to give.
func weigh(p *check.Pass, c check.Case, fault judge.Fault) evidence.Set {
	if p.Space != nil {
		return weighTyped(p, p.Own(c.Request().Values), fault)
	}
	content := p.Content(p.Own(c.Request().Values))
	return madeUp(p, fault).
		If(isRegardless(content, fault), evidence.Regardless).
		If(len(content) > 0 && fault.Kind == properties.RenderError && missingField.MatchString(fault.Message), evidence.Ours).
		If(isOurs(p.Inputs, p.Own(c.Request().Values), fault), evidence.Ours).
		If(repeatsBlock(p.Inputs, p.Own(c.Request().Values), fault), evidence.GuessedContent).
		If(lacksValue(fault) || isPlaceholder(p.Inputs, fault), evidence.WantsMore)
}

// missingField matches a template's look at a field or an item that our content lacks. A field in
// capitals is a field of the root, which the template has lost.
var missingField = regexp.MustCompile(`can't evaluate field [a-z]\w* in type (string|interface)|range can't iterate over`)

// isRegardless reports whether a fault would be the same with any other content: the
// template fails for any, only switches are set, or a field is unknown where we gave only scalars that are not its key.
func isRegardless(content pipelines.Values, fault judge.Fault) bool {
	switch fault.Kind {
	case properties.RenderError:
		return model.FailsForAnyValue(fault.Message)
	case properties.ParseError:
		return len(content) == 0
	}
	return fault.Reason == properties.ReasonUnknownField && lo.EveryBy(lo.Values(content), func(value any) bool {
		return model.IsScalar(value) && model.IsTruthy(value) && !strings.Contains(judge.Printed(value), ":") && !strings.Contains(fault.Field.LastKey(), judge.Printed(value))
	})
}

// repeatsBlock reports whether a doubled key is a block of our content that the template
// writes itself. Its users leave that block out, unless the author's example has it.
func repeatsBlock(inputs *catalogue.Catalogue, own pipelines.Values, fault judge.Fault) bool {
	for leaf := range lo.Ternary(fault.Kind == properties.DuplicateKey, catalogue.Leaves(own), nil) {
		path, _ := pipelines.ParsePath(leaf)
		at := slices.IndexFunc(path[:len(path)-1], func(step pipelines.Step) bool { key, _ := step.Key(); return key == fault.Field.LastKey() })
		isInside := func(name string) bool { return catalogue.Below(path[:at].String(), name) }
		if at > 0 && slices.ContainsFunc(own.Names(), isInside) && !fromExample(inputs, own, leaf) {
			return true
		}
	}
	return false
}

// madeUp tells whether a real value in place of a made-up default might have spared
// the fault. A rule of a schema may stand above the field that breaks it.
func madeUp(p *check.Pass, fault judge.Fault) (facts evidence.Set) {
	if fault.Reason != properties.ReasonInvalid && fault.Reason != properties.ReasonWrongType && fault.Reason != properties.ReasonDuplicate {
		return nil
	}
	for _, sink := range p.MadeUp {
		switch {
		case sink.Kind != fault.Place.Object || !sink.Field.HasPrefix(fault.Field):
		case sink.Whole && slices.Equal(sink.Field, fault.Field):
			return evidence.Set{evidence.MadeUp}
		case fault.Reason != properties.ReasonWrongType || len(fault.Field) == 0:
			facts = evidence.Set{evidence.PartMadeUp}
		}
	}
	return facts
}

// isOurs reports whether the server refuses something that we made up, and that
// arrived as we gave it: a value for a field of another type, or a field that a
// passed-through block does not have.
func isOurs(inputs *catalogue.Catalogue, own pipelines.Values, fault judge.Fault) bool {
	wrongType := fault.Reason == properties.ReasonWrongType
	if wrongType && !model.IsScalar(fault.Got) && slices.ContainsFunc(own.Names(), func(name string) bool {
		return reflect.DeepEqual(own[name], fault.Got) && strings.HasSuffix("."+name, "."+fault.Field.LastKey())
	}) {
		return true
	}
	for name, value := range catalogue.Leaves(own) {
		input := inputs.Input(name)
		_, isText := value.(string)
		_, alone := own[name]
		switch {
		case !model.IsScalar(value):
		case wrongType && !isText && value == fault.Got && !takesAnyText.MatchString(fault.Place.Field):
			// A default of false often means "not set", for a number or an address.
			return true
		case value == input.Default || slices.Contains(input.Compared, value):
		case wrongType && isText && value == strings.TrimSpace(judge.Printed(fault.Got)):
			return true
		case fault.Reason != properties.ReasonUnknownField, fromExample(inputs, own, name):
		case alone && input.Default == nil && inputs.PassedThrough(name) && strings.HasSuffix(name, "."+fault.Field.LastKey()),
			!alone && len(fault.Field) > 1 && strings.Contains("."+name+".", "."+fault.Field[len(fault.Field)-2:].String()+"."):
			return true
		}
	}
	return false
}

// fromExample reports whether the author's own example has a leaf of the inputs.
func fromExample(inputs *catalogue.Catalogue, own pipelines.Values, leaf string) bool {
	for name := range own {
		for _, example := range inputs.Input(name).Examples {
			if _, has := catalogue.Leaves(pipelines.Values{name: example})[leaf]; has && leaf != name {
				return true
			}
		}
	}
	return false
}

// takesAnyText matches the fields in which a number or a boolean only lacks its quotes.
var takesAnyText = regexp.MustCompile(`(?i)(labels|annotations|selector|data)\.|\.(value|values|args|command)$`)

// isPlaceholder reports whether the refused text is a default that only waits for the user's own.
func isPlaceholder(inputs *catalogue.Catalogue, fault judge.Fault) bool {
	text, isText := fault.Got.(string)
	return isText && fault.Reason != "" && judge.HoldsPlaceholder(text) &&
		slices.ContainsFunc(inputs.ScalarDefaults(), func(input pipelines.Input) bool { return input.Default == text })
}

// nullArgument matches what text/template says when a function is given a null.
var nullArgument = regexp.MustCompile(`invalid value; expected|expected string; got interface \{\}`)

// lacksValue reports whether a function or the server only misses a value, or a kind that other clusters have.
func lacksValue(fault judge.Fault) bool {
	if fault.Kind == properties.RenderError {
		return nullArgument.MatchString(fault.Message)
	}
	return fault.Reason == properties.ReasonWrongType && fault.Got == nil && len(fault.Field) > 0 || fault.Kind == properties.ServerRejected && (fault.Reason == properties.ReasonMissing || fault.Reason == properties.ReasonOptionalAPI ||
		fault.Got == "" || fault.Got == nil && fault.Reason == properties.ReasonInvalid)
}

// settle tries whether a wrong type goes away with text in the empty inputs that
// nothing stands in for. The user must give those along with a switch.
func settle(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, _ properties.Site) (evidence.Set, error) {
	given := c.Request().Values
	if fault.Kind == properties.ParseError {
		return settleParse(ctx, p, given)
	}
	if fault.Reason != properties.ReasonWrongType || len(p.Own(given)) == 0 {
		return nil, nil
	}
	filled := given
	for _, input := range p.Inputs.Listed() {
		if _, isSet := given[input.Name]; input.Default == "" && !isSet && input.Uses == model.Printed && slices.Contains(input.Keys, fault.Place.Field) &&
			!slices.ContainsFunc(slices.Concat(input.Ways...), func(c model.Condition) bool { return c.Input == input.Name }) {
			filled = filled.With(input.Name, "example")
		}
	}
	if len(filled) == len(given) {
		return nil, nil
	}
	verdict, err := run(ctx, p, check.Case{Case: judge.Case{Needs: filled, Exact: c.Exact}, About: &fault})
	remains := slices.ContainsFunc(verdict.Faults, func(f judge.Fault) bool { return f.Cause == fault.Cause || f.Hides() })
	return evidence.Set{}.If(!remains, evidence.WantsMore), err
}
