package godata

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Clone returns a settable copy that shares no input with v. Hidden and
// unexported fields are copied as an assignment copies them.
func Clone(v reflect.Value) reflect.Value { return cloner{}.copy(v) }

// A cloner holds the copies of the pointers and maps that lead to the current value, to end cycles.
type cloner map[any]reflect.Value

func (c cloner) copy(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	c.detach(clone)
	return clone
}

// detach replaces all that v points to with copies.
func (c cloner) detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if field.Tag.Get("fuzz") != "-" && (field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct) {
				c.detach(v.Field(i))
			}
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case kind != reflect.Pointer && kind != reflect.Interface && kind != reflect.Slice && kind != reflect.Map:
	case v.IsNil() || !supported(v.Type()):
	case kind == reflect.Interface:
		v.Set(c.copy(v.Elem()))
	case kind == reflect.Pointer:
		old := v.Interface()
		if clone, ok := c[old]; ok {
			v.Set(clone)
			return
		}
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		c[old] = clone
		c.detach(clone.Elem())
		delete(c, old)
		v.Set(clone)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	default:
		old := v.UnsafePointer()
		clone, ok := c[old]
		if !ok {
			clone = reflect.MakeMapWithSize(v.Type(), v.Len())
			c[old] = clone
			for key, value := range v.Seq2() {
				clone.SetMapIndex(key, c.copy(value))
			}
			delete(c, old)
		}
		v.Set(clone)
	}
}

// Set puts a decoded value at a path in v, which comes from [Clone]. It fails
// if the Go types have no room for the value.
func Set(v reflect.Value, path model.Path, value any) error {
	t := v.Type()
	switch {
	case t.Kind() == reflect.Interface:
		return setInterface(v, path, value)
	case len(path) == 0:
		return assign(v, value)
	case t.Kind() == reflect.Pointer:
		return Set(allocate(v), path, value)
	}
	key, isKey := path[0].Key()
	switch types := typesOf(t); {
	case types == model.Map && isKey && t.Kind() == reflect.Struct:
		field, ok := fieldNamed(t, key)
		if !ok {
			return fmt.Errorf("%s has no input %s", t, key)
		}
		for _, i := range field.Index {
			v = allocate(v).Field(i)
		}
		return Set(v, path[1:], value)
	case types == model.Map && isKey:
		return setEntry(v, reflect.ValueOf(key).Convert(t.Key()), path[1:], value)
	case types == model.List && !isKey:
		i, _ := path[0].Index()
		if more := i + 1 - v.Len(); more > 0 && t.Kind() == reflect.Slice {
			v.Set(reflect.AppendSlice(v, reflect.MakeSlice(t, more, more)))
		}
		if i < v.Len() {
			return Set(v.Index(i), path[1:], value)
		}
	}
	return fmt.Errorf("%s has no input %s", t, path)
}

// allocate returns what v points to, which it makes if need be.
func allocate(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return v.Elem()
}

func setEntry(v, key reflect.Value, path model.Path, value any) error {
	entry := reflect.New(v.Type().Elem()).Elem()
	if old := v.MapIndex(key); old.IsValid() {
		entry.Set(old)
	}
	if err := Set(entry, path, value); err != nil {
		return err
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.SetMapIndex(key, entry)
	return nil
}

// setInterface keeps the Go type that is there where it can, so that an int stays an int.
func setInterface(v reflect.Value, path model.Path, value any) error {
	if !v.IsNil() && (len(path) > 0 || value != nil && model.TypeOf(value) == typesOf(v.Elem().Type())) {
		inner := reflect.New(v.Elem().Type()).Elem()
		inner.Set(v.Elem())
		err := Set(inner, path, value)
		if err == nil {
			v.Set(inner)
			return nil
		}
		if _, decoded := inner.Interface().(map[string]any); len(path) > 0 && (decoded || model.TypeOf(inner.Interface()) == 0) {
			return err
		}
	}
	if v.NumMethod() > 0 {
		return misfit(v, value)
	}
	if document := path.With(nil, value); document != nil {
		v.Set(Clone(reflect.ValueOf(document)))
	} else {
		v.SetZero()
	}
	return nil
}

func misfit(v reflect.Value, value any) error {
	return fmt.Errorf("%#v does not fit the Go type %s", value, v.Type())
}

// assign replaces v as a whole.
func assign(v reflect.Value, value any) error {
	t := v.Type()
	switch kind := t.Kind(); {
	case value == nil && (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice):
		v.SetZero()
		return nil
	case value == nil || !typesOf(t).Allows(value):
		return misfit(v, value)
	case kind == reflect.Pointer:
		return Set(allocate(v), nil, value)
	case t == durationType:
		duration, err := time.ParseDuration(value.(string))
		v.SetInt(int64(duration))
		return err
	case encodesItself(t):
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		v.SetZero()
		return json.Unmarshal(data, v.Addr().Interface())
	}
	switch value := value.(type) {
	case map[string]any:
		return assignRecord(v, value)
	case []any:
		v.SetZero()
		if t.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(t, 0, len(value)))
		}
		for i, item := range value {
			if err := Set(v, model.Path{}.Index(i), item); err != nil {
				return err
			}
		}
		return nil
	case int64:
		if v.CanInt() && v.OverflowInt(value) || v.CanUint() && (value < 0 || v.OverflowUint(uint64(value))) {
			return misfit(v, value)
		}
	case float64:
		if v.CanFloat() && v.OverflowFloat(value) {
			return misfit(v, value)
		}
	}
	if !reflect.ValueOf(value).CanConvert(t) {
		return misfit(v, value)
	}
	v.Set(reflect.ValueOf(value).Convert(t))
	return nil
}

func assignRecord(v reflect.Value, entries map[string]any) error {
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	} else {
		// Hidden fields keep their values.
		for _, field := range fieldsOf(v.Type()) {
			if old, err := v.FieldByIndexErr(field.Index); err == nil && supported(field.Type) {
				old.SetZero()
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := Set(v, model.Path{}.Key(key), entries[key]); err != nil {
			return err
		}
	}
	return nil
}
