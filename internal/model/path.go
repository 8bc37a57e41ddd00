package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to an input, or to a field of an object. Its text form is
// hosts[0].name, with awkward keys in quotes: labels["example.com/team"].
type Path []Step

// A Step is a map key, a list index, or the wildcard [*].
type Step struct {
	key   string
	index int
	kind  stepKind
}

type stepKind uint8

const (
	keyStep stepKind = iota
	indexStep
	wildcardStep
)

// maxIndex keeps a damaged name from allocating a huge list.
const maxIndex = 1 << 16

// Key returns the step's map key, if it is one.
func (s Step) Key() (string, bool) { return s.key, s.kind == keyStep }

// Index returns the step's list index, if it is one.
func (s Step) Index() (int, bool) { return s.index, s.kind == indexStep }

// Wildcard reports whether the step stands for every item of a list or a map.
func (s Step) Wildcard() bool { return s.kind == wildcardStep }

// Key returns a new path that goes on to a map key.
func (p Path) Key(key string) Path { return p.then(Step{key: key}) }

// Index returns a new path that goes on to a list item.
func (p Path) Index(i int) Path { return p.then(Step{index: i, kind: indexStep}) }

// Every returns a new path that goes on to every item of a list or a map.
func (p Path) Every() Path { return p.then(Step{kind: wildcardStep}) }

// then allocates just the room that it needs, where append would double it.
func (p Path) then(step Step) Path { return append(append(make(Path, 0, len(p)+1), p...), step) }

// ParsePath reads the text form of a path.
func ParsePath(text string) (Path, error) {
	path := make(Path, 0, 1+strings.Count(text, ".")+strings.Count(text, "["))
	for rest := text; rest != "" || len(path) == 0; {
		step, tail, ok := cutStep(rest, len(path) == 0)
		if !ok {
			return nil, fmt.Errorf("%q is not a path such as image.tag or hosts[0].name", text)
		}
		path, rest = append(path, step), tail
	}
	return path, nil
}

func cutStep(text string, first bool) (step Step, rest string, ok bool) {
	if rest, ok := strings.CutPrefix(text, "[*]"); ok {
		return Step{kind: wildcardStep}, rest, true
	}
	if strings.HasPrefix(text, `["`) {
		quoted, err := strconv.QuotedPrefix(text[1:])
		if err != nil {
			return Step{}, "", false
		}
		key, err := strconv.Unquote(quoted)
		rest, closed := strings.CutPrefix(text[1+len(quoted):], "]")
		return Step{key: key}, rest, closed && err == nil
	}
	if inner, ok := strings.CutPrefix(text, "["); ok {
		digits, rest, closed := strings.Cut(inner, "]")
		i, err := strconv.Atoi(digits)
		return Step{index: i, kind: indexStep}, rest, closed && err == nil && i >= 0 && i < maxIndex
	}
	text, dotted := strings.CutPrefix(text, ".")
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	return Step{key: text[:end]}, text[end:], end > 0 && dotted != first
}

// String returns the text form that [ParsePath] reads.
func (p Path) String() string { return p.format(strconv.Quote) }

// Field returns the path as Kubernetes writes a field: labels[example.com/team].
func (p Path) Field() string { return p.format(func(key string) string { return key }) }

func (p Path) format(quote func(string) string) string {
	var text strings.Builder
	text.Grow(16 * len(p))
	for i, step := range p {
		switch {
		case step.kind == wildcardStep:
			text.WriteString("[*]")
		case step.kind == indexStep:
			text.WriteString("[" + strconv.Itoa(step.index) + "]")
		case step.key == "" || strings.ContainsFunc(step.key, needsBrackets):
			text.WriteString("[" + quote(step.key) + "]")
		default:
			if i > 0 {
				text.WriteByte('.')
			}
			text.WriteString(step.key)
		}
	}
	return text.String()
}

func needsBrackets(r rune) bool {
	return r == '.' || r == '[' || r == ']' || r == '"' || r == ' ' || r == '\t' || r == '\r' || r == '\n'
}

// HasPrefix reports whether p is prefix or lies below it. A wildcard in either
// matches any step.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.EqualFunc(p[:len(prefix)], prefix, func(a, b Step) bool {
		return a == b || a.Wildcard() || b.Wildcard()
	})
}

// LastKey returns the last map key of the path, or "" if it has none.
func (p Path) LastKey() string {
	for _, step := range slices.Backward(p) {
		if step.kind == keyStep {
			return step.key
		}
	}
	return ""
}

// Get returns the value at the path in a decoded document.
func (p Path) Get(document any) (any, bool) {
	for _, step := range p {
		var ok bool
		switch node := document.(type) {
		case map[string]any:
			document, ok = node[step.key]
			ok = ok && step.kind == keyStep
		case []any:
			if ok = step.kind == indexStep && step.index < len(node); ok {
				document = node[step.index]
			}
		}
		if !ok {
			return nil, false
		}
	}
	return document, true
}

// With returns a document that has value at the path. It copies the maps and
// lists on the way, makes those that are missing, and shares the rest.
// A wildcard stands for the first item of a list.
func (p Path) With(document, value any) any {
	if len(p) == 0 {
		return value
	}
	step := p[0]
	if step.kind == keyStep {
		old, _ := document.(map[string]any)
		node := make(map[string]any, len(old)+1)
		maps.Copy(node, old)
		node[step.key] = p[1:].With(old[step.key], value)
		return node
	}
	old, _ := document.([]any)
	node := make([]any, max(len(old), step.index+1))
	copy(node, old)
	node[step.index] = p[1:].With(node[step.index], value)
	return node
}

// Walk calls visit for each scalar, null, empty list and empty map in a decoded
// document, with map keys in sorted order. visit must copy a path that it keeps.
func Walk(document any, visit func(Path, any)) { walk(make(Path, 0, 16), document, visit) }

func walk(path Path, node any, visit func(Path, any)) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			walk(append(path, Step{key: key}), node[key], visit)
		}
		if len(node) > 0 {
			return
		}
	case []any:
		for i, item := range node {
			walk(append(path, Step{index: i, kind: indexStep}), item, visit)
		}
		if len(node) > 0 {
			return
		}
	}
	visit(path, node)
}
