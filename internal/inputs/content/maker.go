// Package content makes legal values for inputs that are empty, null or absent
// by default, and more items for collections that are not.
package content

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Candidate is a value for one input. Values are shared: never change one.
type Candidate struct {
	Value any
	// Sure is true if a maintainer would call the value legal for this input.
	// Only then is a failure the fault of the templates.
	Sure bool
	// Source says in a few words what the value was made from.
	Source string
}

const maxCandidates = 4

// A Maker makes content for the inputs of one pipeline. Its methods may be
// called from several goroutines at once.
type Maker struct {
	kind     string
	inputs   *node
	defaults map[string]any
	probe    func(pipelines.Values) []pipelines.Object
	filled   sync.Map // by name and base, of func() []Candidate
	records  sync.Map // by item, of func() []draft
}

// New returns a Maker. probe renders and decodes, and returns nil if either fails.
func New(d *pipelines.Description, probe func(pipelines.Values) []pipelines.Object) *Maker {
	return &Maker{kind: d.Kind, inputs: treeOf(d), defaults: model.Defaults(d.Inputs), probe: probe}
}

// Fill returns truthy values for an input, best first. A [*] in name stands for
// one item. base should reach the place where the templates use the input.
func (m *Maker) Fill(name string, base pipelines.Values) []Candidate {
	path, err := model.ParsePath(name)
	if err != nil || lostRoot(m.kind, path) > 0 {
		return nil
	}
	fill := func() []Candidate { return m.siteOf(path, base).candidates() }
	key, err := json.Marshal([]any{name, base})
	if err != nil {
		return fill()
	}
	once, _ := m.filled.LoadOrStore(string(key), sync.OnceValue(fill))
	return slices.Clone(once.(func() []Candidate)())
}

// A draft is a value that has yet to be tried.
type draft struct {
	value  any
	trust  trust
	source string
	// extends marks more of the same as the draft before, which vouches for it.
	extends bool
	// completes marks the first draft with its optional fields added.
	completes bool
}

func (at *site) candidates() []Candidate {
	var list []Candidate
	vouched := false
	for _, d := range at.drafts() {
		same := func(c Candidate) bool { return reflect.DeepEqual(c.Value, d.value) }
		if len(list) == maxCandidates || !model.IsTruthy(d.value) || slices.ContainsFunc(list, same) {
			continue
		}
		if d.extends && vouched {
			d.trust = max(d.trust, plain)
		}
		if !at.subject.admits(d.value) {
			d.trust = guess
		}
		c := Candidate{Value: d.value, Sure: at.sure(d), Source: d.source}
		vouched = c.Sure
		if d.completes && len(list) > 0 && at.try(list[0].Value) == nil && at.try(d.value) != nil {
			// A field that looked optional is needed, so what came before lacks it.
			list = nil
		}
		list = append(list, c)
	}
	slices.SortStableFunc(list, func(a, b Candidate) int { return rank(a) - rank(b) })
	return list
}

func rank(c Candidate) int {
	if c.Sure {
		return 0
	}
	return 1
}

// drafts puts what we make before the author's examples, unless ours is a guess.
func (at *site) drafts() []draft {
	made := at.subject.drafts(at)
	examples := at.subject.examples(made)
	if len(made) == 0 || made[0].trust <= checked {
		return append(examples, made...)
	}
	return append(made, examples...)
}
