package pipelines

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
)

// goData is the struct or map that a template or a function is given.
type goData struct {
	defaults reflect.Value
	inputs   []Input
	// document is the same data as decoded maps and lists.
	document map[string]any
}

func newGoData[T any](defaults T) (*goData, error) {
	value := reflect.ValueOf(&defaults).Elem()
	if !godata.IsRecord(value) {
		return nil, fmt.Errorf("the data is of type %T, and must be a struct or a map with string keys", defaults)
	}
	data := &goData{defaults: godata.Clone(value)}
	data.inputs, data.document = godata.Describe(data.defaults)
	return data, nil
}

// with returns a copy of the defaults in which the inputs are set.
func (d *goData) with(values Values) (any, error) {
	clone := godata.Clone(d.defaults)
	for _, name := range values.Names() {
		path, err := ParsePath(name)
		if err != nil {
			return nil, err
		}
		if _, ok := path[0].Key(); !ok {
			return nil, Refuse("the input %s does not start with a key", name)
		}
		if err := godata.Set(clone, path, values[name]); err != nil {
			return nil, Refuse("%s: %w", name, err)
		}
	}
	return clone.Interface(), nil
}

// loosely is like with, but gives maps in place of structs, so that any value fits.
func (d *goData) loosely(values Values) (any, error) {
	document, err := values.Over(d.document)
	if err != nil {
		return nil, err
	}
	return godata.Clone(reflect.ValueOf(document)).Interface(), nil
}

// settable drops what a template reads but nobody can set, such as a method or a hidden field.
func (d *goData) settable(inputs []Input) []Input {
	var kept []Input
	for _, input := range inputs {
		path, err := ParsePath(input.Name)
		if err != nil {
			continue
		}
		if types, ok := godata.Resolve(d.defaults, path); ok {
			if input.Types == 0 {
				input.Types = types
			}
			kept = append(kept, input)
		}
	}
	return slices.Clip(kept)
}
