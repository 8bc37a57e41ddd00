package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// why says which rule of YAML, Go or Kubernetes is at work.
func why(f *Finding, site properties.Site) string {
	switch f.Cause {
	case properties.CauseUnquoted:
		return whyUnquoted(f, site)
	case properties.CauseUnindented:
		return "Only the first line of the value is indented, so YAML ends the block at the second."
	case properties.CauseNumberFormat:
		if strings.Contains(literal(site.Got)+site.Rendered, "%!") {
			return "The printf verb does not fit the value's type, so Go prints its complaint in place of the value."
		}
		return "The number arrives as a float64, which Go prints with an exponent from 1000000 on: 1e+06."
	case properties.CauseEscaped:
		return "html/template escapes +, <, >, & and quotes in every value that it prints."
	case properties.CauseSubstituted:
		return "The substitution replaces every ${NAME}, also one that is meant for the container, and an unset one becomes empty."
	case properties.CauseZeroAsUnset:
		if f.Value == nil {
			return "The server drops a null from a field that is not nullable, and then fills in the default."
		}
		return "default, or, if and with cannot tell false or 0 from a value that is not set."
	case properties.CauseWrongType:
		return "Kubernetes does not convert between text, numbers and booleans: a field takes the type in its schema."
	case properties.CauseLayout:
		if f.Kind == properties.FieldPruned {
			return "The server keeps only the fields that the schema has at that place."
		}
		return "In YAML, indentation alone decides which mapping a key belongs to."
	case properties.CauseInvalid:
		if f.Domain == "" {
			return ""
		}
		return "The input is legal, but what is built from it breaks a stricter rule."
	case properties.CauseRepeated:
		if f.Kind == properties.NameCollision {
			return "Kind, namespace and name identify an object, so the second one replaces the first, or is refused."
		}
		return "Strict readers such as kustomize refuse a key that is written twice; the others keep only the last."
	case properties.CausePlacement:
		return "One name or namespace follows the input, and another that must match it does not."
	case properties.CauseDecoder:
		return "Programs that use different decoders see different objects."
	}
	return ""
}

var octal = regexp.MustCompile(`^[-+]?0[0-7]+$`)

func whyUnquoted(f *Finding, site properties.Site) string {
	text, ok := site.Want.(string)
	if !ok {
		if text, ok = f.Value.(string); !ok && f.Value != nil {
			text = literal(f.Value)
		}
	}
	short := clip(text, shortWidth)
	line := strings.TrimSpace(site.Rendered)
	_, gotText := site.Got.(string)
	switch {
	case strings.HasSuffix(line, `"`) && strings.ContainsAny(text, `"\`):
		return `Quotes written by hand escape nothing: between them, " ends the text and \ starts an escape.`
	case strings.HasSuffix(line, "'") && strings.Contains(text, "'"):
		return "Single quotes escape nothing: a ' in the value ends the text."
	case model.TypeName(site.Got) == "a boolean":
		return fmt.Sprintf("Without quotes, YAML reads %s as the boolean %v.", short, site.Got)
	case model.TypeName(site.Got) == "a number" && octal.MatchString(text):
		return fmt.Sprintf("Without quotes, YAML reads %s as an octal number: %s.", short, literal(site.Got))
	case model.TypeName(site.Got) == "a number":
		return fmt.Sprintf("Without quotes, YAML reads %s as the number %s.", short, literal(site.Got))
	case site.Got == nil && (strings.EqualFold(text, "null") || text == "~"):
		return fmt.Sprintf("Without quotes, YAML reads %s as null.", short)
	case strings.Contains(text, "\n"):
		return "A line break in the value starts a new line of YAML."
	case strings.Contains(text, " #") || strings.HasPrefix(text, "#"):
		return "Without quotes, a # at the start or after a space begins a comment."
	case !gotText && (strings.Contains(text, ": ") || strings.HasSuffix(text, ":")):
		return "Without quotes, a colon before a space or at the end of a line makes a mapping."
	case text != strings.TrimSpace(text):
		return "Without quotes, YAML drops the space around a value."
	case text == "":
		return "Without quotes, an empty value is null."
	}
	if meaning, ok := indicators[text[0]]; ok {
		return fmt.Sprintf("Without quotes, a leading %c %s.", text[0], meaning)
	}
	return "Without quotes, YAML reads the value as syntax."
}

// indicators says what YAML makes of a character at the start of a plain scalar.
var indicators = map[byte]string{
	'*':  "refers to an anchor",
	'&':  "defines an anchor",
	'!':  "starts a tag",
	'[':  "starts a list",
	'{':  "starts a mapping",
	'|':  "starts a block",
	'>':  "starts a block",
	'"':  "starts quoted text",
	'\'': "starts quoted text",
	'%':  "is reserved",
	'@':  "is reserved",
	'`':  "is reserved",
}
