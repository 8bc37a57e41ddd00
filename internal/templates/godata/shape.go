package godata

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Shape says which values a Go type allows in one place.
type Shape struct {
	// Types is zero where any value fits.
	Types model.Type
	// Optional is true where a user may leave the value out, and Nilable where it is then nil.
	Optional, Nilable bool
	// Fixed is true for what no user sets, or what has no value that is known to be legal.
	Fixed bool

	// Fields is set for a struct, and Item for a list or a map.
	Fields []Field
	Item   *Shape
	// Whole is true for a struct whose fields depend on each other. Only its Examples are known to be legal.
	Whole    bool
	Examples []any

	Domain string
	Enum   []any
	// Min and Max bound a number, or the length of anything else. Both ends are legal.
	Min, Max float64
	Pattern  string
}

// A Field is a part of a struct.
type Field struct {
	// Name is Go's, and JSON is the way to it in the encoded struct.
	Name string
	JSON []string
	// Metadata is true for a field of ObjectMeta, which every resource has.
	Metadata bool
	*Shape
}

func unbounded(types model.Type) *Shape {
	return &Shape{Types: types, Min: math.Inf(-1), Max: math.Inf(1)}
}

// At returns the shape at a path. All below a fixed shape is fixed, and what is not known takes anything.
func (s *Shape) At(path model.Path) *Shape {
	if len(path) == 0 || s.Fixed {
		return s
	}
	if s.Item != nil {
		return s.Item.At(path[1:])
	}
	key, _ := path[0].Key()
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == key }); i >= 0 {
		return s.Fields[i].At(path[1:])
	}
	return unbounded(0)
}

const maxShapeDepth = 16

// shapeOf leaves a type that holds itself open at the second time.
func shapeOf(t reflect.Type, above []reflect.Type) *Shape {
	nilable := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Slice, reflect.Interface}, t.Kind())
	t = pointee(t)
	s := unbounded(typesOf(t))
	s.Nilable, s.Fixed = nilable, !supported(t)
	switch zero := reflect.Zero(t); {
	case s.Fixed, slices.Contains(above, t), len(above) > maxShapeDepth:
		return s
	case s.Types == model.Map && t.Kind() == reflect.Struct:
		for _, field := range fieldsOf(t) {
			s.Fields = append(s.Fields, fieldShape(t, field, append(slices.Clip(above), t)))
		}
	case s.Types == model.Map || s.Types == model.List:
		s.Item = shapeOf(t.Elem(), append(slices.Clip(above), t))
		if t.Kind() == reflect.Array {
			s.Min, s.Max = float64(t.Len()), float64(t.Len())
		}
	case s.Types == model.Integer && zero.CanUint():
		s.Min, s.Max = 0, math.Exp2(float64(t.Bits()))-1
	case s.Types == model.Integer:
		s.Min, s.Max = -math.Exp2(float64(t.Bits()-1)), math.Exp2(float64(t.Bits()-1))-1
	}
	s.knowKubernetes(t)
	return s
}

func fieldShape(parent reflect.Type, field reflect.StructField, above []reflect.Type) Field {
	f := Field{Name: field.Name, Shape: shapeOf(field.Type, above)}
	owner := parent
	for n := range field.Index {
		step := parent.FieldByIndex(field.Index[:n+1])
		name, _, _ := strings.Cut(step.Tag.Get("json"), ",")
		if name != "" || !step.Anonymous {
			f.JSON = append(f.JSON, cmp.Or(name, step.Name))
		}
		if n < len(field.Index)-1 {
			owner = pointee(step.Type)
		}
	}
	// An API type says in its tags what may be left out. Plain Go says so with nil.
	tag, tagged := field.Tag.Lookup("json")
	f.Optional = strings.Contains(tag, ",omit") || !tagged && f.Nilable
	f.knowField(parent, owner)
	if domain := field.Tag.Get("fuzz"); domain != "" {
		leaf := f.Shape
		for leaf.Item != nil {
			leaf = leaf.Item
		}
		leaf.Domain, leaf.Enum = domain, nil
	}
	return f
}
