package content

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// collection makes a list or a map for templates that loop over it.
func (s subject) collection() []draft {
	kind := s.collectionType()
	first, second := s.newItem(0), s.newItem(1)
	limit := plain
	if s.declared() != kind && len(s.Examples) == 0 && !s.has(model.Keyed) && !s.item(0).read() {
		limit = plausible
	}
	one := s.wrap(kind, 0, first[0].value)
	trusted := min(first[0].trust, limit)
	if sh, byName := s.namedShape(); trusted == plain && byName >= plain && sh.Type == "{}string" && s.isOffered(sh) && model.TypeOf(first[0].value) == model.String {
		// Labels and their like take any key, so a loop that makes a field of one is indented wrongly.
		trusted = evident
	}
	drafts := []draft{{value: one, trust: trusted, source: "use in the templates"}}
	if more := second[0].value; kind == model.Map || !model.IsScalar(more) || more != first[0].value {
		drafts = append(drafts, draft{value: join(one, s.wrap(kind, 1, more)), trust: drafts[0].trust, source: "use in the templates, several items", extends: true})
	}
	for _, d := range first[1:] {
		if d.completes {
			d.value = s.wrap(kind, 0, d.value)
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// newItem returns at least one draft of an item.
func (s subject) newItem(serial int) []draft {
	item := s.item(serial)
	if len(item.readFields()) > 0 && !item.has(model.Printed|model.Serialized) {
		return item.knownRecord()
	}
	if item.looped() || len(item.readFields()) > 0 || item.declared()&model.Collections != 0 || len(item.Enum) > 0 {
		return []draft{item.best()}
	}
	if example := anyItem(s.firstExample()); !model.IsScalar(example) || item.has(model.Serialized) {
		d := item.best()
		d.trust = min(d.trust, checked)
		return []draft{d}
	}
	d := item.best()
	// The plural names the items: hosts, args.
	if sh, _ := s.namedShape(); sh != nil && sh.kind() == model.List && s.collectionType() == model.List {
		value := anyItem([]any{sh.first(s), sh.second(s)}[serial])
		if model.TypeOf(value)&^model.Collections != 0 {
			d.value = value
		} else if text, err := yaml.Marshal(value); err == nil && sh.Type == "" && item.has(model.Templated) && len(item.Keys) == 0 {
			d.value = string(text)
		}
	}
	// An item that is not printed under a key, or is indented, may be YAML itself.
	if len(item.Keys) == 0 && item.has(model.Templated) || item.has(model.Indented) || !item.read() {
		d.trust = min(d.trust, plausible)
	}
	return []draft{d}
}

// knownRecord makes the record of a new item once. It follows from the input's name alone, and may be a whole pod.
func (s subject) knownRecord() []draft {
	type key struct {
		name   string
		serial int
	}
	once, _ := s.records.LoadOrStore(key{s.Name, s.serial}, sync.OnceValue(s.record))
	return slices.Clone(once.(func() []draft)())
}

// identifying fields belong in an item even where the templates test for them.
var identifying = []string{"enabled", "create", "name", "host", "port", "key", "values", "pathType"}

// record makes a map of the fields that the templates read: first with those
// that it needs, then with all that can be made with confidence.
func (s subject) record() []draft {
	needed := draft{trust: plain, source: "fields that the templates read"}
	full := draft{trust: plausible, source: "all fields that the templates read", completes: true}
	some, all := map[string]any{}, map[string]any{}
	var spare []string
	made := map[string]draft{}
	for _, key := range s.readFields() {
		field := s.field(key)
		d := field.best()
		made[key] = d
		if !field.has(model.Tested) || field.has(model.Required) || len(field.Compared) > 0 || slices.Contains(identifying, key) {
			some[key], needed.trust = d.value, min(needed.trust, d.trust)
		} else if d.trust >= plausible {
			spare = append(spare, key)
		} else {
			continue
		}
		all[key], full.trust = d.value, min(full.trust, d.trust)
	}
	if len(some) == 0 {
		key := append(spare, s.readFields()...)[0]
		some[key], needed.trust = made[key].value, min(made[key].trust, plausible)
	}
	if s.has(model.Serialized | model.Printed) {
		needed.trust = min(needed.trust, checked)
		full.trust = min(full.trust, checked)
	}
	needed.value, full.value = some, all
	return []draft{needed, full}
}

// sibling adds a copy of an entry to a map of named entries, with both switched on.
func (s subject) sibling() (draft, bool) {
	entries, _ := s.current.(map[string]any)
	if !s.looped() {
		return draft{}, false
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry, ok := entries[key].(map[string]any)
		if !ok || len(entry) == 0 {
			continue
		}
		entry = maps.Clone(entry)
		if _, ok := entry["enabled"].(bool); ok {
			entry["enabled"] = true
		}
		twin := maps.Clone(entry)
		for field, value := range twin {
			st := s.field(field).stem(0)
			if text, _ := value.(string); field == "name" && text != "" {
				twin[field] = st.label(portNameLength)
			} else if n, _ := value.(int64); n > 0 && strings.HasSuffix(strings.ToLower(field), "port") {
				twin[field] = st.port()
			}
		}
		value := join(map[string]any{key: entry, s.newKey(0): twin}, entries)
		// A map that is also printed whole may be a record, which takes no other keys.
		return draft{value: value, trust: lo.Ternary(s.has(model.Serialized), checked, plausible), source: "copy of a default entry"}, true
	}
	return draft{}, false
}
