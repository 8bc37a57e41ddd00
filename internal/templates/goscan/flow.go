package goscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Bounds on the following of one value, which end cycles too.
const (
	maxCallDepth = 6
	maxSteps     = 400
)

// A scope gives names their meaning: a file, perhaps a function, and perhaps one call of it.
type scope struct {
	file     *File
	function *ast.FuncDecl
	// arguments holds the caller's terms, by the names of the parameters.
	arguments map[string]term
	depth     int
}

// A term is an expression in its scope. Without an expression it is a value
// that comes from outside, such as a parameter.
type term struct {
	expr ast.Expr
	*scope
	// declaredType is the type that a declaration gives the value. It may be nil.
	declaredType *term
	// variable is true for the first value of a package's variable, which anything may replace.
	variable bool
}

func (s *scope) term(e ast.Expr) term { return term{expr: e, scope: s} }

func (s *scope) outside(declaredType ast.Expr) term {
	t := term{scope: s}
	if declaredType != nil {
		t.declaredType = new(s.term(declaredType))
	}
	return t
}

func (s *scope) declared(spec *ast.ValueSpec, i int, constant bool) term {
	t := s.outside(spec.Type)
	if i < len(spec.Values) {
		t.expr, t.variable = spec.Values[i], !constant && s.function == nil
	}
	return t
}

// sources returns all that a term may stand for. It looks through names,
// pointers, conversions and the module's own functions.
func (t term) sources() []term {
	var found []term
	queue := []term{t}
	for step := 0; len(queue) > 0; step, queue = step+1, queue[1:] {
		if step == maxSteps {
			return append(found, t.outside(nil))
		}
		at := queue[0]
		next := at.earlier()
		if len(next) == 0 {
			found = append(found, at)
		}
		for _, n := range next {
			n.variable = n.variable || at.variable
			queue = append(queue, n)
		}
	}
	return found
}

// earlier goes one step back from a value to where it comes from.
func (t term) earlier() []term {
	switch e := t.expr.(type) {
	case *ast.ParenExpr:
		return []term{t.term(e.X)}
	case *ast.StarExpr:
		return []term{t.term(e.X)}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return []term{t.term(e.X)}
		}
	case *ast.Ident:
		if local := t.local(e); len(local) > 0 {
			return local
		}
		return t.file.pkg.values[e.Name]
	case *ast.SelectorExpr:
		if importPath, name := t.qualified(); importPath != "" {
			if p := t.file.pkg.module.imported(importPath); p != nil {
				return p.values[name]
			}
		}
	case *ast.CallExpr:
		if len(e.Args) == 1 && t.term(e.Fun).keepsValue() {
			return []term{t.term(e.Args[0])}
		}
		return t.results(e)
	}
	return nil
}

// keepsValue reports whether calling the term converts its argument, or takes its address.
func (t term) keepsValue() bool {
	importPath, name := t.qualified()
	if importPath == "k8s.io/utils/ptr" && name == "To" || importPath == "k8s.io/utils/pointer" {
		return true
	}
	if _, isSlice := t.expr.(*ast.ArrayType); isSlice || len(t.namedTypes()) > 0 {
		return true
	}
	ident, ok := t.expr.(*ast.Ident)
	return ok && (basicTypes[ident.Name] != nil || ident.Name == "new")
}

// qualified splits pkg.Name. The path is empty for any other term.
func (t term) qualified() (importPath, name string) {
	if selector, ok := t.expr.(*ast.SelectorExpr); ok {
		if ident, ok := selector.X.(*ast.Ident); ok && t.file.imports[ident.Name] != "" && len(t.local(ident)) == 0 {
			return t.file.imports[ident.Name], selector.Sel.Name
		}
	}
	return "", ""
}

// member returns the package of the module that declares a name, or nil.
func (t term) member() (*pkg, string) {
	if ident, ok := t.expr.(*ast.Ident); ok && len(t.local(ident)) == 0 {
		return t.file.pkg, ident.Name
	}
	if importPath, name := t.qualified(); importPath != "" {
		return t.file.pkg.module.imported(importPath), name
	}
	return nil, ""
}

func (t term) namedTypes() []term {
	if p, name := t.member(); p != nil {
		return p.types[name]
	}
	return nil
}

// callee returns the scope of the module's function that a call runs, or nil.
// A method is found by its name, if only one of the package has it.
func (s *scope) callee(call *ast.CallExpr) *scope {
	var candidates []term
	if p, name := s.term(call.Fun).member(); p != nil {
		candidates = p.funcs[name]
	} else if selector, ok := call.Fun.(*ast.SelectorExpr); ok && name == "" {
		for key, funcs := range s.file.pkg.funcs {
			if strings.HasSuffix(key, "."+selector.Sel.Name) {
				candidates = append(candidates, funcs...)
			}
		}
	}
	if len(candidates) != 1 || s.depth >= maxCallDepth {
		return nil
	}
	inner := &scope{file: candidates[0].file, function: candidates[0].function, arguments: map[string]term{}, depth: s.depth + 1}
	i := 0
	for _, field := range inner.function.Type.Params.List {
		for _, name := range field.Names {
			if _, variadic := field.Type.(*ast.Ellipsis); !variadic && i < len(call.Args) {
				inner.arguments[name.Name] = s.term(call.Args[i])
			}
			i++
		}
	}
	return inner
}

// results returns the first result of each return of a call's function.
func (s *scope) results(call *ast.CallExpr) (results []term) {
	inner := s.callee(call)
	if inner == nil {
		return nil
	}
	ast.Inspect(inner.function.Body, func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok {
			switch {
			case len(statement.Results) == 0:
				results = append(results, inner.outside(nil))
			case len(statement.Results) == 1 || !isFailure(statement):
				results = append(results, inner.term(statement.Results[0]))
			}
		}
		_, closure := node.(*ast.FuncLit)
		return !closure
	})
	return results
}

func isFailure(statement *ast.ReturnStmt) bool {
	first, last := types.ExprString(statement.Results[0]), types.ExprString(statement.Results[len(statement.Results)-1])
	return last != "nil" && slices.Contains([]string{"nil", `""`, "0"}, first)
}

// assigned returns what a function stores in a field or under a key of this name.
func (s *scope) assigned() map[string][]term {
	stored := map[string][]term{}
	if s.function == nil {
		return stored
	}
	for node := range ast.Preorder(s.function.Body) {
		statement, ok := node.(*ast.AssignStmt)
		if !ok {
			continue
		}
		for i, target := range statement.Lhs {
			name := ""
			switch target := target.(type) {
			case *ast.SelectorExpr:
				name = target.Sel.Name
			case *ast.IndexExpr:
				name, _ = s.term(target.Index).constant().(string)
			}
			if name != "" {
				stored[name] = append(stored[name], s.stored(statement, i))
			}
		}
	}
	return stored
}
