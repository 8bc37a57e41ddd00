package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	keyBefore   = regexp.MustCompile(`^([ -]*)[^\s#][^#]*: +$`)
	blockHeader = regexp.MustCompile(` \|(-?)([ \t]*\r?\n *)$`)
)

// indentings lists the ways to indent every line of what the action at a spot prints.
func indentings(s spot, sub subject) []change {
	a, ok := s.printer()
	if !ok || s.dialect == html || s.dialect == envsubst {
		return nil
	}
	line := s.line()
	before, expression := s.mask[line.start:a.start], s.expression(a)
	depth := len(before) - len(strings.TrimLeft(before, " "))
	alone := depth == len(before)
	if s.dialect == builtins {
		return s.inPlaceOfBlock(a)
	}
	if slices.Contains([]string{"indent", "nindent"}, s.lastFunction(a)) || strings.HasPrefix(a.of(s.text), "{{-") {
		return nil
	}
	block := strings.Contains(expression, "toYaml")
	below := func(start int, expression string, depth int) change {
		return change{span{start, a.body.end}, fmt.Sprintf("{{- %s | nindent %d", expression, depth)}
	}
	switch key := keyBefore.FindStringSubmatch(before); {
	case alone && depth > 0 && (block || !sub.isText()):
		return []change{below(a.start, expression, depth)}
	case key != nil && block:
		return []change{below(a.start, expression, len(key[1])+2)}
	case alone && depth > 0:
		// nindent takes only text. cat makes that of anything, and "" of a null.
		return []change{below(a.start, expression, depth), below(a.start, expression+" | cat", depth)}
	}
	return nil
}

// inPlaceOfBlock turns a block scalar that holds one action into a quoted one.
// It serves an engine that has no function to indent with.
func (s spot) inPlaceOfBlock(a action) []change {
	header := blockHeader.FindStringSubmatch(s.text[:a.start])
	if header == nil || s.callsTemplate(a) {
		return nil
	}
	body := `printf "%q" ` + argument(s.expression(a))
	if header[1] == "" {
		body = `printf "%v\n" ` + argument(s.expression(a)) + ` | printf "%q"`
	}
	return []change{{span{a.start - len(header[0]), a.end}, header[2] + "{{ " + body + " }}"}}
}
