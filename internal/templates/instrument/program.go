// Package instrument puts probes into template parse trees, to count branches,
// to stop a render that runs away, and to trace what each action printed.
//
// A probe is a text node of length zero. It prints nothing, needs no template
// function, and is recognised by the writer that [Run.Capture] hands out. All
// state is in the [Run], so any number of renders may share the trees, under
// text/template or html/template. Copying a tree, as html/template's Clone does,
// disarms its probes.
package instrument

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Source is a parse tree and the text that it was parsed from.
type Source struct {
	Tree *parse.Tree
	// File names the text in branches and origins.
	File string
	// Text is the whole text given to Parse, also for the tree of a define.
	Text string
	// Left and Right are the delimiters. Empty means "{{" and "}}".
	Left, Right string
}

// A Program is a set of trees with probes in them.
type Program struct {
	// Branches are ordered by file and position. Their Ways are left empty.
	Branches []model.Branch
	// Bodies holds the body of each of Branches.
	Bodies []*parse.ListNode

	probes []*probe
}

type probeKind uint8

const (
	branchProbe probeKind = iota
	textProbe
	printProbe
	assignProbe
	enterProbe
	leaveProbe
)

const tagSize = 4

type probe struct {
	// tag holds the probe's index. It is the hidden capacity of the node's text.
	tag    [tagSize]byte
	kind   probeKind
	source *Source
	pos    int
	branch int
	// variable is what an assignProbe's action sets.
	variable string
}

type branch struct {
	probe   *probe
	body    *parse.ListNode
	keyword string
}

// New changes the trees in place. Call it once for a tree, before the tree is
// first executed.
func New(sources []Source) *Program {
	p := &Program{}
	var branches []branch
	seen := map[*parse.Tree]bool{}
	for _, source := range sources {
		if source.Tree == nil || seen[source.Tree] {
			continue
		}
		seen[source.Tree] = true
		source.Left, source.Right = cmp.Or(source.Left, "{{"), cmp.Or(source.Right, "}}")
		w := rewriter{program: p, source: &source}
		w.list(source.Tree.Root)
		branches = append(branches, w.branches...)
	}
	slices.SortStableFunc(branches, func(a, b branch) int {
		return cmp.Or(cmp.Compare(a.probe.source.File, b.probe.source.File), cmp.Compare(a.probe.pos, b.probe.pos))
	})
	for i, b := range branches {
		b.probe.branch = i
		source := b.probe.source
		p.Branches = append(p.Branches, model.Branch{File: source.File, Line: source.line(b.probe.pos), Keyword: b.keyword})
		p.Bodies = append(p.Bodies, b.body)
	}
	return p
}

// Bound lets a [Run] stop a tree that belongs to no [Program], such as one
// parsed during the render. Its branches are not counted, nor its actions traced.
func Bound(tree *parse.Tree) {
	var bound func(list *parse.ListNode)
	bound = func(list *parse.ListNode) {
		if list == nil {
			return
		}
		// Any write, even an empty one, makes the run look at its limits.
		nodes := []parse.Node{&parse.TextNode{NodeType: parse.NodeText}}
		for _, node := range list.Nodes {
			if b, _ := branchOf(node); b != nil {
				bound(b.List)
				bound(b.ElseList)
			}
			nodes = append(nodes, bracketed(node)...)
		}
		list.Nodes = nodes
	}
	if tree != nil {
		bound(tree.Root)
	}
}

// probeOf returns the probe whose node wrote text, or nil.
func (p *Program) probeOf(text []byte) *probe {
	if cap(text) != tagSize {
		return nil
	}
	tag := text[:tagSize]
	if i := binary.LittleEndian.Uint32(tag); uint64(i) < uint64(len(p.probes)) && &p.probes[i].tag[0] == &tag[0] {
		return p.probes[i]
	}
	return nil
}

type rewriter struct {
	program  *Program
	source   *Source
	branches []branch
}

func (w *rewriter) probe(kind probeKind, pos parse.Pos) (*probe, parse.Node) {
	p := &probe{kind: kind, source: w.source, pos: min(int(pos), len(w.source.Text))}
	binary.LittleEndian.PutUint32(p.tag[:], uint32(len(w.program.probes)))
	w.program.probes = append(w.program.probes, p)
	return p, &parse.TextNode{NodeType: parse.NodeText, Text: p.tag[:0]}
}

func (w *rewriter) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	nodes := make([]parse.Node, 0, 2*len(list.Nodes))
	mark := func(kind probeKind, node parse.Node) *probe {
		p, marker := w.probe(kind, node.Position())
		nodes = append(nodes, marker)
		return p
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			mark(textProbe, node)
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				mark(printProbe, node)
			} else {
				mark(assignProbe, node).variable = node.Pipe.Decl[0].Ident[0]
			}
		case *parse.TemplateNode:
			mark(enterProbe, node)
		}
		if b, keyword := branchOf(node); b != nil {
			// Helpers that the condition calls must not pass for the previous action's.
			if assigned := mark(assignProbe, node); len(b.Pipe.Decl) > 0 {
				assigned.variable = b.Pipe.Decl[len(b.Pipe.Decl)-1].Ident[0]
			}
			w.branch(b, keyword)
		}
		nodes = append(nodes, bracketed(node)...)
		if node.Type() == parse.NodeTemplate {
			mark(leaveProbe, node)
		}
	}
	list.Nodes = nodes
}

func (w *rewriter) branch(node *parse.BranchNode, keyword string) {
	w.body(node.List, keyword, node.Pos)
	switch {
	case node.ElseList == nil:
	case w.chained(node.ElseList):
		w.list(node.ElseList)
	default:
		w.body(node.ElseList, "else", parse.Pos(w.source.elseBefore(int(node.ElseList.Pos))))
	}
}

func (w *rewriter) body(list *parse.ListNode, keyword string, pos parse.Pos) {
	w.list(list)
	p, marker := w.probe(branchProbe, pos)
	list.Nodes = slices.Insert(list.Nodes, 0, marker)
	w.branches = append(w.branches, branch{probe: p, body: list, keyword: keyword})
}

// chained reports whether the list stands for an "else if" or an "else with".
func (w *rewriter) chained(list *parse.ListNode) bool {
	if len(list.Nodes) != 1 {
		return false
	}
	b, _ := branchOf(list.Nodes[0])
	return b != nil && w.source.isElse(w.source.actionStart(int(b.Pos)))
}

func branchOf(node parse.Node) (*parse.BranchNode, string) {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode, "if"
	case *parse.WithNode:
		return &node.BranchNode, "with"
	case *parse.RangeNode:
		return &node.BranchNode, "range"
	}
	return nil, ""
}

func (s *Source) line(pos int) int { return 1 + strings.Count(s.Text[:pos], "\n") }

// actionStart returns the offset of the last left delimiter before pos.
func (s *Source) actionStart(pos int) int {
	return max(0, strings.LastIndex(s.Text[:min(pos, len(s.Text))], s.Left))
}

// actionEnd returns the offset after the right delimiter of the action at pos.
func (s *Source) actionEnd(pos int) int {
	var quote byte
	for i := pos; i < len(s.Text); i++ {
		switch c := s.Text[i]; {
		case quote == 0 && strings.HasPrefix(s.Text[i:], s.Right):
			return i + len(s.Right)
		case quote == 0 && (c == '"' || c == '`' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		case c == '\\' && quote != '`':
			i++
		}
	}
	return len(s.Text)
}

func (s *Source) isElse(start int) bool {
	return strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(s.Text[start:], s.Left), "- \t\r\n"), "else")
}

func (s *Source) elseBefore(pos int) int {
	start := s.actionStart(pos)
	for start > 0 && !s.isElse(start) {
		start = s.actionStart(start)
	}
	return start
}
