// Package whole makes legal values of a Go type from a sample: with blocks added
// and left out, collections emptied and grown, and switches combined.
package whole

import (
	"math/rand"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Chooser tells the domain of a scalar input.
type Chooser func(pipelines.Input, []choose.Sink) (properties.Domain, choose.Certainty)

// A Space holds the values that can be made from one sample.
type Space struct {
	data   *godata.Data
	choose Chooser
	// usable filters the scalars that are tried.
	usable func(any) bool
	edits  []edit
}

// An edit replaces the value at a path that the sample has.
type edit struct {
	path  model.Path
	value any
	// turns is true if it turns something on or off: a boolean, a block, or all items.
	turns bool
	// depth counts the steps to what the edit is about.
	depth int
}

// New returns the space around a sample. usable may be nil.
func New(data *godata.Data, chooser Chooser, usable func(any) bool) *Space {
	s := &Space{data: data, choose: chooser, usable: usable}
	s.edits = slices.DeleteFunc(s.within(nil, data.Shape, data.Document), func(e edit) bool { return !s.fits(e.over(nil)) })
	slices.SortStableFunc(s.edits, func(a, b edit) int { return a.depth - b.depth })
	return s
}

func (s *Space) fits(values pipelines.Values) bool {
	_, err := s.data.With(values.Names(), values)
	return err == nil
}

// over adds the edit to others, unless one of them is above or below it.
func (e edit) over(values pipelines.Values) pipelines.Values {
	for name := range values {
		if path, _ := model.ParsePath(name); path.HasPrefix(e.path) || e.path.HasPrefix(path) {
			return values
		}
	}
	return values.With(e.path.String(), e.value)
}

// Singles returns the values that differ from the sample in one way, the outermost first.
func (s *Space) Singles() []pipelines.Values {
	all := make([]pipelines.Values, len(s.edits))
	for i, e := range s.edits {
		all[i] = e.over(nil)
	}
	return all
}

// Pairs returns the values in which two things are turned on or off, the outermost first.
func (s *Space) Pairs(limit int) (all []pipelines.Values) {
	turns := slices.DeleteFunc(slices.Clone(s.edits), func(e edit) bool { return !e.turns })
	slices.SortStableFunc(turns, func(a, b edit) int { return rankOf(a) - rankOf(b) })
	for i, second := range turns {
		for _, first := range turns[:i] {
			if pair := second.over(first.over(nil)); len(pair) == 2 && len(all) < limit {
				all = append(all, pair)
			}
		}
	}
	return all
}

func rankOf(e edit) int {
	if _, isSwitch := e.value.(bool); isSwitch {
		return 0
	}
	return 1
}

// Draw returns a random combination of edits.
func (s *Space) Draw(random *rand.Rand) pipelines.Values {
	values := pipelines.Values{}
	for range min(1+random.Intn(8), len(s.edits)) {
		values = s.edits[random.Intn(len(s.edits))].over(values)
	}
	return values
}

// within returns the edits inside a struct, a list or a map.
func (s *Space) within(path model.Path, shape *godata.Shape, now any) (all []edit) {
	entries, _ := now.(map[string]any)
	for _, field := range shape.Fields {
		all = append(all, s.at(path.Key(field.Name), field.Shape, entries[field.Name])...)
	}
	// The first item of a list stands for the others. A map's entries each have their own meaning.
	if items, _ := now.([]any); len(items) > 0 {
		all = append(all, s.at(path.Index(0), itemOf(shape), items[0])...)
	}
	if shape.Fields == nil {
		for _, key := range keysOf(entries) {
			all = append(all, s.at(path.Key(key), itemOf(shape), entries[key])...)
		}
	}
	return all
}

func itemOf(shape *godata.Shape) *godata.Shape { return shape.At(model.Path{}.Every()) }

// at returns the edits of one value, and of all that is inside it.
func (s *Space) at(path model.Path, shape *godata.Shape, now any) (all []edit) {
	add := func(turns bool, values ...any) {
		for _, value := range values {
			if !reflect.DeepEqual(value, now) && !slices.ContainsFunc(all, func(e edit) bool { return reflect.DeepEqual(e.value, value) }) {
				all = append(all, edit{path: path, value: value, turns: turns, depth: len(path)})
			}
		}
	}
	if shape.Fixed {
		return nil
	}
	if !isUnset(shape, now) {
		add(true, emptied(shape, now)...)
	}
	isStruct := shape.Fields != nil
	switch {
	case shape.Whole:
		add(isUnset(shape, now), shape.Examples[:min(len(shape.Examples), 1)]...)
		add(false, shape.Examples...)
	case shape.Types&model.Collections == 0 && model.IsScalar(now):
		add(shape.Types == model.Boolean || model.TypeOf(now) == model.Boolean, s.scalars(path, shape, now)...)
	case now == nil || !isStruct && !model.IsTruthy(now):
		made := s.make(path, shape, true)
		if made == nil {
			break
		}
		add(true, made)
		if isStruct {
			add(false, s.make(path, shape, false))
		} else {
			add(false, s.grown(path, shape, made)...)
		}
		if !isStruct && itemOf(shape).Fields == nil && len(itemOf(shape).Enum) == 0 {
			break
		}
		// What is inside is set along with the block, or the block would lack the rest.
		for _, inner := range s.within(path, shape, made) {
			all = append(all, edit{path: path, value: inner.path[len(path):].With(made, inner.value), depth: inner.depth})
		}
	default:
		add(false, s.grown(path, shape, now)...)
		all = append(all, s.within(path, shape, now)...)
	}
	return all
}

// emptied returns the ways in which a user may leave a value out.
func emptied(shape *godata.Shape, now any) (values []any) {
	_, isList := now.([]any)
	switch {
	case shape.Optional && shape.Nilable:
		values = []any{nil}
	case shape.Optional && shape.Types == model.Map:
		values = []any{map[string]any{}}
	case shape.Optional && shape.Types == model.String && shape.Domain == "":
		values = []any{""}
	case shape.Optional && shape.Types == model.Integer:
		values = []any{int64(0)}
	}
	// Whatever must be there may still have no items.
	if isList && shape.Min <= 0 && !shape.Optional {
		values = append(values, []any{})
	}
	return values
}

// isUnset reports whether a value is its type's zero.
func isUnset(shape *godata.Shape, value any) bool {
	entries, _ := value.(map[string]any)
	switch {
	case shape.Nilable && shape.Item == nil:
		return value == nil
	case shape.Fields != nil:
		return !slices.ContainsFunc(shape.Fields, func(f godata.Field) bool { return !isUnset(f.Shape, entries[f.Name]) })
	}
	return !model.IsTruthy(value)
}
