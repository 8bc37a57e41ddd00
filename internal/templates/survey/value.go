package survey

import (
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxTerms bounds the alternatives of one value.
const maxTerms = 24

// A value stands for whatever an expression may yield: any one of its terms.
// Without terms it is nil.
type value struct {
	terms []term
	// truth, if set, is a simpler way to say when the value is true.
	truth *formula
}

// A term is one alternative of a value.
type term struct {
	kind kind
	// when says when the value is this term.
	when *formula

	constant any        // constant
	path     model.Path // input, keyOf
	record   *record    // dict, list
	inner    *value     // length: what is measured; derived: what was serialized

	// use is what printing an input would amount to, if it is more than Printed.
	use model.Use
	// converted marks an input that went through a function which mostly keeps
	// its meaning, such as lower or int. stringified marks toString among those.
	converted, stringified bool

	// The rest describes a derived term.
	sources        []source
	truth          *formula
	prefix, suffix string
	// foreign is true if it may hold template syntax that no input holds.
	foreign bool
	reason  Unknown
}

type kind uint8

const (
	constant kind = iota
	input
	keyOf // a key or an index of the input
	dict
	list
	length
	boolean
	derived
)

// A record is a dict or a list that a template built.
type record struct {
	fields map[string]value
	items  []value
	// ordered holds a list's entries in their order, if that is known. Helpers take arguments by their place.
	ordered []value
	// rest holds the entries whose key or place is not known.
	rest value
	// bases holds the maps that were merged into it.
	bases value
	// born orders records by age. It is zero for a chart's dot.
	born int
	busy bool
}

// A source is an input whose content is part of some text.
type source struct {
	path model.Path
	name string
	use  model.Use
	// keys are the YAML keys around it within that text. The outermost stands
	// at column, and begins a list item if item is true.
	keys   model.Path
	column int
	item   bool
	// printed is true once an action has printed it, if only into a helper's result.
	printed bool
}

func single(t term) value {
	t.when = always
	return value{terms: []term{t}}
}

func constantOf(c any) value        { return single(term{kind: constant, constant: c}) }
func inputAt(path model.Path) value { return single(term{kind: input, path: path}) }
func booleanOf(f *formula) value    { return single(term{kind: boolean, truth: f}) }

// only returns the value's constant, if it can be nothing else.
func (v value) only() (any, bool) {
	if len(v.terms) != 1 || v.terms[0].kind != constant {
		return nil, false
	}
	return v.terms[0].constant, true
}

// text returns the value's constant, if it can only be that string.
func (v value) text() (string, bool) {
	c, _ := v.only()
	text, ok := c.(string)
	return text, ok
}

// given narrows a value to the case in which f holds.
func (v value) given(f *formula) value {
	if f == always {
		return v
	}
	narrow := value{terms: slices.Clone(v.terms)}
	for i := range narrow.terms {
		narrow.terms[i].when = and(f, narrow.terms[i].when)
	}
	if v.truth != nil {
		narrow.truth = and(f, v.truth)
	}
	return narrow
}

// union returns the value that may be any of the given ones.
func (w *walker) union(values ...value) value {
	if len(values) == 1 {
		return values[0]
	}
	var all value
	for _, v := range values {
		for _, t := range v.terms {
			if i := slices.IndexFunc(all.terms, t.equal); i >= 0 {
				all.terms[i].when = or(all.terms[i].when, t.when)
			} else {
				all.terms = append(all.terms, t)
			}
		}
	}
	if len(all.terms) > maxTerms {
		blurred := w.derive("many alternatives", all)
		blurred.truth = w.truthy(all)
		return single(blurred)
	}
	return all
}

func (t term) equal(o term) bool {
	if t.kind != o.kind {
		return false
	}
	switch t.kind {
	case constant:
		return t.constant == o.constant
	case input, keyOf:
		return t.use == o.use && t.converted == o.converted && slices.Equal(t.path, o.path)
	case dict, list:
		return t.record == o.record
	}
	return false
}

// each replaces every term by what f makes of it.
func (w *walker) each(v value, f func(term) value) value {
	results := make([]value, len(v.terms))
	for i, t := range v.terms {
		results[i] = f(t).given(t.when)
	}
	return w.union(results...)
}

// some returns the condition that the value is a term for which f holds.
func some(v value, f func(term) *formula) *formula {
	parts := make([]*formula, len(v.terms))
	for i, t := range v.terms {
		parts[i] = and(t.when, f(t))
	}
	return or(parts...)
}

func (w *walker) newRecord(k kind, r record) value {
	w.clock++
	r.born = w.clock
	return single(term{kind: k, record: &r})
}

// copyOf returns a value that shares nothing with v.
func (w *walker) copyOf(v value) value { return w.copyWith(v, map[*record]value{}) }

// copyWith copies each record once, however many ways lead to it.
func (w *walker) copyWith(v value, copies map[*record]value) value {
	return w.each(v, func(t term) value {
		r := t.record
		if r == nil {
			return single(t)
		}
		if copied, ok := copies[r]; ok {
			return copied
		}
		copies[r] = w.newRecord(t.kind, record{fields: map[string]value{}})
		fresh := copies[r].terms[0].record
		fresh.rest, fresh.bases = w.copyWith(r.rest, copies), w.copyWith(r.bases, copies)
		for _, key := range slices.Sorted(maps.Keys(r.fields)) {
			fresh.fields[key] = w.copyWith(r.fields[key], copies)
		}
		for _, item := range r.items {
			fresh.items = append(fresh.items, w.copyWith(item, copies))
		}
		for _, item := range r.ordered {
			fresh.ordered = append(fresh.ordered, w.copyWith(item, copies))
		}
		return copies[r]
	})
}
