package search

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A trial is a case, and the check that runs it.
type trial struct {
	check.Case
	check *check.Check
	// guessed and last are those of a scene. See [explore.Scene].
	guessed []string
	last    string
	// blamed is true once one of a scene's inputs stands in Input. It was never varied.
	blamed bool
}

func (t trial) varies() bool { return t.Input.Name != "" && !t.blamed }

// evidence returns all that is known of a fault in a trial, short of what takes work to learn.
func (s *scenery) evidence(t trial, fault judge.Fault) evidence.Set {
	facts := fault.Evidence
	if t.check.Weigh != nil {
		facts = facts.With(t.check.Weigh(s.Pass, t.Case, fault)...)
	}
	if path, _ := pipelines.ParsePath(t.Input.Name); s.Description.Partial {
		facts = facts.With(evidence.Partial).If(len(path) > 0 && s.Description.MayUse != nil && !s.Description.MayUse(path), evidence.WhateverTheValues)
	}
	if s.Space != nil {
		facts = facts.With(evidence.Typed).If(s.Description.Data.Admitted, evidence.Admitted)
	}
	if !t.varies() {
		return facts.With(s.ofScene(s.Own(t.Request().Values), t.guessed)...)
	}
	return facts.With(evidence.Varied).
		If(s.AsGiven || isOrdinary(t.Domain, t.Value), evidence.Ordinary).
		If(t.Input.Constant, evidence.ProgramSets).
		If(s.isInsideGuess(t), evidence.InsideGuess).
		If(t.Domain.Name() == properties.Namespaces.Name(), evidence.Namespace)
}

// isInsideGuess reports whether a trial's input lies in content that is only a guess.
// That another stage has guessed other content there says nothing of this one's.
func (s *scenery) isInsideGuess(t trial) bool {
	return slices.ContainsFunc(s.Stages, func(stage explore.Scene) bool {
		return slices.ContainsFunc(stage.Guessed, func(guess string) bool {
			content, isSet := t.Needs[guess]
			return isSet && t.Input.Name != guess && catalogue.Below(t.Input.Name, guess) && reflect.DeepEqual(content, stage.Values[guess])
		})
	})
}

// namesCluster matches the inputs with which users of older clusters say what those serve.
var namesCluster = regexp.MustCompile(`(?i)(api|kube)Version(Override)?$`)

// ofScene says what sort of values a scene has given to its own inputs.
func (s *scenery) ofScene(own pipelines.Values, guessed []string) (facts evidence.Set) {
	switches := true
	for name, value := range own {
		input, is := s.Inputs.Input(name), model.TypeOf(value)
		isSwitch := is == model.Boolean && !s.Inputs.Unheeded(name) || input.Ambient
		isCompared := model.IsScalar(value) && slices.Contains(input.Compared, value)
		switches = switches && isSwitch
		facts = facts.If(!isSwitch && !isCompared && (!model.IsScalar(value) || !slices.Contains(input.Enum, value)), evidence.Content).
			If(is == model.String && !isCompared, evidence.OwnText).
			If(slices.Contains(guessed, name), evidence.GuessedContent).
			If(is == model.String && namesCluster.MatchString(name), evidence.OtherCluster).
			If(input.Ambient && is != model.Boolean, evidence.ClaimedAPIs)
	}
	// The content of a scene is harmless by design, but a Go value's holds long names and the like.
	ordinary := s.Space == nil || !slices.ContainsFunc(s.Space.Added(own), func(added whole.Scalar) bool {
		domain, _ := properties.DomainNamed(added.Domain)
		return !isOrdinary(domain, added.Value)
	})
	return facts.If(ordinary, evidence.Ordinary).If(switches, evidence.Switches).
		If(len(own) == 0, evidence.Defaults).
		If(len(s.Base.Guessed) > 0, evidence.GuessedRequired).
		If(s.OnOtherCluster(own), evidence.OtherCluster)
}

// rank returns the rule for a fault that has yet to be shrunk. A smaller case may
// get the answer that the server has withheld from this one.
func (s *scenery) rank(t trial, fault judge.Fault) *rank.Rule {
	return rank.Of(rank.Fault{Kind: fault.Kind, Evidence: s.evidence(t, fault).Without(evidence.Unheard)})
}

// isHopeless reports whether no fault of a trial could rank above low.
func (s *scenery) isHopeless(t trial) bool {
	return t.varies() && rank.Ceiling(s.evidence(t, judge.Fault{})).Rank() <= properties.Low.Rank()
}

// isDoubtful reports whether a fault ranks low by itself, whatever its case.
func isDoubtful(fault judge.Fault) bool {
	return rank.Of(rank.Fault{Evidence: fault.Evidence}).Then.Rank() <= properties.Low.Rank()
}
