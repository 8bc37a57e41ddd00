package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	yamlv3 "gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
)

// A property is one of the user's, as the file has it.
type property struct {
	Name  string   `json:"name"`
	Kinds []string `json:"kinds"`
	Holds string   `json:"holds"`
}

// maxCost ends an expression after about a second.
const maxCost = 10_000_000

// compileProperties is given the file's text, to tell the line of a bad expression.
func (f *file) compileProperties(text string) error {
	if len(f.Properties) == 0 {
		return nil
	}
	document := cel.MapType(cel.StringType, cel.DynType)
	env, err := cel.NewEnv(cel.Variable("object", document), cel.Variable("objects", cel.ListType(document)), cel.Variable("values", document),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Sets(), ext.Lists())
	if err != nil {
		return err
	}
	for i, p := range f.Properties {
		program, err := compile(env, p.Holds)
		if slices.ContainsFunc(f.Properties[:i], func(other property) bool { return other.Name == p.Name }) {
			err = errors.New("another property has this name")
		}
		if err != nil {
			return fmt.Errorf("line %d: the property %s: %w", lineOfProperty(text, i), p.Name, err)
		}
		f.properties = append(f.properties, check.Property{Name: p.Name, Breaches: func(o check.Outcome) ([]check.Breach, bool, error) {
			return p.breaches(program, o)
		}})
	}
	return nil
}

func compile(env *cel.Env, expression string) (cel.Program, error) {
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%s, at column %d of the expression", first.Message, first.Location.Column()+1)
	}
	if result := checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("the expression gives a %s, and must give true or false", result)
	}
	return env.Program(checked, cel.CostLimit(maxCost))
}

func lineOfProperty(text string, i int) int {
	var lines struct{ Properties []struct{ Holds yamlv3.Node } }
	if yamlv3.Unmarshal([]byte(text), &lines) != nil || i >= len(lines.Properties) {
		return 1
	}
	return lines.Properties[i].Holds.Line
}

func (p property) breaches(program cel.Program, o check.Outcome) (breaches []check.Breach, applied bool, err error) {
	values, err := o.Values.Over(o.Defaults)
	if err != nil {
		return nil, false, err
	}
	// The server is asked about the other objects only if the expression reads them.
	var failure error
	objects := func() any {
		all := make([]any, len(o.Objects))
		for i, object := range o.Objects {
			stored, err := o.Stored(i)
			if all[i], failure = stored, errors.Join(failure, err); stored == nil {
				all[i] = object.Content
			}
		}
		return all
	}
	for i, object := range o.Objects {
		if len(p.Kinds) > 0 && !slices.Contains(p.Kinds, object.Kind()) {
			continue
		}
		stored, err := o.Stored(i)
		if err != nil {
			return nil, false, err
		}
		if stored == nil {
			continue
		}
		applied = true
		result, _, err := program.Eval(map[string]any{"object": stored, "objects": objects, "values": values})
		switch {
		case failure != nil:
			return nil, false, failure
		case err != nil:
			breaches = append(breaches, check.Breach{Object: i, Message: fmt.Sprintf("for the %s %s, it ends in: %v", object.Kind(), object.Name(), err)})
		case result != types.True:
			breaches = append(breaches, check.Breach{Object: i, Message: fmt.Sprintf("it is %v for the %s %s", result.Value(), object.Kind(), object.Name())})
		}
	}
	return breaches, applied, nil
}
