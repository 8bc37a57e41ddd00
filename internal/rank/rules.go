package rank

import (
	"slices"

	. "github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	low    = properties.Low
	medium = properties.Medium
	high   = properties.High
)

// The first rule that takes a fault decides. Those that drop come first, then those
// that lower, so that any doubt beats any aggravation.
var rules = []Rule{
	{"our-content", "The server refuses content that manifestfuzz chose, and the target only passed on.",
		all(is(properties.ServerRejected), has(Content), not(has(Typed))), Dropped},
	{"our-pod", "The pod is refused only with content that manifestfuzz chose.", all(is(properties.PodRejected), has(Content)), Dropped},
	{"our-value", "A value that manifestfuzz made up arrived as it was given, and is refused.",
		has(Ours), Dropped},
	{"our-name", "A text or the items that manifestfuzz chose may make the name that collides.",
		all(is(properties.NameCollision), has(OwnText, OwnItems)), Dropped},
	{"our-guess", "The content is a guess, which explains any fault but one of YAML itself.",
		all(restsOnGuess, not(is(properties.ParseError, properties.DuplicateKey))), Dropped},
	{"made-up-default", "Nobody gave the refused field's value, so the pipeline made one up.",
		has(MadeUp), Dropped},
	{"claimed-api", "The target was told of an API that this server lacks, and used it.",
		all(has(UnknownAPI), has(ClaimedAPIs)), Dropped},
	{"clashing-features", "The server refuses many a pair of features, and to combine them is the user's choice.",
		all(is(properties.ServerRejected), has(Combined)), Dropped},
	{"users-object", "An object that the user supplies whole is the user's to place.",
		has(UsersObject), Dropped},
	{"own-override", "The object does not follow because its component has an input of its own for that.",
		has(OwnOverride), Dropped},
	{"unknown-values", "Values that only the cluster has may mend it.",
		all(has(Partial), not(has(WhateverTheValues)), not(is(properties.FieldPruned))), Dropped},
	{"frozen-by-nature", "The input is there to fill a field that Kubernetes lets nobody change.", has(OnlyFrozen), Dropped},

	{"panic", "Code must not panic on a legal input, however unusual.",
		all(has(Panics), not(has(Switches, Namespace)), not(all(has(GuessedDomain), not(has(Admitted))))), medium},

	{"unlikely-value", "The value is legal, and few would give it.", all(has(Unlikely), not(has(Fuzzed))), low},
	{"guessed-domain", "The input's legal values are a guess.", has(GuessedDomain), low},
	{"guessed-content", "The fault needs content whose shape is a guess.", func(f Fault) bool { return f.Evidence.Has(InsideGuess) || restsOnGuess(f) }, low},
	{"guessed-requirement", "A value that the target requires is a guess, and may be what is refused.",
		all(has(Refused), has(Defaults), has(GuessedRequired), not(has(Regardless))), low},
	{"part-made-up", "The refused field holds a default that the pipeline made up.", has(PartMadeUp), low},
	{"program-sets", "Only the program itself sets the input.", has(ProgramSets), low},
	{"other-cluster", "The fault needs another version of Kubernetes than the one that was asked.", has(OtherCluster), low},
	{"unheard", "The object is refused for another reason, so the server has not said what it would store.", has(Unheard), low},
	{"wants-more", "The switch lacks only a value, or a cluster, that its user must bring.",
		all(has(WantsMore, Awaited), not(has(Defaults))), low},
	{"refused-choice", "A choice among the target's own words is refused, and may need other values with it.",
		all(is(properties.ServerRejected), not(has(Switches, Varied, Typed))), low},
	{"switched-off", "An expected object is absent because a switch leaves it out.",
		all(is(properties.NameDrift), has(Absent), not(has(Defaults, Varied))), low},
	{"either-switch", "A false gives way to another switch, which is logic and no fallback.", has(EitherSwitch), low},
	{"warning", "The server takes the object, and only warns.", has(Warned), low},
	{"tolerated", "The installer skips the object, and authors count on that.", has(Tolerated), low},
	{"printed-null", "A null in a printf is most often a value that the user has yet to give.", has(PrintedNull), low},
	{"programs-affair", "Only the program that reads the flag or the file knows whether it matters.", has(FlagLeftOut, InsideFile), low},
	{"unknown-schema", "No definition says what form the field takes.", has(UnknownSchema, ToolsOwn), low},
	{"rare-field", "Few people set the field that is pruned from the generated resource.", has(RareField), low},
	{"not-as-it-stands", "The manifest looks meant to be edited, merged or refused before use.", has(Placeholder, Incomplete, MeantToFail), low},
	{"alternatives", "The two objects of one name are never there at the same time.", has(Alternatives), low},
	{"two-ways", "Two inputs set the one field, and a user picks either.", has(TwoWays), low},
	{"may-refuse", "An error may be the function's way to turn the input down; pipelines.Refuse says so for sure.", has(MayRefuse), low},
	{"passed-on", "The target only passes on the value that is at fault.", has(PassedOn), low},
	{"other-uses", "A field of a Go type may serve for more than the objects.", has(OtherUses), low},
	{"idle-write", "The write wakes nothing up, or only a reconciler that watches its own status.", has(IdleWrite), low},
	{"placed-on-purpose", "The author may mean the object to stay, or the user to keep the reference up.", all(has(WiredByHand, MayBelong), not(has(Hardwired))), low},
	{"needless-value", "Your value changes nothing, and may well be there on purpose.", has(Harmless, Layered, OnOffer), low},
	{"unread-on-purpose", "The author says that the value is unused, or keeps it for other charts.", has(SaidUnused, ForOtherCharts), low},
	{"from-elsewhere", "The user, another input or a running program may bring what is referred to.", has(SwitchedOff, Companion, MadeLater), low},
	{"works-without", "The object does its job without what it refers to.", has(Dispensable), low},
	{"selected-on-purpose", "The selector may be meant to gather these pods, or does them no harm.", has(Gathered, Bystander), low},
	{"owners-agree", "The object's owners agree, so only its removal by one of them does harm.", has(Agreed), low},
	{"one-install", "The target looks meant to be installed once, or has an input for the name.", has(OneInstall, Renamable), low},
	{"second-namespace", "Most charts cannot be installed under one name in two namespaces.",
		all(is(properties.NameCollision), has(Namespace), has(SecondRelease)), low},
	{"real-cluster-differs", "A real cluster may delete the old object first, or let a bound claim grow.", has(MayBeReplaced, Resized), low},
	{"replaced-on-purpose", "A whole component goes, or a secret is meant to be renewed.", has(Removed, Rotated), low},

	{"major-step", "A break may be meant across a major version.", has(MajorStep), medium},
	{"no-data-lost", "The upgrade replaces a certificate or ignores an old value, which can be set right afterwards.", has(Certificate, Retired), medium},
	{"everyday-change", "Every user takes the next version, or changes such a value.", has(Everyday), high},

	{"unasked-value", "The defaults do not install until the user brings a value, and no required asks for it.", has(Awaited), medium},
	{"by-chance", "The objects are right each time, and only their order changes.", has(ByChance), medium},
	{"fuzzed", "A fuzzer found a legal value that fails where no listed one does.", all(has(Fuzzed), has(Unlikely)), medium},
	{"no-effect", "A value that does nothing breaks no install, and misleads whoever sets it.", is(properties.ValueIgnored), medium},
	{"quoted-flag", "No shell takes the quotes away, though a few programs do.", has(QuotedFlag), medium},
	{"doubled-key", "Helm and kubectl take a doubled key, and stricter readers do not.", is(properties.DuplicateKey), medium},
	{"nothing-unusual", "The defaults show it, or switches, or an ordinary word or number.",
		all(has(Switches, Ordinary), not(has(SecondRelease))), high},
	{"given-value", "It takes a value that people do give, though few of them.", func(Fault) bool { return true }, medium},
}

var restsOnGuess = all(has(GuessedContent), not(has(Regardless)))

type test = func(Fault) bool

// has holds if any of the facts does.
func has(facts ...Fact) test {
	return func(f Fault) bool { return slices.ContainsFunc(facts, f.Evidence.Has) }
}

func is(kinds ...properties.Kind) test {
	return func(f Fault) bool { return slices.Contains(kinds, f.Kind) }
}

func not(t test) test { return func(f Fault) bool { return !t(f) } }

func all(tests ...test) test {
	return func(f Fault) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(f) }) }
}
