package model

import "strings"

// An Input is one thing that a user can set. Only Name is required.
type Input struct {
	// Name is a [Path] in its text form. A name with [*] in it describes every
	// item of a list or a map: "extraEnv[*].name".
	Name string
	// Default is the value that applies when the input is left alone, or nil.
	// Whole numbers are int64.
	Default any
	// MadeUp is true where nobody gave a default, and the pipeline chose one. The
	// server's refusal of it is then no finding.
	MadeUp bool
	// Origin is the line that gives the default, where that is known.
	Origin Origin
	// Domain names the input's domain where the pipeline knows it: "namespace".
	Domain string
	// Types are the types that a schema or a Go type allows. Zero allows all.
	Types Type
	// Enum lists the only values that a schema allows.
	Enum []any
	// Examples are values that the author shows, in a schema or a comment.
	Examples []any
	// Doc is the author's description.
	Doc string
	// Constant is true where only the program itself sets the input.
	Constant bool
	// Borrowed is true where only a third party's package offers and reads the input, or where it is a library's default for another.
	Borrowed bool
	// Ambient is true for a fact about the cluster or the run, which no user
	// picks. It is varied only to reach branches.
	Ambient bool

	// Uses says what the templates do with the input.
	Uses Use
	// Compared holds the constants that the templates compare the input with.
	Compared []any
	// Fragments holds the texts that the templates look for inside the input.
	Fragments []string
	// Keys holds the YAML keys under which the templates print the input.
	Keys []string
	// Demands holds the messages with which required asks for the input.
	Demands []string
	// Overruled is a line at which a template takes true in place of the input's false, if there is one.
	Overruled Origin
	// Ways holds one way to reach each of the first few places that use the input.
	Ways [][]Condition
}

// IsPlural reports whether an input's name is that of several things.
func IsPlural(name string) bool {
	return strings.HasSuffix(name, "s") && !strings.HasSuffix(name, "ss")
}

// A Type is a set of JSON types.
type Type uint8

// The JSON types. A schema's "number" is Integer|Float.
const (
	String Type = 1 << iota
	Integer
	Float
	Boolean
	List
	Map
)

// TypeOf returns the type of a decoded value, or zero for null.
func TypeOf(value any) Type {
	switch value.(type) {
	case string:
		return String
	case int64:
		return Integer
	case float64:
		return Float
	case bool:
		return Boolean
	case []any:
		return List
	case map[string]any:
		return Map
	}
	return 0
}

// Allows reports whether a value has one of the types. The empty set allows all.
func (t Type) Allows(value any) bool { return t == 0 || t&TypeOf(value) != 0 }

// A Use is a set of things that templates do with an input.
type Use uint16

// The uses of an input.
const (
	// Tested inputs decide an if or a with.
	Tested Use = 1 << iota
	// Printed inputs reach the output as text, whole or through functions.
	Printed
	// Serialized inputs reach the output through toYaml or toJson.
	Serialized
	// Ranged inputs are looped over, joined or concatenated.
	Ranged
	// Keyed inputs are used as maps: their keys are printed or looked up.
	Keyed
	// Templated inputs go through tpl.
	Templated
	// Required inputs go through required.
	Required
	// Counted inputs are converted to numbers, or compared with them.
	Counted
	// Versioned inputs are compared as semantic versions.
	Versioned
	// Indented inputs are printed as text through indent or nindent.
	Indented
	// Rewritten inputs go through a regular expression, and so are expected to have some format.
	Rewritten
)

// A Branch is the body of an if, else, with or range.
type Branch struct {
	File    string
	Line    int
	Keyword string
	// Ways are the known ways to reach the branch: all the conditions of any
	// one of them should do it. They are hints, and may be incomplete.
	Ways [][]Condition
	// Prints names the inputs that the body's own actions print, or assign to a variable.
	Prints []string
	// Borrowed is true for a branch of a third party's package.
	Borrowed bool
}

// A Condition is a demand on one input.
type Condition struct {
	// Input is an [Input.Name].
	Input string
	Test  Test
	// Not turns the demand round.
	Not bool
	// Value is the other operand, for the tests that have one.
	Value any
}

// A Test is what a [Condition] asks of an input.
type Test uint8

// The tests.
const (
	// Truthy holds for a value that is not false, zero or empty.
	Truthy Test = iota
	// Present holds for any value but null.
	Present
	// Equals holds for Value.
	Equals
	// Above holds for a number above Value.
	Above
	// Contains holds for a text or a list that has Value in it.
	Contains
	// IsType holds for a value of the [Type] in Value.
	IsType
	// InRange holds for a version that meets the constraint in Value.
	InRange
)

// TypeName names the type of a decoded value in a sentence.
func TypeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "a number"
}
