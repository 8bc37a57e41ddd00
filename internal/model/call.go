package model

import "regexp"

var malformedCall = regexp.MustCompile(`wrong number of args for|can't give argument to non-function|is not a method but has arguments`)

// IsMalformedCall reports whether a render error is what text/template says of a call that no value could make right.
func IsMalformedCall(message string) bool { return malformedCall.MatchString(message) }
