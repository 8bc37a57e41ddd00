package helm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A setting is a key of values.yaml that lies in no list.
type setting struct {
	path   model.Path
	parent *setting
	// line counts from 0, and so does column.
	line, column int
	value        *yaml.Node
	// remark is the comment at the end of the key's line.
	remark string
}

func (s *setting) empty() bool {
	return len(s.value.Content) == 0 && (s.value.Value == "" || s.value.Tag == "!!null")
}

// takes reports whether a commented-out value has the shape of the setting's own.
func (s *setting) takes(value any) bool {
	switch s.value.Kind {
	case yaml.SequenceNode:
		return model.TypeOf(value) == model.List
	case yaml.MappingNode:
		return model.TypeOf(value) == model.Map && s.empty()
	}
	return s.value.Tag == "!!null"
}

func settingsOf(node *yaml.Node, parent *setting) []*setting {
	var all []*setting
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		s := &setting{
			path: parent.path.Key(key.Value), parent: parent, line: key.Line - 1, column: key.Column - 1,
			value: value, remark: strings.TrimLeft(cmp.Or(value.LineComment, key.LineComment), "#- "),
		}
		all = append(append(all, s), settingsOf(value, s)...)
	}
	return all
}

// lineBreak matches what the YAML parser counts as one.
var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// addComments takes descriptions and examples from the comments of a values.yaml.
func (in *inputs) addComments(root model.Path, text string) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return
	}
	lines := lineBreak.Split(text, -1)
	top := &setting{path: root, line: -1, column: -1, value: document.Content[0]}
	all := append([]*setting{top}, settingsOf(top.value, top)...)
	for i, above := range all {
		g := gap{inputs: in, above: above, end: len(lines)}
		if i+1 < len(all) {
			g.below, g.end = all[i+1], min(all[i+1].line, len(lines))
		}
		g.read(lines)
	}
}

// A gap is the lines between two settings. below is nil at the end of the file.
type gap struct {
	*inputs
	above, below *setting
	end          int
	// left is set once the comments have gone on to another key than above.
	left bool
}

func (g *gap) read(lines []string) {
	start := g.above.line + 1
	if g.above.value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		for start < g.end && (strings.TrimSpace(lines[start]) == "" || indentOf(lines[start]) > g.above.column) {
			start++
		}
	}
	var prose []string
	for start < g.end {
		end := start
		for end < g.end && strings.HasPrefix(strings.TrimSpace(lines[end]), "#") {
			end++
		}
		var snippets []snippet
		snippets, prose = readBlock(lines[start:end])
		for _, s := range snippets {
			touchesAbove := start == g.above.line+1
			g.place(s, touchesAbove, end == g.end && (!touchesAbove || !s.closed))
		}
		if end < g.end {
			prose = nil
		}
		start = end + 1
	}
	if g.below != nil {
		g.document(strings.Join(append(prose, g.below.remark), " "))
	}
}

var quotedExample = regexp.MustCompile("(?i)(?:e\\.g\\.?|example)[:,]?\\s+(?:`\"?([^`\"]+)\"?`|\"([^\"]+)\")")

func (g *gap) document(doc string) {
	input := g.find(g.below.path)
	if input == nil {
		return
	}
	input.Doc = cmp.Or(input.Doc, strings.TrimSpace(doc))
	if match := quotedExample.FindStringSubmatch(doc); match != nil && input.Default == "" {
		addExample(input, match[1]+match[2])
	}
}

// place finds the input that a snippet is an example of. touchesAbove and
// touchesBelow say that no blank line parts its block from that setting.
func (g *gap) place(s snippet, touchesAbove, touchesBelow bool) {
	above, below := g.above, g.below
	fields, _ := s.value.(map[string]any)
	inside := above.takes(s.value) && s.hash > above.column && !g.left
	if len(fields) == 1 && g.named(slices.Sorted(maps.Keys(fields))[0], fields, inside, touchesBelow) {
		return
	}
	// Text that leads up to the next setting describes that one.
	follows := touchesAbove && (!s.afterProse || !touchesBelow || below == nil)
	switch {
	case inside, above.takes(s.value) && follows && s.hash == above.column && (fields == nil || s.indent > 1):
		g.offer(above.path, s.value)
	case fields != nil && g.siblings(s, fields):
		g.left = true
	case above.takes(s.value) && follows && s.hash >= above.column:
		g.offer(above.path, s.value)
	case touchesAbove && !s.afterProse && above.parent != nil && above.empty():
		// It hangs on an empty setting, and is no example of the next one just because it has that shape.
		if model.TypeOf(s.value) == model.List && !s.wordy {
			g.offer(above.path, s.value)
		}
	case below != nil && min(s.hash, above.column) > below.column:
		// It is the end of the block that closes above the next setting.
	case below != nil && touchesBelow && below.takes(s.value) && (s.announced || !s.wordy):
		g.offer(below.path, s.value)
	}
}

// named places a snippet that repeats the key of a setting next to it, or of one of its parents.
func (g *gap) named(key string, fields map[string]any, inside, touchesBelow bool) bool {
	near := []*setting{g.above, g.below}
	if touchesBelow {
		slices.Reverse(near)
	}
	for _, s := range near {
		for ; s != nil && s.parent != nil; s = s.parent {
			if s.path.LastKey() != key || inside && s != g.above {
				continue
			}
			if g.offer(s.path, fields[key]) || s == g.above || s == g.below {
				return true
			}
		}
	}
	return false
}

// siblings places commented-out keys in the mapping that their column points to.
func (g *gap) siblings(s snippet, fields map[string]any) bool {
	for _, column := range []int{s.hash + max(s.indent-1, 0), s.hash, s.hash + s.indent} {
		for _, near := range []*setting{g.above, g.below} {
			for ; near != nil && near.parent != nil; near = near.parent {
				if near.column != column {
					continue
				}
				taken := false
				for _, key := range slices.Sorted(maps.Keys(fields)) {
					taken = g.offer(near.parent.path.Key(key), fields[key]) || taken
				}
				if taken {
					return true
				}
			}
		}
	}
	return false
}
