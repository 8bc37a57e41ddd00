package schemas

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// WithoutNewer takes from an object the fields that its definition lacks, and that look like no slip for one
// that it has. A schema comes from some release of its operator, and the cluster may run a later one.
func WithoutNewer(object, definition map[string]any) (rest map[string]any, newer []model.Path) {
	root, _ := model.Path{}.Key("spec").Key("versions").Index(0).Key("schema").Key("openAPIV3Schema").Get(definition)
	var visit func(value, node, parent any, field model.Path) any
	visit = func(value, node, parent any, field model.Path) any {
		switch value := value.(type) {
		case []any:
			return lo.Map(value, func(item any, i int) any { return visit(item, keyword(node, "items"), parent, field.Index(i)) })
		case map[string]any:
			kept, declared := map[string]any{}, propertiesOf(node)
			for _, key := range slices.Sorted(maps.Keys(value)) {
				// No release adds a field at the top.
				if declared[key] == nil && declared != nil && keyword(node, keepsUnknown) == nil && len(field) > 0 && !isSlip(key, node, parent) {
					newer = append(newer, field.Key(key))
					continue
				}
				kept[key] = visit(value[key], lo.CoalesceOrEmpty(declared[key], keyword(node, "additionalProperties")), node, field.Key(key))
			}
			return kept
		}
		return value
	}
	return visit(object, root, nil, nil).(map[string]any), newer
}

func keyword(node any, name string) any {
	keywords, _ := node.(map[string]any)
	return keywords[name]
}

func propertiesOf(node any) map[string]any {
	properties, _ := keyword(node, "properties").(map[string]any)
	return properties
}

// isSlip reports whether a key is nearly one of its place, or belongs one level up or down.
func isSlip(key string, node, parent any) bool {
	for name, below := range propertiesOf(node) {
		if levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(name)) <= max(len(key)/3, 2) ||
			propertiesOf(below)[key] != nil || propertiesOf(keyword(below, "items"))[key] != nil {
			return true
		}
	}
	return propertiesOf(parent)[key] != nil
}
