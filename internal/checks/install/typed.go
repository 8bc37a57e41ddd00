package install

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// weighTyped says how far a fault of compiled code may be due to the Go value that we made.
func weighTyped(p *check.Pass, own pipelines.Values, fault judge.Fault) evidence.Set {
	added, admitted := p.Space.Added(own), p.Description.Data.Admitted
	guesses := slices.DeleteFunc(slices.Clone(added), func(s whole.Scalar) bool { return s.Certainty != choose.Guessed })
	switch {
	case fault.Evidence.Has(evidence.Panics):
		return evidence.Set{}.If(!admitted && slices.ContainsFunc(guesses, func(s whole.Scalar) bool {
			return strings.Contains(fault.Message, judge.Printed(s.Value))
		}), evidence.GuessedContent)
	case fault.Kind == properties.RenderError:
		return evidence.Set{}.If(len(guesses) > 0, evidence.GuessedContent).
			If(!admitted && !isOneSwitch(own) || combinesFields(p.Space, own), evidence.MayRefuse)
	case fault.Kind != properties.ServerRejected:
		return evidence.Set{}.If(len(guesses) > 0, evidence.GuessedContent)
	}
	// Without a schema nothing tells whether a default would fill what we left out.
	leftOut := slices.ContainsFunc(own.Names(), func(name string) bool { return own[name] != false && !model.IsTruthy(own[name]) })
	passedOn := slices.ContainsFunc(added, func(s whole.Scalar) bool { return isQuoted(s, fault) })
	if strings.Contains(fault.Server, `Invalid value: {"`) {
		// The complaint shows a whole block, whose fields clash. They are ours only if we set several.
		passedOn = passedOn && len(added) > 1
	}
	ownName := fault.Place.Field == "metadata.name" && slices.ContainsFunc(added, func(s whole.Scalar) bool { return s.Value == fault.Name })
	return evidence.Set{}.
		If(slices.ContainsFunc(guesses, func(s whole.Scalar) bool { return strings.Contains(fault.Server, judge.Printed(s.Value)) }), evidence.GuessedContent).
		If(passedOn, evidence.PassedOn).If((passedOn || ownName) && fault.Evidence.Has(evidence.Warned), evidence.Ours).
		If(!admitted && (leftOut || lacksValue(fault) && !refusedContent.MatchString(fault.Server)), evidence.WantsMore)
}

// refusedContent matches a complaint that shows what the field holds, as one about a map or a block does.
var refusedContent = regexp.MustCompile(`Invalid value: ("[^"]|\{")`)

// combinesFields reports whether a case needs two fields with content, which may exclude each other.
func combinesFields(space *whole.Space, own pipelines.Values) bool {
	fields := 0
	for name, value := range own {
		if model.TypeOf(value) == model.Map {
			fields += max(len(space.Simpler(name, value)), 1)
		} else if value != true && model.IsTruthy(value) {
			fields++
		}
	}
	return fields > 1
}

func isOneSwitch(own pipelines.Values) bool {
	return len(own) == 0 || len(own) == 1 && model.TypeOf(own[own.Names()[0]]) == model.Boolean
}

// isQuoted reports whether the server complains of a scalar, or of its key, just as
// we gave it. A resource's name is legal whatever the code does with it, and to
// make a label of what is none is the code's own idea.
func isQuoted(s whole.Scalar, fault judge.Fault) bool {
	text, isText := s.Value.(string)
	labelled := endsInLabels(fault.Place.Field) && !endsInLabels(s.Path[:len(s.Path)-1].String())
	return s.Domain != properties.ResourceNames.Name() && !labelled && model.TypeOf(s.Value) != model.Boolean && (fault.Got == s.Value ||
		isText && text != "" && strings.Contains(fault.Server, strconv.Quote(text)) || strings.Contains(fault.Server, strconv.Quote(s.Path.LastKey())))
}

func endsInLabels(path string) bool { return strings.HasSuffix(strings.ToLower(path), "labels") }
