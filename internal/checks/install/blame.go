package install

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
	own := p.Own(c.Request().Values)
	if p.Space != nil {
		return weighTyped(p, own, fault)
	}
	content, repeats := p.Content(own), repeatsBlock(p.Inputs, own, fault)
	// Without inputs of its own, a case has only what we guessed for the required ones.
	guesses := lo.Ternary(len(own) == 0, lo.PickByKeys(p.Base.Values, p.Base.Guessed), p.Guesses(own))
	return madeUp(p, fault).
		If(!repeats && isRegardless(guesses, fault), evidence.Regardless).
		If(fault.Kind == properties.RenderError && isMisshapen(p, own, fault.Message), evidence.Ours).
		If(fault.Kind == properties.NameCollision && namesObject(content, fault), evidence.UsersObject).
		If(dropsLibrary(own, fault), evidence.Ours).
		If(isOurs(p.Inputs, own, fault), evidence.Ours).
		If(lo.SomeBy(lo.Values(content), hasSeveralItems), evidence.OwnItems).
		If(len(content) > 1 && (fault.Evidence.Has(evidence.OneValue) || fault.Kind == properties.DuplicateKey && shareKey(content)), evidence.TwoWays).
		If(areRivals(own, fault), evidence.TwoWays).
		If(repeats, evidence.GuessedContent).
		If(isPlaceholder(p.Inputs, fault), lo.Ternary(hasUsersValues(p), evidence.WantsMore, evidence.Awaited)).
		If(lacksValue(fault) || lacksBlock(p, own, fault.Message), evidence.WantsMore)
}

// shareKey reports whether two of the maps set one key, so that no template could keep both.
func shareKey(content pipelines.Values) bool {
	return len(lo.FindDuplicates(lo.FlatMap(lo.Values(content), func(value any, _ int) []string {
		entries, _ := value.(map[string]any)
		return lo.Keys(entries)
	}))) > 0
}

var switchWord = regexp.MustCompile(`\.(enabled?|create)$`)

// sortLength is how many letters two names must end in alike to name sorts of one thing.
const sortLength = 5

// areRivals reports whether two switches that each write the one scalar, or make the one object, are named as
// sorts of one thing, as s3Gateway and nasGateway are. Any other two features are meant to work together.
func areRivals(own pipelines.Values, fault judge.Fault) bool {
	return (fault.Evidence.Has(evidence.OneValue) || fault.Kind == properties.NameCollision) && len(lo.FindDuplicates(lo.FilterMap(own.Names(), func(name string, _ int) ([2]string, bool) {
		path, _ := pipelines.ParsePath(switchWord.ReplaceAllString(name, ""))
		key := strings.ToLower(path.LastKey())
		return [2]string{path[:len(path)-1].String(), key[max(len(key)-sortLength, 0):]}, own[name] == true
	}))) > 0
}

var undefinedTemplate = regexp.MustCompile(`no template "|template "[^"]+" not defined`)

// dropsLibrary reports whether a tag has switched off the chart that defines a helper. It is there to group dependencies, and no user's choice.
func dropsLibrary(own pipelines.Values, fault judge.Fault) bool {
	return undefinedTemplate.MatchString(fault.Message) &&
		slices.ContainsFunc(own.Names(), func(name string) bool { return own[name] == false && strings.Contains("."+name, ".tags.") })
}

// namesObject reports whether our content holds the object of a fault, or its whole name.
func namesObject(content pipelines.Values, fault judge.Fault) bool {
	return check.HoldsObject(content, fault.Place.Object) || slices.Contains(lo.Values(catalogue.Leaves(content)), any(fault.Name))
}

func hasSeveralItems(content any) bool {
	items, _ := content.([]any)
	return len(items) > 1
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
	if wrongType && !model.IsScalar(fault.Got) && !amongLabels.MatchString(fault.Place.Field) && slices.ContainsFunc(own.Names(), func(name string) bool {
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
		case wrongType && !isText && value == fault.Got && value != input.Default && !takesAnyText.MatchString(fault.Place.Field):
			// A default of false often means "not set", for a number or an address.
			return true
		case value == input.Default || slices.Contains(input.Compared, value):
		case wrongType && isText && isWithUnit(strings.TrimSpace(judge.Printed(fault.Got)), judge.Printed(value)):
			return true
		case fault.Reason != properties.ReasonUnknownField, fromExample(inputs, own, name):
		case isBuiltFromKey(inputs, name, fault.Field.LastKey()):
			return true
		case alone && input.Default == nil && liesInBlock(inputs, name) && strings.HasSuffix(name, "."+fault.Field.LastKey()),
			!alone && len(fault.Field) > 1 && strings.Contains("."+name+".", "."+fault.Field[len(fault.Field)-2:].String()+"."):
			return true
		}
	}
	return false
}

// isWithUnit reports whether a text is a value, with any unit that the template puts after it.
func isWithUnit(text, value string) bool {
	unit, starts := strings.CutPrefix(text, value)
	return starts && len(unit) <= len("Mi") && strings.TrimFunc(unit, unicode.IsLetter) == ""
}

// liesInBlock reports whether an input is printed with a block, whatever else a helper may seem to do with it.
func liesInBlock(inputs *catalogue.Catalogue, name string) bool {
	path, _ := pipelines.ParsePath(name)
	return inputs.PassedThrough(name) || len(path) > 1 && inputs.Input(path[:len(path)-1].String()).Uses&model.Serialized != 0
}

// isBuiltFromKey reports whether a template has built a field's name from a key that we made up on
// the way to a leaf. The keys of such a map are fixed, as "liveness" is for livenessProbe.
func isBuiltFromKey(inputs *catalogue.Catalogue, leaf, field string) bool {
	path, _ := pipelines.ParsePath(leaf)
	for i, step := range path {
		key, _ := step.Key()
		if name := path[:i+1].String(); strings.Contains(key, "-") && key != field && strings.Contains(strings.ToLower(field), key) &&
			!inputs.Lists(name) && !inputs.IsParent(name) {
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

// amongLabels matches the entries of maps whose keys are free. A block there is no guess of ours, but a key that is indented too far.
var amongLabels = regexp.MustCompile(`(?i)(labels|annotations|selector)\.`)

// takesAnyText matches the fields in which a number or a boolean only lacks its quotes.
var takesAnyText = regexp.MustCompile(`(?i)(labels|annotations|selector|data)\.|\.(value|values|args|command)$`)

// isPlaceholder reports whether the refused text holds a default that only waits for the user's own.
func isPlaceholder(inputs *catalogue.Catalogue, fault judge.Fault) bool {
	// Of a label, the server names the map, and quotes the value.
	text, isText := lo.Ternary[any](fault.Got == nil, fault.Server, fault.Got).(string)
	return isText && fault.Reason != "" && slices.ContainsFunc(inputs.ScalarDefaults(), func(input pipelines.Input) bool {
		preset, _ := input.Default.(string)
		// A template's action that arrives as it is written has missed its tpl.
		return preset != "" && strings.Contains(text, preset) && judge.HoldsPlaceholder(preset) && !strings.Contains(preset, "{{")
	})
}

// lacksValue reports whether a function or the server only misses a value, or a kind that other clusters have.
func lacksValue(fault judge.Fault) bool {
	switch fault.Kind {
	case properties.RenderError:
		return model.LacksValue(fault.Message)
	case properties.TypeChanged:
		return fault.Reason == properties.ReasonWrongType && fault.Got == nil && len(fault.Field) > 0
	case properties.ServerRejected:
		isEmpty := fault.Got == "" || fault.Got == nil && fault.Reason == properties.ReasonInvalid
		return isEmpty || fault.Reason == properties.ReasonMissing || fault.Reason == properties.ReasonOptionalAPI
	}
	return false
}

func settle(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	switch {
	case fault.Kind == properties.ParseError:
		awaited, err := settleAwaited(ctx, p, c, fault, site)
		if err != nil || len(awaited) > 0 || len(p.Content(p.Own(c.Request().Values))) == 0 {
			return awaited, err
		}
		return settleParse(ctx, p, c.Request().Values, fault, site)
	case fault.Evidence.Has(evidence.Refused) && fault.Reason != properties.ReasonUnknownField, fault.Kind == properties.RenderError && lacksValue(fault):
		return settleAwaited(ctx, p, c, fault, site)
	}
	return nil, nil
}
