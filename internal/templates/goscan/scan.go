// Package goscan finds manifest templates in Go source, with the engine that
// runs them and the data that they are given. It only parses: nothing is
// compiled or run, and the module's dependencies need not be there.
package goscan

import (
	"cmp"
	"fmt"
	"go/ast"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// A Package is what a folder of Go source holds.
type Package struct {
	Name string
	// Templates are in the order of the source.
	Templates []*Template
}

// A Template is a string that makes Kubernetes objects.
type Template struct {
	// Name is that of the constant or variable, or else of the function. No two are the same.
	Name string
	Text Text
	Engine

	// data holds what the code hands to the template.
	data []term
}

// An Engine says how the code runs a template.
type Engine struct {
	// Seen is false if the call that parses the template was not found.
	// HTML then goes by the imports of its package.
	Seen        bool
	HTML, Sprig bool
	// Funcs holds the code's own functions. Each is "path.Name" if it is another
	// package's function, and otherwise empty.
	Funcs       map[string]string
	Left, Right string
}

// Dir reads the package in a folder, without its tests.
func Dir(dir string) (*Package, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := moduleOf(dir).load(dir)
	if p.err != nil {
		return nil, p.err
	}
	s := &scanner{}
	for _, file := range p.files {
		s.collect(file)
	}
	if len(s.templates) > 0 {
		s.followAll(p)
	}
	return &Package{Name: p.name, Templates: s.whole(p)}, nil
}

// Holds reports whether a folder has Go source with a manifest template in it.
func Holds(dir string) bool {
	// Whoever walks the folders reports those that cannot be read.
	paths, _ := sourceFiles(dir)
	if !slices.ContainsFunc(paths, mayHold) {
		return false
	}
	p, err := Dir(dir)
	return err != nil || len(p.Templates) > 0
}

func mayHold(path string) bool {
	text, err := userfile.ReadText(path)
	return err == nil && strings.Contains(text, "apiVersion:") && strings.Contains(text, "kind:") &&
		(strings.Contains(text, "{{") || strings.Contains(text, "Delims("))
}

type scanner struct {
	templates []*Template
	calls     int
}

var topLevelKeys = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^apiVersion:`), regexp.MustCompile(`(?m)^kind:`), regexp.MustCompile(`(?m)^metadata:`),
}

func isManifest(text string) bool {
	return !slices.ContainsFunc(topLevelKeys, func(key *regexp.Regexp) bool { return !key.MatchString(text) })
}

// collect adds the file's strings that look like manifests.
func (s *scanner) collect(file *File) {
	for _, declaration := range file.syntax.Decls {
		in := &scope{file: file}
		in.function, _ = declaration.(*ast.FuncDecl)
		ast.PreorderStack(declaration, nil, func(node ast.Node, stack []ast.Node) bool {
			switch node.(type) {
			case *ast.BasicLit, *ast.BinaryExpr, *ast.CallExpr:
				text, ok := in.term(node.(ast.Expr)).text()
				if ok && isManifest(text.Value) && s.find(text) == nil && !isEdited(in, stack) {
					s.templates = append(s.templates, &Template{Name: nameOf(stack), Text: text})
				}
				return !ok
			}
			return true
		})
	}
}

// isEdited reports whether a string is only the start of one that cannot be known.
func isEdited(in *scope, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.CallExpr:
		importPath, _ := in.term(parent.Fun).qualified()
		return importPath == "fmt" || importPath == "strings"
	}
	return false
}

func nameOf(stack []ast.Node) string {
	for i, node := range slices.Backward(stack) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			at := 0
			if i+1 < len(stack) {
				at = max(0, slices.IndexFunc(node.Values, func(value ast.Expr) bool { return value == stack[i+1] }))
			}
			return node.Names[min(at, len(node.Names)-1)].Name
		case *ast.FuncDecl:
			return node.Name.Name
		}
	}
	return "template"
}

func (s *scanner) find(text Text) *Template {
	for _, t := range s.templates {
		if t.Text.Value == text.Value && t.Text.Places[0] == text.Places[0] {
			return t
		}
	}
	return nil
}

// isPlainTemplate is false for the text of other engines, such as a chart's or a workflow's.
func isPlainTemplate(text string) bool {
	_, err := template.New("").Parse(text)
	return err == nil && !strings.Contains(text, ".Release.")
}

// whole drops the strings that are no Go templates, or are only parts of others.
func (s *scanner) whole(p *pkg) []*Template {
	imports := func(importPath string) bool {
		return slices.ContainsFunc(p.files, func(f *File) bool {
			return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"`+importPath+`"` })
		})
	}
	var kept []*Template
	taken := map[string]int{}
	for _, t := range s.templates {
		isPart := !t.Seen && slices.ContainsFunc(s.templates, func(other *Template) bool {
			return len(other.Text.Value) > len(t.Text.Value) && slices.Contains(other.Text.Places, t.Text.Places[len(t.Text.Places)/2])
		})
		if isPart || !strings.Contains(t.Text.Value, cmp.Or(t.Left, "{{")) || !t.Seen && !isPlainTemplate(t.Text.Value) {
			continue
		}
		if !t.Seen {
			t.HTML = imports(htmlTemplate) && !imports(textTemplate)
		}
		if taken[t.Name]++; taken[t.Name] > 1 {
			t.Name = fmt.Sprintf("%s-%d", t.Name, taken[t.Name])
		}
		kept = append(kept, t)
	}
	return kept
}
