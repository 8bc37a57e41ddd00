package fix

import (
	"slices"
	"strings"
)

// A subject is the input that an edit is for.
type subject struct {
	name          string
	witness, want any
	// usuallyText is true if the input's default is text.
	usuallyText bool
}

func (sub subject) isText() bool {
	_, ok := sub.witness.(string)
	return ok
}

// likeness counts the last keys that a field or a variable shares with the input's name.
func (sub subject) likeness(word string) int {
	ours, theirs := strings.Split(sub.name, "."), strings.Split(strings.TrimPrefix(word, "$"), ".")
	n := 0
	for n < len(ours) && n < len(theirs) && strings.EqualFold(ours[len(ours)-1-n], theirs[len(theirs)-1-n]) {
		n++
	}
	return n
}

// A reading is an operand that may hold the input, and the pipe that it is in.
type reading struct {
	span
	pipe     pipe
	likeness int
	// assigned is true in the action that gives a variable its value.
	assigned bool
}

// maxAssignments bounds the chain of variables that is followed.
const maxAssignments = 3

// readings returns the operands on the spot's line, and in the assignments that
// feed them, which may hold the input. The likeliest come first.
func (s spot) readings(sub subject) []reading {
	var found []reading
	var visit func(a action, depth int)
	visit = func(a action, depth int) {
		body := a.body
		body.start += len(assignment.FindString(body.of(s.text)))
		whole := parsePipe(s.text, body)
		whole.walk(func(p pipe) {
			for _, o := range slices.Concat(p...) {
				word := o.of(s.text)
				if o.inner != nil || !strings.ContainsAny(word[:1], ".$(") {
					continue
				}
				found = append(found, reading{o.span, whole, sub.likeness(word), depth > 0})
				if source, ok := s.assignmentOf(word, a.start); ok && depth < maxAssignments {
					visit(source, depth+1)
				}
			}
		})
	}
	if a, ok := s.printer(); ok {
		visit(a, 0)
	}
	for _, a := range s.within(s.line()) {
		if a.role == prints && !a.holds(s.at) {
			visit(a, 0)
		}
	}
	// A field of another name is another input, but a variable or the dot can be any.
	found = slices.DeleteFunc(found, func(r reading) bool {
		word := r.of(s.text)
		return r.likeness == 0 && word != "." && (strings.Contains(word, ".") || word == "$")
	})
	slices.SortStableFunc(found, func(a, b reading) int { return b.likeness - a.likeness })
	return found
}

// assignmentOf returns the last action before an offset that sets a variable.
func (s spot) assignmentOf(variable string, before int) (action, bool) {
	for _, a := range slices.Backward(s.actions) {
		if match := assignment.FindStringSubmatch(a.body.of(s.text)); a.start < before && match != nil && match[1] == variable {
			return a, true
		}
	}
	return action{}, false
}

// A carrier is the largest expression that still gives an operand's value as it is.
type carrier struct {
	span
	// piped is true if a command can follow it, and whole if none does.
	piped, whole bool
	// next is the function that takes its value.
	next string
}

var passOn = []string{"default", "coalesce", "required", "ternary", "or"}

func (s spot) carrier(p pipe, leaf span) carrier {
	function := func(i int) string { return p[i][0].of(s.text) }
	i := slices.IndexFunc(p, func(c command) bool { return c[len(c)-1].end >= leaf.end })
	o := p[i][slices.IndexFunc(p[i], func(o operand) bool { return o.holds(leaf.start) })]
	c := carrier{span: o.span}
	if o.span != leaf {
		if c = s.carrier(o.inner, leaf); !c.whole {
			return c
		}
	}
	if len(p[i]) > 1 && !slices.Contains(passOn, function(i)) {
		return carrier{span: c.span, piped: c.piped, next: function(i)}
	}
	for i+1 < len(p) && slices.Contains(passOn, function(i+1)) {
		i++
	}
	c = carrier{span: p.upTo(i), piped: true, whole: i == len(p)-1}
	if !c.whole {
		c.next = function(i + 1)
	}
	return c
}

// replaced puts an expression in the carrier's place.
func (c carrier) replaced(expression string) change {
	if !c.piped {
		expression = "(" + expression + ")"
	}
	return change{c.span, expression}
}
