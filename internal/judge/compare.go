package judge

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Verdict is the outcome of one case.
type Verdict struct {
	// Judged is false if the pipeline refused the value.
	Judged bool
	Faults []Fault
	// Doubt says why a case without faults has not passed either.
	Doubt string
}

// A comparison holds one case's rendering against what its trace predicts.
type comparison struct {
	Case
	*Trace
	actual *Rendering
	// encoded is true where the objects were never text, so that YAML had no say.
	encoded bool
}

// Compare renders a case, and holds the result against the trace's prediction.
func (j *Judge) Compare(ctx context.Context, t *Trace, c Case) (Verdict, error) {
	actual, err := j.renderVaried(ctx, c.Request(), t.marked)
	if err != nil || actual.Refused() {
		return Verdict{}, err
	}
	if whole, ok := c.Value.(int64); ok && c.Via != "" && actual.Err != nil {
		// The way of delivery retypes the other inputs' numbers too, but no float.
		control := c
		control.Value = float64(whole)
		if others, err := j.Render(ctx, control.Request(), t.marked); err != nil || others.Err != nil {
			return Verdict{}, err
		}
	}
	held := comparison{Case: c, Trace: t, actual: t.aligned(actual, c.Value)}
	held.encoded = j.description.Data != nil && j.description.Data.Encoded
	faults, err := j.weigh(ctx, held, j.differences(held))
	return Verdict{Judged: true, Faults: faults}, err
}

// aligned gives each object the id of its marked twin. A template that sorts by
// the input prints its objects in another order for another value.
func (t *Trace) aligned(actual *Rendering, value any) *Rendering {
	for _, marked := range t.objects() {
		if _, ok := actual.object(marked.id); !ok || len(actual.files[marked.id.slot].objects) == 1 {
			continue
		}
		file := actual.files[marked.id.slot]
		paired, _ := file.find(marked.id)
		text := strings.TrimSpace(strings.ReplaceAll(marked.Document.Text, Printed(t.marker), Printed(value)))
		isTwin := func(o Object) bool { return strings.TrimSpace(o.Document.Text) == text }
		if twin := slices.IndexFunc(file.objects, isTwin); twin >= 0 && !isTwin(file.objects[paired]) {
			actual = actual.swapped(marked.id.slot, paired, twin)
		}
	}
	return actual
}

// differences returns what went wrong in the offline stages.
func (j *Judge) differences(c comparison) []Fault {
	if c.actual.Err != nil {
		// Template syntax in a value that goes through tpl is the user's own.
		if strings.Contains(Printed(c.Value), "{{") {
			return nil
		}
		return []Fault{renderFault(c.actual)}
	}
	faults := c.parseFaults()
	for _, marked := range c.objects() {
		if !c.actual.isBroken(marked.File) {
			faults = append(faults, c.objectFaults(marked)...)
		}
	}
	if len(faults) > 0 {
		return faults
	}
	// A value that changes the structure would explain these too.
	faults = j.repeatsAndDrifts(c.actual, c.marked)
	if len(faults) > 0 {
		faults = Without(faults, j.repeatsAndDrifts(c.marked, nil))
	}
	if mismatches := j.mismatches(c.actual, c.marked); len(mismatches) > 0 {
		faults = append(faults, Without(mismatches, j.mismatches(c.scene, nil))...)
	}
	return faults
}

// parseFaults blames each broken document on the sink just above the line at
// which the parser gave up.
func (c comparison) parseFaults() []Fault {
	var faults []Fault
	for _, document := range c.actual.broken {
		file := c.actual.file(document.at).Name
		if c.marked.isBroken(file) {
			continue
		}
		fault := parseFault(c.actual, document)
		if s, ok := c.sinkNear(file, document.at.below(document.Err.Line).line); ok {
			fault = c.at(fault, s)
			if !Harmless(c.Value) {
				fault.Cause = c.pasteCause(s)
			}
		}
		faults = append(faults, fault)
	}
	return faults
}

func (c comparison) sinkNear(file string, line int) (nearest sink, found bool) {
	best := 0
	for _, s := range c.sinks {
		if s.object.file != file {
			continue
		}
		object, _ := c.marked.object(s.object)
		spelling, _ := object.Spelling(s.field)
		// The parser may name the line before the fault, or the start of the block.
		distance := line + 1 - object.at.below(spelling.Line).line
		if distance < 0 {
			distance = -4 * distance
		}
		if !found || distance < best {
			nearest, best, found = s, distance, true
		}
	}
	return nearest, found
}

func (c comparison) pasteCause(s sink) properties.Cause {
	if strings.Contains(Printed(c.Value), "\n") && c.inBlock(s) {
		return properties.CauseUnindented
	}
	return properties.CauseUnquoted
}

// at returns the fault, placed at a sink.
func (c comparison) at(fault Fault, s sink) Fault {
	object, _ := c.marked.object(s.object)
	fault = fault.In(c.marked, object, s.field)
	fault.part, fault.pasted = Printed(c.marker), Printed(c.Value)
	if i := slices.IndexFunc(c.actual.Output.Files, func(f pipelines.File) bool { return f.Name == object.File }); i >= 0 {
		fault.actual = c.actual.Output.Files[i].Text
	}
	if fault.Want == nil {
		fault.Want = s.predict(c.marker, c.Value)
	}
	return fault
}

func (c comparison) objectFaults(marked Object) []Fault {
	actual, exists := c.actual.object(marked.id)
	sinks := c.sinksOf(marked.id)
	var faults []Fault
	for _, s := range sinks {
		if s.key || !exists {
			continue
		}
		if fault, ok := c.sinkFault(s, marked, actual); ok {
			faults = append(faults, c.at(fault, s))
		}
	}
	// An empty text means "not set", and may well leave its place out.
	if len(faults) == 0 && c.actual.sameBranches(c.marked) && !Harmless(c.Value) && c.Value != "" && !c.arrives(actual, sinks) {
		if fault, ok := c.structureFault(marked, actual, sinks); ok {
			faults = append(faults, fault)
		}
	}
	return faults
}

// arrives reports whether the value is known not to have broken out of its place. What
// else it changes is then the code's own doing, which may branch on a value's content.
func (c comparison) arrives(actual Object, sinks []sink) bool {
	return c.encoded || actual.Content != nil && !slices.ContainsFunc(sinks, func(s sink) bool {
		got, _ := s.read(actual)
		return s.key || !model.SameScalar(s.predict(c.marker, c.Value), got)
	})
}

func (c comparison) sinkFault(s sink, marked, actual Object) (Fault, bool) {
	if IsZero(c.Value) {
		if fault, ok := c.droppedFault(s, marked, actual); ok {
			return fault, true
		}
	}
	got, present := s.read(actual)
	want := s.predict(c.marker, c.Value)
	switch {
	case !present:
		return Fault{}, false
	case model.IsNumber(c.Value) && got == Printed(c.Value) && isIntOrString(s.field):
		return Fault{
			Kind: properties.TypeChanged, Stage: pipelines.StageYAML, Cause: properties.CauseInvalid, Want: c.Value, Got: got, heard: ifRefused,
			Message: fmt.Sprintf("%s arrives in quotes, and the field takes text for a name or a share", shown(c.Value)),
		}, true
	case model.IsNumber(c.Value):
		return c.numberFault(want, got)
	case model.SameScalar(want, got):
		return c.embeddedFault(s, got)
	}
	if _, ok := c.Value.(string); !ok {
		return Fault{}, false
	}
	return c.textFault(s, actual, Printed(want), got)
}

func (c comparison) textFault(s sink, actual Object, want string, got any) (Fault, bool) {
	fault := Fault{Stage: pipelines.StageYAML, Cause: c.pasteCause(s), Want: want, Got: got}
	verbatim := strings.Contains(actual.Document.Text, Printed(c.Value))
	text, isText := got.(string)
	switch {
	case !model.IsScalar(got):
		fault.Kind = properties.StructureChanged
		fault.Message = fmt.Sprintf("%s arrives as %s: %s", shown(want), model.TypeName(got), shown(got))
		return fault, verbatim && !Harmless(c.Value)
	case !isText:
		fault.Kind = properties.TypeChanged
		// The template may have changed the value before YAML read it.
		if !readsAs(want, got) {
			spelling, _ := actual.Spelling(s.field)
			if !c.actual.sameBranches(c.marked) || spelling.Text == "" && Harmless(c.Value) {
				return Fault{}, false
			}
			if spelling.Text != "" {
				fault.Want = spelling.Text
			}
		}
		fault.Message = fmt.Sprintf("%s arrives as %s: %s", shown(fault.Want), model.TypeName(got), shown(got))
		if got == nil {
			fault.Message = shown(fault.Want) + " arrives as null"
		}
		return fault, true
	}
	fault.Kind = properties.ValueChanged
	fault.Message = c.arrivesAs(want, got)
	switch {
	case html.UnescapeString(text) == want:
		fault.Stage, fault.Cause = pipelines.StageRender, properties.CauseEscaped
		return fault, true
	case s.encoded && s.whole(c.marker) && !HoldsFile(s.field) && strings.TrimSpace(text) != strings.TrimSpace(want) && spells(text, want):
		fault.Stage, fault.Cause, fault.Advice = pipelines.StageRender, properties.CauseStrayQuotes, "Encode the text itself, without toYaml."
		return fault, true
	case s.encoded, strings.TrimRight(text, "\n") == strings.TrimRight(want, "\n"):
		return Fault{}, false
	case fault.Cause == properties.CauseUnindented:
		return fault, verbatim && strings.Contains(strings.TrimSpace(Printed(c.Value)), "\n")
	}
	// A template may trim on purpose, but then the value is not in its output.
	return fault, misread(want, text) && (verbatim || text != strings.TrimSpace(want))
}

// arrivesAs says what has become of a value. Of a long text, only one line tells.
func (c comparison) arrivesAs(want, got any) string {
	if a, b := Printed(want), Printed(got); strings.Count(a, "\n") > 2 && strings.Count(a, "\n") == strings.Count(b, "\n") {
		a, b = c.changedLine(a, b)
		return fmt.Sprintf("the line %s arrives as %s", shown(strings.TrimSpace(a)), shown(strings.TrimSpace(b)))
	}
	return fmt.Sprintf("%s arrives as %s", shown(want), shown(got))
}

// changedLine returns the line that should hold the value, as it is wanted and as it is. Others may hold random text.
func (c comparison) changedLine(want, got string) (string, string) {
	wanted, actual := strings.Split(want, "\n"), strings.Split(got, "\n")
	for i := range min(len(wanted), len(actual)) {
		if wanted[i] != actual[i] && strings.Contains(wanted[i], Printed(c.Value)) {
			return wanted[i], actual[i]
		}
	}
	return firstDifferentLine(want, got)
}

func (c comparison) numberFault(want, got any) (Fault, bool) {
	fault := Fault{
		Kind: properties.ValueChanged, Stage: pipelines.StageRender, Cause: properties.CauseNumberFormat,
		Want: want, Got: got, Message: c.arrivesAs(want, got),
	}
	// In Go's notation of a map, the number stands inside content of the wrong shape.
	if model.SameScalar(want, got) || strings.Contains(Printed(want), "map[") {
		return Fault{}, false
	}
	if text, ok := got.(string); ok {
		exponent, has := exponentForm(c.Value)
		garbled := len(badVerb.FindAllString(text, -1)) > len(badVerb.FindAllString(Printed(want), -1))
		return fault, garbled || has && strings.Contains(text, exponent)
	}
	if _, isText := want.(string); isText && model.SameScalar(got, c.Value) {
		// A number given for text may stay a number wherever the server takes one.
		fault.Kind, fault.Stage, fault.Cause = properties.TypeChanged, pipelines.StageYAML, properties.CauseUnquoted
		fault.Message = fmt.Sprintf("%s arrives as a number where text is wanted", shown(got))
		fault.heard = ifRefused
		return fault, true
	}
	whole, ok := c.Value.(int64)
	wrapped := ok && got == any(int64(int32(whole))) && int64(int32(whole)) != whole
	return fault, wrapped
}

// structureFault finds the keys, items and documents that a value adds or removes.
func (c comparison) structureFault(marked, actual Object, sinks []sink) (Fault, bool) {
	fault := Fault{Kind: properties.StructureChanged, Stage: pipelines.StageYAML}
	// A template may split a value on purpose, but then the value is not in its
	// output. Helm's fromYaml hides its failure under the key Error.
	text := c.actual.file(marked.at).Text
	if len(c.actual.Output.Files) != len(c.marked.Output.Files) ||
		!strings.Contains(text, Printed(c.Value)) && !strings.Contains(text, "error converting YAML to JSON") {
		return Fault{}, false
	}
	if actual.Content == nil {
		fault.Cause, fault.Message = c.pasteCause(sinks[0]), fmt.Sprintf("%s makes the %s vanish", shown(c.Value), marked.Kind())
		return c.at(fault, sinks[0]), true
	}
	for _, change := range model.Differences(c.intended(marked, c.Value), actual.Content) {
		if !change.Reshapes() {
			continue
		}
		s := slices.MaxFunc(sinks, func(a, b sink) int { return shared(a.field, change.Field) - shared(b.field, change.Field) })
		if s.key && Harmless(s.predict(c.marker, c.Value)) {
			continue
		}
		verb := "replaces"
		switch {
		case !change.HasOld:
			verb = "adds"
		case !change.HasNew:
			verb = "removes"
		}
		fault.Cause, fault.Message = c.pasteCause(s), fmt.Sprintf("%s %s %s", shown(c.Value), verb, change.Field.Field())
		fault.Got, _ = s.field.Get(actual.Content)
		return c.at(fault, s), true
	}
	return Fault{}, false
}

// shared returns the number of steps that two paths have in common.
func shared(a, b pipelines.Path) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
