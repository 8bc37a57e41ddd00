package goscan

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Field is what the code puts at one path of a template's data.
type Field struct {
	// Value is a constant that the code gives, as a decoded value, or nil.
	Value any
	// Own is true if the program makes the value itself: it is a constant, or is
	// put together from other values.
	Own bool
	// Source is the expression as written. Fields with the same one hold the same value.
	Source string
}

// Field returns what is known of a path of the data.
func (t *Template) Field(path model.Path) Field {
	terms := t.data
	for _, step := range path {
		key, ok := step.Key()
		if !ok {
			return Field{}
		}
		var below []term
		for _, parent := range terms {
			below = append(below, parent.field(key)...)
		}
		terms = below
	}
	field := Field{Own: len(terms) > 0}
	var written []string
	for _, value := range terms {
		if value.expr != nil && value.expr != zero {
			written = append(written, types.ExprString(value.expr))
		}
		for _, source := range value.sources() {
			field.Own = field.Own && source.isOwn()
			if field.Value == nil {
				field.Value = source.constant()
			}
		}
	}
	slices.Sort(written)
	field.Source = strings.Join(slices.Compact(written), "|")
	return field
}

// zero stands for a field that a literal leaves out.
var zero ast.Expr = &ast.CompositeLit{}

// field returns the values that a struct or a map may hold under a name.
func (t term) field(name string) (values []term) {
	for _, source := range t.sources() {
		given := source.entries()[name]
		if _, direct := t.expr.(*ast.CompositeLit); !direct {
			given = append(given, source.assigned()[name]...)
		}
		literal, isLiteral := source.expr.(*ast.CompositeLit)
		switch {
		case !isLiteral || source.variable || len(given) == 0 && len(literal.Elts) > len(source.entries()):
			values = append(values, source.outside(nil))
		case len(given) == 0 && source.embeds():
			values = append(values, source.outside(nil))
		case len(given) == 0:
			values = append(values, source.term(zero))
		}
		values = append(values, given...)
	}
	return values
}

// entries returns the values of a struct literal or a map literal by name.
func (t term) entries() map[string][]term {
	literal, ok := t.expr.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	fields, isStruct := t.structFields()
	_, isMap := t.term(literal.Type).underlying().expr.(*ast.MapType)
	entries := map[string][]term{}
	for i, element := range literal.Elts {
		name := ""
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
			if ident, ok := pair.Key.(*ast.Ident); ok && !isMap {
				name = ident.Name
			} else {
				name, _ = t.term(pair.Key).constant().(string)
			}
		} else if isStruct && i < len(fields) {
			name = fields[i].name
		}
		if name != "" {
			entries[name] = []term{t.term(element)}
		}
	}
	return entries
}

func (t term) structFields() ([]structField, bool) {
	declared := t.term(t.expr.(*ast.CompositeLit).Type).underlying()
	structure, ok := declared.expr.(*ast.StructType)
	if !ok {
		return nil, false
	}
	return fieldsOf(declared.scope, structure), true
}

// embeds reports whether a literal may have fields that its type does not list.
func (t term) embeds() bool {
	fields, _ := t.structFields()
	return slices.ContainsFunc(fields, func(f structField) bool { return f.embedded })
}

func (t term) isRecord() bool { return len(t.entries()) > 0 }

// lookup matches the functions that hand over a value from outside as it is.
var lookup = regexp.MustCompile(`^(Get|Lookup|Read|String$|Int$|Bool$|Arg$|Trim|ToLower$|Deref$|Or$)`)

// isOwn reports whether a source is out of a user's direct reach.
func (t term) isOwn() bool {
	switch e := t.expr.(type) {
	case *ast.BasicLit, *ast.BinaryExpr, *ast.CompositeLit:
		return !t.variable
	case *ast.Ident:
		return !t.variable && (e.Name == "true" || e.Name == "false" || e.Name == "nil")
	case *ast.SelectorExpr:
		importPath, _ := t.qualified()
		return importPath != "" && !t.variable
	case *ast.CallExpr:
		selector, ok := e.Fun.(*ast.SelectorExpr)
		return ok && !lookup.MatchString(selector.Sel.Name)
	}
	return false
}
