package survey

import (
	"regexp"
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// noteOverruled notes the inputs that a value stands for, if it is a constant true where they are false.
func (w *walker) noteOverruled(v value, at parse.Node) {
	if !slices.ContainsFunc(v.terms, isTrue) {
		return
	}
	for _, t := range v.terms {
		if t.kind != input || t.stringified || len(t.path) == 0 || w.fact(t.path).overruled.Line > 0 {
			continue
		}
		known := assumption{input: t.path.String(), value: false, answers: map[*formula]*formula{}}
		if known.reduce(some(v, func(t term) *formula { return truthOf(isTrue(t)) })) == always {
			w.fact(t.path).overruled = originOf(w.frame.tree, at)
		}
	}
}

func isTrue(t term) bool { return t.kind == constant && (t.constant == true || t.constant == "true") }

// An assumption gives one input a value.
type assumption struct {
	input   string
	value   any
	answers map[*formula]*formula
}

// reduce returns what is left of a formula under the assumption.
func (a assumption) reduce(f *formula) *formula {
	if rest, ok := a.answers[f]; ok {
		return rest
	}
	parts := make([]*formula, len(f.parts))
	for i, part := range f.parts {
		parts[i] = a.reduce(part)
	}
	rest := f
	switch {
	case f.op == opAnd:
		rest = and(parts...)
	case f.op == opOr:
		rest = or(parts...)
	case f.op == opNot:
		rest = not(parts[0])
	case f.atom.Input == a.input:
		rest = truthOf(passes(f.atom.Condition, a.value))
	}
	a.answers[f] = rest
	return rest
}

var location = regexp.MustCompile(`^(.*):(\d+):\d+$`)

// originOf names the file as it was named to the parser.
func originOf(tree *parse.Tree, node parse.Node) model.Origin {
	where, _ := tree.ErrorContext(node)
	parts := location.FindStringSubmatch(where)
	if parts == nil {
		return model.Origin{}
	}
	line, _ := strconv.Atoi(parts[2])
	return model.Origin{File: parts[1], Line: line}
}
