package whole

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// newKeys are legal as the names of labels, variables and files.
var newKeys = []string{"alpha", "beta", "gamma", "delta"}

func keysOf(entries map[string]any) []string { return slices.Sorted(maps.Keys(entries)) }

// domain returns a scalar's domain, and whether that is only a guess.
func (s *Space) domain(path model.Path, shape *godata.Shape, now any) (properties.Domain, choose.Certainty) {
	if !model.IsTruthy(now) && shape.Types != 0 {
		now = nil
	}
	return s.choose(pipelines.Input{Name: path.String(), Default: now, Types: shape.Types, Domain: shape.Domain, Enum: shape.Enum}, nil)
}

// allows reports whether a scalar is within the shape's types and bounds.
func (s *Space) allows(shape *godata.Shape, value any) bool {
	size := 0.0
	switch value := value.(type) {
	case string:
		if matches, err := regexp.MatchString(shape.Pattern, value); err == nil && !matches {
			return false
		}
		size = float64(utf8.RuneCountInString(value))
	case int64:
		size = float64(value)
	case float64:
		size = value
	}
	return shape.Types.Allows(value) && shape.Min <= size && size <= shape.Max && (s.usable == nil || s.usable(value))
}

// smallBound is the most that counts as a limit which an author chose, and not a type's.
const smallBound = 100

// scalars returns the values that people give, and the ends of a narrow range.
func (s *Space) scalars(path model.Path, shape *godata.Shape, now any) []any {
	domain, certainty := s.domain(path, shape, now)
	values := domain.Common()
	if certainty == choose.Guessed {
		if values = nil; !model.IsTruthy(now) {
			values = []any{s.scalar(path, shape)}
		}
	}
	if shape.Domain == properties.ResourceNames.Name() {
		// Children are named after their resource, and their kinds may forbid a dot or a leading digit.
		values = append(values, "shop-2.1", "1shop")
	}
	if shape.Types == model.Integer && 0 <= shape.Min && shape.Max <= smallBound {
		values = append(values, int64(shape.Min), int64(shape.Max))
	}
	return slices.DeleteFunc(values, func(value any) bool {
		retyped := shape.Types == 0 && model.TypeOf(value) != model.TypeOf(now)
		return value == nil || retyped || !s.allows(shape, value)
	})
}

// scalar returns a plain value that is not zero, or nil if none is known to fit.
func (s *Space) scalar(path model.Path, shape *godata.Shape) any {
	domain, certainty := s.domain(path, shape, nil)
	values := slices.Concat(shape.Examples, domain.Common(), domain.Harmless())
	// The common values of free text are the awkward ones.
	if len(shape.Enum) == 0 && (certainty == choose.Guessed || domain.Legal("example") && domain.Name() != properties.Paths.Name()) {
		values = slices.Insert(values, len(shape.Examples), any("example"))
	}
	if shape.Types == model.Integer {
		values = slices.Concat([]any{int64(2)}, values, []any{int64(shape.Min)})
		if domain.Name() == properties.Ports.Name() {
			values = values[1:]
		}
	}
	for _, value := range values {
		if model.IsTruthy(value) && s.allows(shape, value) {
			return value
		}
	}
	return nil
}

// make returns a value for a place that has none, or nil. A full struct has all
// its scalars, and any other only the fields that it must have.
func (s *Space) make(path model.Path, shape *godata.Shape, full bool) any {
	switch {
	case shape.Fixed, shape.Whole && len(shape.Examples) == 0:
		return nil
	case shape.Whole:
		return shape.Examples[0]
	case shape.Fields != nil:
		entries := map[string]any{}
		for _, field := range shape.Fields {
			if !field.Optional || full && field.Types&model.Collections == 0 && field.Types != 0 && !s.isGuess(path.Key(field.Name), field.Shape, nil) {
				if value := s.make(path.Key(field.Name), field.Shape, full); value != nil {
					entries[field.Name] = value
				}
			}
		}
		return entries
	case shape.Types&model.Collections == 0:
		return s.scalar(path, shape)
	case shape.Item == nil:
		return nil
	case shape.Types == model.List:
		if item := s.make(path.Index(0), shape.Item, full); item != nil {
			return []any{item}
		}
	default:
		if item := s.make(path.Key(newKeys[0]), shape.Item, full); item != nil {
			return map[string]any{newKeys[0]: item}
		}
	}
	return nil
}

func (s *Space) isGuess(path model.Path, shape *godata.Shape, now any) bool {
	_, certainty := s.domain(path, shape, now)
	return certainty == choose.Guessed
}

// grown returns a list or a map with more items, which are like the first and differ from all.
func (s *Space) grown(path model.Path, shape *godata.Shape, now any) []any {
	switch now := now.(type) {
	case []any:
		for n := range len(now) + 2 {
			item := s.another(path.Index(0), itemOf(shape), now[0], n+1, true)
			if float64(len(now)) < shape.Max && !slices.ContainsFunc(now, func(old any) bool { return reflect.DeepEqual(old, item) }) {
				return []any{append(slices.Clip(now), item)}
			}
		}
	case map[string]any:
		if shape.Fields != nil || shape.Item == nil || shape.Item.Types == 0 {
			return nil
		}
		first, more := keysOf(now)[0], maps.Clone(now)
		for n, key := range newKeys {
			if _, taken := more[key]; !taken && float64(len(more)) < shape.Max {
				more[key] = s.another(path.Key(first), shape.Item, now[first], n+1, false)
			}
		}
		return []any{more}
	}
	return nil
}

// another returns the nth relative of a value. Its names and numbers differ, and its
// choices do not, unless it is itself no more than a choice.
func (s *Space) another(path model.Path, shape *godata.Shape, value any, n int, alone bool) any {
	if choices := slices.Concat(shape.Enum, shape.Examples); alone && len(choices) > 0 {
		return choices[n%len(choices)]
	}
	if entries, ok := value.(map[string]any); ok && shape.Fields != nil && !shape.Whole {
		other := maps.Clone(entries)
		for _, field := range shape.Fields {
			if model.IsTruthy(entries[field.Name]) && !field.Fixed {
				other[field.Name] = s.another(path.Key(field.Name), field.Shape, entries[field.Name], n, false)
			}
		}
		return other
	}
	var next any
	switch value := value.(type) {
	case int64:
		next = value + int64(n)
	case string:
		next = fmt.Sprint(value, n+1)
	default:
		return value
	}
	if domain, certainty := s.domain(path, shape, value); (alone || certainty != choose.Guessed) && s.allows(shape, next) {
		for _, other := range append([]any{next}, domain.Harmless()...) {
			if len(shape.Enum) == 0 && domain.Legal(other) && s.allows(shape, other) {
				return other
			}
		}
	}
	return value
}
