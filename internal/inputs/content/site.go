package content

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A site is an input in one setting, where values can be tried.
type site struct {
	subject subject
	try     func(value any) []pipelines.Object
	before  func() []pipelines.Object
	// orphan is true if setting the input makes a parent that needs other fields as well.
	orphan bool
}

// siteOf makes the items on the way to an input that do not exist yet.
func (m *Maker) siteOf(path model.Path, base pipelines.Values) *site {
	var concrete model.Path
	for _, step := range path {
		if _, keyed := step.Key(); !keyed && len(concrete) > 0 {
			base, step = m.enter(concrete, step, base)
		}
		concrete = append(concrete, step)
	}
	name := concrete.String()
	document := m.document(base)
	s := m.subjectAt(concrete, document)
	if slices.Contains(path, every) {
		// The caller picks the item, so nothing of the one tried here may carry over.
		s = m.subjectAt(path, m.defaults)
	}
	below := slices.DeleteFunc(base.Names(), func(other string) bool {
		return !strings.HasPrefix(other, name+".") && !strings.HasPrefix(other, name+"[")
	})
	tried := map[string][]pipelines.Object{}
	return &site{
		subject: s,
		orphan:  m.isOrphan(concrete, document),
		before:  sync.OnceValue(func() []pipelines.Object { return m.probe(base) }),
		try: func(value any) []pipelines.Object {
			key, err := json.Marshal(value)
			if _, done := tried[string(key)]; !done && err == nil {
				tried[string(key)] = m.probe(base.Without(below...).With(name, value))
			}
			return tried[string(key)]
		},
	}
}

func (m *Maker) isOrphan(path model.Path, document map[string]any) bool {
	for n := len(path) - 1; n > 0; n-- {
		parent := m.subjectAt(path[:n], document)
		if model.IsTruthy(parent.current) {
			break
		}
		own, _ := path[n].Key()
		if slices.ContainsFunc(parent.readFields(), func(key string) bool { return key != own && !parent.field(key).has(model.Tested) }) {
			return true
		}
	}
	return false
}

// enter returns a base in which a collection has an item, and the step to it.
func (m *Maker) enter(path model.Path, step model.Step, base pipelines.Values) (pipelines.Values, model.Step) {
	collection, _ := path.Get(m.document(base))
	if !model.IsTruthy(collection) {
		if candidates := m.Fill(path.String(), base); len(candidates) > 0 {
			collection = candidates[0].Value
			base = base.With(path.String(), collection)
		}
	}
	if !step.Wildcard() {
		return base, step
	}
	if entries, ok := collection.(map[string]any); ok && len(entries) > 0 {
		return base, model.Path{}.Key(slices.Min(slices.Collect(maps.Keys(entries))))[0]
	}
	return base, model.Path{}.Index(0)[0]
}

func (m *Maker) document(base pipelines.Values) map[string]any {
	document, err := base.Over(m.defaults)
	if err != nil {
		return m.defaults
	}
	return document
}

// trust says what a rendering must show before a draft counts as sure. The more
// the templates and the author tell of a value, the less is asked.
type trust uint8

const (
	// A guess is never sure.
	guess trust = iota
	// A checked value must be plausible, and change only fields of known types.
	checked
	// A plausible value must render, and fit the types of the fields that it lands in.
	plausible
	// A shown value is the author's own, so a template must render it. Beyond that, it is held to be plausible.
	shown
	// A plain value is too simple to break a sound template. If it renders, it must fit.
	plain
	// An evident value is sure, whatever comes of it.
	evident
)

func (at *site) sure(d draft) bool {
	if at.orphan {
		d.trust = min(d.trust, plausible)
	}
	if d.trust == guess || d.trust == evident {
		return d.trust == evident
	}
	after := at.try(d.value)
	if after == nil {
		return d.trust >= shown && at.before() != nil
	}
	for _, count := range []func(pipelines.Object) int{at.misfits, duplicates} {
		if n := total(after, count); n > 0 && n > total(at.before(), count) {
			return false
		}
		if d.trust == plain {
			return true
		}
	}
	return d.trust >= plausible || reflect.DeepEqual(customParts(after), customParts(at.before()))
}

// misfits counts those that may be ours. A template that prints a number or a boolean
// where text is wanted has left out the quotes.
func (at *site) misfits(o pipelines.Object) int {
	t := typeOfObject(o)
	count := t.misfits(o.Content)
	if count > 0 && !at.subject.has(model.Serialized) {
		model.Walk(o.Content, func(path model.Path, value any) {
			if model.TypeOf(value)&(model.Numbers|model.Boolean) != 0 && t.at(path) == "string" {
				count--
			}
		})
	}
	return count
}

func duplicates(o pipelines.Object) int {
	if o.Document == nil {
		return 0
	}
	return len(o.Document.Duplicates)
}

func total(objects []pipelines.Object, count func(pipelines.Object) int) int {
	sum := 0
	for _, o := range objects {
		sum += count(o)
	}
	return sum
}

// customParts returns what the schema cannot check.
func customParts(objects []pipelines.Object) []map[string]any {
	var parts []map[string]any
	for _, o := range objects {
		if typeOfObject(o) == customKind {
			part := maps.Clone(o.Content)
			delete(part, "metadata")
			parts = append(parts, part)
		}
	}
	return parts
}

// A landing is where a marker showed in the objects.
type landing struct {
	// rendered is true if a marker gave objects, and broke if all were tried and none did.
	rendered, broke bool
	// whole is true if the marker arrived as it was sent, at path, which is of type field.
	whole bool
	path  model.Path
	field fieldType
	// inText is true if it showed inside other text, and ranOn if YAML joined it to the plain word on the line above.
	inText, ranOn bool
}

const markerKey, markerText = "probekey", "probetext"

var aloneOnLine = regexp.MustCompile(`(?m)^ +` + markerText + `$`)

// land sends a marker of each type in turn, until one renders. Without a site it learns nothing.
func (at *site) land(types ...model.Type) landing {
	if at == nil {
		return landing{}
	}
	markers := map[model.Type]any{
		model.String: markerText,
		model.List:   []any{markerText},
		model.Map:    map[string]any{markerKey: markerText},
	}
	for _, t := range types {
		if !at.subject.allows(t) {
			continue
		}
		objects := at.try(markers[t])
		if objects == nil {
			continue
		}
		// A list that is indented too far runs into the text above, and that is no landing.
		if landed, declared := findMarker(objects, t), at.subject.declared(); landed.whole || declared == 0 || declared == t {
			return landed
		}
	}
	return landing{broke: true}
}

// findMarker prefers a field of a known type.
func findMarker(objects []pipelines.Object, sent model.Type) landing {
	found := landing{rendered: true}
	for _, o := range objects {
		if found.field != "" || o.Kind() == model.DefinitionKind || o.Document != nil && !strings.Contains(o.Document.Text, markerText) {
			continue
		}
		model.Walk(o.Content, func(path model.Path, value any) {
			text, _ := value.(string)
			if found.field != "" || !strings.Contains(text, markerText) {
				return
			}
			key, keyed := path[len(path)-1].Key()
			switch {
			case text != markerText, sent == model.Map && key != markerKey, sent == model.List && keyed:
				found.inText = true
				found.ranOn = found.ranOn || strings.HasSuffix(text, " "+markerText) && !strings.Contains(text, "\n") &&
					o.Document != nil && aloneOnLine.MatchString(o.Document.Text) && !strings.Contains(o.Document.Text, ": >")
				return
			case sent != model.String:
				path = path[:len(path)-1]
			}
			if field := typeOfObject(o).at(path); field != "" || !found.whole {
				found.whole, found.path, found.field = true, slices.Clone(path), field
			}
		})
	}
	return found
}
