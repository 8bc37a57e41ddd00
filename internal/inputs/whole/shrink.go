package whole

import (
	"maps"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Simpler returns the legal values for an input that have one item or one optional field less.
func (s *Space) Simpler(name string, value any) []any {
	path, err := model.ParsePath(name)
	if err != nil {
		return nil
	}
	return simpler(s.data.Shape.At(path), value)
}

func simpler(shape *godata.Shape, value any) (all []any) {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && float64(len(value)) > max(shape.Min, 1); i++ {
			all = append(all, slices.Delete(slices.Clone(value), i, i+1))
		}
		for i, item := range value {
			for _, less := range simpler(itemOf(shape), item) {
				all = append(all, model.Path{}.Index(i).With(value, less))
			}
		}
	case map[string]any:
		if shape.Whole {
			return nil
		}
		for _, key := range keysOf(value) {
			step := model.Path{}.Key(key)
			inner := shape.At(step)
			if shape.Fields != nil && (inner.Optional || inner.Types == model.Boolean) || shape.Fields == nil && float64(len(value)) > max(shape.Min, 1) {
				less := maps.Clone(value)
				delete(less, key)
				all = append(all, less)
			}
			for _, less := range simpler(inner, value[key]) {
				all = append(all, step.With(value, less))
			}
		}
	}
	return all
}

// Difference returns the inputs that turn the sample into a value of its type.
func (s *Space) Difference(value any) pipelines.Values {
	values := pipelines.Values{}
	var visit func(path model.Path, old, now any)
	visit = func(path model.Path, old, now any) {
		before, wasThere := old.(map[string]any)
		after, isThere := now.(map[string]any)
		shape := s.data.Shape.At(path)
		switch {
		case reflect.DeepEqual(old, now):
		case wasThere && isThere && (len(path) == 0 || shape.Fields != nil && !shape.Whole):
			for key := range after {
				visit(path.Key(key), before[key], after[key])
			}
		default:
			values[path.String()] = withoutUnset(shape, now)
		}
	}
	visit(nil, s.data.Document, godata.Decoded(value))
	return values
}

// withoutUnset leaves out the fields that are zero anyway.
func withoutUnset(shape *godata.Shape, value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutUnset(itemOf(shape), item)
		}
		return items
	case map[string]any:
		entries := map[string]any{}
		for key, item := range value {
			if inner := shape.At(model.Path{}.Key(key)); shape.Fields == nil || !isUnset(inner, item) {
				entries[key] = withoutUnset(inner, item)
			}
		}
		return entries
	}
	return value
}

// A Scalar is one that some inputs hold, and that the sample does not hold in that place.
type Scalar struct {
	Path      model.Path
	Value     any
	Domain    string
	Certainty choose.Certainty
}

// Added returns the scalars that inputs add to the sample.
func (s *Space) Added(values pipelines.Values) (all []Scalar) {
	for _, name := range values.Names() {
		root, _ := model.ParsePath(name)
		model.Walk(values[name], func(below model.Path, value any) {
			path := slices.Concat(root, below)
			old, _ := path.Get(s.data.Document)
			if !model.IsScalar(value) || value == nil || reflect.DeepEqual(old, value) {
				return
			}
			// An item that is added takes after the first.
			like, _ := firstOf(path).Get(s.data.Document)
			domain, certainty := s.domain(path, s.data.Shape.At(path), like)
			if certainty == choose.Guessed && (like == value || !model.IsTruthy(value) || s.insideWhole(path)) {
				certainty = choose.FromSinks
			}
			all = append(all, Scalar{path, value, domain.Name(), certainty})
		})
	}
	return all
}

func (s *Space) insideWhole(path model.Path) bool {
	for n := range path {
		if s.data.Shape.At(path[:n]).Whole {
			return true
		}
	}
	return false
}

func firstOf(path model.Path) (first model.Path) {
	for _, step := range path {
		if key, ok := step.Key(); ok {
			first = first.Key(key)
		} else {
			first = first.Index(0)
		}
	}
	return first
}
