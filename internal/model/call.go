package model

import "regexp"

var (
	malformedCall = regexp.MustCompile(`wrong number of args for|can't give argument to non-function|is not a method but has arguments`)
	missingValue  = regexp.MustCompile(`invalid value; expected|expected string; got interface \{\}|index out of range`)
	rootInText    = regexp.MustCompile(`can't evaluate field (Values|Release|Chart|Capabilities|Template|Files) in type`)
	rootInMap     = regexp.MustCompile(`<\.(?:Values|Release|Chart|Capabilities|Template|Files)\.(\w+)[^>]*>: nil pointer evaluating interface \{\}\.(\w+)$`)
)

// FailsForAnyValue reports whether a render error is one that no value could avoid once
// the line is reached: a malformed call, or a look at the root where the dot is something else.
func FailsForAnyValue(message string) bool {
	lost := rootInMap.FindStringSubmatch(message)
	return malformedCall.MatchString(message) || rootInText.MatchString(message) || lost != nil && lost[1] == lost[2]
}

// LacksValue reports whether a render error says that a function was given a null, or too short a list.
func LacksValue(message string) bool { return missingValue.MatchString(message) }
