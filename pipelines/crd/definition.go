package crd

import (
	"encoding/json"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

type schema = apiextensions.JSONSchemaProps

// A definition is a CustomResourceDefinition, and the place where it is written.
type definition struct {
	pipelines.Object
	source source
	part   pipelines.Part
}

// addDefinitions appends those of a document whose names are new.
func addDefinitions(known []definition, s source, part pipelines.Part, document *pipelines.Document) []definition {
	for _, object := range document.Objects(s.name) {
		if object.Kind() == model.DefinitionKind && !slices.ContainsFunc(known, func(d definition) bool { return d.Name() == object.Name() }) {
			known = append(known, definition{object, s, part})
		}
	}
	return known
}

// A version is one that a definition serves.
type version struct {
	definition
	name, apiVersion, kind string
	schema                 *schema
	// at leads to the schema in the definition.
	at pipelines.Path
}

// served returns nothing for a definition that cannot be decoded. The server
// says what is wrong with it.
func (d definition) served() []version {
	var typed apiextensions.CustomResourceDefinition
	data, err := json.Marshal(d.Content)
	if err != nil || json.Unmarshal(data, &typed) != nil || typed.APIVersion != apiextensions.SchemeGroupVersion.String() || typed.Spec.Names.Kind == "" {
		return nil
	}
	var versions []version
	for i, v := range typed.Spec.Versions {
		if v.Served && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			versions = append(versions, version{
				definition: d, name: v.Name, apiVersion: typed.Spec.Group + "/" + v.Name, kind: typed.Spec.Names.Kind,
				schema: v.Schema.OpenAPIV3Schema,
				at:     pipelines.Path{}.Key("spec").Key("versions").Index(i).Key("schema").Key("openAPIV3Schema"),
			})
		}
	}
	return versions
}

// resource returns the file of a generated resource. A fault in it is traced to
// the part of the schema that describes the field, or fails to.
func (v version) resource(content map[string]any) (pipelines.File, error) {
	content["apiVersion"], content["kind"] = v.apiVersion, v.kind
	content["metadata"] = map[string]any{"name": "generated"}
	text, err := yaml.Marshal(content)
	file := pipelines.File{Name: v.File, Text: string(text), Generated: true}
	file.Locate = func(line int, _ string) []pipelines.Origin {
		spelling, _ := v.Spelling(v.describing(fieldOn(file, line)))
		return v.source.origin(v.part.Line + max(spelling.Line, 1) - 1)
	}
	return file, err
}

// describing returns the path of the deepest schema on the way to a field.
func (v version) describing(field pipelines.Path) pipelines.Path {
	at, s := v.at, *v.schema
	for _, step := range field {
		key, isKey := step.Key()
		property, declared := s.Properties[key]
		switch {
		case isKey && declared:
			at, s = at.Key("properties").Key(key), property
		case isKey && valuesOf(&s) != nil:
			at, s = at.Key("additionalProperties"), *valuesOf(&s)
		case !isKey && itemsOf(&s) != nil:
			at, s = at.Key("items"), *itemsOf(&s)
		default:
			return at
		}
	}
	return at
}

// fieldOn returns the deepest field that starts on a line.
func fieldOn(file pipelines.File, line int) pipelines.Path {
	var found pipelines.Path
	for _, object := range pipelines.DecodeDocument(file.Text).Objects(file.Name) {
		model.Walk(object.Content, func(leaf pipelines.Path, _ any) {
			for n := len(leaf); n > 0 && found == nil; n-- {
				if spelling, _ := object.Spelling(leaf[:n]); spelling.Line == line {
					found = slices.Clone(leaf[:n])
				}
			}
		})
	}
	return found
}

func itemsOf(s *schema) *schema {
	if s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

func valuesOf(s *schema) *schema {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}
