package content

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A node is one step in the tree of input names.
type node struct {
	input model.Input
	below map[model.Step]*node
	// read is true if the templates look at this input, or at one below it.
	read bool
}

var every = model.Path{}.Every()[0]

// helmObjects are the fields of a chart's root.
var helmObjects = []string{"Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"}

// lostRoot returns the step at which a chart takes an input for its root, or
// zero. No user writes such a field, and supplying it would hide the fault.
func lostRoot(kind string, path model.Path) int {
	if kind != "helm" {
		return 0
	}
	return 1 + slices.IndexFunc(path[1:], func(step model.Step) bool {
		key, _ := step.Key()
		return slices.Contains(helmObjects, key)
	})
}

func treeOf(d *pipelines.Description) *node {
	root := &node{}
	for _, input := range d.Inputs {
		path, err := model.ParsePath(input.Name)
		if err != nil {
			continue
		}
		lost := lostRoot(d.Kind, path)
		if lost > 0 {
			path = path[:lost]
		}
		at := root
		for _, step := range path {
			if at.below == nil {
				at.below = map[model.Step]*node{}
			}
			if at.below[step] == nil {
				at.below[step] = &node{}
			}
			at = at.below[step]
		}
		if lost > 0 {
			at.read = true
		} else {
			at.input = input
		}
	}
	root.markRead(0)
	return root
}

// markRead leaves out the uses that an input has only because its parent is printed whole.
func (n *node) markRead(inherited model.Use) {
	n.read = n.read || n.input.Uses&^inherited != 0
	if n.input.Uses&model.Serialized != 0 {
		inherited = model.Serialized | model.Templated
	}
	for _, child := range n.below {
		child.markRead(inherited)
		n.read = n.read || child.read
	}
}

// A subject is all that is known of one input, under its own name and under
// the names with wildcards that cover it.
type subject struct {
	model.Input
	path  model.Path
	nodes []*node
	// current is the value that the input has now.
	current any
	// serial tells the items of one collection apart.
	serial int
	// records are those of the [Maker].
	records *sync.Map
}

func (m *Maker) subjectAt(path model.Path, document map[string]any) subject {
	s := subject{nodes: []*node{m.inputs}, current: document, records: &m.records}
	for _, step := range path {
		s = s.child(step)
	}
	return s
}

func (s subject) child(step model.Step) subject {
	c := subject{path: append(slices.Clip(s.path), step), serial: s.serial, records: s.records}
	c.current, _ = model.Path{step}.Get(s.current)
	for _, parent := range s.nodes {
		for _, step := range slices.Compact([]model.Step{step, every}) {
			if n := parent.below[step]; n != nil {
				c.nodes = append(c.nodes, n)
				c.absorb(n.input)
			}
		}
	}
	c.Name = c.path.String()
	if c.current == nil {
		c.current = c.Default
	}
	return c
}

func (s *subject) absorb(input model.Input) {
	if s.Default == nil {
		s.Default = input.Default
	}
	s.Domain = cmp.Or(s.Domain, input.Domain)
	s.Doc = cmp.Or(s.Doc, input.Doc)
	s.Types = cmp.Or(s.Types, input.Types)
	s.Uses |= input.Uses
	s.Enum = append(s.Enum, input.Enum...)
	s.Examples = append(s.Examples, input.Examples...)
	s.Compared = append(s.Compared, input.Compared...)
	s.Keys = append(s.Keys, input.Keys...)
}

func (s subject) field(key string) subject { return s.child(model.Path{}.Key(key)[0]) }

// item returns a new item of a collection.
func (s subject) item(serial int) subject {
	item := s.child(every)
	item.serial = serial
	return item
}

// fields returns the keys that are known below the input, in order.
func (s subject) fields() []string {
	keys := map[string]bool{}
	for _, n := range s.nodes {
		for step := range n.below {
			if key, ok := step.Key(); ok {
				keys[key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// readFields returns the fields that the templates read, which a schema's need not be.
func (s subject) readFields() []string {
	return slices.DeleteFunc(s.fields(), func(key string) bool { return !s.field(key).read() })
}

func (s subject) read() bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool { return n.read })
}

func (s subject) has(uses model.Use) bool { return s.Uses&uses != 0 }

func (s subject) isItem() bool {
	_, keyed := s.path[len(s.path)-1].Key()
	return !keyed
}

// looped reports whether the templates take the input apart item by item.
func (s subject) looped() bool { return s.has(model.Ranged) || s.item(0).read() }

// declared returns the type that the author gives, or zero if it is open.
func (s subject) declared() model.Type {
	if s.isUnsetList() {
		return model.List
	}
	if t := model.TypeOf(s.current); t != 0 && s.Types.Allows(s.current) {
		return t
	}
	if s.Types&(s.Types-1) == 0 {
		return s.Types
	}
	if s.Types == model.Integer|model.Float {
		return model.Integer
	}
	return 0
}

// isUnsetList reports whether a default of {} stands for a list, as the author's example shows and nothing denies.
func (s subject) isUnsetList() bool {
	if model.TypeOf(s.current) != model.Map || model.IsTruthy(s.current) || model.TypeOf(s.firstExample()) != model.List {
		return false
	}
	known, _ := shapeCalled(s.path.LastKey())
	return s.allows(model.List) && !s.has(model.Keyed) && (known == nil || known.kind() == model.List)
}

func (s subject) allows(t model.Type) bool { return s.Types == 0 || s.Types&t != 0 }

// collectionType says whether a collection is a list or a map.
func (s subject) collectionType() model.Type {
	if t := s.declared() & model.Collections; t != 0 {
		return t
	}
	if t := s.Types & model.Collections; t == model.List || t == model.Map {
		return t
	}
	for _, example := range s.Examples {
		if t := model.TypeOf(example) & model.Collections; t != 0 {
			return t
		}
	}
	if s.has(model.Keyed) || len(s.fields()) > 0 {
		return model.Map
	}
	if known, _ := s.namedShape(); known != nil {
		return known.kind()
	}
	return model.List
}

// admits reports whether the schema's types and lists of values allow a value.
func (s subject) admits(value any) bool {
	if !s.Types.Allows(value) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !s.item(0).admits(item) })
	case map[string]any:
		for key, item := range value {
			if item != nil && !s.field(key).admits(item) {
				return false
			}
		}
		return true
	}
	return len(s.Enum) == 0 || slices.Contains(s.Enum, value)
}
