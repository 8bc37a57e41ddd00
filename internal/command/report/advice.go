package report

import (
	"strings"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// tasks says in a few words what each cause asks of a maintainer.
var tasks = map[properties.Cause]string{
	properties.CauseUnquoted:      "quote values that reach YAML bare",
	properties.CauseStrayQuotes:   "keep quotes out of values",
	properties.CauseUnindented:    "indent values of several lines",
	properties.CauseNumberFormat:  "print whole numbers as integers",
	properties.CauseEscaped:       "stop escaping values as HTML",
	properties.CauseSubstituted:   "protect variables meant for the container",
	properties.CauseZeroAsUnset:   "let false and 0 through",
	properties.CauseWrongType:     "give fields the type in their schema",
	properties.CauseLayout:        "mend indentation and misplaced keys",
	properties.CauseEngine:        "mend templates that fail to render",
	properties.CauseInvalid:       "build only what the server accepts",
	properties.CauseUnknownAPI:    "use APIs that the server has",
	properties.CauseInstaller:     "write what the installer takes",
	properties.CauseWarned:        "heed the server's warnings",
	properties.CauseRepeated:      "write each key and name once",
	properties.CausePlacement:     "move names and namespaces together",
	properties.CauseMiswired:      "point references at what is rendered",
	properties.CauseUnmade:        "render an object wherever it is referred to",
	properties.CauseWideSelector:  "let each selector match only its own pods",
	properties.CauseNoPod:         "write workloads whose pods the server accepts",
	properties.CauseSharedName:    "give each release its own names",
	properties.CauseProperty:      "make your own properties hold",
	properties.CauseMapOrder:      "sort what is built from a map",
	properties.CauseRestless:      "write only what has changed",
	properties.CauseEdit:          "follow every legal edit",
	properties.CauseDecoder:       "write what every decoder reads alike",
	properties.CauseNotUpgradable: "keep what cannot change the same",
	properties.CauseRegenerated:   "keep generated secrets across upgrades",
	properties.CauseAbandoned:     "keep what holds data across upgrades",
	properties.CauseRetired:       "read or refuse the values of the earlier version",

	"shared-map": "copy a shared map before merging into it",
	"unread":     "use or remove values that nothing reads",
	"misnested":  "close blocks that hold unrelated values",
	"missed":     "let values reach every pod",
	"unmatched":  "aim patches and variables at something",
	"dead-key":   "correct keys that nothing reads",
	"waiting":    "turn on what your values wait for",
	"needless":   "remove values that change nothing",
	"overridden": "remove values that a later one replaces",
	"retyped":    "write values in the type that you mean",
	"refused":    "give what the target asks for",

	properties.CauseNamesNothing:   "name what is there",
	properties.CauseUnbuilt:        "mend builds that fail",
	properties.CauseUnset:          "set each variable that is used",
	properties.CauseUnusedVariable: "use each variable that is set",
	properties.CauseReplaced:       "give values in one form",
	properties.CauseTwoOwners:      "give each object one owner",
}

func mendable(f located) bool { return f.target.Mends != nil && f.target.Mends(f.Finding.Finding) }

// advice says which edit usually mends a finding. Unlike an [Edit], it is not proved.
func (t *Target) advice(f *Finding, site properties.Site) string {
	if f.Advice != "" {
		return f.Advice
	}
	own := ""
	if t.Adviser != nil {
		own = t.Adviser.Advise(string(f.Cause), site.Source)
	}
	switch {
	case own != "":
		return own
	case f.Cause == properties.CauseEngine && (strings.Contains(f.Message, "nil pointer evaluating") || strings.Contains(f.Message, "can't evaluate field")):
		return "Inside with and range, reach the root through $; guard a parent that may be absent."
	case f.Cause == properties.CauseEngine && strings.Contains(f.Message, "panic: "):
		return "Handle the value where the code panics, or refuse it with a clear message."
	case f.Cause == properties.CauseInvalid && f.Domain == "":
		return "Change the field as the server's message says."
	case f.Cause == properties.CauseRepeated && f.Kind == properties.NameCollision:
		return "Give each object its own suffix, and shorten the name before the suffix is added."
	}
	return generalAdvice[f.Cause]
}

// generalAdvice holds in any language.
var generalAdvice = map[properties.Cause]string{
	properties.CauseUnquoted:     "Quote the value, or let a YAML or JSON encoder write it.",
	properties.CauseUnindented:   "Indent every line of the value, or write it as one quoted string.",
	properties.CauseNumberFormat: "Convert the number to an integer before it is printed.",
	properties.CauseEscaped:      "Render with text/template.",
	properties.CauseSubstituted:  "Write $${NAME} for a variable that must reach the container.",
	properties.CauseZeroAsUnset:  "Test whether the value is set, with a pointer for example, and not whether it is true.",
	properties.CauseWrongType:    "Quote the value if the field is text; remove the quotes if it is a number or a boolean.",
	properties.CauseLayout:       "Check the key's spelling, and indent it with spaces to the depth at which it belongs.",
	properties.CauseEngine:       "Convert the value to the type that the function takes, or refuse it with a clear message.",
	properties.CauseUnknownAPI:   "Use the apiVersion and kind that the server has.",
	properties.CauseInvalid:      "Make the result legal for every input (shorten it, replace characters), or refuse the input with a clear message.",
	properties.CauseRepeated:     "Write the key once: merge the maps before they are printed.",
	properties.CausePlacement:    "Build both from the same input, or fix both.",
	properties.CauseMiswired:     "Build both ends from the same helper or value.",
	properties.CauseUnmade:       "Put both ends under the same condition, or refuse the inputs with a clear message.",
	properties.CauseWideSelector: "Add a label that tells the pods apart. A workload's own selector cannot change in an upgrade.",
	properties.CauseNoPod:        "Change the workload as the server's message says. Cut a StatefulSet's name to 52 characters.",
	properties.CauseSharedName:   "Build the name from the release's name, and from its namespace too if the object has none.",
	properties.CauseDecoder:      "Write the value in the plain form of its type: text in quotes, whole numbers as digits.",
}
