// Package evidence names the facts that are known of a fault. The judge, the checks
// and the search state them, and only the rules in package rank say what they are worth.
package evidence

import "slices"

// A Fact is one thing that is so of a fault, or of the case that shows it.
type Fact string

// A Set holds facts. It is never changed in place, so it may be shared.
type Set []Fact

// Has reports whether the set holds a fact.
func (s Set) Has(fact Fact) bool { return slices.Contains(s, fact) }

// With returns the set with more facts.
func (s Set) With(facts ...Fact) Set { return append(slices.Clip(s), facts...) }

// If returns the set with a fact, if that holds.
func (s Set) If(holds bool, fact Fact) Set {
	if holds {
		return s.With(fact)
	}
	return s
}

// Without returns the set without a fact.
func (s Set) Without(fact Fact) Set {
	if !s.Has(fact) {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), func(other Fact) bool { return other == fact })
}

// How the fault shows.
const (
	Silent   Fact = "the install succeeds, and stores something else"
	Blocks   Fact = "the install fails"
	NoDryRun Fact = "only a real install shows it"
	Unheard  Fact = "the object is refused anyway, which hides the server's answer"
	OneValue Fact = "the doubled key holds a scalar"
	Warned   Fact = "the server only warns"
)

// What the author may mean.
const (
	Tolerated      Fact = "the installer skips it, and authors count on that"
	PrintedNull    Fact = "printf was given a null"
	FlagLeftOut    Fact = "a zero leaves out a program's flag"
	QuotedFlag     Fact = "the value of a program's flag is in quotes"
	InsideFile     Fact = "the type changes inside a file that a field carries"
	UnknownSchema  Fact = "the field's schema is unknown, and may want another form"
	RareField      Fact = "a generated resource has a field that few people set"
	Placeholder    Fact = "the refused value looks like a placeholder"
	MeantToFail    Fact = "the file's name says that it is meant to fail"
	ToolsOwn       Fact = "the kind is unknown, and may be some tool's own"
	Incomplete     Fact = "the object lacks fields that something else may add"
	Alternatives   Fact = "the objects are never there at the same time"
	TwoWays        Fact = "two inputs are each a way to set the one field"
	WiredByHand    Fact = "the user may be meant to keep the reference up"
	MayBelong      Fact = "the object may belong where it stays"
	Absent         Fact = "the object is not rendered at all"
	EitherSwitch   Fact = "a false gives way to another switch"
	WantsMore      Fact = "it goes away with a value, or a cluster, that the user must bring"
	Awaited        Fact = "it goes away once the inputs are filled that the author has left to the user"
	OwnOverride    Fact = "the object follows an override of its own"
	Harmless       Fact = "the user's value says nothing that the default does not"
	OnOffer        Fact = "the patch is for whichever object takes up a label, and none has yet"
	Layered        Fact = "the user's own choice, or another cluster, keeps the value from counting"
	SaidUnused     Fact = "the author says that the value is not used"
	ForOtherCharts Fact = "the value is a global, which other charts may read"
	UsersObject    Fact = "the inputs hold the whole object"
)

// What a case has, if it varies the value of one input.
const (
	Varied        Fact = "one input has a value of our choice"
	Ordinary      Fact = "the value is a boolean, a plain name, a small number, or the user's own"
	Namespace     Fact = "the input is a namespace"
	Unlikely      Fact = "the value is legal, and few would give it"
	GuessedDomain Fact = "the input's domain is a guess"
	InsideGuess   Fact = "the input exists only in content whose shape is a guess"
	ProgramSets   Fact = "only the program itself sets the input"
)

// What a case has, if it is a scene.
const (
	Defaults        Fact = "no input is set but those that the target requires"
	Switches        Fact = "only switches are set, if anything is"
	Content         Fact = "an input has content that the target does not name"
	OwnText         Fact = "an input has text that the target does not name"
	OwnItems        Fact = "an input has a list of several items that we made"
	GuessedContent  Fact = "an input has content that is a guess"
	Regardless      Fact = "the guesses have no part in the fault"
	GuessedRequired Fact = "a value that the target requires is a guess"
	Combined        Fact = "several features are on at once"
	OtherCluster    Fact = "the inputs pretend to another version of Kubernetes"
	ClaimedAPIs     Fact = "the inputs pretend to APIs that the server lacks"
)

// What is known of how objects find each other.
const (
	Hardwired     Fact = "no other input can make the reference follow"
	SwitchedOff   Fact = "a switch leaves the object out, and the user may bring their own"
	Companion     Fact = "the object comes with another input, which the user may be meant to set"
	MadeLater     Fact = "a program or a controller may make it at run time"
	Dispensable   Fact = "the holder does its job without it"
	Gathered      Fact = "the selector looks meant to gather several workloads"
	Bystander     Fact = "the other pods are short-lived, and get no traffic"
	OneInstall    Fact = "the target looks meant to be installed once"
	SecondRelease Fact = "the fault lies between two releases"
	Renamable     Fact = "an input sets the name, or takes the release out of it"
)

// What is known of an upgrade.
const (
	Everyday      Fact = "the upgrade makes an everyday change, and only switches are set"
	MajorStep     Fact = "the upgrade crosses a major version"
	OnlyFrozen    Fact = "the changed input fills nothing but the field that cannot change"
	MayBeReplaced Fact = "something else may delete the old object first"
	Resized       Fact = "only the size of a claim changes"
	Removed       Fact = "the claim goes with all that used it, and none takes its place"
	Certificate   Fact = "the replaced secret is a certificate or a key"
	Rotated       Fact = "a switch asks for a new secret, or all that trusts a certificate is renewed with it"
	Retired       Fact = "only the earlier version reads the value"
)

// What is known of a repository that Flux or Argo CD deploys.
const (
	Partial           Fact = "some of the values are known only to the cluster"
	WhateverTheValues Fact = "no other value could mend it"
	Agreed            Fact = "the object's owners all give it the same content"
)

// Whose the refused value is.
const (
	Refused    Fact = "the server refuses the object"
	Ours       Fact = "we made the refused value up, and it arrived as we gave it"
	MadeUp     Fact = "the refused field is a default that the pipeline made up"
	PartMadeUp Fact = "the refused field holds such a default"
	UnknownAPI Fact = "the server lacks the object's kind"
)

// What is known where the inputs are a Go value for compiled code.
const (
	Typed     Fact = "the inputs are legal values of their Go types"
	Admitted  Fact = "the server has taken the resource that holds the inputs"
	Panics    Fact = "the code panics"
	MayRefuse Fact = "the code returns an error, which may be its way to turn the input down"
	PassedOn  Fact = "the value at fault is the user's own, passed on as it was given"
	ByChance  Fact = "it shows in some renderings of one input, and not in others"
	IdleWrite Fact = "the write changes nothing, or only the resource's own status"
	OtherUses Fact = "the field changes no object, and the program may use it for something else"
	Fuzzed    Fact = "a fuzzer found a witness where no listed value is one"
)
