package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// tasks says in a few words what each cause asks of a maintainer.
var tasks = map[properties.Cause]string{
	properties.CauseUnquoted:     "quote values that reach YAML bare",
	properties.CauseUnindented:   "indent values of several lines",
	properties.CauseNumberFormat: "print whole numbers as integers",
	properties.CauseEscaped:      "stop escaping values as HTML",
	properties.CauseSubstituted:  "protect variables meant for the container",
	properties.CauseZeroAsUnset:  "let false and 0 through",
	properties.CauseWrongType:    "give fields the type in their schema",
	properties.CauseLayout:       "mend indentation and misplaced keys",
	properties.CauseEngine:       "mend templates that fail to render",
	properties.CauseInvalid:      "build only what the server accepts",
	properties.CauseUnknownAPI:   "use APIs that the server has",
	properties.CauseInstaller:    "write what the installer takes",
	properties.CauseWarned:       "heed the server's warnings",
	properties.CauseRepeated:     "write each key and name once",
	properties.CausePlacement:    "move names and namespaces together",
	properties.CauseDecoder:      "write what every decoder reads alike",
}

// mendable reports whether the fix command knows edits for a finding's cause and pipeline.
func mendable(f located) bool {
	causes := []properties.Cause{properties.CauseUnquoted, properties.CauseUnindented, properties.CauseNumberFormat, properties.CauseZeroAsUnset}
	return f.Dependency == "" && slices.Contains(causes, f.Cause) &&
		slices.Contains([]string{"helm", "template", "gosource", "envsubst"}, f.target.Pipeline)
}

// advice says which edit usually mends a finding. Unlike an [Edit], it is not proved.
func advice(pipeline string, f *Finding, site properties.Site) string {
	sprig := pipeline == "helm" || pipeline == "template"
	plain := search.SameKind(pipeline, "crd")
	switch f.Cause {
	case properties.CauseUnquoted:
		return quoteAdvice(pipeline, site)
	case properties.CauseUnindented:
		if sprig {
			return "Indent every line of the value: {{- ... | nindent N }} below the |, or print it with quote."
		}
		return "Indent every line of the value, or write it as one quoted string."
	case properties.CauseNumberFormat:
		if sprig {
			return "Convert before printing: int64 for a whole number, toString for the %s of a printf."
		}
		return "Convert the number to an integer before it is printed."
	case properties.CauseEscaped:
		return "Render with text/template."
	case properties.CauseSubstituted:
		return "Write $${NAME} for a variable that must reach the container."
	case properties.CauseZeroAsUnset:
		if plain {
			return "Mark the field nullable: true, or remove its default."
		}
		if sprig {
			return `Keep the default in values.yaml, or test for absence: if not (kindIs "invalid" ...), or hasKey.`
		}
		return "Test whether the value is set, with a pointer for example, and not whether it is true."
	case properties.CauseWrongType:
		return "Quote the value if the field is text; remove the quotes if it is a number or a boolean."
	case properties.CauseLayout:
		if plain {
			return "Declare the field in the schema, or set x-kubernetes-preserve-unknown-fields: true on its parent."
		}
		return "Check the key's spelling, and indent it with spaces to the depth at which it belongs."
	case properties.CauseEngine:
		if strings.Contains(f.Message, "nil pointer") || strings.Contains(f.Message, "can't evaluate field") {
			return "Inside with and range, reach the root through $; guard a parent that may be absent."
		}
		return "Convert the value to the type that the function takes, or refuse it with a clear message."
	case properties.CauseUnknownAPI:
		if pipeline == "helm" {
			return "Use the apiVersion and kind that the server has, or choose by .Capabilities.APIVersions.Has."
		}
		return "Use the apiVersion and kind that the server has."
	case properties.CauseInvalid:
		if f.Domain == "" {
			return "Change the field as the server's message says."
		}
		return "Make the result legal for every input (shorten it, replace characters), or refuse the input with a clear message."
	case properties.CauseRepeated:
		if f.Kind == properties.NameCollision {
			return "Give each object its own suffix, and shorten the name before the suffix is added."
		}
		return "Write the key once: merge the maps before they are printed."
	case properties.CausePlacement:
		if pipeline == "kustomize" {
			return "Make the reference name an object of the kustomization, or set it with replacements."
		}
		return "Build both from the same input, or fix both."
	case properties.CauseDecoder:
		return "Write the value in the plain form of its type: text in quotes, whole numbers as digits."
	}
	return ""
}

// wholeAction matches a line whose value is one action, with or without quotes around it.
var wholeAction = regexp.MustCompile(`^((?:- )?(?:[^{}\s]+: +)?)(["']?)\{\{ *([^{}]*?) *\}\}(["']?)$`)

func quoteAdvice(pipeline string, site properties.Site) string {
	switch pipeline {
	case "helm", "template":
		// A line that is only an action prints a block, which quote would flatten.
		if m := wholeAction.FindStringSubmatch(strings.TrimSpace(site.Source)); m != nil && m[1] != "" && m[2] == m[4] &&
			!strings.HasPrefix(m[3], "-") && !strings.HasSuffix(m[3], "-") && !strings.HasSuffix(m[3], " quote") {
			action := strings.TrimSuffix(m[3], " | squote")
			// The output of the template action cannot be piped.
			if call, ok := strings.CutPrefix(action, "template "); ok {
				action = "include " + call
			}
			return "Quote it: " + m[1] + "{{ " + action + " | quote }}"
		}
		return `Quote the whole value: {{ ... | quote }}, or {{ printf "...%v" ... | quote }} where it is part of other text.`
	case "gosource", "func":
		return `Quote the whole value: {{ printf "%q" ... }}. Under html/template, write the quotes around the action.`
	case "envsubst":
		return `Put the quotes in a variable, as in ${quote}${NAME}${quote}. "${NAME}" does it too, but not under Flux, whose build drops them.`
	case "kustomize":
		return "Give the target field a quoted text value, so that the replacement keeps that type."
	}
	return "Quote the value, or let a YAML or JSON encoder write it."
}
