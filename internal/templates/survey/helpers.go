package survey

import (
	"cmp"
	"maps"
	"slices"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Helper is a template that another calls with a chart's own dot.
type Helper struct {
	Name string
	// Values is the chart's root in [Entry.Roots].
	Values string
	// Reads is as for [Result.Reads].
	Reads []model.Path
}

type helperKey struct{ name, values string }

// noteHelper remembers a call whose argument is a chart's dot as the engine made it.
func (w *walker) noteHelper(caller *frame, tree *parse.Tree, arg value, c *call) {
	if caller.tree == nil || w.dotChanges > 0 || len(arg.terms) != 1 || w.Trees[tree.Name] != tree {
		return
	}
	for values, dot := range w.dots {
		if key := (helperKey{tree.Name, values}); dot.terms[0].record == arg.terms[0].record && w.helpers[key] == nil {
			w.helpers[key] = c
		}
	}
}

// listHelpers leaves out those that may read anything.
func (w *walker) listHelpers() (all []Helper) {
	for _, key := range slices.SortedFunc(maps.Keys(w.helpers), func(a, b helperKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.values, b.values))
	}) {
		if e := w.effectsOf(w.helpers[key]); !e.all {
			all = append(all, Helper{key.name, key.values, e.reads})
		}
	}
	return all
}
