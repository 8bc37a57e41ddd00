package goscan

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
)

// local returns the values that a name of the function may hold where it is
// used, or nothing if the function does not declare it.
func (s *scope) local(use *ast.Ident) []term {
	if s.function == nil {
		return nil
	}
	path, _ := astutil.PathEnclosingInterval(s.file.syntax, use.Pos(), use.End())
	for _, block := range path {
		if first, at := s.declaration(block, use); at.IsValid() {
			return slices.Concat(first, s.reassigned(block, use, at))
		}
	}
	return nil
}

// declaration finds where a block declares a name before its use.
func (s *scope) declaration(block ast.Node, use *ast.Ident) ([]term, token.Pos) {
	var statements []ast.Stmt
	switch block := block.(type) {
	case *ast.BlockStmt:
		statements = block.List
	case *ast.CaseClause:
		statements = block.Body
	case *ast.IfStmt:
		statements = []ast.Stmt{block.Init}
	case *ast.ForStmt:
		statements = []ast.Stmt{block.Init}
	case *ast.SwitchStmt:
		statements = []ast.Stmt{block.Init}
	case *ast.RangeStmt:
		return s.loopVariable(block, use)
	case *ast.FuncLit:
		return s.parameter(use, nil, block.Type.Params, block.Type.Results)
	case *ast.FuncDecl:
		return s.parameter(use, s.arguments, block.Recv, block.Type.Params, block.Type.Results)
	}
	for _, statement := range slices.Backward(statements) {
		if statement == nil || statement.End() > use.Pos() {
			continue
		}
		switch statement := statement.(type) {
		case *ast.AssignStmt:
			if i := slices.IndexFunc(statement.Lhs, named(use.Name)); i >= 0 && statement.Tok == token.DEFINE {
				return []term{s.stored(statement, i)}, statement.End()
			}
		case *ast.DeclStmt:
			for _, spec := range statement.Decl.(*ast.GenDecl).Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					if i := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == use.Name }); i >= 0 {
						return []term{s.declared(spec, i, false)}, statement.End()
					}
				}
			}
		}
	}
	return nil, token.NoPos
}

func named(name string) func(ast.Expr) bool {
	return func(e ast.Expr) bool {
		ident, ok := e.(*ast.Ident)
		return ok && ident.Name == name
	}
}

func (s *scope) parameter(use *ast.Ident, arguments map[string]term, lists ...*ast.FieldList) ([]term, token.Pos) {
	for _, list := range lists {
		// A type in the signature is not the parameter that shares its name.
		if list == nil || use.Pos() < list.End() {
			continue
		}
		for _, field := range list.List {
			if !slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return name.Name == use.Name }) {
				continue
			}
			if argument, ok := arguments[use.Name]; ok {
				return []term{argument}, field.End()
			}
			return []term{s.outside(field.Type)}, field.End()
		}
	}
	return nil, token.NoPos
}

// loopVariable gives the items of a literal that is looped over.
func (s *scope) loopVariable(loop *ast.RangeStmt, use *ast.Ident) ([]term, token.Pos) {
	isItem := named(use.Name)(loop.Value)
	if loop.Tok != token.DEFINE || use.Pos() < loop.Body.Pos() || !isItem && !named(use.Name)(loop.Key) {
		return nil, token.NoPos
	}
	var items []term
	if isItem && s.depth < maxCallDepth {
		deeper := *s
		deeper.depth++
		for _, list := range deeper.term(loop.X).sources() {
			literal, ok := list.expr.(*ast.CompositeLit)
			if !ok {
				items = append(items, s.outside(nil))
				continue
			}
			for _, item := range literal.Elts {
				if pair, ok := item.(*ast.KeyValueExpr); ok {
					item = pair.Value
				}
				items = append(items, list.term(item))
			}
		}
	}
	if len(items) == 0 {
		items = []term{s.outside(nil)}
	}
	return items, loop.Body.Pos()
}

// reassigned returns what is stored in a name between its declaration and its
// use. Whoever is given its address may store anything.
func (s *scope) reassigned(block ast.Node, use *ast.Ident, from token.Pos) (stored []term) {
	for node := range ast.Preorder(block) {
		if node.Pos() < from || node.End() > use.Pos() {
			continue
		}
		switch node := node.(type) {
		case *ast.AssignStmt:
			if i := slices.IndexFunc(node.Lhs, named(use.Name)); i >= 0 && node.Tok != token.DEFINE {
				stored = append(stored, s.stored(node, i))
			}
		case *ast.UnaryExpr:
			if node.Op == token.AND && named(use.Name)(node.X) {
				stored = append(stored, s.outside(nil))
			}
		}
	}
	return stored
}

// stored returns what an assignment puts into its i-th target.
func (s *scope) stored(statement *ast.AssignStmt, i int) term {
	switch {
	case i >= len(statement.Rhs):
		return s.outside(nil)
	case statement.Tok == token.ADD_ASSIGN:
		return s.term(&ast.BinaryExpr{X: statement.Lhs[i], Op: token.ADD, Y: statement.Rhs[i]})
	}
	return s.term(statement.Rhs[i])
}
