package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Trace says where one input shows, in one scene.
type Trace struct {
	// Reached is true if the input changes the output at all.
	Reached bool

	scene  *Rendering
	marked *Rendering
	marker any
	sinks  []sink
	// reshapes is true if the marker adds or removes anything.
	reshapes bool
	// displaced holds the texts whose place the marker took.
	displaced []string
	// focus holds the objects that are worth a look. Nil means all.
	focus map[objectID]bool
}

// Trace renders a scene with a marker in one input. Without a marker that
// renders, the scene itself is the reference, and the trace has no sinks.
func (j *Judge) Trace(ctx context.Context, scene *Rendering, input pipelines.Input) (*Trace, error) {
	for _, marker := range markers(input) {
		request := pipelines.Request{Values: scene.Request.Values.With(input.Name, marker)}
		marked, err := j.renderVaried(ctx, request, scene)
		if err == nil && marked.Refused() {
			request.Loose = true
			marked, err = j.renderVaried(ctx, request, scene)
		}
		if err != nil {
			return nil, err
		}
		if marked.Err == nil && len(marked.broken) <= len(scene.broken) {
			return j.newTrace(scene, marked, marker), nil
		}
	}
	return &Trace{Reached: true, scene: scene, marked: scene}, nil
}

// markers returns values that survive any pipeline and occur in no manifest by
// chance, the best first. input.Default is the value that the scene gives it.
func markers(input pipelines.Input) []any {
	domain, _ := choose.Domain(input, nil)
	fitting := slices.DeleteFunc(domain.Harmless(), func(value any) bool {
		return value == input.Default || model.TypeOf(value) == model.Boolean
	})
	like := input.Default
	if (like == nil || like == "") && len(fitting) > 0 && input.Types.Allows(fitting[0]) {
		like = fitting[0]
	}
	var first []any
	switch like.(type) {
	case int64:
		first = []any{int64(48213), int64(113)}
		// A template may print one object or argument for each replica.
		if input.Uses&model.Counted != 0 || !domain.Legal(first[0]) {
			first = []any{int64(113)}
		}
	case float64:
		first = []any{0.4821}
	case bool:
		return []any{"quokka"}
	default:
		first = []any{"quokka"}
		if input.Default == first[0] {
			first[0] = "wombat"
		}
		if input.Uses&model.Versioned != 0 || domain.Name() == properties.ImageTags.Name() {
			first = append(first, "v7.83.91")
		}
	}
	return append(first, fitting[:min(len(fitting), 1)]...)
}

func (j *Judge) newTrace(scene, marked *Rendering, marker any) *Trace {
	t := &Trace{scene: scene, marked: marked, marker: marker, Reached: marked.count != scene.count}
	t.reshapes = t.Reached
	for _, object := range marked.ChangedFrom(scene) {
		t.Reached = true
		// An input that names the kind makes another object, and no other value of one.
		if strings.Contains(object.Kind()+object.APIVersion(), Printed(marker)) {
			continue
		}
		old, _ := scene.object(object.id)
		for _, change := range model.Differences(old.Content, object.Content) {
			t.reshapes = t.reshapes || change.Reshapes()
			if text, _ := change.New.(string); len(text) >= dumpSize && j.IsDump(Leaf{placeOf(object.id, change.Field), text}) {
				continue
			}
			t.noteDisplaced(change)
			if !change.HasNew {
				continue
			}
			if !change.HasOld {
				t.findInKey(object.id, change.Field)
			}
			t.find(object.id, change.Field, change.New)
		}
	}
	return t
}

// Matters reports whether the input changes the output, or only where the installer puts it.
func (t *Trace) Matters() bool { return t.Reached || t.movesRelease() }

func (t *Trace) movesRelease() bool {
	return t.scene.Output != nil && t.marked.Output.Namespace != t.scene.Output.Namespace
}

func (t *Trace) noteDisplaced(change model.Difference) {
	if change.Reshapes() {
		return
	}
	before, after, shows := strings.Cut(Printed(change.New), Printed(t.marker))
	text := strings.TrimSuffix(strings.TrimPrefix(Printed(change.Old), before), after)
	if shows && text != "" && !slices.Contains(t.displaced, text) {
		t.displaced = append(t.displaced, text)
	}
}

// Displaced returns the texts that stand in the scene where the input would show.
func (t *Trace) Displaced() []string { return t.displaced }

func (t *Trace) find(id objectID, field pipelines.Path, node any) {
	model.Walk(node, func(below pipelines.Path, value any) {
		full := slices.Concat(field, below)
		if len(below) > 0 {
			t.findInKey(id, full)
		}
		if found, ok := sinkOf(value, t.marker); ok {
			found.object, found.field = id, full
			t.sinks = append(t.sinks, found)
		}
	})
}

func (t *Trace) findInKey(id objectID, field pipelines.Path) {
	if len(field) == 0 {
		return
	}
	if key, ok := field[len(field)-1].Key(); ok && strings.Contains(key, Printed(t.marker)) {
		t.sinks = append(t.sinks, sink{object: id, field: field, marked: key, key: true})
	}
}

// intended returns the marked object with the value in place of the marker.
func (t *Trace) intended(object Object, value any) map[string]any {
	var content any = object.Content
	// Values come before keys, since a renamed key ends the paths that lead through it.
	for _, s := range t.sinks {
		if s.object != object.id || s.key {
			continue
		}
		want := s.written(t.marker, value)
		if !s.encoded && s.whole(t.marker) && t.meantBare(object, s, value) {
			want = value
		}
		content = s.field.With(content, want)
	}
	for _, s := range slices.Backward(t.sinks) {
		if s.object == object.id && s.key {
			content = renameKey(content, s.field, Printed(s.predict(t.marker, value)))
		}
	}
	return content.(map[string]any)
}

// meantBare reports whether a number or a boolean should stay one. A boolean's marker is
// a word, so the type of the sink tells nothing, but the scene's own value does.
func (t *Trace) meantBare(object Object, s sink, value any) bool {
	if model.TypeOf(value) != model.Boolean {
		return model.IsNumber(value) && isIntOrString(s.field)
	}
	old, _ := t.scene.object(object.id)
	was, _ := s.field.Get(old.Content)
	return model.TypeOf(was) != model.String
}

func renameKey(content any, field pipelines.Path, key string) any {
	parent := field[:len(field)-1]
	node, _ := parent.Get(content)
	fields, _ := node.(map[string]any)
	renamed := make(map[string]any, len(fields))
	for name, value := range fields {
		if name == field.LastKey() {
			name = key
		}
		renamed[name] = value
	}
	return parent.With(content, renamed)
}

// Sinks returns the places where the input shows, for the choice of its domain.
func (t *Trace) Sinks() []choose.Sink {
	sinks := make([]choose.Sink, len(t.sinks))
	for i, s := range t.sinks {
		before, after, _ := strings.Cut(Printed(s.marked), Printed(t.marker))
		sinks[i] = choose.Sink{
			Kind: s.object.kind, Field: s.field, Whole: s.whole(t.marker), Block: t.inBlock(s),
			Key: s.key, Encoded: s.encoded, Before: before, After: after,
		}
	}
	return sinks
}

func (t *Trace) inBlock(s sink) bool {
	if !s.whole(t.marker) {
		return !s.encoded && strings.Contains(Printed(s.marked), "\n")
	}
	// Parsing for positions is slow, and a block's marker starts its line.
	object, _ := t.marked.object(s.object)
	if !strings.Contains(object.Document.Text, "  "+Printed(t.marker)) {
		return false
	}
	spelling, _ := object.Spelling(s.field)
	return spelling.Block
}

// Narrow returns the trace of the objects in which the input has a sink that is
// not in seen, or nil if there is none. It adds the sinks to seen. Those that a
// rewritten file makes count anew, and a file of helpers may make any.
func (t *Trace) Narrow(seen map[Leaf]bool, rewritten map[string]bool) *Trace {
	inHelper := false
	for name := range rewritten {
		inHelper = inHelper || !slices.ContainsFunc(t.marked.Output.Files, func(f pipelines.File) bool { return f.Name == name })
	}
	fresh := map[objectID]bool{}
	for _, s := range t.sinks {
		if leaf := t.leafOf(s); !seen[leaf] || inHelper || rewritten[s.object.file] {
			seen[leaf], fresh[s.object] = true, true
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	narrow := *t
	narrow.focus = fresh
	return &narrow
}

// leafOf tells sinks apart by their place and by the text next to the marker,
// since the items of a list have one place and many templates.
func (t *Trace) leafOf(s sink) Leaf {
	const reach = 12
	before, _, _ := strings.Cut(Printed(s.marked), Printed(t.marker))
	return Leaf{Place: placeOf(s.object, s.field), Value: before[max(len(before)-reach, 0):]}
}

// ShowsIn reports whether the input has a sink in a file.
func (t *Trace) ShowsIn(file string) bool {
	return slices.ContainsFunc(t.sinks, func(s sink) bool { return s.object.file == file })
}

// ShowsAt reports whether the input has a sink in the field of a fault.
func (t *Trace) ShowsAt(fault Fault) bool {
	return slices.ContainsFunc(t.sinks, func(s sink) bool { return s.object == fault.object && s.field.HasPrefix(fault.Field) })
}

// ReadsAsNumber reports whether a word in the input stands where the scene has a number.
func (t *Trace) ReadsAsNumber() bool { return !model.IsNumber(t.marker) && t.displaces(model.Numbers) }

// ReadsAsBoolean is like [Trace.ReadsAsNumber], for a boolean.
func (t *Trace) ReadsAsBoolean() bool { return t.displaces(model.Boolean) }

func (t *Trace) displaces(types model.Type) bool {
	return slices.ContainsFunc(t.sinks, func(s sink) bool {
		old, _ := t.scene.object(s.object)
		was, _ := s.field.Get(old.Content)
		return s.whole(t.marker) && model.TypeOf(was)&types != 0
	})
}

// HasSinks reports whether the input shows anywhere.
func (t *Trace) HasSinks() bool { return len(t.sinks) > 0 }

// Scene returns the rendering that the trace started from.
func (t *Trace) Scene() *Rendering { return t.scene }

// objects returns the marked objects that have a sink, and that are in focus.
func (t *Trace) objects() []Object {
	var objects []Object
	for _, s := range t.sinks {
		if n := len(objects); n > 0 && objects[n-1].id == s.object || t.focus != nil && !t.focus[s.object] {
			continue
		}
		object, _ := t.marked.object(s.object)
		objects = append(objects, object)
	}
	return objects
}

// sinksOf counts on the sinks of one object to lie together.
func (t *Trace) sinksOf(id objectID) []sink {
	start := 0
	for start < len(t.sinks) && t.sinks[start].object != id {
		start++
	}
	end := start
	for end < len(t.sinks) && t.sinks[end].object == id {
		end++
	}
	return t.sinks[start:end:end]
}
