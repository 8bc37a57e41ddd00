package typed

import (
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A culprit is a field that makes a reader fail, even with all other fields left out.
type culprit struct {
	field model.Path
	value any
	err   error
}

// blame finds the fields behind a reader's error. Decoders name no list index or
// map key, and converters no field at all, so it hands the reader one part at a time.
func blame(content map[string]any, read reader, err error) []culprit {
	// alone is the field's path in a document that holds nothing else.
	try := func(alone model.Path, value any) error {
		part := map[string]any{"apiVersion": content["apiVersion"], "kind": content["kind"]}
		if len(alone) > 0 {
			part = alone.With(part, value).(map[string]any)
		}
		_, err := read(part)
		return err
	}
	var descend func(field, alone model.Path, value any, err error) []culprit
	descend = func(field, alone model.Path, value any, err error) []culprit {
		var found []culprit
		visit := func(field, alone model.Path, value any) {
			if err := try(alone, value); err != nil {
				found = append(found, descend(field, alone, value, err)...)
			}
		}
		switch node := value.(type) {
		case map[string]any:
			if try(alone, map[string]any{}) == nil {
				for _, key := range slices.Sorted(maps.Keys(node)) {
					visit(field.Key(key), alone.Key(key), node[key])
				}
			}
		case []any:
			if try(alone, []any{}) == nil {
				for i, item := range node {
					visit(field.Index(i), alone.Index(0), item)
				}
			}
		}
		if len(found) == 0 {
			return []culprit{{field: field, value: value, err: err}}
		}
		return found
	}
	return descend(nil, nil, content, err)
}

// isHollow reports whether a value holds nothing but nulls, empty maps and empty lists.
func isHollow(value any) bool {
	hollow := true
	model.Walk(value, func(_ model.Path, leaf any) { hollow = hollow && (leaf == nil || !model.IsScalar(leaf)) })
	return hollow
}
