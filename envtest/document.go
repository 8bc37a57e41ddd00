package envtest

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// at returns what a decoded object has under the keys, if that is a T.
func at[T any](object map[string]any, keys ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(object, keys...)
	typed, _ := value.(T)
	return typed
}

// with returns an object that has value under the keys, or nothing if value is
// nil. It copies the maps on the way, and shares the rest.
func with(object map[string]any, value any, keys ...string) map[string]any {
	next := make(map[string]any, len(object)+1)
	maps.Copy(next, object)
	switch {
	case len(keys) > 1:
		next[keys[0]] = with(at[map[string]any](object, keys[0]), value, keys[1:]...)
	case value == nil:
		delete(next, keys[0])
	default:
		next[keys[0]] = value
	}
	return next
}

// replaceText changes each map value that is the text old, in place. It deletes
// the entry if replacement is empty.
func replaceText(node any, old, replacement string) {
	fields, _ := node.(map[string]any)
	for key, value := range fields {
		switch text, isText := value.(string); {
		case !isText:
			replaceText(value, old, replacement)
		case text == old && replacement == "":
			delete(fields, key)
		case text == old:
			fields[key] = replacement
		}
	}
}
