package survey

import (
	"cmp"
	"maps"
	"slices"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Bounds on what is kept for one input.
const (
	maxKeys  = 12
	maxSites = 8
)

// A fact is what the templates do with one input.
type fact struct {
	path      model.Path
	uses      model.Use
	compared  []any
	fragments []string
	keys      []string
	demands   []string
	overruled model.Origin
	// outputs are the places that print it or loop over it, mentions all others.
	outputs, mentions []site
	// ways is nil until they are asked for.
	ways [][]model.Condition
}

// A site is an action, and the conditions under which it runs.
type site struct {
	node  parse.Node
	reach []*formula
}

// visit adds the running action to a list of sites.
func (w *walker) visit(sites []site, node parse.Node, when *formula) []site {
	i := slices.IndexFunc(sites, func(s site) bool { return s.node == node })
	if i < 0 {
		i, sites = len(sites), append(sites, site{node: node})
	}
	sites[i].reach = append(sites[i].reach, and(w.frame.reach, w.frame.here, when))
	return sites
}

func (w *walker) fact(path model.Path) *fact {
	name := path.String()
	if w.facts[name] == nil {
		w.facts[name] = &fact{path: path}
	}
	return w.facts[name]
}

func (w *walker) noteUse(v value, use model.Use) {
	for _, t := range v.terms {
		if t.kind == input {
			w.fact(t.path).uses |= use
		}
	}
}

func (w *walker) noteTested(f *formula) {
	if f.tested {
		return
	}
	f.tested = true
	if f.atom != nil && f.atom.Input != "" {
		w.fact(f.atom.path).uses |= model.Tested
	}
	for _, part := range f.parts {
		w.noteTested(part)
	}
}

func (w *walker) notePrinted(s source) {
	f := w.fact(s.path)
	if s.use&model.Keyed != 0 {
		// What range yields for a list is an index, which makes no map of it.
		if preset, _ := s.path.Get(w.Defaults); model.TypeOf(preset) == model.List {
			return
		}
	} else if s.use&model.Serialized == 0 {
		f.uses |= model.Printed
	}
	f.uses |= s.use
	if len(s.keys) == 0 || len(s.path) == 0 {
		return
	}
	f.keys = appendNew(f.keys, s.keys.String())
	if last := len(s.path) - 1; s.path[last].Wildcard() {
		collection := w.fact(s.path[:last])
		collection.keys = appendNew(collection.keys, s.keys.String())
	}
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// Inputs returns the known inputs with Uses, Compared, Keys, Demands and Ways filled
// in. After them come, by name, those that only the templates mention, and the
// maps and lists with defaults that the templates use as a whole.
//
// What holds for "ports[*].name" holds for "ports.web.name" too, and all that
// lies below a serialized or templated input is so itself.
func (r *Result) Inputs(known []model.Input) []model.Input {
	inputs := slices.Clone(known)
	listed := map[string]bool{"": true}
	for _, in := range known {
		listed[in.Name] = true
	}
	names := slices.Sorted(maps.Keys(r.facts))
	parents := map[string]bool{}
	for _, name := range names {
		f := r.facts[name]
		for n := range f.path {
			parents[f.path[:n].String()] = true
		}
	}
	for _, name := range names {
		if in, ok := r.newInput(r.facts[name], parents[name]); ok && !listed[name] {
			inputs = append(inputs, in)
		}
	}
	for i := range inputs {
		r.describe(&inputs[i])
	}
	return inputs
}

func (r *Result) newInput(f *fact, isParent bool) (model.Input, bool) {
	in := model.Input{Name: f.path.String()}
	if len(f.path) == 0 || f.path[0].Wildcard() || isChart(r.charts, f.path) {
		return in, false
	}
	if first, _ := f.path[0].Key(); len(r.charts) > 0 && (first == "Release" || first == "Capabilities") {
		in.Ambient = true
		return in, in.Name == APIVersions || in.Name == KubeVersion || in.Name == IsUpgrade
	}
	in.Default, _ = f.path.Get(r.defaults)
	if filled := model.IsTruthy(in.Default) && model.TypeOf(in.Default) == model.Map; filled || isParent {
		return in, f.uses&^model.Tested != 0
	}
	return in, true
}

// factsOf returns those about an input, and about each block that is serialized with it.
func (r *Result) factsOf(path model.Path) (all []*fact) {
	var patterns []*fact
	for n := range path {
		for _, f := range r.patterns[path[:n].String()] {
			if len(f.path) <= len(path) && generalizes(f.path, path) {
				patterns = append(patterns, f)
			}
		}
	}
	slices.SortFunc(patterns, func(a, b *fact) int { return cmp.Compare(a.path.String(), b.path.String()) })
	for n := len(path); n > 0; n-- {
		facts := []*fact{r.facts[path[:n].String()]}
		for _, f := range patterns {
			if len(f.path) == n && f != facts[0] {
				facts = append(facts, f)
			}
		}
		for _, f := range facts {
			if f != nil && (n == len(path) || f.uses&model.Serialized != 0) {
				all = append(all, f)
			}
		}
	}
	return all
}

func (r *Result) describe(in *model.Input) {
	path := pathOf(in.Name)
	for _, f := range r.factsOf(path) {
		if len(f.path) < len(path) {
			in.Uses |= f.uses & (model.Serialized | model.Templated)
			for _, key := range f.keys {
				in.Keys = appendNew(in.Keys, extend(key, path[len(f.path):]))
			}
			continue
		}
		in.Uses |= f.uses
		in.Overruled = cmp.Or(in.Overruled, f.overruled)
		in.Compared = appendNew(in.Compared, f.compared...)
		in.Fragments = appendNew(in.Fragments, f.fragments...)
		in.Keys = appendNew(in.Keys, f.keys...)
		in.Demands = appendNew(in.Demands, f.demands...)
	}
	if r.ways.logic == nil {
		in.Ways = append(slices.Clip(in.Ways), r.WaysTo(path)...)
	}
	in.Keys = in.Keys[:min(len(in.Keys), maxKeys)]
}

func generalizes(pattern, path model.Path) bool {
	return slices.EqualFunc(pattern, path[:len(pattern)], func(a, b model.Step) bool { return a == b || a.Wildcard() })
}

func extend(keys string, rest model.Path) string {
	path := pathOf(keys)
	for _, step := range rest {
		if key, ok := step.Key(); ok {
			path = path.Key(key)
		}
	}
	return path.String()
}
