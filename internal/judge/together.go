package judge

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An Arrival is what a rendering with many markers has proved of one input's value.
type Arrival uint8

// Each says more than the one before.
const (
	Unproved Arrival = iota
	// Shown is for a value that stands in some field, just where its marker does, or whose marker the target refuses by name.
	Shown
	// Intact is for one that stands as it was given wherever its marker does.
	Intact
)

// Arrivals marks many inputs in one rendering, and holds that against the scene, in which each has its
// Default. It parts those that get in each other's way, until it has proved as much as is wanted of each.
func (j *Judge) Arrivals(ctx context.Context, scene *Rendering, inputs []pipelines.Input, wanted Arrival) (map[string]Arrival, error) {
	arrivals := map[string]Arrival{}
	// For a mere effect, a rendering of its own is as cheap for one of two.
	if len(inputs) < lo.Ternary(wanted == Intact, 1, 3) {
		return arrivals, nil
	}
	m := newMarking(scene, inputs)
	marked, err := j.renderVaried(ctx, pipelines.Request{Values: m.values, Loose: true}, scene)
	if err != nil {
		return nil, err
	}
	// An error that quotes several may print a whole block, with keys that nothing reads.
	if refused := m.quotedIn(marked.Err); len(refused) == 1 {
		arrivals, err := j.Arrivals(ctx, scene, lo.DropByIndex(inputs, refused[0]), wanted)
		return lo.Assign(arrivals, map[string]Arrival{inputs[refused[0]].Name: Shown}), err
	}
	m.compare(marked, scene)
	for i, input := range inputs {
		if m.shown[i] {
			arrivals[input.Name] = lo.Ternary(m.steered || m.doubted[i], Shown, Intact)
		}
	}
	// Where nothing was steered, a smaller group would show no more.
	left := lo.Filter(inputs, func(input pipelines.Input, i int) bool {
		return m.steered && len(inputs) > 1 && !m.doubted[i] && arrivals[input.Name] < wanted
	})
	for part := range slices.Chunk(left, max((len(inputs)+1)/2, 1)) {
		more, err := j.Arrivals(ctx, scene, part, wanted)
		if err != nil {
			return nil, err
		}
		for name, arrival := range more {
			arrivals[name] = max(arrivals[name], arrival)
		}
	}
	return arrivals, nil
}

// A marking gives each of some inputs a marker of its own.
type marking struct {
	inputs []pipelines.Input
	values pipelines.Values
	// byMarker holds the index of each marker's input.
	byMarker map[string]int
	// shown and doubted say whether an input has a sink that the scene bears out, and one that it does not.
	shown, doubted []bool
	// steered is true if the markers did more than take the values' places, which may hide a sink.
	steered bool
}

// firstNumber leaves room for markers that are all ports.
const firstNumber = 48213

var anyMarker = regexp.MustCompile(`quokka\d+x|\d+`)

func newMarking(scene *Rendering, inputs []pipelines.Input) *marking {
	m := &marking{
		inputs: inputs, values: lo.Assign(scene.Request.Values), byMarker: map[string]int{},
		shown: make([]bool, len(inputs)), doubted: make([]bool, len(inputs)),
	}
	for i, input := range inputs {
		var marker any = fmt.Sprintf("quokka%dx", i)
		if model.IsNumber(input.Default) {
			marker = int64(firstNumber + i)
		}
		m.values[input.Name], m.byMarker[Printed(marker)] = marker, i
	}
	return m
}

// quotedIn returns the inputs whose markers an error speaks of.
func (m *marking) quotedIn(err error) []int {
	if err == nil {
		return nil
	}
	return lo.Uniq(lo.FilterMap(anyMarker.FindAllString(err.Error(), -1), func(word string, _ int) (int, bool) {
		i, ok := m.byMarker[word]
		return i, ok
	}))
}

func (m *marking) compare(marked, scene *Rendering) {
	if m.steered = marked.Err != nil || marked.count != scene.count || len(marked.broken) > 0; marked.Err != nil {
		return
	}
	for _, object := range marked.ChangedFrom(scene) {
		old, _ := scene.object(object.id)
		for _, change := range model.UnsortedDifferences(old.Content, object.Content) {
			if change.Reshapes() {
				m.steered = true
			} else if !checksum.MatchString(Printed(change.New)) {
				m.explain(change)
			}
		}
	}
}

// explain puts the values in the place of a field's markers, which must give the scene's own.
func (m *marking) explain(change model.Difference) {
	text, old := Printed(change.New), change.Old
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && bytes.Contains(decoded, []byte("quokka")) {
		was, _ := base64.StdEncoding.DecodeString(Printed(old))
		text, old = string(decoded), string(was)
	}
	var found []int
	var want any = anyMarker.ReplaceAllStringFunc(text, func(word string) string {
		i, ok := m.byMarker[word]
		if !ok {
			return word
		}
		found = append(found, i)
		return Printed(m.inputs[i].Default)
	})
	switch i, whole := m.byMarker[text]; {
	case whole && (model.IsNumber(change.New) || model.TypeOf(old) == model.Boolean):
		want = m.inputs[i].Default
	case whole && model.HasTemplateSyntax(m.inputs[i].Default):
		// What the code in a value prints is not known.
		want = old
	}
	agrees := model.SameScalar(want, old)
	m.steered = m.steered || len(found) == 0
	for _, i := range found {
		m.shown[i] = m.shown[i] || agrees
		// A file in a field has a syntax of its own, which the value may break.
		m.doubted[i] = m.doubted[i] || !agrees || HoldsFile(change.Field) && !Harmless(m.inputs[i].Default)
	}
}
