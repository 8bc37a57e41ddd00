package fix

import (
	"regexp"
	"slices"
	"strings"
)

// A dialect is what an edit may use.
type dialect int

const (
	sprig dialect = iota
	// builtins is text/template with no other functions.
	builtins
	// html is html/template, which escapes whatever quotes an action prints.
	html
	envsubst
)

func (d dialect) opener() string {
	if d == envsubst {
		return "${"
	}
	return "{{"
}

type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }
func (s span) holds(at int) bool     { return s.start <= at && at < s.end }

// A change puts other text in place of a span.
type change struct {
	span
	with string
}

func (c change) apply(text string) string { return text[:c.start] + c.with + text[c.end:] }

// A role says what an action does to the output.
type role int

const (
	prints role = iota
	silent
	opens
	divides
	closes
)

// An action is a {{ ... }} or a ${...}. Its body lacks the delimiters, the trim
// markers and the space inside them.
type action struct {
	span
	body span
	role role
}

const goString = `"(?:[^"\\\n]|\\.)*"|` + "`[^`]*`" + `|'(?:[^'\\\n]|\\.)*'`

var (
	actionPattern   = regexp.MustCompile(`(?s)\{\{(?:-\s)?\s*(/\*.*?\*/|(?:` + goString + `|.)*?)\s*(?:\s-)?\}\}`)
	variablePattern = regexp.MustCompile(`\$\$|\$\{((?:[^{}]|\{[^{}]*\})*)\}`)
	assignment      = regexp.MustCompile(`^(\$\w+)\s*:?=\s*`)
	firstWord       = regexp.MustCompile(`^\w*`)
)

func scanActions(text string, d dialect) []action {
	pattern := actionPattern
	if d == envsubst {
		pattern = variablePattern
	}
	var actions []action
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if match[2] < 0 {
			continue
		}
		a := action{span: span{match[0], match[1]}, body: span{match[2], match[3]}}
		if d != envsubst {
			a.role = roleOf(a.body.of(text))
		}
		actions = append(actions, a)
	}
	return actions
}

func roleOf(body string) role {
	switch firstWord.FindString(body) {
	case "if", "with", "range", "define", "block":
		return opens
	case "else":
		return divides
	case "end":
		return closes
	case "break", "continue":
		return silent
	}
	if body == "" || strings.HasPrefix(body, "/*") || assignment.MatchString(body) {
		return silent
	}
	return prints
}

// The parser of text/template does not say where a node ends, which an edit has to know.
type (
	pipe    []command
	command []operand
	operand struct {
		span
		// inner is the pipe between parentheses, unless a field follows them.
		inner pipe
	}
)

var token = regexp.MustCompile(goString + `|[(|]|\)[.\w]*|[^\s()|]+`)

func parsePipe(text string, body span) pipe {
	var tokens []span
	for _, match := range token.FindAllStringIndex(body.of(text), -1) {
		tokens = append(tokens, span{body.start + match[0], body.start + match[1]})
	}
	var parse func() (p pipe, closer span)
	parse = func() (pipe, span) {
		p, closer := pipe{nil}, span{body.end, body.end}
		for len(tokens) > 0 {
			next := operand{span: tokens[0]}
			tokens = tokens[1:]
			if text[next.start] == ')' {
				closer = next.span
				break
			}
			switch next.of(text) {
			case "|":
				p = append(p, nil)
				continue
			case "(":
				inner, end := parse()
				if next.end = end.end; end.of(text) == ")" {
					next.inner = inner
				}
			}
			p[len(p)-1] = append(p[len(p)-1], next)
		}
		return slices.DeleteFunc(p, func(c command) bool { return len(c) == 0 }), closer
	}
	p, _ := parse()
	return p
}

// upTo returns the span of the commands from the first to the i'th.
func (p pipe) upTo(i int) span { return span{p[0][0].start, p[i][len(p[i])-1].end} }

func (p pipe) last() command { return p[len(p)-1] }

// walk visits the pipe and those inside it.
func (p pipe) walk(visit func(pipe)) {
	visit(p)
	for _, c := range p {
		for _, o := range c {
			if len(o.inner) > 0 {
				o.inner.walk(visit)
			}
		}
	}
}

// argument returns an expression in a form that a function can take.
func argument(expression string) string {
	if p := parsePipe(expression, span{0, len(expression)}); len(p) == 1 && len(p[0]) == 1 && !isFunction(expression) {
		return expression
	}
	return "(" + expression + ")"
}

var functionName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func isFunction(word string) bool {
	return functionName.MatchString(word) && word != "true" && word != "false" && word != "nil"
}

// A spot is a place in a template that a finding points to.
type spot struct {
	text    string
	dialect dialect
	at      int
	actions []action
	// mask is the text with a letter for each byte of an action that prints, and
	// a zero for each byte of any other, so that it can be read as YAML.
	mask string
}

func newSpot(text string, d dialect, at int) spot {
	s := spot{text: text, dialect: d, at: at, actions: scanActions(text, d)}
	mask := []byte(text)
	for _, a := range s.actions {
		for i := a.start; i < a.end; i++ {
			if mask[i] = 0; a.role == prints {
				mask[i] = 'x'
			}
		}
	}
	s.mask = string(mask)
	return s
}

// lineAround returns the line that holds an offset, without its ending.
func lineAround(text string, at int) span {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	return span{start, start + len(strings.TrimSuffix(line, "\r"))}
}

func (s spot) line() span { return lineAround(s.mask, s.at) }

func (s spot) within(outer span) []action {
	return slices.DeleteFunc(slices.Clone(s.actions), func(a action) bool { return !outer.holds(a.start) })
}

// printer returns the action at the spot, if there is one and it prints.
func (s spot) printer() (action, bool) {
	i := slices.IndexFunc(s.actions, func(a action) bool { return a.holds(s.at) && a.role == prints })
	if i < 0 {
		return action{}, false
	}
	return s.actions[i], true
}

// expression returns what an action prints, in a form that can be piped on.
func (s spot) expression(a action) string {
	body := a.body.of(s.text)
	if !s.callsTemplate(a) {
		return body
	}
	name := parsePipe(s.text, a.body)[0][1]
	data := strings.TrimSpace(s.text[name.end:a.body.end])
	if data == "" {
		data = "nil"
	}
	return "include " + name.of(s.text) + " " + argument(data)
}

func (s spot) callsTemplate(a action) bool {
	return s.dialect != envsubst && firstWord.FindString(a.body.of(s.text)) == "template"
}

// lastFunction returns the first word of an action's last command.
func (s spot) lastFunction(a action) string { return parsePipe(s.text, a.body).last()[0].of(s.text) }
