// Package catalogue answers questions about a pipeline's inputs, also about those that
// exist only inside content that the search made up.
package catalogue

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Catalogue holds the inputs of one pipeline. It is safe for concurrent use.
type Catalogue struct {
	listed []entry
	byName map[string]entry
	// patterns holds the inputs with a wildcard by their first step, and under the zero step those that start with one.
	patterns map[pipelines.Step][]entry
	// parents holds the names that have other inputs below them.
	parents  map[string]bool
	declared []declaration
	// surveyed is true if the pipeline says what it does with its inputs.
	surveyed bool
	// printedIn holds the branches that print each input, by the input's last step.
	printedIn map[pipelines.Step][]printing
	// ScalarDefaults returns the listed inputs that take a scalar.
	ScalarDefaults func() []pipelines.Input
	// Defaults returns the document of all defaults.
	Defaults func() map[string]any
}

type entry struct {
	pipelines.Input
	path pipelines.Path
}

type printing struct {
	path   pipelines.Path
	branch int
}

type declaration struct {
	path   pipelines.Path
	domain properties.Domain
}

// New returns the catalogue of a pipeline. domains are declared by input name, which may hold [*].
func New(description *pipelines.Description, domains map[string]properties.Domain) (*Catalogue, error) {
	c := &Catalogue{patterns: map[pipelines.Step][]entry{}, byName: map[string]entry{}, parents: map[string]bool{}, printedIn: map[pipelines.Step][]printing{}}
	for i, branch := range description.Branches {
		for _, name := range branch.Prints {
			if path, _ := pipelines.ParsePath(name); len(path) > 0 {
				c.printedIn[path[len(path)-1]] = append(c.printedIn[path[len(path)-1]], printing{path, i})
			}
		}
	}
	for _, input := range description.Inputs {
		path, err := pipelines.ParsePath(input.Name)
		if err != nil {
			return nil, fmt.Errorf("the pipeline describes a bad input: %w", err)
		}
		if _, known := properties.DomainNamed(input.Domain); input.Domain != "" && !known {
			return nil, fmt.Errorf("the input %s declares the domain %q, which does not exist", input.Name, input.Domain)
		}
		e := entry{input, path}
		c.byName[input.Name] = e
		c.surveyed = c.surveyed || input.Uses != 0
		if slices.ContainsFunc(path, pipelines.Step.Wildcard) {
			first := lo.Ternary(path[0].Wildcard(), pipelines.Step{}, path[0])
			c.patterns[first] = append(c.patterns[first], e)
		} else {
			c.listed = append(c.listed, e)
		}
		for n := 1; n < len(path); n++ {
			c.parents[path[:n].String()] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(domains)) {
		path, err := pipelines.ParsePath(name)
		if err != nil {
			return nil, fmt.Errorf("a domain is declared for a bad input: %w", err)
		}
		c.declared = append(c.declared, declaration{path, domains[name]})
	}
	c.Defaults = sync.OnceValue(func() map[string]any { return model.Defaults(description.Inputs) })
	c.ScalarDefaults = sync.OnceValue(func() (inputs []pipelines.Input) {
		for _, e := range c.listed {
			if input := c.Input(e.Name); !e.Ambient && c.takesScalar(input) {
				inputs = append(inputs, input)
			}
		}
		return inputs
	})
	return c, nil
}

// Listed returns the inputs that have no wildcard in their names.
func (c *Catalogue) Listed() []pipelines.Input {
	return lo.Map(c.listed, func(e entry, _ int) pipelines.Input { return e.Input })
}

// Lists reports whether the pipeline itself describes an input under this name.
func (c *Catalogue) Lists(name string) bool { _, ok := c.byName[name]; return ok }

// IsParent reports whether other inputs lie below a name.
func (c *Catalogue) IsParent(name string) bool { return c.parents[name] }

// IsAmbient reports whether an input is a fact about the cluster or the run.
func (c *Catalogue) IsAmbient(name string) bool { return c.byName[name].Ambient }

// IsUnread reports whether the templates are known never to read an input.
func (c *Catalogue) IsUnread(input pipelines.Input) bool {
	return c.surveyed && input.Uses == 0 && !c.PassedThrough(input.Name)
}

// Misdeclared returns the names for which a domain is declared, and that are no inputs.
func (c *Catalogue) Misdeclared() []string {
	return lo.FilterMap(c.declared, func(d declaration, _ int) (string, bool) { return d.path.String(), !c.Exists(d.path.String()) })
}

// Fits reports whether a user may give an input a value of this type.
func (c *Catalogue) Fits(input pipelines.Input, value any) bool {
	if !input.Types.Allows(value) {
		return false
	}
	// What is passed through arrives as it was given, so its type is the user's affair.
	retyped := input.Default != nil && model.IsNumber(input.Default) != model.IsNumber(value)
	if retyped && c.PassedThrough(input.Name) {
		return false
	}
	return (model.TypeOf(input.Default) == model.Boolean) == (model.TypeOf(value) == model.Boolean) || input.Default == nil
}

func matches(pattern, path pipelines.Path) bool {
	return len(pattern) == len(path) && path.HasPrefix(pattern)
}

// patternsNear returns those that start as a path does.
func (c *Catalogue) patternsNear(path pipelines.Path) []entry {
	if len(path) == 0 {
		return nil
	}
	return append(slices.Clip(c.patterns[path[0]]), c.patterns[pipelines.Step{}]...)
}

// Input returns what is known of an input, with the uses of the patterns that match it.
func (c *Catalogue) Input(name string) pipelines.Input {
	e, listed := c.byName[name]
	if !listed {
		e.path, _ = pipelines.ParsePath(name)
	}
	for _, pattern := range c.patternsNear(e.path) {
		switch {
		case !matches(pattern.path, e.path):
		case listed:
			e.Uses |= pattern.Uses
		default:
			e.Input, listed = pattern.Input, true
		}
	}
	e.Name = name
	return e.Input
}

// Printers returns the branches that print an input.
func (c *Catalogue) Printers(name string) (branches []int) {
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return nil
	}
	for _, p := range slices.Concat(c.printedIn[path[len(path)-1]], c.printedIn[pipelines.Path{}.Every()[0]]) {
		if matches(p.path, path) {
			branches = append(branches, p.branch)
		}
	}
	return branches
}

// Exists reports whether the pipeline has the input, or a collection that may hold it.
func (c *Catalogue) Exists(name string) bool {
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return false
	}
	_, listed := c.byName[name]
	return listed || c.parents[name] || slices.ContainsFunc(c.patternsNear(path), func(e entry) bool { return path.HasPrefix(e.path) }) ||
		slices.ContainsFunc(c.listed, func(e entry) bool {
			open := !model.IsScalar(e.Default) || e.Uses&(model.Serialized|model.Ranged|model.Keyed) != 0
			return open && path.HasPrefix(e.path)
		})
}

// PassedThrough reports whether the pipeline only ever hands the input to toYaml or toJson.
func (c *Catalogue) PassedThrough(name string) bool { return c.BlockOf(name) != "" }

// Unheeded reports whether an input is passed through, and no template tests it either.
func (c *Catalogue) Unheeded(name string) bool {
	return c.PassedThrough(name) && c.Input(name).Uses&model.Tested == 0
}

// BlockOf returns the outermost input with which one is passed through, or "" if it is not.
func (c *Catalogue) BlockOf(name string) string {
	if c.Input(name).Uses&(model.Printed|model.Counted|model.Versioned|model.Indented) != 0 {
		return ""
	}
	path, _ := pipelines.ParsePath(name)
	for n := range path {
		if block := path[:n+1].String(); c.Input(block).Uses&model.Serialized != 0 {
			return block
		}
	}
	return ""
}

// Family returns the name under which an input's findings are filed. The items
// of a list share one, and so do the entries of a map that we filled.
func (c *Catalogue) Family(name string) string {
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return name
	}
	if _, listed := c.byName[name]; !listed {
		if pattern, ok := lo.Find(c.patternsNear(path), func(e entry) bool { return matches(e.path, path) }); ok {
			return pattern.Name
		}
	}
	var general pipelines.Path
	for _, step := range path {
		if key, ok := step.Key(); ok {
			general = general.Key(key)
		} else {
			general = general.Every()
		}
	}
	return general.String()
}

// Domain chooses an input's domain, unless the user has declared it.
func (c *Catalogue) Domain(input pipelines.Input, sinks []choose.Sink) (properties.Domain, choose.Certainty) {
	path, _ := pipelines.ParsePath(input.Name)
	for _, d := range c.declared {
		if matches(d.path, path) {
			return d.domain, choose.Declared
		}
	}
	// A scene's text says nothing of what people give, and the author's does.
	if written, _ := c.byName[input.Name].Default.(string); written != "" && model.TypeOf(input.Default) == model.String {
		input.Default = written
	}
	if c.isNamed(path) {
		input.Name = c.asItem(path).String()
		return choose.DomainOfNamed(input, sinks)
	}
	return choose.Domain(input, sinks)
}

// Scalars returns the inputs that hold a scalar, or may be given one, when
// values are set. Each one's Default is what it then holds.
func (c *Catalogue) Scalars(values pipelines.Values) []pipelines.Input {
	set := Leaves(values)
	var inputs []pipelines.Input
	for _, input := range c.ScalarDefaults() {
		if _, isSet := set[input.Name]; !isSet && !Replaced(values, input.Name) {
			inputs = append(inputs, input)
		}
	}
	return append(inputs, c.SetScalars(values)...)
}

// SetScalars is like Scalars, for those that values set.
func (c *Catalogue) SetScalars(values pipelines.Values) []pipelines.Input {
	set := Leaves(values)
	var inputs []pipelines.Input
	for _, name := range slices.Sorted(maps.Keys(set)) {
		input := c.Input(name)
		input.Default = set[name]
		if top, _, _ := strings.Cut(name, "["); !c.byName[top].Ambient && c.takesScalar(input) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// Leaves returns the scalars, and the empty lists and maps, that values hold, by name.
func Leaves(values pipelines.Values) map[string]any {
	leaves := map[string]any{}
	for _, name := range values.Names() {
		path, _ := pipelines.ParsePath(name)
		model.Walk(values[name], func(below pipelines.Path, value any) { leaves[slices.Concat(path, below).String()] = value })
	}
	return leaves
}

// Replaced reports whether values put something other than a map above an input.
func Replaced(values pipelines.Values, name string) bool {
	for end := range len(name) {
		if name[end] != '.' && name[end] != '[' {
			continue
		}
		if value, ok := values[name[:end]]; ok && model.TypeOf(value) != model.Map {
			return true
		}
	}
	return false
}

func (c *Catalogue) takesScalar(input pipelines.Input) bool {
	if input.Default != nil {
		// A switch that is never printed has no value to lose.
		return model.IsScalar(input.Default) && (model.TypeOf(input.Default) != model.Boolean || c.mayBePrinted(input))
	}
	onlyCollections := input.Types != 0 && input.Types&^model.Collections == 0
	return c.mayBePrinted(input) && !onlyCollections && !c.parents[input.Name] &&
		input.Uses&(model.Serialized|model.Ranged|model.Keyed) == 0
}

func (c *Catalogue) mayBePrinted(input pipelines.Input) bool {
	return !c.surveyed || input.Uses&model.Printed != 0
}

// Related reports whether one input is the other, or lies below it.
func Related(a, b string) bool { return Below(a, b) || Below(b, a) }

// Touches reports whether some of the values is [Related] to an input.
func Touches(values pipelines.Values, input string) bool {
	for name := range values {
		if Related(name, input) {
			return true
		}
	}
	return false
}

// Below reports whether name is parent, or lies below it.
func Below(name, parent string) bool {
	return name == parent || len(name) > len(parent) && name[:len(parent)] == parent && (name[len(parent)] == '.' || name[len(parent)] == '[')
}
