package judge

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func (j *Judge) allows(leeway pipelines.Leeway) bool {
	return j.description.Installer.Leeway&leeway != 0
}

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
	fromType := j.description.FromType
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
			rare := !inTemplateMetadata(fault.Place.Field) || complainsOf(validated, properties.ReasonInvalid, fault.Field.HasPrefix)
			fault.Evidence = fault.Evidence.If(rare, evidence.RareField)
		}
		fault.Message += " (in a generated resource)"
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
	placeholder = regexp.MustCompile(`\{\{.*\}\}|\{\w+\}|\$[{(]?[A-Za-z_]|<[^<>]+>|__\w+__|%\w+%|%[sdv]|@\w+@|\.\.\.$|^\[.*\]$|` +
		`^[A-Z0-9]+(_[A-Z0-9]+)+$|^[A-Z]+([.-][A-Z]+)+$|[a-z]-[A-Z]{4,}\b|\b[A-Z]{4,}-[a-z]|(?i:placeholder|base64[-_ ]encoded|(change|replace)[-_ ]?(me|this|with)|\byour[-_ ]|[-_ ]here$|\bx{3,}\b)`)
	meantToFail = regexp.MustCompile(`(?i)(^|[^a-z])(invalid|bad|malformed|error|broken)([^a-z]|$)`)
)

// excuse says why a refusal may be no mistake of the author's, or returns "".
// Plain manifests and a program's objects are often edited or merged before use.
func (j *Judge) excuse(object Object, verdict properties.Verdict, fault Fault) evidence.Fact {
	refused, _ := fault.Field.Get(object.Content)
	sample := j.allows(pipelines.Samples)
	switch {
	case j.allows(pipelines.ForOlderClusters) && fault.Reason == properties.ReasonUnknownAPI:
		return evidence.OtherCluster
	case j.allows(pipelines.Completed) && (fault.Reason == properties.ReasonMissing || strings.Contains(fault.Server, "Not found")):
		return evidence.Incomplete
	case sample && meantToFail.MatchString(object.File):
		return evidence.MeantToFail
	case sample && verdict.Unserved && fault.Reason != properties.ReasonWrongType:
		return evidence.ToolsOwn
	case fault.Reason == properties.ReasonUnknownField:
	case j.allows(pipelines.Placeholders) && (HoldsPlaceholder(refused) || isPartOfPlaceholder(refused, object, verdict)):
		return evidence.Placeholder
	case sample && fault.Kind == properties.ServerRejected && verdict.Has(properties.ReasonMissing) && !j.isCustom(object) && !IsDefinition(object.Object):
		return evidence.Incomplete
	}
	return ""
}

// isPartOfPlaceholder reports whether a text shows what it is in another refused field, as HOSTNAME does in wipe-HOSTNAME.
func isPartOfPlaceholder(refused any, object Object, verdict properties.Verdict) bool {
	word, _ := refused.(string)
	return word != "" && complainsOf(verdict, properties.ReasonInvalid, func(field pipelines.Path) bool {
		other, _ := field.Get(object.Content)
		text, _ := other.(string)
		return strings.Contains(text, word) && HoldsPlaceholder(text)
	})
}

// HoldsPlaceholder reports whether a decoded value looks meant to be replaced.
func HoldsPlaceholder(node any) bool {
	// YAML reads {NAME} as a mapping.
	if fields, _ := node.(map[string]any); len(fields) == 1 && slices.Contains(slices.Collect(maps.Values(fields)), nil) {
		return true
	}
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
	return j.customKinds[object.Kind()] || j.allows(pipelines.Samples) && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}
