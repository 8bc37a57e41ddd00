package pipelines

import (
	"cmp"
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Values holds inputs by name. Each value is a string, an int64, a float64, a
// bool, nil, or a []any or map[string]any of those. One name may lie below
// another, as "hosts[0].name" does below "hosts"; it then applies afterwards.
type Values map[string]any

// With returns a copy in which one more input is set.
func (v Values) With(name string, value any) Values {
	next := make(Values, len(v)+1)
	maps.Copy(next, v)
	next[name] = value
	return next
}

// Without returns a copy in which the named inputs are left alone.
func (v Values) Without(names ...string) Values {
	next := maps.Clone(v)
	for _, name := range names {
		delete(next, name)
	}
	return next
}

// Names returns the names in the order in which they apply.
func (v Values) Names() []string {
	return slices.SortedFunc(maps.Keys(v), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}

// Over returns the document in which each input replaces what defaults has at
// its path. It leaves defaults as it is, and shares the unchanged parts.
func (v Values) Over(defaults map[string]any) (map[string]any, error) {
	document := defaults
	for _, name := range v.Names() {
		path, err := ParsePath(name)
		if err != nil {
			return nil, err
		}
		next, ok := path.With(document, v[name]).(map[string]any)
		if !ok {
			return nil, Refuse("the input %s does not start with a key", name)
		}
		document = next
	}
	return document, nil
}

// InputsOf returns an input for each leaf of a document of defaults.
func InputsOf(defaults map[string]any) []Input {
	var inputs []Input
	model.Walk(defaults, func(path Path, value any) {
		if len(path) > 0 {
			inputs = append(inputs, Input{Name: path.String(), Default: value})
		}
	})
	return inputs
}
