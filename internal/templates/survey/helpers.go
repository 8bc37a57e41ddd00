package survey

import (
	"cmp"
	"maps"
	"slices"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Helper is a template that another calls with a chart's own dot, or with a dict that holds it.
type Helper struct {
	Name string
	// Values is the chart's root in [Entry.Roots].
	Values string
	// Under is the dot's key in the dict, or "" if there is no dict.
	Under string
	// Reads is as for [Result.Reads]. It holds what the helper reads through the dot,
	// whatever else the dict has, but for template code in that.
	Reads []model.Path
}

type helperKey struct{ name, values, under string }

// noteHelper remembers a call whose argument is a chart's dot as the engine made it, or holds that.
func (w *walker) noteHelper(caller *frame, tree *parse.Tree, arg value, c *call) {
	if caller.tree == nil || len(arg.terms) != 1 || arg.terms[0].kind != dict || w.Trees[tree.Name] != tree {
		return
	}
	given := arg.terms[0].record
	for values, dot := range w.dots {
		isDot := func(t term) bool { return t.record == dot.terms[0].record }
		if key := (helperKey{tree.Name, values, ""}); isDot(arg.terms[0]) && w.dotChanges == 0 && w.helpers[key] == nil {
			w.helpers[key] = c
		}
		for under, field := range given.fields {
			if given.born != 0 && under != "" && slices.ContainsFunc(field.terms, isDot) {
				w.dictHelpers[helperKey{tree.Name, values, under}] = nil
			}
		}
	}
}

// listHelpers leaves out those that may read anything.
func (w *walker) listHelpers(calls map[helperKey]*call) (all []Helper) {
	for _, key := range sortedKeys(calls) {
		if e := w.effectsOf(calls[key]); !e.all {
			all = append(all, Helper{key.name, key.values, key.under, e.reads})
		}
	}
	return all
}

func sortedKeys(calls map[helperKey]*call) []helperKey {
	return slices.SortedFunc(maps.Keys(calls), func(a, b helperKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.values, b.values), cmp.Compare(a.under, b.under))
	})
}

// listDictHelpers runs each once more, on a dict of which only the dot is known. Another
// walker does that, since no template makes such a call.
func (w *walker) listDictHelpers() []Helper {
	apart := newWalker(w.Source)
	for _, key := range sortedKeys(w.dictHelpers) {
		w.dictHelpers[key] = apart.start()
		apart.run(w.Trees[key.name], apart.newRecord(dict, record{
			fields: map[string]value{key.under: apart.chartDot(pathOf(key.values), w.Entries[0])},
			rest:   single(term{kind: derived, reason: "an argument"}),
		}))
	}
	return apart.listHelpers(w.dictHelpers)
}
