package gitops

import (
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A place is where a field is written.
type place struct {
	file string
	line int
	// inner is the line on which the field's own text starts, where that keeps its lines.
	inner int
	// spelling is a scalar as it is written, if it has no quotes.
	spelling string
}

// A locator returns the place of a field, or of the nearest one above it.
type locator func(model.Path) place

func (p place) origin() model.Origin { return model.Origin{File: p.file, Line: p.line} }

// down returns the place of a line of the field's text, counted from 1.
func (p place) down(line int) place {
	if p.inner == 0 {
		return place{file: p.file, line: p.line}
	}
	return place{file: p.file, line: p.inner + max(line, 1) - 1, inner: p.inner + max(line, 1) - 1}
}

// wholeFile returns the place of a text that is a file.
func wholeFile(file string) place { return place{file: file, line: 1, inner: 1} }

func (l locator) below(at model.Path) locator {
	return func(field model.Path) place { return l(slices.Concat(at, field)) }
}

// at returns the path of some keys.
func at(keys ...string) (path model.Path) {
	for _, key := range keys {
		path = path.Key(key)
	}
	return path
}

// A document is YAML that somebody wrote.
type document struct {
	*pipelines.Document
	// start is the place of its text.
	start place
	node  func() *yaml.Node
}

func documentsIn(text string, start place) []document {
	var all []document
	for _, part := range pipelines.Split(text) {
		all = append(all, document{pipelines.DecodeDocument(part.Text), start.down(part.Line), sync.OnceValue(func() *yaml.Node { return parse(part.Text) })})
	}
	return all
}

func parse(text string) *yaml.Node {
	var root yaml.Node
	if aliases.Check(text) != nil || yaml.Unmarshal([]byte(text), &root) != nil || len(root.Content) == 0 {
		return &yaml.Node{}
	}
	return root.Content[0]
}

// documents returns those of a file. One that cannot be read has none.
func (r *Repository) documents(path string) []document {
	all, _ := r.written.Do(path, func() ([]document, error) {
		text, err := userfile.ReadText(path)
		return documentsIn(text, wholeFile(r.relative(path))), err
	})
	return all
}

// locatorOf returns the locator of the last document of a text that says something.
func locatorOf(text string, start place) locator {
	parts := sync.OnceValue(func() []document { return documentsIn(text, start) })
	return func(field model.Path) place {
		best := match{place: start.down(1), depth: -1}
		for _, d := range parts() {
			if m := d.find(d.node(), nil, field, true); m.depth >= best.depth && d.node().Kind != 0 {
				best = m
			}
		}
		return best.place
	}
}

// lineWith returns the number of the first line of a text that holds a part, or 1.
func lineWith(text, part string) int {
	return 1 + strings.Count(text[:max(strings.Index(text, part), 0)], "\n")
}
