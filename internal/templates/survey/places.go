package survey

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// hole stands in a line for what an action prints.
const hole = "\x00"

// keyLine splits a line of YAML into its dashes, its key and the rest.
var keyLine = regexp.MustCompile(`^( *)((?:- +)*)(?:"([^"]*)"|'([^']*)'|([\w\x00][\w\x00./-]*)) *:(?:\s+(.*)|(\x00.*))?$`)

// A place is where in the YAML an action prints, as far as literal text shows.
type place struct {
	open []openKey
	// inline is true if the action goes on with a line, or starts the value of
	// the last key. Otherwise its output is shifted to column.
	inline bool
	column int
	item   bool
}

// An openKey is a key whose value has not ended.
type openKey struct {
	name   string // empty if an action prints it
	column int
	// item is true if the key lies in a list item, whose dash stands at dash.
	item bool
	dash int
	// taken is true once a value has begun on the key's line or deeper than it.
	taken bool
}

// surround puts the keys around the action in front of a source's own.
func (p place) surround(s *source) {
	column, item := p.column+s.column, p.item || s.item
	open := p.open
	if !p.inline {
		open = enclosing(open, column, item || len(s.keys) == 0)
	}
	var keys model.Path
	for _, key := range open {
		if key.name != "" {
			keys = keys.Key(key.name)
		}
	}
	s.keys, s.column, s.item = slices.Concat(keys, s.keys), column, item
	if len(open) > 0 {
		s.column, s.item = open[0].dash, open[0].item
	}
}

// enclosing returns the keys that text at a column lies under. A list may stand
// at its key's own column.
func enclosing(open []openKey, column int, maybeList bool) []openKey {
	for len(open) > 0 {
		last := open[len(open)-1]
		if last.column < column || last.column == column && maybeList && !last.taken {
			break
		}
		open = open[:len(open)-1]
	}
	return open
}

// A scanner follows the literal text of a template.
type scanner struct {
	open []openKey
	line string
	// bare is true while nothing has followed the last key.
	bare bool
}

func placesIn(tree *parse.Tree) map[parse.Node]place {
	places := map[parse.Node]place{}
	new(scanner).scan(tree.Root, places)
	return places
}

func (s *scanner) scan(nodes *parse.ListNode, places map[parse.Node]place) {
	for _, node := range nodes.Nodes {
		var fork *parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			for i, part := range strings.Split(string(node.Text), "\n") {
				if i > 0 {
					s.endLine()
				}
				s.line += part
			}
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				places[node] = s.action(node.Pipe)
			}
		case *parse.TemplateNode:
			places[node] = s.action(&parse.PipeNode{})
		case *parse.IfNode:
			fork = &node.BranchNode
		case *parse.WithNode:
			fork = &node.BranchNode
		case *parse.RangeNode:
			fork = &node.BranchNode
		}
		if fork != nil {
			other := *s
			s.scan(fork.List, places)
			if fork.ElseList != nil {
				other.scan(fork.ElseList, places)
			}
		}
	}
}

func (s *scanner) endLine() {
	line := strings.TrimRight(s.line, " \t\r")
	s.line = ""
	text := strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(line, "---"):
		s.open, s.bare = nil, false
		return
	case strings.Trim(text, hole) == "" || text[0] == '#':
		return
	}
	column, item := len(line)-len(text), text[0] == '-'
	before := s.open
	s.take(column, item)
	match := keyLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	key := openKey{name: match[3] + match[4] + match[5], column: column + len(match[2]), item: item, dash: column}
	if strings.Contains(key.name, hole) {
		key.name = ""
	}
	if len(before) > 0 && before[0].item && column > before[0].dash && len(s.open) == 0 {
		key.item, key.dash = true, before[0].dash
	}
	rest := match[6] + match[7]
	key.taken = rest != "" && rest[0] != '#'
	s.open, s.bare = append(s.open, key), !key.taken
}

// take notes that something stands at a column. It leaves the old keys as they
// are, since places share them.
func (s *scanner) take(column int, maybeList bool) {
	s.open, s.bare = slices.Clone(enclosing(s.open, column, maybeList)), false
	if last := len(s.open) - 1; last >= 0 && s.open[last].column < column {
		s.open[last].taken = true
	}
}

func (s *scanner) action(pipe *parse.PipeNode) place {
	function, width := indentation(pipe)
	text := strings.TrimLeft(s.line, " ")
	column := len(s.line) - len(text)
	if function == "nindent" || text == "" {
		if function == "nindent" {
			column = 0
		}
		s.endLine()
		// What follows a bare key is meant for it, even if it is indented wrongly.
		at := place{open: s.open, column: column + width, inline: s.bare && column+width > 0}
		// An action ends no key: authors indent list items in more than one way.
		if last := len(s.open) - 1; last >= 0 && at.column > 0 {
			s.open, s.bare = slices.Clone(s.open), false
			s.open[last].taken = s.open[last].taken || at.column > s.open[last].column
		}
		s.line = strings.Repeat(" ", at.column) + hole
		return at
	}
	rest := *s
	rest.line += hole
	rest.endLine()
	at := place{open: rest.open, inline: true, column: column, item: text[0] == '-'}
	if strings.HasSuffix(s.line, hole) && strings.Trim(text, hole) == "" {
		at.inline, at.column = false, width
	}
	if text[0] == '#' {
		at.open = nil
	}
	s.line += hole
	return at
}

// indentation finds the indent or nindent that a pipeline ends in.
func indentation(pipe *parse.PipeNode) (function string, width int) {
	for _, command := range slices.Backward(pipe.Cmds) {
		if inner, ok := command.Args[0].(*parse.PipeNode); ok {
			return indentation(inner)
		}
		name, ok := command.Args[0].(*parse.IdentifierNode)
		if !ok || len(command.Args) < 2 {
			continue
		}
		if n, ok := command.Args[1].(*parse.NumberNode); ok && (name.Ident == "indent" || name.Ident == "nindent") {
			return name.Ident, int(min(max(n.Int64, 0), 200))
		}
		if inner, ok := command.Args[1].(*parse.PipeNode); ok && name.Ident == "tpl" {
			return indentation(inner)
		}
	}
	return "", 0
}
