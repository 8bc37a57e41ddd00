package config

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Schema is the JSON Schema of the file.
//
//go:embed schema.json
var Schema string

var compiled = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:manifestfuzz:config"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

func validate(document any) error {
	schema, err := compiled()
	if err != nil {
		return err
	}
	var failure *jsonschema.ValidationError
	if err := schema.Validate(document); !errors.As(err, &failure) {
		return err
	}
	problems := explain(schema, failure)
	slices.Sort(problems)
	return errors.New(strings.Join(problems, "; "))
}

func explain(schema *jsonschema.Schema, failure *jsonschema.ValidationError) []string {
	var problems []string
	for _, cause := range failure.Causes {
		problems = append(problems, explain(schema, cause)...)
	}
	if len(problems) > 0 {
		return problems
	}
	var place pipelines.Path
	for _, step := range failure.InstanceLocation {
		if i, err := strconv.Atoi(step); err == nil && schema.Items2020 != nil {
			place, schema = place.Index(i), schema.Items2020
		} else if place = place.Key(step); schema.Properties[step] != nil {
			schema = schema.Properties[step]
		}
	}
	keys := slices.Sorted(maps.Keys(schema.Properties))
	text := failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	switch problem := failure.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		text = Unknown("key", slices.Min(problem.Properties), keys).Error()
	case *kind.MinProperties:
		others := slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(schema.Required, key) })
		text = fmt.Sprintf("needs %s and one of %s", strings.Join(schema.Required, ", "), strings.Join(others, ", "))
	case *kind.Type:
		if slices.Equal(problem.Want, []string{"string"}) && (problem.Got == "number" || problem.Got == "boolean") {
			text += " (put it in quotes)"
		}
	}
	if len(place) > 0 {
		text = place.String() + ": " + text
	}
	return []string{text}
}

// Unknown returns the error for a word that is none of the known ones. It
// suggests a near one, or else lists them all.
func Unknown(noun, word string, known []string) error {
	best, limit := "", max(2, len(word)/3)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	if best != "" {
		return fmt.Errorf("unknown %s %q (did you mean %q?)", noun, word, best)
	}
	return fmt.Errorf("unknown %s %q (choose from %s)", noun, word, strings.Join(known, ", "))
}
