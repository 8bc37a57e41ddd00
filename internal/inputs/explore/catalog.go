package explore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A catalog answers questions about a pipeline's inputs.
type catalog struct {
	defaults map[string]any
	named    map[string]model.Input
	// patterns are the inputs with a wildcard in their name.
	patterns []pattern
}

type pattern struct {
	path model.Path
	model.Input
}

func newCatalog(d *pipelines.Description) *catalog {
	c := &catalog{defaults: model.Defaults(d.Inputs), named: map[string]model.Input{}}
	for _, in := range d.Inputs {
		path := pathOf(in.Name)
		c.named[in.Name] = in
		if slices.ContainsFunc(path, model.Step.Wildcard) {
			c.patterns = append(c.patterns, pattern{path, in})
		}
	}
	return c
}

// pathOf returns nil for a name that is no path.
func pathOf(name string) model.Path {
	path, _ := model.ParsePath(name)
	return path
}

// input returns all that is known of the input at a path.
func (c *catalog) input(path model.Path) model.Input {
	in := c.named[path.String()]
	in.Name = path.String()
	in.Default, _ = path.Get(c.defaults)
	for _, p := range c.patterns {
		if len(p.path) == len(path) && path.HasPrefix(p.path) {
			in.Types = cmp.Or(in.Types, p.Types)
			in.Uses |= p.Uses
			in.Compared = slices.Concat(in.Compared, p.Compared)
			if in.Enum == nil {
				in.Enum = p.Enum
			}
		}
	}
	return in
}

// valueAt returns what an input is in a draft.
func (c *catalog) valueAt(d draft, path model.Path) any {
	value, _ := path.Get(c.defaults)
	for _, name := range d.values.Names() {
		switch at := pathOf(name); {
		case path.HasPrefix(at):
			value, _ = path[len(at):].Get(d.values[name])
		case at.HasPrefix(path):
			value = at[len(path):].With(value, d.values[name])
		}
	}
	return value
}

// steps returns the steps to the items of a list or a map.
func steps(collection any) model.Path {
	var all model.Path
	switch collection := collection.(type) {
	case []any:
		for i := range collection {
			all = all.Index(i)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(collection)) {
			all = all.Key(key)
		}
	}
	return all
}

// expand returns the paths that a pattern stands for in a draft.
func (c *catalog) expand(d draft, path model.Path) []model.Path {
	at := slices.IndexFunc(path, model.Step.Wildcard)
	if at < 0 {
		return []model.Path{path}
	}
	var paths []model.Path
	for _, step := range steps(c.valueAt(d, path[:at])) {
		concrete := slices.Clone(path)
		concrete[at] = step
		paths = append(paths, c.expand(d, concrete)...)
	}
	return paths
}

// admits reports whether a value fits an input's schema and the type of its default.
func admits(in model.Input, value any) bool {
	if value == nil {
		return true
	}
	if len(in.Enum) > 0 && model.IsScalar(value) && !slices.Contains(in.Enum, value) {
		return false
	}
	if in.Types != 0 || in.Default == nil {
		return in.Types.Allows(value)
	}
	have, want := model.TypeOf(value), model.TypeOf(in.Default)
	// Authors write "" for an unset number as well.
	return have == want || have&model.Numbers != 0 && (want&model.Numbers != 0 || in.Default == "")
}

// hasRoom reports whether an input can be set without changing the type of one above it.
func (c *catalog) hasRoom(d draft, path model.Path) bool {
	for n := 1; n < len(path); n++ {
		want := model.List
		if _, keyed := path[n].Key(); keyed {
			want = model.Map
		}
		have := cmp.Or(model.TypeOf(c.valueAt(d, path[:n])), c.named[path[:n].String()].Types)
		if have != 0 && have&want == 0 {
			return false
		}
	}
	return true
}

// A draft is a scene in the making. Its methods leave it as it is.
type draft struct {
	values  pipelines.Values
	guessed []string
	last    string
	// blind is true if a value was made up only to pass a test. Its failures say nothing.
	blind bool
}

// with returns a draft in which an input has a value, whatever was set below it.
func (d draft) with(path model.Path, value any, sure bool) draft {
	name := path.String()
	next := d.without(slices.DeleteFunc(d.values.Names(), func(other string) bool { return !pathOf(other).HasPrefix(path) }))
	next.values, next.last = next.values.With(name, value), name
	if !sure {
		next.guessed = append(next.guessed, name)
	}
	return next
}

func (d draft) without(names []string) draft {
	d.values = d.values.Without(names...)
	d.guessed = slices.DeleteFunc(slices.Clone(d.guessed), func(name string) bool { return slices.Contains(names, name) })
	return d
}

// unset returns a draft that lacks a key which an earlier change brought in.
func (d draft) unset(path model.Path) (draft, bool) {
	key, keyed := path[len(path)-1].Key()
	for _, name := range slices.Backward(d.values.Names()) {
		at := pathOf(name)
		if !keyed || len(at) >= len(path) || !path.HasPrefix(at) {
			continue
		}
		within := path[len(at) : len(path)-1]
		found, _ := within.Get(d.values[name])
		if parent, ok := found.(map[string]any); ok && len(parent) > 1 {
			parent = maps.Clone(parent)
			delete(parent, key)
			d = d.without([]string{path.String()})
			d.values, d.last = d.values.With(name, within.With(d.values[name], parent)), name
			return d, true
		}
	}
	return d, false
}
