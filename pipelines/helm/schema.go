package helm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A schema is a compiled values.schema.json.
type schema struct {
	root *jsonschema.Schema
	// remote holds the references that were not followed.
	remote []string
}

const schemaURL = "file:///values.schema.json"

// compileSchema returns nil for a chart without a schema.
func compileSchema(data []byte) (*schema, error) {
	if data == nil {
		return nil, nil
	}
	return compiledSchema(string(data))
}

// compiledSchema does the work once for all the releases of a chart.
var compiledSchema = memo.Func1(func(text string) (*schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	s := &schema{}
	s.dropRemote(document)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(s)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	if s.root, err = compiler.Compile(schemaURL); err != nil {
		return nil, err
	}
	slices.Sort(s.remote)
	s.remote = slices.Compact(s.remote)
	return s, nil
})

// Load stands in for any other document, such as an unknown metaschema.
func (s *schema) Load(url string) (any, error) {
	s.remote = append(s.remote, url)
	return map[string]any{}, nil
}

// dropRemote removes each $ref that leads out of the document.
func (s *schema) dropRemote(document any) {
	var own []string
	var referrers []map[string]any
	var visit func(node any)
	visit = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				visit(item)
			}
		case map[string]any:
			if id, ok := node["$id"].(string); ok {
				own = append(own, strings.TrimSuffix(id, "#"))
			}
			if _, ok := node["$ref"].(string); ok {
				referrers = append(referrers, node)
			}
			for _, item := range node {
				visit(item)
			}
		}
	}
	visit(document)
	for _, node := range referrers {
		url, _, _ := strings.Cut(text(node["$ref"]), "#")
		if !slices.ContainsFunc(append(own, schemaURL), func(id string) bool { return strings.HasSuffix(id, url) }) {
			s.remote = append(s.remote, url)
			delete(node, "$ref")
		}
	}
}

// validate checks values, which are a layout's with plain laid over them, and
// with what has passed before.
func (t *target) validate(l *layout, plain, values map[string]any) error {
	for _, p := range t.parts {
		if p.schema == nil || !l.has(p) {
			continue
		}
		before, _ := p.values.Get(l.values)
		after, _ := p.values.Get(values)
		changed, isChanged := p.values.Get(plain)
		valid, known := l.valid[p]
		if !known {
			valid = p.schema.root.Validate(before) == nil
			l.valid[p] = valid
		}
		var err error
		switch {
		case !valid:
			err = violation(p.values, p.schema.root.Validate(after))
		case isChanged:
			err = validateChange(p.schema.root, p.values, changed, before, after)
		}
		if err != nil {
			return pipelines.Refuse("%svalues.schema.json: %w", p.dir, err)
		}
	}
	return nil
}

// validateChange checks only what differs from before, which was valid. No key was removed.
func validateChange(s *jsonschema.Schema, path model.Path, changed, before, after any) error {
	keys, _ := changed.(map[string]any)
	old, wasMap := before.(map[string]any)
	now, isMap := after.(map[string]any)
	if !wasMap || !isMap || !keywise(s) {
		return violation(path, s.Validate(after))
	}
	if s.Ref != nil {
		if err := validateChange(s.Ref, path, changed, before, after); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		property := s.Properties[key]
		if property == nil {
			if s.AdditionalProperties == false {
				return violation(path, s.Validate(after))
			}
			property, _ = s.AdditionalProperties.(*jsonschema.Schema)
		}
		if property != nil {
			if err := validateChange(property, path.Key(key), keys[key], old[key], now[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// keywise reports whether a schema judges each key of a map apart from the others.
func keywise(s *jsonschema.Schema) bool {
	return len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.PatternProperties) == 0 &&
		len(s.Dependencies)+len(s.DependentRequired)+len(s.DependentSchemas) == 0 &&
		s.Not == nil && s.If == nil && s.Enum == nil && s.Const == nil &&
		s.PropertyNames == nil && s.MaxProperties == nil && s.UnevaluatedProperties == nil &&
		s.DynamicRef == nil && s.RecursiveRef == nil
}

// violation words the error of a value at path, with each cause under its input's name.
func violation(path model.Path, err error) error {
	var invalid *jsonschema.ValidationError
	if !errors.As(err, &invalid) {
		return err
	}
	var causes []string
	var visit func(e *jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			visit(cause)
		}
		if len(e.Causes) > 0 {
			return
		}
		at := path
		for _, key := range e.InstanceLocation {
			at = at.Key(key)
		}
		cause := e.BasicOutput().Error.String()
		if len(at) > 0 {
			cause = fmt.Sprintf("%s: %s", at, cause)
		}
		causes = append(causes, cause)
	}
	visit(invalid)
	slices.Sort(causes)
	return errors.New(strings.Join(slices.Compact(causes), "; "))
}
