package judge

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Submit returns the faults that the server finds in the objects of a rendering
// that differ from base. Without a base, the whole rendering is really installed.
func (j *Judge) Submit(ctx context.Context, r, base *Rendering) ([]Fault, error) {
	changed := r.ChangedFrom(base)
	refused, err := j.submitAll(ctx, r, changed, crowdsAmong(changed, lo.Ternary(j.options.AskAlways, nil, base)))
	if err != nil {
		return nil, err
	}
	if base != nil {
		stored, err := j.install(ctx, r, competing(r, changed))
		return append(refused, stored...), err
	}
	stored, err := j.install(ctx, r, changed)
	if err != nil {
		return nil, err
	}
	recorded, err := j.recordFaults(ctx, r)
	return slices.Concat(refused, stored, recorded), err
}

// SubmitAbout is like Submit, and asks only what it takes to see one fault again.
func (j *Judge) SubmitAbout(ctx context.Context, r *Rendering, about Fault) ([]Fault, error) {
	if about.Evidence.Has(evidence.NoDryRun) {
		return j.Submit(ctx, r, nil)
	}
	return j.submitAll(ctx, r, slices.DeleteFunc(r.Objects(), func(object Object) bool {
		return object.id.file != about.Place.File || object.id.kind != about.Place.Object
	}), crowdsAmong(nil, nil))
}

func (j *Judge) submitAll(ctx context.Context, r *Rendering, objects []Object, crowds crowds) ([]Fault, error) {
	verdicts := lo.Map(objects, func(o Object, _ int) func() (properties.Verdict, error) {
		return sync.OnceValues(func() (properties.Verdict, error) { return j.submit(ctx, r, o.Content, j.mode()) })
	})
	// Without crowds all are sent, so a second core can start on them from the other end.
	if crowds.base == nil && len(objects) > crowdSample {
		defer askBackward(verdicts)()
	}
	var faults []Fault
	for i, object := range objects {
		crowd := crowds.of(object)
		if crowds.isSampled(crowd) {
			continue
		}
		verdict, err := verdicts[i]()
		if err != nil {
			return nil, err
		}
		if r.file(object.at).Generated {
			found, err := j.generatedFaults(ctx, r, object, verdict)
			if err != nil {
				return nil, err
			}
			// Many generated objects show the same fault.
			faults = append(faults, Without(found, faults)...)
			continue
		}
		refused, err := j.refusalsOf(ctx, r, object, verdict)
		if err != nil {
			return nil, err
		}
		var replaced []Fault
		if verdict.Accepted() && !verdict.Unserved {
			replaced = j.replacedNulls(r, object, verdict.Stored)
			faults = slices.Concat(faults, replaced, Without(warnings(r, object, verdict), faults))
		}
		if faults = append(faults, refused...); len(refused)+len(replaced)+len(verdict.Warnings) == 0 {
			crowds.passed[crowd]++
		}
	}
	return faults, nil
}

// refusalsOf returns the faults in a verdict. The server stops at the first value that lacks
// its quotes, so it is asked again with those.
func (j *Judge) refusalsOf(ctx context.Context, r *Rendering, object Object, verdict properties.Verdict) (faults []Fault, err error) {
	for {
		var found []Fault
		for _, complaint := range ownComplaints(verdict) {
			fault := j.complaintFault(r, object, complaint)
			fault.inUndefinedSpec = verdict.Unserved && isAboutSpec(complaint)
			if excuse := j.excuse(object, verdict, fault); excuse != "" {
				fault.Evidence, fault.Message = fault.Evidence.With(excuse), fault.Message+"; "+string(excuse)
			}
			found = append(found, fault)
		}
		// The items of one list share a key, and each may lack its quotes.
		faults = append(faults, slices.DeleteFunc(found, func(f Fault) bool {
			return slices.ContainsFunc(faults, func(old Fault) bool { return old.Key() == f.Key() && slices.Equal(old.Field, f.Field) })
		})...)
		field := unquoted(object.Content, verdict)
		if field == nil {
			return faults, nil
		}
		value, _ := field.Get(object.Content)
		object.Content = field.With(object.Content, Printed(value)).(map[string]any)
		if verdict, err = j.submit(ctx, r, object.Content, j.mode()); err != nil {
			return nil, err
		}
	}
}

// wantsText matches the refusals, of a decoder and of an apply, that quotes would end.
var wantsText = regexp.MustCompile(`of type string|expected string`)

// unquoted returns a field that is refused for holding a number or a boolean in place of text, or nil.
func unquoted(content map[string]any, verdict properties.Verdict) pipelines.Path {
	for _, complaint := range verdict.Complaints {
		if complaint.Reason != properties.ReasonWrongType || !wantsText.MatchString(complaint.Message) {
			continue
		}
		field := mistyped(content, fieldPath(complaint.Field), complaint.Message)
		if value, _ := field.Get(content); model.TypeOf(value)&(model.Numbers|model.Boolean) != 0 {
			return field
		}
	}
	return nil
}

func (j *Judge) complaintFault(r *Rendering, object Object, complaint properties.Complaint) Fault {
	fault := Fault{Stage: j.lastStage(), Reason: complaint.Reason, Server: "refused: " + complaint.Message}
	fault.Evidence = evidence.Set{evidence.Refused}.If(!j.postponed(object), evidence.Blocks)
	field := fieldPath(complaint.Field)
	switch complaint.Reason {
	case properties.ReasonWrongType:
		field = mistyped(object.Content, field, complaint.Message)
		fault.Got, _ = field.Get(object.Content)
		fault.Kind, fault.Cause = properties.TypeChanged, properties.CauseWrongType
		fault.Message = fmt.Sprintf("%s gets %s, which its schema does not allow", field.Field(), model.TypeName(fault.Got))
		if len(field) == 0 {
			field, fault.Got = unreadable(object.Content, complaint.Message)
			fault.Message = fmt.Sprintf("a value of the %s is not in the form that its field takes", object.Kind())
		}
	case properties.ReasonUnknownField:
		fault.Want, _ = field.Get(object.Content)
		fault.Kind, fault.Cause = properties.FieldPruned, properties.CauseLayout
		fault.Message = fmt.Sprintf("the %s has no field %s", object.Kind(), field.Field())
	case properties.ReasonUnknownAPI, properties.ReasonOptionalAPI:
		fault.Got, _ = field.Get(object.Content)
		fault.Kind, fault.Cause, fault.Evidence = properties.ServerRejected, properties.CauseUnknownAPI, fault.Evidence.With(evidence.UnknownAPI)
		fault.Message = fmt.Sprintf("Kubernetes %s has no %s in %s", j.server.Version(), object.Kind(), object.APIVersion())
	default:
		if got, _ := field.Get(object.Content); model.IsScalar(got) {
			fault.Got = got
		}
		fault.Kind, fault.Cause = properties.ServerRejected, properties.CauseInvalid
		fault.Message = fmt.Sprintf("the %s is refused", object.Kind())
	}
	return fault.In(r, object, field)
}

// warnings returns what the server remarks on an object that it takes.
func warnings(r *Rendering, object Object, verdict properties.Verdict) []Fault {
	var faults []Fault
	for _, warning := range verdict.Warnings {
		field := pipelines.Path{}.Key("apiVersion")
		if named, _, ok := strings.Cut(warning, ": "); ok && !strings.Contains(named, " ") {
			field = fieldPath(named)
		}
		faults = append(faults, Without([]Fault{Fault{
			Kind: properties.ServerRejected, Stage: pipelines.StageServer, Cause: properties.CauseWarned, Evidence: evidence.Set{evidence.Warned},
			Message: fmt.Sprintf("the %s is accepted with a warning", object.Kind()), Server: "warned: " + warning,
		}.In(r, object, field)}, faults)...)
	}
	return faults
}

var unmarshalled = regexp.MustCompile(`cannot unmarshal (number|bool|string|array|object)`)

// mistyped finds the field that a decoding error means. Go's decoder names no
// list index and no map key, but it says which type it met.
func mistyped(content map[string]any, named pipelines.Path, message string) pipelines.Path {
	met := unmarshalled.FindStringSubmatch(message)
	if met == nil || len(named) == 0 {
		return named
	}
	wrong := map[string]model.Type{
		"number": model.Integer | model.Float, "bool": model.Boolean, "string": model.String, "array": model.List, "object": model.Map,
	}[met[1]]
	var found pipelines.Path
	model.Walk(content, func(leaf pipelines.Path, _ any) {
		for n := len(leaf); n > 0 && found == nil; n-- {
			node, _ := leaf[:n].Get(content)
			// The decoder would name the field of a list's item, so only a map's entry goes unnamed.
			isNamed := unindexed(leaf[:n]) == unindexed(named) || unindexed(leaf[:n-1]) == unindexed(named) && !isItem(leaf[:n-1])
			if isNamed && model.TypeOf(node)&wrong != 0 {
				found = slices.Clone(leaf[:n])
			}
		}
	})
	if found == nil {
		return named
	}
	return found
}

func isItem(field pipelines.Path) bool {
	_, indexed := lo.LastOrEmpty(field).Index()
	return indexed
}

// unreadable finds the base64 or the quantity of an error that names no field.
func unreadable(content map[string]any, message string) (found pipelines.Path, got any) {
	model.Walk(content, func(field pipelines.Path, value any) {
		text, isText := value.(string)
		if !isText || found != nil {
			return
		}
		var err error
		switch name := unindexed(field); {
		case strings.Contains(message, "base64") && bytesField.MatchString(name) && (content["kind"] != "ConfigMap" || !strings.HasPrefix(name, "data.")):
			_, err = base64.StdEncoding.DecodeString(text)
		case strings.Contains(message, "quantit") && quantityField.MatchString(name):
			_, err = resource.ParseQuantity(strings.TrimSpace(text))
		}
		if err != nil {
			found, got = slices.Clone(field), value
		}
	})
	return found, got
}

var (
	bytesField    = regexp.MustCompile(`^(data|binaryData)\.|\.caBundle$`)
	quantityField = regexp.MustCompile(`\.(limits|requests|hard|capacity)\.|\.(sizeLimit|averageValue)$`)
)

// replacedNulls finds the nulls that a custom resource spells out, and that a default replaces.
func (j *Judge) replacedNulls(r *Rendering, object Object, stored map[string]any) []Fault {
	if !j.isCustom(object) {
		return nil
	}
	var faults []Fault
	model.Walk(object.Content, func(field pipelines.Path, value any) {
		got, _ := field.Get(stored)
		if top, _ := field[0].Key(); value != nil || got == nil || top == "metadata" || top == "status" {
			return
		}
		if spelling, _ := object.Spelling(field); spelling.Text == "" {
			return
		}
		faults = append(faults, Fault{
			Kind: properties.ValueDropped, Stage: pipelines.StageServer, Cause: properties.CauseZeroAsUnset,
			Got: got, Evidence: evidence.Set{evidence.Silent}, Server: "accepted, and stored " + shown(got),
			Message: fmt.Sprintf("the null at %s is replaced by the definition's default, since the field is not nullable", field.Field()),
		}.In(r, object, slices.Clone(field)))
	})
	return faults
}

// Modes says what each way of sending does with the object of a pruned field.
func (j *Judge) Modes(ctx context.Context, fault Fault) (string, error) {
	object, ok := fault.rendering.object(fault.object)
	if !ok || j.options.Server == nil {
		return fault.Server, nil
	}
	var outcomes []string
	for mode, name := range []string{properties.Strict: "Strict", properties.Warn: "Warn", properties.Apply: "server-side apply"} {
		verdict, err := j.submit(ctx, fault.rendering, object.Content, properties.Mode(mode))
		if err != nil {
			return "", err
		}
		outcome := "accepted, and the field dropped"
		if _, kept := fault.Field.Get(verdict.Stored); kept {
			outcome = "accepted"
		} else if !verdict.Accepted() {
			outcome = "refused (" + verdict.Complaints[0].Message + ")"
		}
		outcomes = append(outcomes, name+": "+outcome)
	}
	return strings.Join(outcomes, "; "), nil
}
