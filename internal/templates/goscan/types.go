package goscan

import (
	"go/ast"
	"go/token"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// maxTypeDepth ends a type that holds itself.
const maxTypeDepth = 8

var (
	anyType    = reflect.TypeFor[any]()
	basicTypes = map[string]reflect.Type{}
)

func init() {
	for _, value := range []any{
		"", false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), 0.0,
	} {
		basicTypes[reflect.TypeOf(value).Name()] = reflect.TypeOf(value)
	}
}

var mention = regexp.MustCompile(`\.(\pL[\pL\pN_]*)`)

// DataType returns a stand-in for the type of the template's data: a struct, or
// a map with string keys. It has only the fields that the text mentions. What
// cannot be known, such as another module's type or a method's result, is any.
func (t *Template) DataType() reflect.Type {
	m := mirror{budget: maxSteps}
	for _, match := range mention.FindAllStringSubmatch(t.Text.Value, -1) {
		if token.IsExported(match[1]) && !slices.Contains(m.mentioned, match[1]) {
			m.mentioned = append(m.mentioned, match[1])
		}
	}
	for _, data := range t.data {
		for _, source := range data.sources() {
			mirrored := m.of(source.goType(), 0)
			for mirrored.Kind() == reflect.Pointer {
				mirrored = mirrored.Elem()
			}
			if mirrored.Kind() == reflect.Map || mirrored.Kind() == reflect.Struct {
				return mirrored
			}
		}
	}
	return reflect.TypeFor[map[string]any]()
}

// goType returns the type that a source is written with. It may have no expression.
func (t term) goType() term {
	if literal, ok := t.expr.(*ast.CompositeLit); ok {
		return t.term(literal.Type)
	}
	if t.declaredType != nil {
		return *t.declaredType
	}
	return t.term(nil)
}

// underlying looks through the names that the module gives to types.
func (t term) underlying() term {
	for range maxTypeDepth {
		next := t.namedTypes()
		if ident, ok := t.expr.(*ast.Ident); ok && t.function != nil {
			for node := range ast.Preorder(t.function.Body) {
				if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == ident.Name {
					next = []term{t.term(spec.Type)}
				}
			}
		}
		if len(next) == 0 {
			break
		}
		t = next[0]
	}
	return t
}

type structField struct {
	name     string
	goType   term
	embedded bool
}

func fieldsOf(in *scope, structure *ast.StructType) (fields []structField) {
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 {
			fields = append(fields, structField{typeName(field.Type), in.term(field.Type), true})
		}
		for _, name := range field.Names {
			fields = append(fields, structField{name.Name, in.term(field.Type), false})
		}
	}
	return fields
}

// A mirror makes run-time types of those in the source.
type mirror struct {
	mentioned []string
	budget    int
}

func (m *mirror) of(t term, depth int) reflect.Type {
	if m.budget--; m.budget < 0 || depth > maxTypeDepth {
		return anyType
	}
	methods := t.methods()
	switch t = t.underlying(); e := t.expr.(type) {
	case *ast.Ident:
		// A type with a String method does not print as its value.
		if basic := basicTypes[e.Name]; basic != nil && !slices.Contains(methods, "String") {
			return basic
		}
	case *ast.StarExpr:
		if target := m.of(t.term(e.X), depth+1); target != anyType {
			return reflect.PointerTo(target)
		}
	case *ast.ArrayType:
		return reflect.SliceOf(m.of(t.term(e.Elt), depth+1))
	case *ast.MapType:
		if m.of(t.term(e.Key), depth+1).Kind() == reflect.String {
			return reflect.MapOf(basicTypes["string"], m.of(t.term(e.Value), depth+1))
		}
	case *ast.StructType:
		return m.structure(fieldsOf(t.scope, e), methods, depth)
	}
	return anyType
}

func (m *mirror) structure(declared []structField, methods []string, depth int) reflect.Type {
	open := slices.ContainsFunc(declared, func(f structField) bool { return f.embedded })
	var fields []reflect.StructField
	for _, name := range m.mentioned {
		if i := slices.IndexFunc(declared, func(f structField) bool { return f.name == name }); i >= 0 {
			fields = append(fields, reflect.StructField{Name: name, Type: m.of(declared[i].goType, depth+1)})
		} else if open || slices.Contains(methods, name) {
			fields = append(fields, reflect.StructField{Name: name, Type: anyType})
		}
	}
	if len(fields) == 0 {
		return anyType
	}
	return reflect.StructOf(fields)
}

func (t term) methods() (names []string) {
	if p, name := t.member(); p != nil {
		for key := range p.funcs {
			if method, ok := strings.CutPrefix(key, name+"."); ok {
				names = append(names, method)
			}
		}
	}
	return names
}
