package survey

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Holds reports whether an input's value meets a condition.
func Holds(c model.Condition, value any) bool { return passes(c, value) != c.Not }

func passes(c model.Condition, value any) bool {
	switch c.Test {
	case model.Truthy:
		return model.IsTruthy(value)
	case model.Present:
		return value != nil
	case model.Equals:
		return same(value, c.Value)
	case model.Above:
		limit, _ := Number(c.Value)
		n, _ := Number(value)
		return n > limit
	case model.Contains:
		if list, ok := value.([]any); ok {
			return slices.ContainsFunc(list, func(item any) bool { return same(item, c.Value) })
		}
		text, ok := value.(string)
		return ok && strings.Contains(text, fmt.Sprint(c.Value))
	case model.IsType:
		types, _ := c.Value.(model.Type)
		return types&model.TypeOf(value) != 0
	case model.InRange:
		constraint, err := semver.NewConstraint(fmt.Sprint(c.Value))
		if err != nil {
			return false
		}
		version, err := semver.NewVersion(fmt.Sprint(value))
		return err == nil && constraint.Check(version)
	}
	return false
}

// same compares scalars as text, since templates often convert before they compare.
func same(a, b any) bool {
	if a == nil {
		return b == nil || b == ""
	}
	return model.IsScalar(a) && fmt.Sprint(a) == fmt.Sprint(b)
}

// Number returns the number that a decoded value is or spells.
func Number(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case string:
		n, err := strconv.ParseFloat(value, 64)
		return n, err == nil
	}
	return 0, false
}

// matches returns the values at a path that may hold wildcards.
func matches(document any, path model.Path) []any {
	at := slices.IndexFunc(path, model.Step.Wildcard)
	if at < 0 {
		if value, ok := path.Get(document); ok {
			return []any{value}
		}
		return nil
	}
	var found []any
	collection, _ := path[:at].Get(document)
	switch collection := collection.(type) {
	case []any:
		for _, item := range collection {
			found = append(found, matches(item, path[at+1:])...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(collection)) {
			found = append(found, matches(collection[key], path[at+1:])...)
		}
	}
	return found
}
