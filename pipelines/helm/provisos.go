package helm

import (
	"slices"
	"text/template/parse"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A proviso is something that must still be so for an output to be reused. Keys cover
// what the survey has seen, and provisos what other template code reads: that in a changed value, or a file.
type proviso func(*worker) bool

// unchanged holds while no change reaches a unit.
func (w *worker) unchanged(unit int) proviso {
	key := w.keys[unit]
	return func(w *worker) bool { return w.keys[unit] == key }
}

func (w *worker) meets(provisos []proviso) bool {
	return !slices.ContainsFunc(provisos, func(holds proviso) bool { return !holds(w) })
}

// provide notes what some code is about to read.
func (w *worker) provide(tree *parse.Tree, data any) {
	var named mentions
	if w.redefined || !named.add(tree.Root) || !w.isScope(data) {
		w.provisos = append(w.provisos, w.unchanged(w.file.part.unit))
		return
	}
	name, namespace := w.current.name, w.current.namespace
	w.provisos = append(w.provisos, func(w *worker) bool { return w.current.name == name && w.current.namespace == namespace })
	for _, name := range named.helpers {
		i, surveyed := w.helpers[helper{name: name, part: w.file.part}]
		w.provisos = append(w.provisos, w.unchanged(lo.Ternary(surveyed, i, w.file.part.unit)))
	}
	for _, path := range named.values {
		path = slices.Concat(w.file.part.values, path)
		was, plain := w.digestAt(path)
		w.provisos = append(w.provisos, func(w *worker) bool {
			is, _ := w.digestAt(path)
			return plain && is == was
		})
	}
}

// digestAt sums up the value at a path, or the scalar that stands in its way.
func (w *worker) digestAt(path model.Path) (digest uint64, plain bool) {
	value, found := path.Get(w.rootValues())
	for !found {
		path = path[:len(path)-1]
		value, found = path.Get(w.rootValues())
		if _, isMap := asMap(value); isMap {
			return uint64(len(path)), true
		}
	}
	digest, plain = hashValue(value, 0)
	return mix(digest, uint64(len(path))), plain
}
