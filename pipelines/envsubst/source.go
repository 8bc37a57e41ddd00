package envsubst

import (
	"regexp"
	"slices"
	"strings"

	flux "github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A source is a text to substitute in: a file, or one resource of a build.
type source struct {
	name, text string
	uses       []*use
	// defines identifies the objects in the text, variables and all.
	defines []string
	// template is nil where there is nothing to substitute, or err is set.
	// meant is the same with the container's own variables escaped, or nil.
	template, meant *flux.Template
	err             error
	// errLine is the line of the first expression that does not parse.
	errLine int
	// optedOut is true for a resource that asks Flux to leave it as it is.
	optedOut bool
	// rebuilt leads from a line of a built resource back to its file.
	rebuilt func(line int, part string) []pipelines.Origin
}

// A use is one ${...} that is not inside another.
type use struct {
	*parse.FuncNode
	expression string
	start, end int
	// written is the same expression in the file that a built resource came from, or the use itself.
	written *use
	origin  pipelines.Origin
	place
}

func newSource(name, text string) *source {
	s := &source{name: name, text: text}
	s.scan()
	if len(s.uses) > 0 {
		s.survey()
	}
	return s
}

var spacedName = regexp.MustCompile(`\$\{[ \t]*(\w+)[ \t]*\}`)

// tight writes ${ VAR } as ${VAR}.
func tight(text string) string { return spacedName.ReplaceAllString(text, "$${$1}") }

func (u *use) spaced() bool { return tight(u.expression) != u.expression }

// parse reads the text as a tool does.
func (s *source) parse(t *tool) {
	switch {
	case s.optedOut, !strings.Contains(s.text, "${") && !strings.Contains(s.text, "$$"):
	case t.spaces:
		s.template, s.err = flux.Parse(tight(s.text))
	default:
		s.template, s.err = flux.Parse(s.text)
		if i := slices.IndexFunc(s.uses, (*use).spaced); i >= 0 && (s.errLine == 0 || s.uses[i].origin.Line < s.errLine) {
			s.errLine = s.uses[i].origin.Line
		}
	}
}

// scan finds the offsets of the expressions, which Flux's parser does not keep.
func (s *source) scan() {
	line := 1
	for at := 0; at < len(s.text); at++ {
		switch rest := s.text[at:]; {
		case rest[0] == '\n':
			line++
		case strings.HasPrefix(rest, "$$"):
			at++
		case strings.HasPrefix(rest, "${"):
			node, expression := expressionAt(rest)
			if node == nil {
				if s.errLine == 0 {
					s.errLine = line
				}
				continue
			}
			u := &use{FuncNode: node, expression: expression, start: at, end: at + len(expression)}
			u.written = u
			u.origin = pipelines.Origin{File: s.name, Line: line, Start: u.start, End: u.end, Text: lineAt(s.text, at)}
			s.uses = append(s.uses, u)
			at, line = u.end-1, line+strings.Count(expression, "\n")
		}
	}
}

// maxBraces bounds the search for the end of an expression.
const maxBraces = 16

// expressionAt returns the shortest start of a text that parses as one expression.
func expressionAt(text string) (*parse.FuncNode, string) {
	for end, tries := 0, 0; tries < maxBraces; tries++ {
		next := strings.IndexByte(text[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		if tree, err := parse.Parse(tight(text[:end])); err == nil {
			node, _ := tree.Root.(*parse.FuncNode)
			return node, text[:end]
		}
	}
	return nil, ""
}

func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	return strings.TrimRight(line, "\r")
}

// link pairs the uses of a built resource with those in its file.
func (s *source) link(file *source) {
	for _, u := range s.uses {
		u.written = nil
		alike := slices.DeleteFunc(slices.Clone(file.uses), func(other *use) bool { return other.expression != u.expression })
		if len(alike) == 0 {
			continue // A patch or a transformer put it there.
		}
		u.written = alike[0]
		if near := s.rebuilt(u.origin.Line, ""); len(near) > 0 {
			if i := slices.IndexFunc(alike, func(other *use) bool { return other.origin.Line >= near[0].Line }); i >= 0 {
				u.written = alike[i]
			}
		}
	}
}

// keep prepares the text that the author meant, in which the named variables reach the container.
func (s *source) keep(names map[string]bool) {
	escaped := s.replace(func(_ int, u *use) string {
		if names[u.Param] {
			return strings.ReplaceAll(u.expression, "$", "$$")
		}
		return u.expression
	})
	if escaped != s.text && s.err == nil {
		s.meant, s.err = flux.Parse(tight(escaped))
	}
}

// replace returns the text with something else in place of each use.
func (s *source) replace(with func(i int, u *use) string) string {
	var text strings.Builder
	at := 0
	for i, u := range s.uses {
		text.WriteString(s.text[at:u.start] + with(i, u))
		at = u.end
	}
	return text.String() + s.text[at:]
}

func (s *source) render(env environment) (pipelines.File, error) {
	file, err := pipelines.File{Name: s.name, Text: s.text}, s.err
	if err == nil && s.template != nil {
		file.Text, err = execute(s.template, env)
	}
	if err == nil && s.meant != nil {
		file.Meant, err = execute(s.meant, env)
	}
	if err != nil {
		return file, &pipelines.Error{Stage: pipelines.StageRender, File: s.name, Line: s.literal(s.errLine).Line, Err: err}
	}
	return file, nil
}
