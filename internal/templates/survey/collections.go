package survey

import (
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// collection applies the functions that build, change or look into maps and lists.
func (w *walker) collection(name string, args []value) (value, bool) {
	switch name {
	case "dict":
		r := record{fields: map[string]value{}}
		for pair := range slices.Chunk(args, 2) {
			if key, ok := pair[0].text(); ok {
				r.fields[key] = pair[len(pair)-1]
			} else {
				r.rest = w.union(r.rest, pair[len(pair)-1], single(w.derive("a key", pair[0])).given(never))
			}
		}
		return w.newRecord(dict, r), true
	case "list", "tuple":
		return w.newRecord(list, record{items: args, ordered: args}), true
	}
	if len(args) == 0 {
		return value{}, false
	}
	n := len(args)
	switch head, last := args[0], args[n-1]; {
	case name == "index" || name == "get":
		for _, key := range args[1:] {
			head = w.index(head, key)
		}
		return head, true
	case name == "dig" && n >= 3:
		for _, key := range args[:n-2] {
			last = w.index(last, key)
		}
		found := w.present(last)
		return w.union(last.given(found), args[n-2].given(not(found))), true
	case name == "pluck":
		var found []value
		for _, from := range args[1:] {
			item := w.index(from, head)
			found = append(found, item.given(w.present(item)))
		}
		return w.newRecord(list, record{rest: w.union(found...)}), true
	case name == "first":
		return w.item(head, 0), true
	case name == "last":
		w.noteUse(head, model.Ranged)
		return w.anyItem(head), true
	case name == "deepCopy":
		return w.copyOf(head), true
	case name == "len":
		w.derive("", head)
		return single(term{kind: length, inner: &head}), true
	case name == "keys":
		return w.keys(args), true
	case name == "values":
		w.noteUse(head, model.Keyed|model.Ranged)
		return w.newRecord(list, record{rest: w.anyItem(head).given(w.truthy(head))}), true
	case name == "concat":
		for _, arg := range args {
			w.noteUse(arg, model.Ranged)
		}
		return w.newRecord(list, record{bases: w.union(args...), ordered: inOrder(args...)}), true
	case (name == "append" || name == "push" || name == "prepend") && n == 2:
		w.noteUse(head, model.Ranged)
		parts := []value{head, w.newRecord(list, record{ordered: args[1:]})}
		if name == "prepend" {
			slices.Reverse(parts)
		}
		return w.newRecord(list, record{bases: head, rest: last, ordered: inOrder(parts...)}), true
	case name == "splitList" && n == 2:
		return w.split(head, last)
	case name == "join" && n == 2:
		w.noteUse(last, model.Ranged)
		text := w.derive("join", args...)
		text.truth = w.truthy(last)
		return single(text), true
	case slices.Contains([]string{"uniq", "compact", "sortAlpha", "reverse", "rest", "initial", "without", "slice", "toStrings"}, name):
		// To drop an end of a list that is spelled out reads none of its entries.
		left := shortened(name, inOrder(head))
		if left == nil {
			w.derive("", args...)
		}
		w.noteUse(head, model.Ranged)
		return w.newRecord(list, record{bases: head, ordered: left}), true
	case name == "omit" || name == "pick":
		w.derive("", args[1:]...)
		w.noteUse(head, model.Keyed)
		return w.newRecord(dict, record{fields: map[string]value{}, bases: head}), true
	case name == "set" && n == 3:
		w.set(head, args[1], last)
		return head, true
	case name == "unset":
		w.derive("", args[1:]...)
		w.change(head)
		return head, true
	case name == "merge" || name == "mergeOverwrite":
		return w.merge(head, args[1:]), true
	}
	return value{}, false
}

// inOrder returns the entries of some lists, one after the other, or nil unless the order of each is known.
func inOrder(lists ...value) (entries []value) {
	for _, v := range lists {
		if len(v.terms) != 1 || v.terms[0].kind != list || v.terms[0].record.ordered == nil {
			return nil
		}
		entries = append(entries, v.terms[0].record.ordered...)
	}
	return entries
}

// shortened returns the entries that a function leaves, in their order, or nil if that is not known.
func shortened(function string, entries []value) []value {
	switch {
	case len(entries) > 0 && function == "rest":
		return entries[1:]
	case len(entries) > 0 && function == "initial":
		return entries[:len(entries)-1]
	}
	return nil
}

// split follows a constant that is taken apart, such as the path of an input that a helper looks up.
func (w *walker) split(separator, whole value) (value, bool) {
	at, isKnown := separator.text()
	text, isConstant := whole.text()
	if !isKnown || !isConstant {
		return value{}, false
	}
	var items []value
	for part := range strings.SplitSeq(text, at) {
		items = append(items, constantOf(part))
	}
	return w.newRecord(list, record{items: items, ordered: items}), true
}

func (w *walker) keys(maps []value) value {
	var keys []value
	for _, m := range maps {
		w.noteUse(m, model.Keyed)
		for _, e := range w.entries(m) {
			keys = append(keys, e.key.given(e.when))
		}
	}
	return w.newRecord(list, record{rest: w.union(keys...)})
}

// change notes that a map is changed in place. It reports whether the survey
// sees every later use of the map.
func (w *walker) change(target value) (followed bool) {
	followed = true
	for _, t := range target.terms {
		if t.record == nil {
			followed = false
			continue
		}
		// A loop's body runs once here, and its next round would see an older map changed.
		followed = followed && t.record.born >= w.frame.loopStart
		if t.record.born == 0 {
			w.dotChanges++
		}
		for f := w.frame; f != nil && t.record.born <= f.born; f = f.caller {
			f.writes, followed = true, false
		}
	}
	return followed
}

func (w *walker) set(target, key, v value) {
	if !w.change(target) {
		w.derive("", v)
	}
	name, known := key.text()
	for _, t := range target.terms {
		switch r, here := t.record, w.frame.here; {
		case t.kind != dict:
			w.derive("", key)
		case known:
			r.fields[name] = w.union(v.given(here), r.fields[name].given(not(here)))
		default:
			r.rest = w.union(r.rest, v.given(here), single(w.derive("a key", key)).given(never))
		}
	}
}

func (w *walker) merge(target value, sources []value) value {
	merged := w.union(sources...)
	w.noteUse(merged, model.Keyed)
	w.noteUse(target, model.Keyed)
	if !w.change(target) {
		w.derive("", merged)
	}
	var dicts, others value
	for _, t := range target.terms {
		if t.kind != dict {
			others.terms = append(others.terms, t)
			continue
		}
		t.record.bases = w.union(t.record.bases, merged.given(w.frame.here))
		dicts.terms = append(dicts.terms, t)
	}
	if len(others.terms) == 0 {
		return dicts
	}
	// One record stands for all the others. With one each, a chain of merges would multiply them.
	return w.union(dicts, w.newRecord(dict, record{fields: map[string]value{}, bases: w.union(others, merged)}).given(exists(others)))
}
