package content

import (
	"cmp"
	_ "embed"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

//go:embed shapes.yaml
var shapesText []byte

// Vocabulary returns text that holds Kubernetes' field names and common values.
func Vocabulary() string { return string(shapesText) + schemaText }

// A shape is legal content for a well-known field. shapes.yaml explains the fields.
type shape struct {
	Type  fieldType `json:"type"`
	Names string    `json:"names"`
	Keys  string    `json:"keys"`
	One   string    `json:"one"`
	More  string    `json:"more"`

	json model.Type
}

type shapeIndex struct {
	all          []*shape
	byType       map[fieldType]*shape
	byName, weak map[string]*shape
}

var shapes = sync.OnceValue(func() shapeIndex {
	index := shapeIndex{byType: map[fieldType]*shape{}, byName: map[string]*shape{}, weak: map[string]*shape{}}
	if err := yaml.UnmarshalStrict(shapesText, &index.all); err != nil {
		panic("content: shapes.yaml: " + err.Error())
	}
	for _, s := range index.all {
		s.json = model.TypeOf(s.first(subject{}))
		if s.Type != "" && index.byType[s.Type] == nil {
			index.byType[s.Type] = s
		}
		for _, name := range strings.Fields(s.Names) {
			index.byName[strings.ToLower(name)] = s
		}
		for _, key := range strings.Fields(s.Keys) {
			index.weak[strings.ToLower(key)] = s
		}
	}
	return index
})

func (sh *shape) kind() model.Type { return sh.json }

func (sh *shape) first(s subject) any { return parseShape(s.stem(0).expand(sh.One)) }

func (sh *shape) second(s subject) any {
	if sh.More == "" {
		return parseShape(s.stem(1).expand(sh.One))
	}
	return parseShape(s.stem(1).expand(sh.More))
}

// open reports whether content can be added to any other of the same shape.
func (sh *shape) open() bool {
	return sh.kind() == model.List || strings.HasPrefix(sh.One, "{$")
}

func parseShape(text string) any {
	var value any
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &value)
	}
	if err != nil {
		panic("content: shapes.yaml: " + text + ": " + err.Error())
	}
	return value
}

// join returns the items or entries of both. Where they clash, a wins.
func join(a, b any) any {
	switch b := b.(type) {
	case []any:
		list, _ := a.([]any)
		return slices.Concat(list, slices.DeleteFunc(slices.Clone(b), func(item any) bool {
			return slices.ContainsFunc(list, func(old any) bool { return reflect.DeepEqual(old, item) })
		}))
	case map[string]any:
		entries, _ := a.(map[string]any)
		all := maps.Clone(b)
		maps.Copy(all, entries)
		return all
	}
	return b
}

// shapeCalled looks a name up by its longest known ending. A name that means
// different things in different places is not strong.
func shapeCalled(name string) (sh *shape, strong bool) {
	for _, end := range endings(name) {
		if sh := shapes().byName[end]; sh != nil {
			return sh, true
		}
		if sh := shapes().weak[end]; sh != nil {
			return sh, false
		}
	}
	return nil, false
}

// shapeOfField returns the shape for a field of a known type, or nil.
func (s subject) shapeOfField(keys model.Path, field fieldType) *shape {
	if field == "" {
		return nil
	}
	// The key above tells one type from another: strategy.type, hostPath.type.
	for _, name := range []string{keys[max(0, len(keys)-2):].String(), keys.LastKey(), s.path.LastKey()} {
		sh, _ := shapeCalled(name)
		if sh != nil && (sh.Type == field || sh.kind()&model.Collections == 0 && field.misfits(sh.first(s)) == 0) {
			return sh
		}
	}
	return shapes().byType[field]
}

// printedUnder returns the paths of the keys under which the templates print the input.
func (s subject) printedUnder() []model.Path {
	var paths []model.Path
	for _, text := range s.Keys {
		if keys, err := model.ParsePath(text); err == nil {
			paths = append(paths, keys)
		}
	}
	return paths
}

// namedShape goes by the keys under which the input is printed, and by its
// name. The keys are read off the template's text and may be wrong, so only
// both together make a shape evident.
func (s subject) namedShape() (*shape, trust) {
	byName, strong := shapeCalled(s.path.LastKey())
	if s.isItem() {
		byName, strong = nil, false
	}
	var byKey *shape
	for _, keys := range s.printedUnder() {
		if strong && s.isFieldOf(keys) {
			continue
		}
		sh, strongKey := shapeCalled(keys.LastKey())
		typed := s.shapeOfField(keys, typeUnder(keys))
		if typed != nil && typed.kind()&model.Collections != 0 && !s.has(model.Serialized|model.Indented|model.Ranged) {
			// Text inside a list or a map says nothing of the input's own shape.
			continue
		}
		switch {
		case sh != nil && sh == byName && strong && s.isAstray(sh, typed):
			return sh, evident
		case sh != nil && sh == byName && strong:
			return cmp.Or(typed, sh), evident
		case byKey != nil:
		case typed != nil && (len(keys) > 2 || keys[:1].String() != "spec"):
			// Nearer to the top of spec, a custom kind may have the same keys.
			byKey = typed
		case strongKey:
			byKey = sh
		}
	}
	switch {
	case strong && (byKey == nil || byKey.kind() == byName.kind() || byKey.kind()&model.Collections == 0 && s.mayBe(byName.kind())):
		return byName, plain
	case byKey != nil:
		return byKey, plausible
	}
	return byName, checked
}

// mayBe reports whether the author gives the input a type, or prints it as a block: without a type, or as indented text.
func (s subject) mayBe(kind model.Type) bool {
	isBlock := s.declared() == 0 && s.passedOn() || s.declared() == model.String && s.has(model.Indented)
	return kind == s.declared() || kind&model.Collections != 0 && isBlock
}

// isOffered reports whether the author's default is a list or a map as the shape is, and no word or example offers text in its place.
func (s subject) isOffered(sh *shape) bool {
	return sh.kind()&model.Collections&s.declared() != 0 && !saysText.MatchString(s.Doc) && !slices.ContainsFunc(s.Examples, model.IsScalar)
}

var saysText = regexp.MustCompile(`(?i)\b(string|text|templat|tpl|json|separated)`)

// isAstray reports whether a block stands in a field for a scalar. Its key is indented too far, and is an entry of the map above.
func (s subject) isAstray(named, typed *shape) bool {
	return typed != nil && typed.kind()&model.Collections == 0 && s.isOffered(named)
}

// isPrintedAs reports whether the templates print the input under a key that takes the shape.
func (s subject) isPrintedAs(sh *shape) bool {
	return slices.ContainsFunc(s.printedUnder(), func(keys model.Path) bool { byKey, _ := shapeCalled(keys.LastKey()); return byKey == sh })
}

// isFieldOf reports whether the input is named as a part of a field. A list may
// stand at the indent of its key, and then seems to be that key's whole parent.
func (s subject) isFieldOf(field model.Path) bool {
	return len(s.path) > 1 && s.path[:len(s.path)-1].LastKey() == field.LastKey() && s.path.LastKey() != field.LastKey()
}

// isListOfOther reports whether two shapes are lists of records, of different types.
func (sh *shape) isListOfOther(other *shape) bool {
	isRecords := func(sh *shape) bool { return strings.HasPrefix(string(sh.Type), "[]") && sh.Type != "[]string" }
	return isRecords(sh) && isRecords(other) && sh.Type != other.Type
}

// joinsOtherList reports whether a well-known list is indented wrongly, and has joined another.
func (s subject) joinsOtherList(at landing) bool {
	named, trusted := s.namedShape()
	other, strong := shapeCalled(at.path.LastKey())
	return trusted >= plain && strong && named.isListOfOther(other)
}

// shapeFor weighs where a marker landed against the names. A marker that lands
// in a field without a shape may be indented wrongly, so the names then decide.
func (s subject) shapeFor(at landing) (*shape, trust) {
	named, trusted := s.namedShape()
	if trusted >= plain && s.isFieldOf(at.path) {
		return named, trusted
	}
	byKey, strong := shapeCalled(at.path.LastKey())
	switch typed := s.shapeOfField(at.path, at.field); {
	case s.joinsOtherList(at):
		return named, evident
	case typed != nil:
		return typed, evident
	case at.whole && at.field == "" && strong && (trusted >= plain || s.passedOn()):
		return byKey, plain
	case at.whole && at.field == "" && strong:
		return byKey, plausible
	case at.whole && at.field == "" && trusted < evident:
		return named, min(trusted, checked)
	case at.whole && trusted == plain && named.kind()&model.Collections != 0:
		return named, evident
	case at.broke && trusted == plausible && s.passedOn():
		// Neither a map nor a list renders, so the choice of shape is not the cause.
		return named, plain
	}
	return named, trusted
}
