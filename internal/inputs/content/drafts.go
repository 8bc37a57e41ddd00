package content

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxDepth stops at recursive helpers and schemas.
const maxDepth = 12

// drafts makes values by what the templates do with the input. at is nil for
// the fields inside an item, which are made without a rendering.
func (s subject) drafts(at *site) []draft {
	declared := s.declared()
	scalar := declared&^model.Collections != 0 && (model.IsTruthy(s.current) || !s.allows(model.Collections) || declared != model.String)
	switch {
	case len(s.path) > maxDepth:
		return nil
	case scalar, len(s.Enum) > 0, !s.allows(model.Collections), declared == model.String && (s.isPrintedWhole() || s.isComparedWithWords()), declared == 0 && s.fillsText():
		return s.scalars(at)
	case model.IsTruthy(s.current):
		return s.grown(at)
	case s.looped() && (!s.has(model.Serialized) && !s.item(0).passedOn() || s.item(0).has(model.Printed) && !s.item(0).has(model.Serialized)):
		return s.collection()
	case s.has(model.Serialized), s.looped():
		return s.block(at)
	case len(s.readFields()) > 0:
		return s.record()
	case declared&model.Collections != 0, s.has(model.Keyed):
		return s.block(at)
	}
	return s.scalars(at)
}

// isPrintedWhole reports whether the templates print a value as text, in which a map would show as Go's map[...].
func (s subject) isPrintedWhole() bool {
	return s.has(model.Printed) && !s.has(model.Serialized|model.Keyed) && !s.looped()
}

// fillsText reports whether the templates print a value as it is into a field that takes text.
// They may also serialize it, as for a checksum.
func (s subject) fillsText() bool {
	return s.has(model.Printed) && !s.looped() && len(s.fields()) == 0 &&
		slices.ContainsFunc(s.printedUnder(), func(keys model.Path) bool { return typeUnder(keys) == "string" })
}

// isComparedWithWords reports whether the templates hold a value against a text, which eq refuses to do with a map.
func (s subject) isComparedWithWords() bool {
	return slices.ContainsFunc(s.Compared, func(value any) bool { return model.TypeOf(value) == model.String })
}

// passedOn reports whether the templates print a value without looking inside.
func (s subject) passedOn() bool { return s.has(model.Serialized) && len(s.readFields()) == 0 }

// best returns the one value that stands for an input inside an item.
func (s subject) best() draft {
	made := s.drafts(nil)
	if len(made) == 0 || made[0].trust <= checked {
		made = append(s.examples(made), made...)
	}
	if len(made) == 0 {
		return draft{value: s.stem(0).name()}
	}
	return made[0]
}

// block makes content that the templates pass on whole.
func (s subject) block(at *site) []draft {
	declared := s.declared()
	sh, trusted := s.namedShape()
	var landed landing
	if trusted < evident || sh.kind() != declared || s.endsIn("strategy") {
		landed = at.land(s.markerTypes()...)
		sh, trusted = s.shapeFor(landed)
	}
	// A list in the wrong place may run into the next line, where a bare marker does not parse and a record does.
	astray := s.joinsOtherList(landed) || landed.broke && trusted >= plain && sh.kind() == model.List && s.passedOn() && at.try(sh.first(s)) != nil
	if astray {
		trusted = evident
	}
	if sh != nil && sh.kind()&model.Collections == 0 && declared&model.Collections != 0 {
		if (landed.field != "" || trusted == evident) && s.allows(sh.kind()) {
			return []draft{{value: sh.first(s), trust: plausible, source: "well-known field"}}
		}
		sh = nil
	}
	switch {
	case s.looped() && (sh == nil || sh.kind() != s.collectionType() || s.keyIsPort()):
		return s.collection()
	case sh == nil && len(s.readFields()) > 0:
		return capped(s.record(), checked)
	case sh == nil && landed.broke && s.passedOn():
		return s.freeForm(landed)
	case sh == nil && declared&model.Collections == 0 && landed.field.json()&model.Collections == 0 && !s.has(model.Keyed):
		return s.scalars(at)
	case sh == nil:
		return s.freeForm(landed)
	case sh.kind()&model.Collections == 0:
		return s.scalars(at)
	case s.isItem() && sh.kind() == model.List && declared != model.List && !landed.whole:
		return []draft{{value: sh.first(s).([]any)[0], trust: min(trusted, plausible), source: "well-known field"}}
	}
	if declared != 0 && declared != sh.kind() {
		if !s.allows(sh.kind()) || !landed.whole && landed.rendered || landed.field.json() == declared {
			return s.freeForm(landed)
		}
		// Authors write {} for a list. A rendering must bear that out, if only in the wrong list.
		if !astray {
			trusted = min(trusted, plausible)
		}
	}
	if !s.has(model.Serialized) && !s.looped() && !landed.whole {
		// Where the name, the default and the key above agree on a block, the template lacks its toYaml.
		trusted = lo.Ternary(trusted >= plain && s.isPrintedWhole() && s.isOffered(sh) && s.isPrintedAs(sh), evident, min(trusted, plausible))
	}
	if s.looped() {
		trusted = min(trusted, plain)
	}
	one, more := sh.first(s), sh.second(s)
	if !s.covers(one) {
		trusted = min(trusted, plausible)
	}
	return []draft{
		{value: one, trust: trusted, source: "well-known field"},
		{value: join(one, more), trust: trusted, source: "well-known field, several items", extends: true},
	}
}

func (s subject) markerTypes() []model.Type {
	switch s.declared() {
	case model.Map:
		return []model.Type{model.Map, model.List}
	case model.List:
		return []model.Type{model.List, model.Map}
	}
	if s.looped() || s.has(model.Keyed) || len(s.fields()) > 0 {
		return []model.Type{s.collectionType()}
	}
	return []model.Type{model.String, model.Map, model.List}
}

// covers reports whether a value has the fields that the templates read without a test.
func (s subject) covers(value any) bool {
	if list, ok := value.([]any); ok {
		return !slices.ContainsFunc(list, func(item any) bool { return !s.item(0).covers(item) })
	}
	entries, isMap := value.(map[string]any)
	for _, key := range s.readFields() {
		if _, ok := entries[key]; !isMap || !ok && !s.field(key).has(model.Tested) && s.field(key).current == nil {
			return false
		}
	}
	if item := s.item(0); item.read() {
		for _, entry := range entries {
			if !item.covers(entry) {
				return false
			}
		}
	}
	return true
}

// freeForm makes content of which little but the type is known.
func (s subject) freeForm(landed landing) []draft {
	if element, ok := s.itemShape(landed); ok {
		return []draft{{value: element, trust: checked, source: "item of a well-known field"}}
	}
	kind := s.collectionType()
	trusted := guess
	switch {
	case landed.inText && !landed.whole:
		trusted = checked
	case landed.broke && s.passedOn() && (s.declared() == kind || s.declared() == 0):
		// Neither a map nor a list renders, so no other content would.
		trusted = plain
	}
	one, more := s.wrap(kind, 0, s.stem(0).name()+"-value"), s.wrap(kind, 1, s.stem(1).name()+"-value")
	return []draft{
		{value: one, trust: trusted, source: "type"},
		{value: join(one, more), trust: trusted, source: "type, several items", extends: true},
	}
}

// itemShape serves an input that fills one item of a well-known list, whose name the template gives.
func (s subject) itemShape(landed landing) (map[string]any, bool) {
	sh := shapes().byType["[]"+landed.field]
	if sh == nil || landed.field.json() != model.Map {
		return nil, false
	}
	item, ok := sh.first(s).([]any)[0].(map[string]any)
	delete(item, "name")
	return item, ok
}

// yamlText makes the text of a block, for a string that the templates indent.
func (s subject) yamlText(sh *shape, trusted trust) []draft {
	var drafts []draft
	for i, value := range []any{sh.first(s), join(sh.first(s), sh.second(s))} {
		if text, err := yaml.Marshal(value); err == nil {
			drafts = append(drafts, draft{value: string(text), trust: min(trusted, plain), source: "well-known field, as text", extends: i > 0})
		}
	}
	return drafts
}

// grown adds to a collection that has content already.
func (s subject) grown(at *site) []draft {
	kept := draft{value: s.current, trust: evident, source: "default"}
	if at == nil {
		return []draft{kept}
	}
	if sibling, ok := s.sibling(); ok {
		return []draft{sibling}
	}
	empty := s
	empty.current = map[string]any{}
	if model.TypeOf(s.current) == model.List {
		empty.current = []any{}
	} else if sh, _ := s.namedShape(); !s.looped() && (sh == nil || !sh.open()) {
		return []draft{kept}
	}
	var drafts []draft
	for _, d := range empty.drafts(at) {
		if model.TypeOf(d.value) == model.TypeOf(s.current) {
			if next, ok := nextNumber(s.current); ok && !model.IsNumber(anyItem(d.value)) {
				d.value = []any{next}
			}
			if !alike(anyItem(s.current), anyItem(d.value)) {
				d.trust = min(d.trust, checked)
			}
			if model.TypeOf(d.value) == model.List && areStrangers(anyItem(s.current), anyItem(d.value)) {
				d.trust = guess
			}
			d.value = join(s.current, d.value)
			drafts = append(drafts, d)
		}
	}
	return append(drafts, kept)[:max(1, len(drafts))]
}

// nextNumber returns one more item for a list that holds only numbers, and so takes no text.
func nextNumber(collection any) (any, bool) {
	items, _ := collection.([]any)
	if len(items) == 0 || !lo.EveryBy(items, model.IsNumber) {
		return nil, false
	}
	most := slices.Max(lo.Map(items, func(item any, _ int) float64 {
		whole, _ := item.(int64)
		fraction, _ := item.(float64)
		return float64(whole) + fraction
	}))
	if model.TypeOf(items[len(items)-1]) == model.Integer {
		return int64(most) + 1, true
	}
	return most + 1, true
}

func alike(a, b any) bool {
	return model.TypeOf(a)&model.Collections == model.TypeOf(b)&model.Collections
}

// areStrangers reports whether two items are records without a field in common.
func areStrangers(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	return len(first) > 0 && len(second) > 0 && !lo.Some(lo.Keys(first), lo.Keys(second))
}

// anyItem returns the first item of a collection, or nil.
func anyItem(collection any) any {
	switch collection := collection.(type) {
	case []any:
		if len(collection) > 0 {
			return collection[0]
		}
	case map[string]any:
		if len(collection) > 0 {
			return collection[slices.Min(slices.Collect(maps.Keys(collection)))]
		}
	}
	return nil
}

func capped(drafts []draft, limit trust) []draft {
	for i := range drafts {
		drafts[i].trust = min(drafts[i].trust, limit)
	}
	return drafts
}
