package judge

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Submit returns the faults that the server finds in the objects of a rendering
// that differ from base, which may be nil.
func (j *Judge) Submit(ctx context.Context, r, base *Rendering) ([]Fault, error) {
	return j.submitAll(ctx, r, r.changedFrom(base))
}

// SubmitAt is like Submit, for the objects of one place.
func (j *Judge) SubmitAt(ctx context.Context, r *Rendering, place Place) ([]Fault, error) {
	return j.submitAll(ctx, r, slices.DeleteFunc(slices.Clone(r.Objects), func(object Object) bool {
		return object.id.file != place.File || object.id.kind != place.Object
	}))
}

func (j *Judge) submitAll(ctx context.Context, r *Rendering, objects []Object) ([]Fault, error) {
	var faults []Fault
	for _, object := range objects {
		verdict, err := j.submit(ctx, r, object.Content, properties.Strict)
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
		for _, complaint := range ownComplaints(verdict) {
			fault := j.complaintFault(r, object, complaint)
			if excuse := j.excuse(object, verdict, fault); excuse != "" {
				fault.Doubtful, fault.Message = true, fault.Message+"; "+excuse
			}
			faults = append(faults, fault)
		}
		if verdict.Accepted() && !verdict.Unserved {
			faults = append(faults, j.replacedNulls(r, object, verdict.Stored)...)
		}
	}
	return faults, nil
}

// The kinds of pipeline whose objects are plain manifests, and values of a Go type.
const (
	plainKind  = "crd"
	goTypeKind = "gotype"
)

// generatedFaults returns the fields that are pruned from an object that nobody
// wrote. Its values prove nothing, but those of a Go type have the author's types.
func (j *Judge) generatedFaults(ctx context.Context, r *Rendering, object Object, verdict properties.Verdict) ([]Fault, error) {
	if verdict.Unserved || verdict.Accepted() {
		return nil, nil
	}
	// Unknown fields hide what validation has to say.
	validated, err := j.submit(ctx, r, object.Content, properties.Warn)
	if err != nil {
		return nil, err
	}
	fromType := j.description.Kind == goTypeKind
	var faults []Fault
	for _, complaint := range slices.Concat(verdict.Complaints, validated.Complaints) {
		fault := j.complaintFault(r, object, complaint)
		switch {
		case fromType && (fault.Reason == properties.ReasonUnknownField || fault.Reason == properties.ReasonWrongType):
		case fault.Reason != properties.ReasonUnknownField:
			continue
		case complainsOf(validated, properties.ReasonMissing, func(field pipelines.Path) bool { return slices.Equal(field, fault.Field) }):
			fault.Message += ", and yet requires it"
		default:
			// A rule above the field may forbid what leads to it.
			fault.Doubtful = !inTemplateMetadata(fault.Place.Field) || complainsOf(validated, properties.ReasonInvalid, fault.Field.HasPrefix)
		}
		faults = append(faults, Without([]Fault{fault}, faults)...)
	}
	return faults, nil
}

var templateMetadata = regexp.MustCompile(`(?i)template(s|spec)?\.metadata\.`)

// inTemplateMetadata reports whether a field is one that people do set. The claim
// of an ephemeral volume, which every embedded pod spec has, mostly does without.
func inTemplateMetadata(field string) bool {
	return templateMetadata.MatchString(field) && !strings.Contains(field, ".ephemeral.")
}

func complainsOf(verdict properties.Verdict, reason properties.Reason, at func(pipelines.Path) bool) bool {
	return slices.ContainsFunc(verdict.Complaints, func(c properties.Complaint) bool { return c.Reason == reason && at(fieldPath(c.Field)) })
}

var (
	placeholder = regexp.MustCompile(`\{\{.*\}\}|\$[{(]?[A-Za-z_]|<[^<>]+>|__\w+__|%\w+%|%[sdv]|@\w+@|\.\.\.$|^\[.*\]$|` +
		`^[A-Z0-9]+(_[A-Z0-9]+)+$|(?i:placeholder|(change|replace)[-_ ]?(me|this|with)|\byour[-_ ]|\bx{3,}\b)`)
	meantToFail = regexp.MustCompile(`(?i)(^|[^a-z])(invalid|bad|malformed)([^a-z]|$)`)
)

// excuse says why the refusal of a plain manifest may be no mistake of its
// author's, or returns "". Such files are often edited or merged before use.
func (j *Judge) excuse(object Object, verdict properties.Verdict, fault Fault) string {
	if j.description.Kind != plainKind {
		return ""
	}
	refused, _ := fault.Field.Get(object.Content)
	switch {
	case meantToFail.MatchString(object.File):
		return "by its file's name, it is meant to fail"
	case verdict.Unserved && fault.Reason != properties.ReasonWrongType:
		return "its kind is unknown, and may be some tool's own"
	case fault.Reason == properties.ReasonUnknownField:
	case holdsPlaceholder(refused):
		return "it holds what looks like a placeholder"
	case fault.Kind == properties.ServerRejected && hasReason(verdict, properties.ReasonMissing) && !j.isCustom(object) && !IsDefinition(object.Object):
		return "it lacks required fields, as a patch or an excerpt does"
	}
	return ""
}

func holdsPlaceholder(node any) bool {
	found := false
	model.Walk(node, func(_ pipelines.Path, value any) {
		text, _ := value.(string)
		// Scripts and configuration files are full of such signs.
		found = found || !strings.Contains(strings.TrimSpace(text), "\n") && placeholder.MatchString(text)
	})
	return found
}

// isCustom reports whether an object is of a kind that the target defines. A
// plain manifest's definition may come from elsewhere too.
func (j *Judge) isCustom(object Object) bool {
	group, _, _ := strings.Cut(object.APIVersion(), "/")
	return j.customKinds[object.Kind()] || j.description.Kind == plainKind && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

func (j *Judge) complaintFault(r *Rendering, object Object, complaint properties.Complaint) Fault {
	fault := Fault{Stage: j.lastStage(), Reason: complaint.Reason, Server: "refused: " + complaint.Message}
	field := fieldPath(complaint.Field)
	switch complaint.Reason {
	case properties.ReasonWrongType:
		field = mistyped(object.Content, field, complaint.Message)
		fault.Got, _ = field.Get(object.Content)
		fault.Kind, fault.Cause = properties.TypeChanged, properties.CauseWrongType
		fault.Message = fmt.Sprintf("%s gets %s, which its schema does not allow", field.Field(), typeName(fault.Got))
	case properties.ReasonUnknownField:
		fault.Want, _ = field.Get(object.Content)
		fault.Kind, fault.Cause = properties.FieldPruned, properties.CauseLayout
		fault.Message = fmt.Sprintf("a %s has no field %s", object.Kind(), field.Field())
	default:
		if got, _ := field.Get(object.Content); isScalar(got) {
			fault.Got = got
		}
		fault.Kind, fault.Cause = properties.ServerRejected, properties.CauseInvalid
		fault.Message = fmt.Sprintf("the %s is refused", object.Kind())
	}
	return fault.in(r, object, field)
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
			isNamed := unindexed(leaf[:n]) == unindexed(named) || unindexed(leaf[:n-1]) == unindexed(named)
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
			Got: got, Silent: true, Server: "accepted, and stored " + shown(got),
			Message: fmt.Sprintf("the null at %s is replaced by the definition's default, since the field is not nullable", field.Field()),
		}.in(r, object, slices.Clone(field)))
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
