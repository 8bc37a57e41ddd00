// Package godata presents a Go value as named inputs, and makes copies of it in
// which inputs are set.
package godata

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

const (
	// maxDepth ends the description of deep data.
	maxDepth = 32
	// maxAbsentDepth is how many steps are described below a nil pointer or an
	// empty collection. Kubernetes' own types would give thousands of inputs.
	maxAbsentDepth = 3
)

// Describe returns the inputs of a struct or a map, and the same data as a
// decoded document. Structs go by their Go field names.
func Describe(data reflect.Value) ([]model.Input, map[string]any) {
	var d describer
	document, _ := d.present(nil, data, "", false).(map[string]any)
	return d.inputs, document
}

// IsRecord reports whether the value is a struct or a map with string keys, or points to one.
func IsRecord(v reflect.Value) bool {
	for v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	return typesOf(v.Type()) == model.Map
}

type describer struct {
	inputs []model.Input
	// ancestors are the pointers and maps that lead to the current value, to end cycles.
	ancestors []reflect.Value
}

func (d *describer) isAncestor(v reflect.Value) bool {
	return slices.ContainsFunc(d.ancestors, func(other reflect.Value) bool {
		return other.Type() == v.Type() && other.Pointer() == v.Pointer()
	})
}

func (d *describer) add(path model.Path, value any, types model.Type, domain string) {
	if len(path) == 0 {
		return
	}
	if types == model.List || types == model.Map {
		domain = ""
	}
	d.inputs = append(d.inputs, model.Input{Name: path.String(), Default: value, Types: types, Domain: domain})
}

// present describes a value and returns its decoded form. An open value sits in
// an interface, and so may be replaced by one of any type.
func (d *describer) present(path model.Path, v reflect.Value, domain string, open bool) any {
	t := v.Type()
	types := typesOf(t)
	if !supported(t) || len(path) > maxDepth || d.isAncestor(v) {
		return nil
	}
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Map {
		d.ancestors = append(d.ancestors, v)
		defer func() { d.ancestors = d.ancestors[:len(d.ancestors)-1] }()
	}
	switch {
	case t.Kind() == reflect.Interface && !v.IsNil():
		return d.present(path, v.Elem(), domain, true)
	case t.Kind() == reflect.Pointer && !v.IsNil():
		return d.present(path, v.Elem(), domain, false)
	case t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer:
		d.absent(path, t, domain, 0)
		return nil
	case types != model.List && types != model.Map:
		if open {
			types = 0
		}
		value := scalar(v)
		d.add(path, value, types, domain)
		return value
	case t.Kind() == reflect.Struct:
		return d.structure(path, v)
	}
	return d.collection(path, v, domain, open)
}

func (d *describer) structure(path model.Path, v reflect.Value) map[string]any {
	document := map[string]any{}
	for _, field := range fieldsOf(v.Type()) {
		at, domain := path.Key(field.Name), field.Tag.Get("fuzz")
		if value, err := v.FieldByIndexErr(field.Index); err == nil {
			document[field.Name] = d.present(at, value, domain, false)
		} else {
			d.absent(at, field.Type, domain, 1)
		}
	}
	return document
}

func (d *describer) collection(path model.Path, v reflect.Value, domain string, open bool) (document any) {
	if v.Kind() == reflect.Map {
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		entries := make(map[string]any, len(keys))
		for _, key := range keys {
			entries[key.String()] = d.present(path.Key(key.String()), v.MapIndex(key), domain, false)
		}
		document = entries
	} else {
		items := make([]any, v.Len())
		for i := range items {
			items[i] = d.present(path.Index(i), v.Index(i), domain, false)
		}
		document = items
	}
	if v.Len() > 0 {
		return document
	}
	item := v.Type().Elem()
	if open && item.Kind() == reflect.Interface {
		d.add(path, document, 0, "")
		return document
	}
	d.add(path, document, typesOf(v.Type()), "")
	if len(path) > 0 && item.Kind() != reflect.Interface {
		d.absent(path.Every(), item, domain, 1)
	}
	return document
}

// absent describes a value that is not there, from its type alone.
func (d *describer) absent(path model.Path, t reflect.Type, domain string, depth int) {
	if !supported(t) || depth > maxAbsentDepth {
		return
	}
	t = pointee(t)
	types := typesOf(t)
	d.add(path, nil, types, domain)
	switch {
	case types != model.List && types != model.Map:
	case t.Kind() == reflect.Struct:
		for _, field := range fieldsOf(t) {
			d.absent(path.Key(field.Name), field.Type, field.Tag.Get("fuzz"), depth+1)
		}
	case t.Elem().Kind() != reflect.Interface:
		d.absent(path.Every(), t.Elem(), domain, depth+1)
	}
}

// scalar returns the decoded form of a value that is not a list or a map.
func scalar(v reflect.Value) any {
	switch {
	case v.Type() == durationType:
		return time.Duration(v.Int()).String()
	case encodesItself(v.Type()):
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		var value any
		if data, err := json.Marshal(pointer.Interface()); err != nil || kjson.Unmarshal(data, &value) != nil {
			return nil
		}
		return value
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		// A float32 of 0.1 is not the float64 0.1.
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), 64)
		return shortest
	}
	return string(v.Bytes())
}

var durationType = reflect.TypeFor[time.Duration]()

// typesOf returns the JSON types that fit a Go type. Zero is all of them.
func typesOf(t reflect.Type) model.Type {
	t = pointee(t)
	zero := reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[intstr.IntOrString]():
		return model.String | model.Integer
	case t == durationType || t == reflect.TypeFor[resource.Quantity]():
		return model.String
	case encodesItself(t):
		return 0
	case t.Kind() == reflect.String || isBytes(t):
		return model.String
	case t.Kind() == reflect.Bool:
		return model.Boolean
	case zero.CanInt() || zero.CanUint():
		return model.Integer
	case zero.CanFloat():
		return model.Integer | model.Float
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return model.List
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return model.Map
	}
	return 0
}

// supported is false for functions, channels, clients and the like.
func supported(t reflect.Type) bool {
	t = pointee(t)
	switch {
	case encodesItself(t):
		return true
	case t.Kind() == reflect.Interface:
		return t.NumMethod() == 0
	case t.Kind() == reflect.Struct:
		return len(fieldsOf(t)) > 0
	}
	return typesOf(t) != 0
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// encodesItself is true for a type such as a quantity or a time, whose fields
// are not what users write. A struct with exported fields is described by them,
// unless it is a single value in disguise.
func encodesItself(t reflect.Type) bool {
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Slice && t.Kind() != reflect.Array {
		return false
	}
	pointer := reflect.PointerTo(t)
	if !pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) && !pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return false
	}
	return t.Kind() != reflect.Struct || len(fieldsOf(t)) == 0 || strings.HasPrefix(t.PkgPath(), "k8s.io/")
}

var fieldCache sync.Map

// fieldsOf returns the fields that are inputs, with those of embedded structs promoted.
func fieldsOf(t reflect.Type) []reflect.StructField {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.([]reflect.StructField)
	}
	fields := slices.DeleteFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
		for n := range field.Index {
			outer := t.FieldByIndex(field.Index[:n+1])
			if outer.Tag.Get("fuzz") == "-" || !outer.IsExported() && outer.Type.Kind() == reflect.Pointer {
				return true
			}
		}
		return !field.IsExported() || field.Anonymous && pointee(field.Type).Kind() == reflect.Struct
	})
	fieldCache.Store(t, fields)
	return fields
}

func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	for _, field := range fieldsOf(t) {
		if field.Name == name {
			return field, supported(field.Type)
		}
	}
	return reflect.StructField{}, false
}

// Resolve reports whether the data can hold an input at the path, and the types that fit there.
func Resolve(data reflect.Value, path model.Path) (model.Type, bool) {
	for data.Kind() == reflect.Interface && !data.IsNil() {
		data = data.Elem()
	}
	t := data.Type()
	for _, step := range path {
		t = pointee(t)
		key, isKey := step.Key()
		switch types := typesOf(t); {
		case t.Kind() == reflect.Interface:
			return 0, true
		case types == model.Map && t.Kind() == reflect.Struct:
			field, ok := fieldNamed(t, key)
			if !ok {
				return 0, false
			}
			t = field.Type
		case types == model.Map || types == model.List && !isKey:
			t = t.Elem()
		default:
			return 0, false
		}
	}
	return typesOf(t), supported(t)
}
