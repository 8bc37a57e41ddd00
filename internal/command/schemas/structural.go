package schemas

import (
	"regexp"

	"github.com/samber/lo"
)

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

func anything() map[string]any { return map[string]any{keepsUnknown: true} }

// kept are the keywords that mean the same to the server. Rules in CEL are left out: a
// catalogue's may be of another release than the cluster's, and they take long to compile.
var kept = []string{"enum", "format", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}

// structural returns a schema in the form that the server demands. What that cannot say, it allows.
func structural(written map[string]any) map[string]any {
	kind, _ := written["type"].(string)
	if kinds, ok := written["type"].([]any); ok && len(lo.Without(kinds, any("null"))) == 1 {
		kind, _ = lo.Without(kinds, any("null"))[0].(string)
	}
	properties, _ := written["properties"].(map[string]any)
	if kind == "" && properties != nil {
		kind = "object"
	}
	if written["x-kubernetes-int-or-string"] == true {
		return map[string]any{"x-kubernetes-int-or-string": true}
	}
	if kind == "" || kind == "null" {
		return anything()
	}
	node := lo.PickByKeys(written, kept)
	node["type"] = kind
	if pattern, ok := written["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err == nil {
			node["pattern"] = pattern
		}
	}
	if written["nullable"] == true {
		node["nullable"] = true
	}
	below := func(value any) map[string]any {
		inner, _ := value.(map[string]any)
		return structural(inner)
	}
	more, isMap := written["additionalProperties"].(map[string]any)
	switch {
	case kind == "array":
		node["items"] = below(written["items"])
	case kind != "object":
	case len(properties) > 0:
		node["properties"] = lo.MapValues(properties, func(value any, _ string) any { return below(value) })
		required, _ := written["required"].([]any)
		// The server would fill in a default before it misses the field.
		if required = lo.Filter(required, func(name any, _ int) bool {
			text, _ := name.(string)
			property, declared := properties[text].(map[string]any)
			return declared && property["default"] == nil && text != "metadata" && text != "status" && text != "apiVersion" && text != "kind"
		}); len(required) > 0 {
			node["required"] = required
		}
		if isMap || written["additionalProperties"] == true || written[keepsUnknown] == true || written["patternProperties"] != nil || written["x-kubernetes-embedded-resource"] == true {
			node[keepsUnknown] = true
		}
	case isMap:
		node["additionalProperties"] = structural(more)
	default:
		node[keepsUnknown] = true
	}
	return node
}
