// Package advice says how a fault is usually mended in a template's own language.
// Causes go by their names in reports.
package advice

import (
	"regexp"
	"strings"
)

// An Adviser is a pipeline that has its own words for some causes.
type Adviser interface {
	// Advise returns a sentence for a cause on a line of source, or "" for the general one.
	Advise(cause, source string) string
}

// Go is the advice for a template with Go's built-in functions alone.
func Go(cause, _ string) string {
	if cause == "unquoted" {
		return `Quote the whole value: {{ printf "%q" ... }}. Under html/template, write the quotes around the action.`
	}
	return ""
}

// Sprig is the advice for a template with sprig's functions.
func Sprig(cause, source string) string {
	switch cause {
	case "unquoted":
		return quoting(source)
	case "unindented":
		return "Indent every line of the value: {{- ... | nindent N }} below the |, or print it with quote."
	case "number-format":
		return "Convert before printing: int64 for a whole number, toString for the %s of a printf."
	case "zero-as-unset":
		return `Keep the default in values.yaml, or test for absence: if not (kindIs "invalid" ...), or hasKey.`
	}
	return ""
}

// wholeAction matches a line whose value is one action, with or without quotes around it.
var wholeAction = regexp.MustCompile(`^((?:- )?(?:[^{}\s]+: +)?)(["']?)\{\{ *([^{}]*?) *\}\}(["']?)$`)

func quoting(source string) string {
	// A line that is only an action prints a block, which quote would flatten.
	if m := wholeAction.FindStringSubmatch(strings.TrimSpace(source)); m != nil && m[1] != "" && m[2] == m[4] &&
		!strings.HasPrefix(m[3], "-") && !strings.HasSuffix(m[3], "-") && !strings.HasSuffix(m[3], " quote") {
		action := strings.TrimSuffix(m[3], " | squote")
		// The output of the template action cannot be piped.
		if call, ok := strings.CutPrefix(action, "template "); ok {
			action = "include " + call
		}
		return "Quote it: " + m[1] + "{{ " + action + " | quote }}"
	}
	return `Quote the whole value: {{ ... | quote }}, or {{ printf "...%v" ... | quote }} where it is part of other text.`
}
