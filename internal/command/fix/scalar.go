package fix

import (
	"regexp"
	"slices"
	"strings"
)

const yamlQuoted = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`

// These read a spot's mask, where \x00 is an action that prints nothing.
var (
	itemLead     = regexp.MustCompile(`^[\x00 \t]*(?:-[ \t][\x00 \t]*)*`)
	keyLead      = regexp.MustCompile(`^(` + yamlQuoted + `|[^"'\[{#][^#]*?) *:(?:[ \t]|$)[\x00 \t]*(?:[&!]\S+ +)*`)
	quotedScalar = regexp.MustCompile(`^(?:` + yamlQuoted + `)`)
	flowScalar   = regexp.MustCompile(yamlQuoted + `|[^\s\x00,\[\]{}:"'](?:[^,\[\]{}:]|:[^\s,\]}])*`)
)

// scalar returns the key, value or item that holds the spot, with its quotes.
func (s spot) scalar() (span, bool) {
	line := s.line()
	rest := span{line.start + len(itemLead.FindString(line.of(s.mask))), line.end}
	if key := keyLead.FindStringSubmatchIndex(rest.of(s.mask)); key != nil {
		if name := (span{rest.start, rest.start + key[3]}); name.holds(s.at) {
			return s.alternative(name), true
		}
		rest.start += key[1]
	}
	text := rest.of(s.mask)
	switch quoted := quotedScalar.FindString(text); {
	case quoted != "":
		rest.end = rest.start + len(quoted)
		return rest, rest.holds(s.at)
	case strings.HasPrefix(text, "["), strings.HasPrefix(text, "{"):
		for _, match := range flowScalar.FindAllStringIndex(text, -1) {
			if item := (span{rest.start + match[0], rest.start + match[1]}); item.holds(s.at) {
				return s.alternative(item), true
			}
		}
		return span{}, false
	case text == "", strings.ContainsAny(text[:1], `"'|>#`):
		return span{}, false
	}
	plain, _, _ := strings.Cut(text, " #")
	rest.end = rest.start + len(plain)
	return s.alternative(rest), rest.holds(s.at)
}

// alternative trims a plain scalar. Where each branch of an if prints the whole
// of it, it keeps only the spot's branch.
func (s spot) alternative(scalar span) span {
	scalar = s.trimmed(scalar)
	inner := s.within(scalar)
	if slices.ContainsFunc(inner, func(a action) bool { return a.role == opens || a.role == closes }) {
		return scalar
	}
	for _, a := range inner {
		if a.role == divides && a.end <= s.at {
			scalar.start = a.end
		} else if a.role == divides {
			scalar.end = min(scalar.end, a.start)
		}
	}
	return s.trimmed(scalar)
}

func (s spot) trimmed(scalar span) span {
	const blank = "\x00 \t"
	text := strings.TrimLeft(scalar.of(s.mask), blank)
	start := scalar.end - len(text)
	return span{start, start + len(strings.TrimRight(text, blank))}
}

// balanced widens a scalar by the if and end around it, so that it holds whole blocks.
func (s spot) balanced(scalar span) (span, bool) {
	depth, lowest := 0, 0
	for _, a := range s.within(scalar) {
		switch a.role {
		case opens:
			depth++
		case divides:
			lowest = min(lowest, depth-1)
		case closes:
			depth--
			lowest = min(lowest, depth)
		case prints, silent:
		}
	}
	unopened, unclosed := -lowest, depth-lowest
	for _, a := range slices.Backward(s.actions) {
		if unopened > 0 && a.role == opens && a.end == scalar.start {
			scalar.start, unopened = a.start, unopened-1
		}
	}
	for _, a := range s.actions {
		if unclosed > 0 && a.role == closes && a.start == scalar.end {
			scalar.end, unclosed = a.end, unclosed-1
		}
	}
	return scalar, unopened == 0 && unclosed == 0
}

// content returns a scalar without its quotes, and the quote that it had.
func (s spot) content(scalar span) (inside span, quote string) {
	if text := scalar.of(s.mask); text != "" && quotedScalar.FindString(text) == text {
		return span{scalar.start + 1, scalar.end - 1}, text[:1]
	}
	return scalar, ""
}

// pieces cuts a span into its actions, and the one more texts around them.
func (s spot) pieces(whole span) (texts []string, actions []action) {
	at, actions := whole.start, s.within(whole)
	for _, a := range actions {
		texts, at = append(texts, s.text[at:a.start]), a.end
	}
	return append(texts, s.text[min(at, whole.end):whole.end]), actions
}
