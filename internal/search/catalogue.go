package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A catalogue answers questions about a pipeline's inputs, also about those
// that exist only inside content that the search made up.
type catalogue struct {
	listed   []entry
	byName   map[string]entry
	patterns []entry
	// parents holds the names that have other inputs below them.
	parents  map[string]bool
	declared []declaration
	// surveyed is true if the pipeline says what it does with its inputs.
	surveyed bool
	// printedIn holds the branches that print each input, by the input's last step.
	printedIn map[pipelines.Step][]printing
	// scalarDefaults returns the listed inputs that take a scalar.
	scalarDefaults func() []pipelines.Input
	// defaults returns the document of all defaults.
	defaults func() map[string]any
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

func newCatalogue(description *pipelines.Description, domains map[string]properties.Domain) (*catalogue, error) {
	c := &catalogue{byName: map[string]entry{}, parents: map[string]bool{}, printedIn: map[pipelines.Step][]printing{}}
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
			c.patterns = append(c.patterns, e)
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
	c.defaults = sync.OnceValue(func() map[string]any { return model.Defaults(description.Inputs) })
	c.scalarDefaults = sync.OnceValue(func() (inputs []pipelines.Input) {
		for _, e := range c.listed {
			if input := c.input(e.Name); !e.Ambient && c.takesScalar(input) {
				inputs = append(inputs, input)
			}
		}
		return inputs
	})
	return c, nil
}

func matches(pattern, path pipelines.Path) bool {
	return len(pattern) == len(path) && path.HasPrefix(pattern)
}

// input returns what is known of an input, with the uses of the patterns that match it.
func (c *catalogue) input(name string) pipelines.Input {
	e, listed := c.byName[name]
	if !listed {
		e.path, _ = pipelines.ParsePath(name)
	}
	for _, pattern := range c.patterns {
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

// printers returns the branches that print an input.
func (c *catalogue) printers(name string) (branches []int) {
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

// exists reports whether the pipeline has the input, or a collection that may hold it.
func (c *catalogue) exists(name string) bool {
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return false
	}
	_, listed := c.byName[name]
	return listed || c.parents[name] || slices.ContainsFunc(c.patterns, func(e entry) bool { return path.HasPrefix(e.path) }) ||
		slices.ContainsFunc(c.listed, func(e entry) bool {
			open := !model.IsScalar(e.Default) || e.Uses&(model.Serialized|model.Ranged|model.Keyed) != 0
			return open && path.HasPrefix(e.path)
		})
}

// passedThrough reports whether the pipeline only ever hands the input to toYaml or toJson.
func (c *catalogue) passedThrough(name string) bool {
	if c.input(name).Uses&(model.Printed|model.Counted|model.Versioned|model.Indented) != 0 {
		return false
	}
	path, _ := pipelines.ParsePath(name)
	for n := len(path); n > 0; n-- {
		if c.input(path[:n].String()).Uses&model.Serialized != 0 {
			return true
		}
	}
	return false
}

// family returns the name under which an input's findings are filed. The items
// of a list share one, and so do the entries of a map that we filled.
func (c *catalogue) family(name string) string {
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return name
	}
	if _, listed := c.byName[name]; !listed {
		if i := slices.IndexFunc(c.patterns, func(e entry) bool { return matches(e.path, path) }); i >= 0 {
			return c.patterns[i].Name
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

// domain chooses an input's domain, unless the user has declared it.
func (c *catalogue) domain(input pipelines.Input, sinks []choose.Sink) (properties.Domain, choose.Certainty) {
	path, _ := pipelines.ParsePath(input.Name)
	for _, d := range c.declared {
		if matches(d.path, path) {
			return d.domain, choose.Declared
		}
	}
	return choose.Domain(input, sinks)
}

// scalars returns the inputs that hold a scalar, or may be given one, when
// values are set. Each one's Default is what it then holds.
func (c *catalogue) scalars(values pipelines.Values) []pipelines.Input {
	set := leavesOf(values)
	var inputs []pipelines.Input
	for _, input := range c.scalarDefaults() {
		if _, isSet := set[input.Name]; !isSet && !replaced(values, input.Name) {
			inputs = append(inputs, input)
		}
	}
	return append(inputs, c.setScalars(values)...)
}

// setScalars is like scalars, for those that values set.
func (c *catalogue) setScalars(values pipelines.Values) []pipelines.Input {
	set := leavesOf(values)
	var inputs []pipelines.Input
	for _, name := range slices.Sorted(maps.Keys(set)) {
		input := c.input(name)
		input.Default = set[name]
		if top, _, _ := strings.Cut(name, "["); !c.byName[top].Ambient && c.takesScalar(input) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func leavesOf(values pipelines.Values) map[string]any {
	leaves := map[string]any{}
	for _, name := range values.Names() {
		path, _ := pipelines.ParsePath(name)
		model.Walk(values[name], func(below pipelines.Path, value any) { leaves[slices.Concat(path, below).String()] = value })
	}
	return leaves
}

// replaced reports whether values put something other than a map above an input.
func replaced(values pipelines.Values, name string) bool {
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

func (c *catalogue) takesScalar(input pipelines.Input) bool {
	if input.Default != nil {
		// A switch that is never printed has no value to lose.
		return model.IsScalar(input.Default) && (model.TypeOf(input.Default) != model.Boolean || c.mayBePrinted(input))
	}
	onlyCollections := input.Types != 0 && input.Types&^model.Collections == 0
	return c.mayBePrinted(input) && !onlyCollections && !c.parents[input.Name] &&
		input.Uses&(model.Serialized|model.Ranged|model.Keyed) == 0
}

func (c *catalogue) mayBePrinted(input pipelines.Input) bool {
	return !c.surveyed || input.Uses&model.Printed != 0
}

// related reports whether one input is the other, or lies below it.
func related(a, b string) bool { return below(a, b) || below(b, a) }

// below reports whether name is parent, or lies below it.
func below(name, parent string) bool {
	return name == parent || len(name) > len(parent) && name[:len(parent)] == parent && (name[len(parent)] == '.' || name[len(parent)] == '[')
}
