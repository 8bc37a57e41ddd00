package helm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A schema may embed all of Kubernetes' types, which lie below these bounds.
const (
	maxSchemaDepth  = 8
	maxSchemaInputs = 20000
)

var jsonTypes = map[string]model.Type{
	"string": model.String, "integer": model.Integer, "number": model.Integer | model.Float,
	"boolean": model.Boolean, "array": model.List, "object": model.Map,
}

// addSchema adds the inputs that a schema names at and below path.
func (in *inputs) addSchema(path model.Path, s *jsonschema.Schema, outer []*jsonschema.Schema) {
	if len(outer) > maxSchemaDepth || len(in.list) > maxSchemaInputs || slices.Contains(outer, s) {
		return
	}
	outer = append(outer, s)
	properties, items := childrenOf(s)
	if _, known := in.index[path.String()]; known || len(path) > 0 && len(properties) == 0 && !in.filled(path) {
		in.add(path)
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		in.addSchema(path.Key(key), properties[key], outer)
	}
	if items != nil && len(path) > 0 {
		in.addSchema(path.Every(), items, outer)
	}
}

// describeBySchema copies what the schema says of an input at path.
func describeBySchema(input *model.Input, s *jsonschema.Schema, path model.Path) {
	for _, step := range path {
		properties, items := childrenOf(s)
		key, isKey := step.Key()
		if s = properties[key]; !isKey || s == nil {
			s = items
		}
		if s == nil {
			return
		}
	}
	input.Types = cmp.Or(typesOf(s, 0), input.Types)
	if enum := enumOf(s, 0); enum != nil {
		input.Enum = enum
	}
	for _, variant := range variantsOf(s, nil) {
		input.Doc = cmp.Or(input.Doc, variant.Description)
		for _, example := range variant.Examples {
			addExample(input, asInput(example))
		}
		if variant.Default != nil {
			addExample(input, asInput(*variant.Default))
		}
	}
}

// variantsOf returns a schema and those that it refers to or combines.
func variantsOf(s *jsonschema.Schema, seen []*jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(seen, s) {
		return seen
	}
	seen = variantsOf(s.Ref, append(seen, s))
	for _, variant := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
		seen = variantsOf(variant, seen)
	}
	return seen
}

// childrenOf returns the schemas of the named keys, and that of every other key or item.
func childrenOf(s *jsonschema.Schema) (properties map[string]*jsonschema.Schema, items *jsonschema.Schema) {
	for _, variant := range variantsOf(s, nil) {
		if len(properties) == 0 {
			properties = variant.Properties
		} else if len(variant.Properties) > 0 {
			first := properties
			properties = maps.Clone(variant.Properties)
			maps.Copy(properties, first)
		}
		old, _ := variant.Items.(*jsonschema.Schema)
		additional, _ := variant.AdditionalProperties.(*jsonschema.Schema)
		items = cmp.Or(items, variant.Items2020, old, additional)
	}
	return properties, items
}

// typesOf returns the types that a schema allows, or zero for all.
func typesOf(s *jsonschema.Schema, depth int) (types model.Type) {
	if s == nil || depth > maxSchemaDepth {
		return 0
	}
	if s.Types != nil {
		for _, name := range s.Types.ToStrings() {
			types |= jsonTypes[name]
		}
		return types
	}
	for _, all := range append([]*jsonschema.Schema{s.Ref}, s.AllOf...) {
		if types := typesOf(all, depth+1); types != 0 {
			return types
		}
	}
	for _, one := range slices.Concat(s.AnyOf, s.OneOf) {
		more := typesOf(one, depth+1)
		if more == 0 && one.Types == nil {
			return 0
		}
		types |= more
	}
	return types
}

// enumOf returns the only values that a schema allows, or nil.
func enumOf(s *jsonschema.Schema, depth int) (enum []any) {
	switch {
	case s == nil || depth > maxSchemaDepth:
		return nil
	case s.Enum != nil:
		return asInput(s.Enum.Values).([]any)
	case s.Const != nil:
		return []any{asInput(*s.Const)}
	}
	if levels := levelsOf(s); levels != nil {
		return levels
	}
	for _, all := range append([]*jsonschema.Schema{s.Ref}, s.AllOf...) {
		if enum := enumOf(all, depth+1); enum != nil {
			return enum
		}
	}
	for _, one := range slices.Concat(s.AnyOf, s.OneOf) {
		more := enumOf(one, depth+1)
		if more == nil {
			return nil
		}
		enum = append(enum, more...)
	}
	return enum
}

// maxLevels is the longest range of integers that counts as a list of choices.
const maxLevels = 10

// levelsOf lists a range so short that the numbers which we would choose may all lie outside it.
func levelsOf(s *jsonschema.Schema) []any {
	if s.Minimum == nil || s.Maximum == nil || !s.Minimum.IsInt() || !s.Maximum.IsInt() || typesOf(s, 0) != model.Integer {
		return nil
	}
	least, _ := s.Minimum.Float64()
	most, _ := s.Maximum.Float64()
	if most < least || most-least > maxLevels {
		return nil
	}
	return lo.ToAnySlice(lo.RangeFrom(int64(least), int(most-least)+1))
}
