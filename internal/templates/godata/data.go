package godata

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Data is the struct or map that a template or a function is given.
type Data struct {
	// Inputs are those that the sample has, and some that its types have room for.
	Inputs []model.Input
	// Document is the sample as decoded maps and lists.
	Document map[string]any
	// Shape says which other values the types allow.
	Shape *Shape
	// Opaque is true where the data goes to compiled code, whose branches nobody can see.
	// Encoded is true where that code returns objects, so that no text needs quotes.
	Opaque, Encoded bool
	// Admitted is true where a server holds each value against a schema before the
	// code sees it. Whatever reaches the code is then legal.
	Admitted bool

	sample reflect.Value
}

// New describes a copy of a sample.
func New[T any](sample T) (*Data, error) {
	value := reflect.ValueOf(&sample).Elem()
	if value.Kind() == reflect.Interface && value.NumMethod() > 0 && !value.IsNil() {
		value = value.Elem()
	}
	if !IsRecord(value) {
		return nil, fmt.Errorf("the data is of type %T, and must be a struct or a map with string keys", sample)
	}
	d := &Data{sample: Clone(value)}
	d.Inputs, d.Document = Describe(d.sample)
	d.Shape = shapeOf(reflect.TypeOf(sample), nil)
	d.Inputs = d.Settable(d.Inputs)
	return d, nil
}

// Type returns the sample's type.
func (d *Data) Type() reflect.Type { return reflect.TypeOf(d.sample.Interface()) }

// With returns a copy of the sample in which the named inputs are set, in the order of names.
func (d *Data) With(names []string, values map[string]any) (any, error) {
	copied := Clone(d.sample)
	for _, name := range names {
		path, err := model.ParsePath(name)
		if err != nil {
			return nil, err
		}
		if _, ok := path[0].Key(); !ok {
			return nil, fmt.Errorf("the input %s does not start with a key", name)
		}
		if err := Set(copied, path, values[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return copied.Interface(), nil
}

// Settable drops what nobody can set: a method, a hidden field, or one that the
// server owns. It adds to the rest what their types say.
func (d *Data) Settable(inputs []model.Input) []model.Input {
	var kept []model.Input
	for _, input := range inputs {
		path, err := model.ParsePath(input.Name)
		if err != nil {
			continue
		}
		types, ok := Resolve(d.sample, path)
		shape := d.Shape.At(path)
		if !ok || shape.Fixed {
			continue
		}
		if input.Types == 0 {
			input.Types = types
		}
		if input.Domain == "" && len(input.Enum) == 0 && types&model.Collections == 0 {
			input.Domain, input.Enum = shape.Domain, shape.Enum
		}
		kept = append(kept, input)
	}
	return slices.Clip(kept)
}

// Leaves is like Inputs, without the single fields of absent blocks that are legal only as a whole.
func (d *Data) Leaves() []model.Input {
	return slices.DeleteFunc(slices.Clone(d.Inputs), func(input model.Input) bool {
		path, _ := model.ParsePath(input.Name)
		for n := 1; n < len(path) && input.Default == nil; n++ {
			if d.Shape.At(path[:n]).Whole {
				return true
			}
		}
		return false
	})
}

// Decoded returns a Go value as decoded maps and lists. Structs go by their Go field names.
func Decoded(value any) any {
	return new(describer).present(nil, reflect.ValueOf(&value).Elem(), "", false)
}

// Copy returns a copy that shares no input with the value.
func Copy(value any) any { return Clone(reflect.ValueOf(value)).Interface() }
