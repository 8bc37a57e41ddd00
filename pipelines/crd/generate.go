package crd

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	// maxProbes bounds the resources that one version gets for its bare objects.
	maxProbes = 32
	// maxValues bounds one resource, since nested minItems multiply.
	maxValues = 50_000
)

// generate returns a resource with every field at its lower bound, one with
// every field at its upper bound or null, and one for each probe. A probe goes
// alone, so that a rule about other fields cannot refuse it.
func (v version) generate() ([]pipelines.File, error) {
	makers := []maker{{full: true}, {full: true, upper: true}}
	probes := probesIn(v.schema, nil)
	for _, p := range probes[:min(len(probes), maxProbes)] {
		makers = append(makers, maker{probe: p})
	}
	var files []pipelines.File
	for _, m := range makers {
		file, err := v.resource(m.object(v.schema, nil, 0))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// A probe is content that people put into an object whose schema declares none.
type probe struct {
	field   pipelines.Path
	content map[string]any
}

var freeForm = regexp.MustCompile(`(?i)free-?form|arbitrary|schemaless|unstructured|raw ?(extension|json|yaml)`)

// probesIn leaves the other bare objects alone: many are markers, as in emptyDir: {}.
func probesIn(s *schema, field pipelines.Path) []probe {
	var probes []probe
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property, below := s.Properties[name], field.Key(name)
		switch isResource := len(field) == 0 || s.XEmbeddedResource; {
		case isResource && (name == "metadata" || name == "status"):
		case !isBare(&property):
			probes = append(probes, probesIn(&property, below)...)
		case name == "metadata":
			probes = append(probes, probe{below, map[string]any{"labels": map[string]any{"app": "shop"}}})
		case freeForm.MatchString(property.Description) || slices.Contains([]string{"options", "parameters", "values", "config", "labels", "annotations"}, name):
			probes = append(probes, probe{below, map[string]any{"example": "value"}})
		}
	}
	for _, inner := range []*schema{itemsOf(s), valuesOf(s)} {
		if inner != nil {
			probes = append(probes, probesIn(inner, field.Every())...)
		}
	}
	return probes
}

func isBare(s *schema) bool {
	return s.Type == "object" && len(s.Properties) == 0 && s.AdditionalProperties == nil && !s.XEmbeddedResource &&
		(s.XPreserveUnknownFields == nil || !*s.XPreserveUnknownFields) && (s.MaxProperties == nil || *s.MaxProperties > 0)
}

// A maker builds one resource.
type maker struct {
	// full sets the optional fields too, and upper picks upper bounds.
	full, upper bool
	probe       probe
	made        int
}

func (m *maker) leadsToProbe(field pipelines.Path) bool { return m.probe.field.HasPrefix(field) }

// value makes the nth value of a schema. Those of one list differ, where the schema lets them.
func (m *maker) value(s *schema, field pipelines.Path, n int) any {
	m.made++
	var given any
	switch {
	case m.made > maxValues:
		return nil
	case m.leadsToProbe(field):
	case m.upper && s.Nullable && len(s.Properties) == 0:
		return nil
	case len(s.Enum) > 0:
		if m.upper {
			n += len(s.Enum) - 1
		}
		if kjson.Unmarshal(s.Enum[n%len(s.Enum)].Raw, &given) == nil {
			return given
		}
	case !m.full && n == 0 && s.Default != nil && kjson.Unmarshal(s.Default.Raw, &given) == nil:
		return given
	}
	switch {
	case s.XIntOrString && m.upper, s.Type == "string":
		return text(s, m.upper, n)
	case s.XIntOrString, s.Type == "integer", s.Type == "number":
		return number(s, m.upper, n)
	case s.Type == "boolean":
		return m.upper == (n%2 == 0)
	case s.Type == "array":
		return m.list(s, field)
	}
	return m.object(s, field, n)
}

func (m *maker) list(s *schema, field pipelines.Path) []any {
	items := []any{}
	if itemsOf(s) == nil {
		return items
	}
	item := *itemsOf(s)
	item.Required = slices.Concat(item.Required, s.XListMapKeys)
	for n := range count(s.MinItems, s.MaxItems) {
		items = append(items, m.value(&item, field.Every(), n))
	}
	return items
}

func (m *maker) object(s *schema, field pipelines.Path, n int) map[string]any {
	object := map[string]any{}
	if len(field) > 0 && len(field) == len(m.probe.field) && m.leadsToProbe(field) {
		return m.probe.content
	}
	required, excluded := choose(s, func(name string) bool { return m.leadsToProbe(field.Key(name)) })
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range slices.Concat(required, names) {
		property, declared := s.Properties[name]
		_, done := object[name]
		wanted := m.full && (s.MaxProperties == nil || int64(len(object)) < *s.MaxProperties) || s.MinProperties != nil && int64(len(object)) < *s.MinProperties
		switch {
		case done:
		case !declared && valuesOf(s) != nil:
			object[name] = m.value(valuesOf(s), field.Every(), n)
		case !declared:
			object[name] = "value"
		case slices.Contains(required, name), wanted && !slices.Contains(excluded, name):
			object[name] = m.value(&property, field.Key(name), n)
		}
	}
	if values := valuesOf(s); values != nil {
		for i := range count(s.MinProperties, s.MaxProperties) - len(object) {
			object[fmt.Sprint("key", i)] = m.value(values, field.Every(), i)
		}
	}
	if s.XEmbeddedResource {
		object["apiVersion"], object["kind"], object["metadata"] = "v1", "ConfigMap", map[string]any{"name": "embedded"}
	}
	return object
}

// choose returns the properties that an object must have, and those that the
// other branches of a oneOf stand for. It picks the branch of a needed property.
func choose(s *schema, needed func(name string) bool) (required, excluded []string) {
	required = slices.Clone(s.Required)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if needed(name) {
			required = append(required, name)
		}
	}
	for _, branch := range s.AllOf {
		required = append(required, branch.Required...)
	}
	for _, branches := range [][]schema{s.AnyOf, s.OneOf} {
		if len(branches) > 0 {
			i := slices.IndexFunc(branches, func(branch schema) bool { return slices.ContainsFunc(branch.Required, needed) })
			required = append(required, branches[max(i, 0)].Required...)
		}
	}
	for _, branch := range s.OneOf {
		excluded = append(excluded, branch.Required...)
	}
	if s.Not != nil {
		excluded = append(excluded, s.Not.Required...)
	}
	return required, excluded
}

// count returns one, or the nearest number within the bounds.
func count(least, most *int64) int {
	const limit = 100
	n := int64(1)
	if least != nil {
		n = max(n, *least)
	}
	if most != nil {
		n = min(n, *most)
	}
	return int(min(n, limit))
}
