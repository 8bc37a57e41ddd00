package fix

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// quotings lists the ways to make the scalar at a spot arrive as text, the most usual first.
func quotings(s spot, _ subject) []change {
	scalar, ok := s.scalar()
	if !ok {
		return nil
	}
	inside, quote := s.content(scalar)
	var forms []string
	texts, actions := s.pieces(inside)
	if len(actions) == 1 && inside == actions[0].span && s.dialect != envsubst {
		a := actions[0]
		switch last := parsePipe(s.text, a.body).last(); {
		case quote == "" && quotes(last, s.text):
			return nil
		case last[0].of(s.text) == "squote":
			return []change{{last[0].span, "quote"}}
		}
		// The author's spacing and trim markers stay.
		left, right := s.text[a.start:a.body.start], s.text[a.body.end:a.end]
		for _, body := range s.quoters(s.expression(a), actions, quote != "") {
			forms = append(forms, left+body+right)
		}
	} else {
		for _, expression := range s.joined(texts, actions, quote) {
			// The result is always text, which the first way to quote serves.
			if bodies := s.quoters(expression, actions, false); len(bodies) > 0 {
				forms = append(forms, "{{ "+bodies[0]+" }}")
			}
		}
	}
	var changes []change
	for _, form := range forms {
		changes = append(changes, change{scalar, form})
	}
	if whole, ok := s.balanced(scalar); ok && quote == "" {
		changes = append(changes, s.enclosed(whole, `"`, `\`, `\\`, `"`, `\"`), s.enclosed(whole, `'`, `'`, `''`))
	}
	return changes
}

func quotes(last command, text string) bool {
	return slices.Contains([]string{"quote", "toYaml", "toJson", "toRawJson"}, last[0].of(text)) ||
		len(last) > 1 && last[0].of(text) == "printf" && last[1].of(text) == `"%q"`
}

// quoters returns the bodies of actions that print an expression as one scalar.
func (s spot) quoters(expression string, actions []action, hadQuotes bool) []string {
	switch {
	case s.dialect == sprig:
	case s.dialect != builtins || slices.ContainsFunc(actions, s.callsTemplate):
		return nil
	case argument(expression) == expression:
		return []string{`printf "%q" ` + expression}
	default:
		return []string{expression + ` | printf "%q"`}
	}
	if hadQuotes {
		// Between the author's quotes a null is "", and quote would keep it null. cat makes it "".
		return []string{expression + " | quote", expression + " | cat | quote"}
	}
	// toJson leaves a number one. toYaml also leaves a plain word, and so its checksum, as it is. with keeps "" a null.
	bodies := []string{expression + " | quote", expression + " | toJson", expression + " | toYaml"}
	if strings.HasPrefix(expression, "include ") {
		bodies = append(bodies, expression+" | trim | quote")
	}
	if len(actions) == 1 {
		bodies = append(bodies, "with "+expression+" }}{{ quote . }}{{ end")
	}
	return bodies
}

// isText matches the expressions that always give a string.
var isText = regexp.MustCompile(`^(?:include [^|]*|\$?\.(?:Release\.(?:Name|Namespace|Service)|Chart\.(?:Name|Version|AppVersion)))$`)

// joined returns the ways to make one expression of a scalar of text and actions.
func (s spot) joined(texts []string, actions []action, quote string) []string {
	if len(actions) == 0 || s.dialect == envsubst {
		return nil
	}
	var format, arguments, items string
	for i, text := range texts {
		if quote != "" && yaml.Unmarshal([]byte(quote+text+quote), &text) != nil {
			return nil
		}
		if i > 0 && strings.HasSuffix(actions[i-1].of(s.text), "-}}") {
			text = strings.TrimLeft(text, " \t")
		}
		if i < len(actions) && strings.HasPrefix(actions[i].of(s.text), "{{- ") {
			text = strings.TrimRight(text, " \t")
		}
		format += strings.ReplaceAll(text, "%", "%%")
		if text != "" {
			items += " " + strconv.Quote(text)
		}
		if i == len(actions) {
			break
		}
		if actions[i].role != prints {
			return nil
		}
		expression, verb := s.expression(actions[i]), "%v"
		if isText.MatchString(expression) {
			verb = "%s"
		}
		format, arguments, items = format+verb, arguments+" "+argument(expression), items+" "+argument(expression)
	}
	ways := []string{"printf " + strconv.Quote(format) + arguments}
	if s.dialect == sprig {
		// printf writes a null as <nil>, and join leaves it out.
		ways = append(ways, "list"+items+` | join ""`)
	}
	return ways
}

// enclosed writes quotes around a plain scalar, and escapes its own text.
func (s spot) enclosed(scalar span, quote string, escapes ...string) change {
	texts, actions := s.pieces(scalar)
	with, escape := quote, strings.NewReplacer(escapes...)
	for i, a := range actions {
		with += escape.Replace(texts[i]) + a.of(s.text)
	}
	return change{scalar, with + escape.Replace(texts[len(actions)]) + quote}
}

// unquotings lists the ways to take the quotes off a number or a boolean.
func unquotings(s spot, _ subject) []change {
	scalar, ok := s.scalar()
	if !ok {
		return nil
	}
	if inside, quote := s.content(scalar); quote != "" {
		return []change{{scalar, inside.of(s.text)}}
	}
	a, ok := s.printer()
	if !ok || s.dialect == envsubst {
		return nil
	}
	switch p := parsePipe(s.text, a.body); {
	case !slices.Contains([]string{"quote", "squote"}, s.lastFunction(a)):
	case len(p) > 1 && len(p.last()) == 1:
		return []change{{a.body, p.upTo(len(p) - 2).of(s.text)}}
	case len(p) == 1 && len(p[0]) == 2:
		return []change{{a.body, p[0][1].of(s.text)}}
	}
	return nil
}

// escapings keeps the variables of a line, which are meant for the container, from the substitution.
func escapings(s spot, sub subject) []change {
	meant, _ := sub.want.(string)
	texts, actions := s.pieces(s.line())
	with := texts[0]
	for i, a := range actions {
		if strings.Contains(meant, a.of(s.text)) {
			with += "$"
		}
		with += a.of(s.text) + texts[i+1]
	}
	if s.dialect != envsubst || with == s.line().of(s.text) {
		return nil
	}
	return []change{{s.line(), with}}
}
