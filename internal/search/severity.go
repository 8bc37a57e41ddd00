package search

import (
	"context"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func (s *Search) rank(m method, c judge.Case, fault judge.Fault) properties.Severity {
	if m == moving {
		return s.rankMove(c, fault)
	}
	return s.rankValue(c, fault)
}

// rankValue ranks the fault of an awkward value.
func (s *Search) rankValue(c judge.Case, fault judge.Fault) properties.Severity {
	switch {
	case fault.Doubtful, c.Input.Constant, c.Certainty == choose.Guessed, s.insideGuess(c.Input.Name), !c.Domain.IsCommon(c.Value):
		return properties.Low
	case fault.Kind == properties.DuplicateKey:
		return properties.Medium
	case fault.Silent, isNamespace(c):
		return properties.High
	}
	return properties.Medium
}

// rankMove ranks the fault of a plain word, which suits any name.
func (s *Search) rankMove(c judge.Case, fault judge.Fault) properties.Severity {
	switch {
	case fault.Doubtful, c.Input.Constant, s.insideGuess(c.Input.Name):
		return properties.Low
	case isNamespace(c):
		return properties.High
	}
	return properties.Medium
}

var callsOr = regexp.MustCompile(`(\{\{-?|\()\s*or\s`)

// isEitherSwitch reports whether a false gives way to another switch that is on,
// in an or. That is logic, where default would be a fallback.
func (s *Search) isEitherSwitch(c judge.Case, site properties.Site) bool {
	return c.Value == false && callsOr.MatchString(site.Source) &&
		slices.Contains(slices.Collect(maps.Values(s.own(c.Needs))), any(true))
}

func isNamespace(c judge.Case) bool { return c.Domain.Name() == properties.Namespaces.Name() }

// insideGuess reports whether an input exists only in content whose shape is a guess.
func (s *Search) insideGuess(name string) bool {
	return slices.ContainsFunc(s.guessed, func(guess string) bool { return name != guess && below(name, guess) })
}

// rankScene ranks a fault that harmless inputs show. It returns false where the
// fault may as well be ours, for what we put into them.
func (s *Search) rankScene(own pipelines.Values, guessed []string, fault judge.Fault) (properties.Severity, bool) {
	switches, choices, isGuess := true, true, false
	for name, value := range own {
		input := s.inputs.input(name)
		isSwitch := model.TypeOf(value) == model.Boolean && !s.inputs.passedThrough(name) || input.Ambient
		isChoice := model.IsScalar(value) && (slices.Contains(input.Compared, value) || slices.Contains(input.Enum, value))
		switches, choices = switches && isSwitch, choices && (isSwitch || isChoice)
		isGuess = isGuess || slices.Contains(guessed, name)
	}
	byServer, madeUp := fault.Reason != "", s.madeUpShare(fault)
	switch {
	case fault.Kind == properties.ServerRejected && !choices,
		fault.Cause == properties.CauseUnknownAPI && s.claimsAPIs(own),
		isGuess && fault.Kind != properties.ParseError && fault.Kind != properties.DuplicateKey,
		fault.Kind == properties.NameCollision && s.setsText(own), s.isOurs(own, fault), madeUp == wholeShare:
		return "", false
	case isGuess, fault.Doubtful, madeUp == someShare, s.onOtherCluster(own), byServer && len(own) == 0 && len(s.base.Guessed) > 0,
		fault.Kind == properties.NameDrift && len(own) > 0 && fault.Place.File == "",
		fault.Kind == properties.ServerRejected && len(own) > 0 && (!switches || wantsMore(fault)):
		return properties.Low, true
	case switches && fault.Kind != properties.DuplicateKey:
		return properties.High, true
	}
	return properties.Medium, true
}

// claimsAPIs reports whether the inputs tell the pipeline of APIs that our server lacks.
func (s *Search) claimsAPIs(own pipelines.Values) bool {
	return slices.ContainsFunc(own.Names(), func(name string) bool {
		return s.inputs.byName[name].Ambient && model.TypeOf(own[name]) != model.Boolean
	})
}

// isOurs reports whether the server refuses something that we made up, and that
// arrived as we gave it: a value for a field of another type, or a field that a
// passed-through block does not have.
func (s *Search) isOurs(own pipelines.Values, fault judge.Fault) bool {
	wrongType := fault.Reason == properties.ReasonWrongType
	if wrongType && !model.IsScalar(fault.Got) && slices.ContainsFunc(own.Names(), func(name string) bool {
		return reflect.DeepEqual(own[name], fault.Got) && strings.HasSuffix("."+name, "."+fault.Field.LastKey())
	}) {
		return true
	}
	for name, value := range leavesOf(own) {
		input := s.inputs.input(name)
		_, isText := value.(string)
		_, alone := own[name]
		switch {
		case !model.IsScalar(value):
		case wrongType && !isText && value == fault.Got && !takesAnyText.MatchString(fault.Place.Field):
			// A default of false often means "not set", for a number or an address.
			return true
		case value == input.Default || slices.Contains(input.Compared, value):
		case wrongType && isText && value == fault.Got:
			return true
		case fault.Reason != properties.ReasonUnknownField, s.fromExample(own, name):
		case alone && input.Default == nil && s.inputs.passedThrough(name) && strings.HasSuffix(name, "."+fault.Field.LastKey()),
			!alone && len(fault.Field) > 1 && strings.Contains("."+name+".", "."+fault.Field[len(fault.Field)-2:].String()+"."):
			return true
		}
	}
	return false
}

// fromExample reports whether the author's own example has a leaf of the inputs.
func (s *Search) fromExample(own pipelines.Values, leaf string) bool {
	for name := range own {
		for _, example := range s.inputs.input(name).Examples {
			if _, has := leavesOf(pipelines.Values{name: example})[leaf]; has && leaf != name {
				return true
			}
		}
	}
	return false
}

// takesAnyText matches the fields in which a number or a boolean only lacks its quotes.
var takesAnyText = regexp.MustCompile(`(?i)(labels|annotations|selector|data)\.|\.(value|values|args|command)$`)

// wantsMore reports whether the server only misses something that the user
// must bring along with a switch: a value, or a cluster that has the kind.
func wantsMore(fault judge.Fault) bool {
	return fault.Reason == properties.ReasonMissing || fault.Reason == properties.ReasonOptionalAPI ||
		fault.Got == "" || fault.Got == nil && fault.Reason == properties.ReasonInvalid
}

// lacksText reports whether a scene's wrong type goes away with text in the empty
// inputs that nothing stands in for. The user must give those along with a switch.
func (s *Search) lacksText(ctx context.Context, sus suspect) (bool, error) {
	lead, filled := sus.faults[0], sus.Case
	if lead.Reason != properties.ReasonWrongType || len(s.own(sus.Needs)) == 0 {
		return false, nil
	}
	for _, e := range s.inputs.listed {
		if _, given := sus.Needs[e.Name]; e.Default == "" && !given && e.Uses == model.Printed && slices.Contains(e.Keys, lead.Place.Field) &&
			!slices.ContainsFunc(slices.Concat(e.Ways...), func(c model.Condition) bool { return c.Input == e.Name }) {
			filled.Needs = filled.Needs.With(e.Name, "example")
		}
	}
	if len(filled.Needs) == len(sus.Needs) {
		return false, nil
	}
	faults, err := s.examine(ctx, inspecting, filled, lead)
	return !slices.ContainsFunc(faults, func(f judge.Fault) bool { return f.Cause == lead.Cause || hides(f) }), err
}

// setsText reports whether we chose a text, which may well be the name that collides.
func (s *Search) setsText(own pipelines.Values) bool {
	for name, value := range own {
		if _, isText := value.(string); isText && !slices.Contains(s.inputs.input(name).Compared, value) {
			return true
		}
	}
	return false
}
