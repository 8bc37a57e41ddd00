package goscan

import (
	"go/ast"
	"slices"
	"strings"
)

const (
	textTemplate = "text/template"
	htmlTemplate = "html/template"
	// maxCalls bounds the calls that are followed for one package.
	maxCalls = 2000
)

func (s *scanner) followAll(p *pkg) {
	for _, file := range p.files {
		for _, declaration := range file.syntax.Decls {
			in := &scope{file: file}
			in.function, _ = declaration.(*ast.FuncDecl)
			s.follow(in, declaration)
		}
	}
}

// follow looks for the calls that parse and execute the templates, also in the
// functions that a template is handed to.
func (s *scanner) follow(in *scope, body ast.Node) {
	for node := range ast.Preorder(body) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok && len(call.Args) > 0 {
			switch selector.Sel.Name {
			case "Parse":
				if len(s.parsed(in.term(call))) > 0 {
					continue
				}
			case "Execute", "ExecuteTemplate":
				for _, t := range s.parsed(in.term(selector.X)) {
					t.data = append(t.data, in.term(call.Args[len(call.Args)-1]))
				}
				continue
			}
		}
		s.followArguments(in, call)
	}
}

func (s *scanner) followArguments(in *scope, call *ast.CallExpr) {
	var handed []*Template
	for _, argument := range call.Args {
		handed = slices.Concat(handed, s.written(in.term(argument)), s.parsed(in.term(argument)))
	}
	if s.calls += min(len(handed), 1); len(handed) == 0 || s.calls > maxCalls {
		return
	}
	if inner := in.callee(call); inner != nil {
		s.follow(inner, inner.function.Body)
		return
	}
	// Of another module's function, only the arguments can be seen.
	for _, argument := range call.Args {
		if slices.ContainsFunc(in.term(argument).sources(), term.isRecord) {
			for _, t := range handed {
				t.data = append(t.data, in.term(argument))
			}
		}
	}
}

// written returns the templates whose text a term may be.
func (s *scanner) written(t term) (found []*Template) {
	for _, source := range t.sources() {
		if text, ok := source.text(); ok && s.find(text) != nil {
			found = append(found, s.find(text))
		}
	}
	return found
}

// parsed returns the templates that a *template.Template may hold, and notes their engine.
func (s *scanner) parsed(t term) []*Template {
	c := chain{engine: Engine{Funcs: map[string]string{}}}
	if c.read(t); !c.engine.Seen {
		return nil
	}
	var found []*Template
	for _, text := range c.texts {
		for _, template := range s.written(text) {
			// What is safe under html/template is safe under both.
			html := template.HTML || c.engine.HTML
			template.Engine, template.HTML = c.engine, html
			found = append(found, template)
		}
	}
	return found
}

// A chain is what calls such as template.New(name).Funcs(funcs).Parse(text) add up to.
type chain struct {
	engine Engine
	texts  []term
	steps  int
}

func (c *chain) read(t term) {
	for _, source := range t.sources() {
		call, ok := source.expr.(*ast.CallExpr)
		if c.steps++; !ok || c.steps > maxSteps {
			continue
		}
		importPath, name := source.term(call.Fun).qualified()
		selector, isMethod := call.Fun.(*ast.SelectorExpr)
		switch {
		case importPath == textTemplate || importPath == htmlTemplate:
			c.engine.Seen, c.engine.HTML = true, c.engine.HTML || importPath == htmlTemplate
			if name == "Must" && len(call.Args) > 0 {
				c.read(source.term(call.Args[0]))
			}
		case importPath == "" && isMethod:
			c.method(source.scope, selector.Sel.Name, call.Args)
			c.read(source.term(selector.X))
		}
	}
}

func (c *chain) method(in *scope, name string, arguments []ast.Expr) {
	switch {
	case name == "Parse" && len(arguments) == 1:
		c.texts = append(c.texts, in.term(arguments[0]))
	case name == "Delims" && len(arguments) == 2:
		c.engine.Left, _ = in.term(arguments[0]).constant().(string)
		c.engine.Right, _ = in.term(arguments[1]).constant().(string)
	case name == "Funcs" && len(arguments) == 1:
		for _, source := range in.term(arguments[0]).sources() {
			c.funcs(source)
		}
	}
}

func (c *chain) funcs(t term) {
	if call, ok := t.expr.(*ast.CallExpr); ok {
		importPath, _ := t.term(call.Fun).qualified()
		c.engine.Sprig = c.engine.Sprig || strings.Contains(importPath, "sprig")
	}
	for name, values := range t.entries() {
		c.engine.Funcs[name] = ""
		if importPath, function := values[0].qualified(); importPath != "" {
			c.engine.Funcs[name] = importPath + "." + function
		}
	}
}
