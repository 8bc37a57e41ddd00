package model

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Reordered returns the lists and texts that hold the same parts in both documents, in another order.
func Reordered(old, new any) (fields []Path) {
	for _, d := range Differences(old, new) {
		for n := len(d.Field); n > 0; n-- {
			field := d.Field[:n]
			a, _ := field.Get(old)
			b, _ := field.Get(new)
			if TypeOf(a)&(List|String) == 0 || unordered(a) != unordered(b) {
				continue
			}
			if !slices.ContainsFunc(fields, func(other Path) bool { return slices.Equal(field, other) }) {
				fields = append(fields, field)
			}
			break
		}
	}
	return fields
}

// unordered spells a value so that the order of its items and words does not show.
func unordered(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		parts = strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		parts = append(parts, fmt.Sprint(len(value)))
	case []any:
		for _, item := range value {
			parts = append(parts, unordered(item))
		}
	case map[string]any:
		for key, item := range value {
			parts = append(parts, key+":"+unordered(item))
		}
	default:
		return fmt.Sprint(value)
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, " ") + ")"
}
