// Package properties says what is legal and what must hold.
//
// A [Domain] is the set of legal values of an input. A [Kind] is one way in
// which a value can fail to survive the trip to the API server, and a [Finding]
// is a proved case of it. A [Server] has the last word; the package envtest has the real one.
package properties

import "github.com/manifestfuzz/manifestfuzz/pipelines"

// A Kind names the way in which a value fails.
type Kind string

// The kinds of finding. manifestfuzz explain documents each.
const (
	RenderError       Kind = "render-error"
	ParseError        Kind = "parse-error"
	TypeChanged       Kind = "type-changed"
	ValueChanged      Kind = "value-changed"
	ValueDropped      Kind = "value-dropped"
	StructureChanged  Kind = "structure-changed"
	DuplicateKey      Kind = "duplicate-key"
	FieldPruned       Kind = "field-pruned"
	ServerRejected    Kind = "server-rejected"
	NameCollision     Kind = "name-collision"
	DanglingReference Kind = "dangling-reference"
	WrongNamespace    Kind = "wrong-namespace"
	NameDrift         Kind = "name-drift"
	DecoderMismatch   Kind = "decoder-mismatch"
	ValueIgnored      Kind = "value-ignored"
	SelectorOverlap   Kind = "selector-overlap"
	PodRejected       Kind = "pod-rejected"
	PropertyFailed    Kind = "property-failed"
	UnstableOutput    Kind = "unstable-output"
	EndlessWrite      Kind = "endless-write"
	UpgradeRejected   Kind = "upgrade-rejected"
	UpgradeLossy      Kind = "upgrade-lossy"
)

// Severity says how likely a user is to be hurt.
type Severity string

// The severities.
const (
	// High findings show with the defaults, with switches alone or with a legal
	// namespace, or store a value that people really give as something else.
	High Severity = "high"
	// Medium findings fail loudly on a value that people really give.
	Medium Severity = "medium"
	// Low findings need a value that is unlikely, or only guessed to be legal.
	Low Severity = "low"
)

// Rank orders severities: a worse one ranks higher, and an unknown one is zero.
func (s Severity) Rank() int {
	switch s {
	case High:
		return 3
	case Medium:
		return 2
	case Low:
		return 1
	}
	return 0
}

// A Cause is what has to be mended. One cause can show as several kinds: a
// scalar without quotes changes type for one value and stops parsing for another.
type Cause string

// The causes.
const (
	// CauseUnquoted is text that reaches YAML without proper quotes.
	CauseUnquoted Cause = "unquoted"
	// CauseStrayQuotes is quotes inside a scalar, which arrive as a part of its value.
	CauseStrayQuotes Cause = "stray-quotes"
	// CauseUnindented is text of several lines of which only the first is indented.
	CauseUnindented Cause = "unindented"
	// CauseNumberFormat is a number that is printed as 1e+06 or %!s(float64=5).
	CauseNumberFormat Cause = "number-format"
	// CauseEscaped is text that html/template escaped.
	CauseEscaped Cause = "html-escaped"
	// CauseSubstituted is a variable that was meant to reach the container.
	CauseSubstituted Cause = "substituted"
	// CauseZeroAsUnset is a false, 0 or null that is taken for "not set".
	CauseZeroAsUnset Cause = "zero-as-unset"
	// CauseWrongType is a field that gets a type that its schema does not allow.
	CauseWrongType Cause = "wrong-type"
	// CauseLayout is output whose indentation or keys are wrong.
	CauseLayout Cause = "layout"
	// CauseEngine is an error in the template or function itself.
	CauseEngine Cause = "engine"
	// CauseInvalid is a name or value, built from a legal input, that the server refuses.
	CauseInvalid Cause = "invalid"
	// CauseUnknownAPI is a built-in apiVersion or kind that was removed, or is misspelt.
	CauseUnknownAPI Cause = "unknown-api"
	// CauseInstaller is what the installer itself refuses or leaves out.
	CauseInstaller Cause = "installer"
	// CauseWarned is what the server takes with a warning, such as a deprecated API.
	CauseWarned Cause = "warned"
	// CauseRepeated is a key or a name that is written twice.
	CauseRepeated Cause = "repeated"
	// CausePlacement is a name or namespace that does not move with the others.
	CausePlacement Cause = "placement"
	// CauseMiswired is a reference that misses an object which is rendered, or a port or key of it.
	CauseMiswired Cause = "miswired"
	// CauseUnmade is a reference to an object that the target makes only for other inputs.
	CauseUnmade Cause = "unmade"
	// CauseWideSelector is a selector that also matches pods which are not its own.
	CauseWideSelector Cause = "wide-selector"
	// CauseNoPod is a workload whose controller cannot make its pod.
	CauseNoPod Cause = "no-pod"
	// CauseSharedName is a name that two releases both take.
	CauseSharedName Cause = "shared-name"
	// CauseDecoder is a disagreement between decoders.
	CauseDecoder Cause = "decoder"
	// CauseProperty is a property of the user's that does not hold.
	CauseProperty Cause = "property"
	// CauseMapOrder is a list or a text that is built in the order of a map.
	CauseMapOrder Cause = "map-order"
	// CauseRestless is a reconciler that writes at every pass.
	CauseRestless Cause = "restless"
	// CauseEdit is an edit of a resource that its reconciler cannot follow.
	CauseEdit Cause = "edit"
	// CauseNotUpgradable is a change that the server or the installer refuses of an object that exists.
	CauseNotUpgradable Cause = "not-upgradable"
	// CauseRegenerated is a secret that an upgrade replaces.
	CauseRegenerated Cause = "regenerated"
	// CauseAbandoned is data that an upgrade deletes or leaves behind.
	CauseAbandoned Cause = "abandoned"
	// CauseNamesNothing is a path, a source or a dependency of Flux or Argo CD that is not there.
	CauseNamesNothing Cause = "names-nothing"
	// CauseUnbuilt is a build that Flux or Argo CD cannot finish.
	CauseUnbuilt Cause = "unbuilt"
	// CauseUnset is a variable that nothing sets, and CauseUnusedVariable one that nothing uses.
	CauseUnset          Cause = "unset"
	CauseUnusedVariable Cause = "unused-variable"
	// CauseReplaced is a block of values that another takes the place of.
	CauseReplaced Cause = "replaced"
	// CauseTwoOwners is an object that two deployments make.
	CauseTwoOwners Cause = "two-owners"
	// CauseRetired is a value that only an earlier version reads.
	CauseRetired Cause = "retired"
)

// A Finding is one input and one cause, with every place that they hit.
type Finding struct {
	// ID depends on the target's name, the input, the subject and the cause, and not on the
	// witness, the seed or any line number.
	ID       string   `json:"id"`
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	// RankedBy names the rule that set the severity, and Check the check that found it.
	RankedBy string          `json:"rankedBy,omitempty"`
	Check    string          `json:"check,omitempty"`
	Stage    pipelines.Stage `json:"stage"`
	Cause    Cause           `json:"cause"`
	// Subject says what the finding is about where that is no input, such as a reference.
	Subject string `json:"subject,omitempty"`
	// Input is empty where the defaults fail.
	Input string `json:"input"`
	// Value is the witness: the input's value that shows the fault.
	Value any `json:"value"`
	// Via says how a number is delivered, where a pipeline has several ways.
	Via string `json:"via,omitempty"`
	// Domain names the domain that the witness is legal in.
	Domain string `json:"domain,omitempty"`
	// Needs holds the other inputs that must be set.
	Needs pipelines.Values `json:"needs"`
	// Before holds the steps that come before the witness, where one install does not show the fault.
	Before []Step `json:"before,omitempty"`
	// UpgradeFrom names the earlier version, for a fault between that and the target.
	UpgradeFrom string `json:"upgradeFrom,omitempty"`
	// Confirmed is true once the finding was replayed on the unmodified
	// pipeline, and the server was asked wherever it has a say.
	Confirmed bool   `json:"confirmed"`
	Message   string `json:"message"`
	// Advice says how to mend it, where the cause alone does not tell.
	Advice string `json:"advice,omitempty"`
	// Server is what the API server said or did.
	Server string `json:"serverSaid,omitempty"`
	// Reproduce is a shell command that shows the fault.
	Reproduce string `json:"reproduce"`
	// Dependency names the third party's package that holds every site. It is empty
	// if the defaults do not install: that is the target's fault, whoever wrote the line.
	Dependency string `json:"dependency,omitempty"`
	// Sites starts with those that the witness and Needs show.
	Sites []Site `json:"sites"`
}

// A Step is an install that comes before another. It finds what the earlier steps have stored.
type Step struct {
	// Values holds the inputs that this step sets otherwise than the last one. Nil stands for one that is not set yet.
	Values pipelines.Values `json:"values,omitempty"`
	// Revision names the version of the target. Empty means the one that is checked.
	Revision string `json:"revision,omitempty"`
}

// Request returns the request that shows the fault.
func (f Finding) Request() pipelines.Request {
	if f.Via == pipelines.AsGiven {
		return pipelines.Request{Values: f.Needs}
	}
	if f.Input == "" {
		return pipelines.Request{Values: f.Needs, Via: f.Via}
	}
	return pipelines.Request{Values: f.Needs.With(f.Input, f.Value), Via: f.Via}
}

// A Site is one place that a fault hits. It leaves out what cannot be known.
type Site struct {
	// File and Line are those of the action that printed the value. File is
	// relative to the target.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Given is true where File is the user's own, as it was named, or a flag.
	Given bool `json:"given,omitempty"`
	// Object is a kind.
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
	Want   any    `json:"want,omitempty"`
	Got    any    `json:"got,omitempty"`
	// Source is the line of File, and Rendered is the line of output that it became.
	Source   string `json:"source,omitempty"`
	Rendered string `json:"rendered,omitempty"`
	// Needs is set where this site shows only with other inputs than the finding's.
	Needs pipelines.Values `json:"needs,omitempty"`
	// Was is the place in the earlier version, for a fault between two.
	Was *Site `json:"was,omitempty"`
	// Other is the other end, for a fault between two objects.
	Other *Site `json:"other,omitempty"`
	// Origins lists the actions that the value went through, outermost first.
	Origins []pipelines.Origin `json:"-"`
}

// An Expectation is something that only the author knows, and that must hold
// for every input. With a Name, an object of this kind and name exists. With a
// Namespace, the named object, or else every object of the kind, is there.
type Expectation struct {
	Kind      string `json:"kind"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}
