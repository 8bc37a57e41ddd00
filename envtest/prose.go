package envtest

import (
	"maps"

	"github.com/samber/lo"
)

// Descriptions are most of a definition's bytes, and so of the server's work on it. It has no rule
// for them, except below a field named metadata and in the branches of anyOf and the like.

// mostProse is what may be left out of a request without hiding that it is too large for the server.
const mostProse = 2 << 20

// withoutProse returns the versions of a definition without the descriptions that no rule reads.
func withoutProse(versions []any) []any {
	size := 0
	bare := mapSchemas(versions, versions, func(schema map[string]any, description string) {
		size += len(description)
		delete(schema, "description")
	})
	return lo.Ternary(size > mostProse, versions, bare)
}

// withProse gives the stored versions the descriptions of those that were meant.
func withProse(stored, meant []any) []any {
	return mapSchemas(stored, meant, func(schema map[string]any, description string) { schema["description"] = description })
}

// mapSchemas returns a copy of versions, in which edit has seen each schema whose twin has a description.
func mapSchemas(versions, twins []any, edit func(schema map[string]any, description string)) []any {
	var visit func(node, twin any) any
	visit = func(node, twin any) any {
		schema, isSchema := node.(map[string]any)
		other, _ := twin.(map[string]any)
		if !isSchema {
			return node
		}
		if schema = maps.Clone(schema); at[string](other, "description") != "" {
			edit(schema, at[string](other, "description"))
		}
		for _, key := range []string{"items", "additionalProperties"} {
			if inner, has := schema[key]; has {
				schema[key] = visit(inner, other[key])
			}
		}
		if fields := at[map[string]any](schema, "properties"); fields != nil {
			schema["properties"] = lo.MapValues(fields, func(field any, name string) any {
				if name == "metadata" {
					return field
				}
				return visit(field, at[any](other, "properties", name))
			})
		}
		return schema
	}
	return lo.Map(versions, func(entry any, i int) any {
		version, _ := entry.(map[string]any)
		twin, _ := lo.NthOrEmpty(twins, i).(map[string]any)
		if keys := []string{"schema", "openAPIV3Schema"}; at[any](version, keys...) != nil {
			return with(version, visit(at[any](version, keys...), at[any](twin, keys...)), keys...)
		}
		return entry
	})
}
