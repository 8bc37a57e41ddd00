package survey

import (
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// derive returns the result of a function that may use all of its arguments in
// any way, and counts them as read.
func (w *walker) derive(reason Unknown, args ...value) term {
	d := derivation{walker: w, result: term{kind: derived, reason: reason}}
	for _, arg := range args {
		d.absorb(arg, nil)
	}
	return d.result
}

// A derivation gathers the sources of a derived term, each once.
type derivation struct {
	*walker
	result term
	seen   map[sourceKey]bool
	// met counts the repeats too.
	met int
}

type sourceKey struct {
	name        string
	use         model.Use
	depth       int
	first, last model.Step
}

// manySources is the size from which a term forgets under which keys its sources stand. Those are only hints.
const manySources = 500

func (d *derivation) add(s source) {
	key := sourceKey{name: s.name, use: s.use, depth: min(len(s.keys), 4)}
	if len(s.keys) > 0 {
		key.first, key.last = s.keys[0], s.keys[len(s.keys)-1]
	}
	if d.met++; d.seen[key] {
		return
	}
	if d.seen == nil {
		d.seen = map[sourceKey]bool{}
	}
	d.seen[key], d.result.sources = true, append(d.result.sources, s)
}

func (d *derivation) absorb(v value, keys model.Path) {
	for _, t := range v.terms {
		switch t.kind {
		case constant:
			text, _ := t.constant.(string)
			d.result.foreign = d.result.foreign || strings.Contains(text, "{{")
		case input:
			d.read(t.path)
			d.add(source{path: t.path, name: t.path.String(), use: t.use, keys: keys})
		case keyOf:
			d.add(source{path: t.path, name: t.path.String(), use: model.Keyed, keys: keys})
		case dict, list:
			d.absorbRecord(t.record, keys)
		case derived:
			d.result.foreign = d.result.foreign || t.foreign
			if t.reason == Lookup {
				d.result.reason = Lookup
			}
			for _, s := range t.sources {
				switch {
				case d.met > manySources:
					s.keys = nil
				case len(keys) > 0:
					s.keys = slices.Concat(keys, s.keys)
				}
				d.add(s)
			}
		}
	}
}

func (d *derivation) absorbRecord(r *record, keys model.Path) {
	if !d.absorbing.enter(r) {
		return
	}
	defer d.absorbing.leave(r)
	for _, key := range slices.Sorted(maps.Keys(r.fields)) {
		d.absorb(r.fields[key], keys.Key(key))
	}
	for _, v := range append([]value{r.rest, r.bases}, r.items...) {
		d.absorb(v, keys)
	}
}
