package judge

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Trial is a case and the trace of its input.
type Trial struct {
	Trace *Trace
	Case  Case
}

// Independent reports whether the input changes only the text of some fields,
// so that other inputs can be varied in the same rendering.
func (t *Trace) Independent() bool {
	if _, moves := t.Mover(); moves || t.reshapes || !t.HasSinks() || !t.marked.sameBranches(t.scene) {
		return false
	}
	return !slices.ContainsFunc(t.sinks, func(s sink) bool { return s.key })
}

// Fields names the fields in which the input shows.
func (t *Trace) Fields() []string {
	fields := make([]string, len(t.sinks))
	for i, s := range t.sinks {
		fields[i] = s.object.String() + s.field.String()
	}
	return fields
}

// Quoted reports whether the marker stands in double quotes, or in base64, wherever it shows.
func (t *Trace) Quoted() bool {
	marker := Printed(t.marker)
	for _, object := range t.objects() {
		for line := range strings.Lines(object.Document.Text) {
			if before, _, shows := strings.Cut(line, marker); shows && !strings.Contains(before, `"`) {
				return false
			}
		}
	}
	return true
}

// Screen renders trials of independent inputs of one scene together, and
// reports which come out exactly as predicted. The others need [Judge.Compare].
func (j *Judge) Screen(ctx context.Context, trials []Trial) (passed []bool, err error) {
	if len(trials) < 2 {
		return make([]bool, len(trials)), nil
	}
	scene := trials[0].Trace.scene
	values := pipelines.Values{}
	maps.Copy(values, scene.Request.Values)
	for _, trial := range trials {
		values[trial.Case.Input.Name] = trial.Case.Value
	}
	actual, err := j.renderVaried(ctx, pipelines.Request{Values: values}, scene)
	if err != nil {
		return nil, err
	}
	if !sameShape(actual, scene) {
		for half := range slices.Chunk(trials, (len(trials)+1)/2) {
			some, err := j.Screen(ctx, half)
			if err != nil {
				return nil, err
			}
			passed = append(passed, some...)
		}
		return passed, nil
	}
	for _, trial := range trials {
		passed = append(passed, trial.arrived(actual))
	}
	return passed, j.screenOnServer(ctx, trials, passed)
}

// sameShape reports whether a rendering differs from its scene in scalars alone.
func sameShape(actual, scene *Rendering) bool {
	if actual.Err != nil || len(actual.broken) != len(scene.broken) || actual.count != scene.count || !actual.sameBranches(scene) {
		return false
	}
	for _, object := range actual.ChangedFrom(scene) {
		old, ok := scene.object(object.id)
		if !ok || len(object.Document.Duplicates) != len(old.Document.Duplicates) ||
			slices.ContainsFunc(model.Differences(old.Content, object.Content), model.Difference.Reshapes) {
			return false
		}
	}
	return true
}

func (t Trial) arrived(actual *Rendering) bool {
	held := comparison{Case: t.Case, Trace: t.Trace, actual: actual}
	for _, s := range t.Trace.sinks {
		object, _ := actual.object(s.object)
		got, _ := s.read(object)
		if _, inner := held.embeddedFault(s, got); inner || !model.SameScalar(s.predict(t.Trace.marker, t.Case.Value), got) {
			return false
		}
	}
	return true
}

// screenOnServer sends each object once, with the values of all the trials whose
// refusal would be a finding. It takes back the pass of those that may be at fault.
func (j *Judge) screenOnServer(ctx context.Context, trials []Trial, passed []bool) error {
	scene := trials[0].Trace.scene
	holds := map[objectID]bool{}
	for _, trial := range trials {
		for _, s := range trial.Trace.sinks {
			holds[s.object] = true
		}
	}
	for _, object := range slices.DeleteFunc(scene.Objects(), func(o Object) bool { return !holds[o.id] }) {
		var content any = object.Content
		var involved []int
		for i, trial := range trials {
			if !passed[i] || !trial.Case.known() || !trial.Trace.validated(object.id) {
				continue
			}
			involved = append(involved, i)
			for _, s := range trial.Trace.sinksOf(object.id) {
				content = s.field.With(content, s.written(trial.Trace.marker, trial.Case.Value))
			}
		}
		if len(involved) == 0 {
			continue
		}
		hear := func(i int) hearing {
			return hearing{comparison: comparison{Case: trials[i].Case, Trace: trials[i].Trace, actual: scene}, judge: j}
		}
		answer, err := hear(involved[0]).ask(ctx, object.id, content.(map[string]any))
		if err != nil {
			return err
		}
		for _, complaint := range answer.complaints {
			blamed := slices.DeleteFunc(slices.Clone(involved), func(i int) bool { return !hear(i).concerns(object.id, complaint) })
			if len(blamed) == 0 || complaint.Reason == properties.ReasonWrongType {
				blamed = involved
			}
			for _, i := range blamed {
				passed[i] = false
			}
		}
	}
	return nil
}

// validated reports whether the server has rules for any sink in an object.
func (t *Trace) validated(id objectID) bool {
	return slices.ContainsFunc(t.sinks, func(s sink) bool { return s.object == id && !s.freeForm() })
}

// freeForm reports whether Kubernetes takes any text in the sink.
func (s sink) freeForm() bool {
	field := unindexed(s.field)
	_, isText := s.marked.(string)
	return isText && !s.key && (strings.HasSuffix(field, "ontainers.args") || strings.HasSuffix(field, "ontainers.command") ||
		strings.HasSuffix(field, "ontainers.env.value") || strings.Contains(field, "metadata.annotations.") ||
		s.object.kind == "ConfigMap" && strings.HasPrefix(field, "data.") || s.encoded)
}
