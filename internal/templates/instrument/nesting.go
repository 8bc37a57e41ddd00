package instrument

import (
	"fmt"
	"text/template/parse"
)

// These limits end a template action that calls itself. Go stops one only after
// 100,000 calls, and its error then rises in a time that grows with the square
// of the ranges that are open.
const (
	maxCalls  = 10_000
	maxRanges = 1000
)

// A bracket is a probe that stands before or after a template action or a range.
// All trees share the same four.
type bracket struct {
	tag           [1]byte
	calls, ranges int
}

var brackets = [...]bracket{{calls: 1}, {calls: -1}, {ranges: 1}, {ranges: -1}}

func (b *bracket) node() parse.Node {
	return &parse.TextNode{NodeType: parse.NodeText, Text: b.tag[:0]}
}

// bracketed returns a node, between its brackets if it nests.
func bracketed(node parse.Node) []parse.Node {
	switch node.(type) {
	case *parse.TemplateNode:
		return []parse.Node{brackets[0].node(), node, brackets[1].node()}
	case *parse.RangeNode:
		return []parse.Node{brackets[2].node(), node, brackets[3].node()}
	}
	return []parse.Node{node}
}

// nest counts the bracket that wrote text, if one did.
func (w *writer) nest(text []byte) error {
	for i := range brackets {
		if b := &brackets[i]; cap(text) == len(b.tag) && &text[:1][0] == &b.tag[0] {
			w.calls, w.ranges = w.calls+b.calls, w.ranges+b.ranges
		}
	}
	switch {
	case w.calls > maxCalls:
		return fmt.Errorf("%w: templates are nested more than %d deep", ErrLimit, maxCalls)
	case w.ranges > maxRanges:
		return fmt.Errorf("%w: templates are nested more than %d ranges deep", ErrLimit, maxRanges)
	}
	return nil
}
