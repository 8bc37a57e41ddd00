package reconciler

import (
	"fmt"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
)

func typedDefinition(content map[string]any) (*apiextensions.CustomResourceDefinition, error) {
	definition := &apiextensions.CustomResourceDefinition{}
	return definition, runtime.DefaultUnstructuredConverter.FromUnstructured(content, definition)
}

func schemaOf(kind schema.GroupVersionKind, definitions []map[string]any) (s *apiextensions.JSONSchemaProps, namespaced bool, err error) {
	for _, content := range definitions {
		if model.DefinedKind(content) != kind.Kind+"."+kind.Group {
			continue
		}
		definition, err := typedDefinition(content)
		if err != nil {
			return nil, false, err
		}
		for _, v := range definition.Spec.Versions {
			if v.Name == kind.Version && v.Served && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
				return v.Schema.OpenAPIV3Schema, definition.Spec.Scope == apiextensions.NamespaceScoped, nil
			}
		}
	}
	return nil, false, fmt.Errorf("no definition serves %s of %s", kind.Kind, kind.GroupVersion())
}

func narrowResource(shape *godata.Shape, s *apiextensions.JSONSchemaProps, namespaced bool) {
	for _, field := range shape.Fields {
		if field.Name == "Namespace" && !namespaced {
			field.Fixed = true
		}
	}
	narrow(shape, s)
	// Go's tags let a spec be absent, since the whole resource is encoded without it. Nobody means that.
	shape.At(model.Path{}.Key("Spec")).Optional = false
}

// narrow adds to a shape what its schema says.
func narrow(shape *godata.Shape, s *apiextensions.JSONSchemaProps) {
	for _, field := range shape.Fields {
		if property, known := s.Properties[field.JSON[0]]; known && len(field.JSON) == 1 {
			field.Optional = !slices.Contains(s.Required, field.JSON[0])
			narrow(field.Shape, &property)
		}
	}
	switch {
	case shape.Item == nil:
	case s.Items != nil && s.Items.Schema != nil:
		narrow(shape.Item, s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		narrow(shape.Item, s.AdditionalProperties.Schema)
	}
	if shape.Types&model.Collections == 0 {
		narrowScalar(shape, s)
	}
	for _, least := range []*int64{s.MinLength, s.MinItems, s.MinProperties} {
		if least != nil {
			shape.Min = float64(*least)
		}
	}
	for _, most := range []*int64{s.MaxLength, s.MaxItems, s.MaxProperties} {
		if most != nil {
			shape.Max = float64(*most)
		}
	}
}

func narrowScalar(shape *godata.Shape, s *apiextensions.JSONSchemaProps) {
	if len(s.Enum) > 0 {
		shape.Enum, shape.Fixed = decoded(s.Enum...), false
	}
	for _, example := range []*apiextensions.JSON{s.Default, s.Example} {
		if example != nil {
			shape.Examples = append(shape.Examples, decoded(*example)...)
		}
	}
	if shape.Pattern = s.Pattern; s.Minimum != nil {
		if shape.Min = *s.Minimum; s.ExclusiveMinimum {
			shape.Min++
		}
	}
	if s.Maximum != nil {
		if shape.Max = *s.Maximum; s.ExclusiveMaximum {
			shape.Max--
		}
	}
}

func decoded(all ...apiextensions.JSON) (values []any) {
	for _, one := range all {
		var value any
		if kjson.Unmarshal(one.Raw, &value) == nil && value != nil {
			values = append(values, value)
		}
	}
	return values
}
