package judge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Inspect returns the faults that a rendering shows by itself, without the
// server. It passes over the objects that are the same in base, which may be nil.
func (j *Judge) Inspect(r, base *Rendering) []Fault {
	switch {
	case r.Refused():
		return nil
	case r.Err != nil:
		return []Fault{renderFault(r)}
	}
	var faults []Fault
	for _, document := range r.broken {
		faults = append(faults, parseFault(r, document))
	}
	return slices.Concat(faults, j.repeatsAndDrifts(r, base), garbled(r, base), runOns(r, base), j.unmeant(r), j.mismatches(r, base), j.objections(r))
}

func renderFault(r *Rendering) Fault {
	fault := Fault{Kind: properties.RenderError, Stage: pipelines.StageRender, Cause: properties.CauseEngine, Message: r.Err.Error(), Evidence: evidence.Set{evidence.Blocks}}
	var crash *godata.Panic
	fault.Evidence = fault.Evidence.If(errors.As(r.Err, &crash), evidence.Panics)
	var failure *pipelines.Error
	if errors.As(r.Err, &failure) {
		fault.Stage, fault.Message = failure.Stage, failure.Err.Error()
		fault.Place.File = failure.File
		fault.source, fault.action = pipelines.Origin{File: failure.File, Line: failure.Line}, failure.Action
	}
	return fault
}

var (
	kindLine = regexp.MustCompile(`(?m)^kind:\s*"?(\w+)`)
	// A document's own line numbers mean nothing to a user, and move with every input.
	yamlPrefix = regexp.MustCompile(`^(yaml: )?(line \d+: )?`)
)

func parseFault(r *Rendering, document placedDocument) Fault {
	// The parser may give up only past the last line.
	line := min(document.Err.Line, 1+strings.Count(strings.TrimRight(document.Text, " \n"), "\n"))
	fault := Fault{
		Kind: properties.ParseError, Stage: document.Err.Stage, Cause: properties.CauseLayout,
		Place:    Place{File: r.file(document.at).Name},
		Message:  "the output is not YAML: " + yamlPrefix.ReplaceAllString(document.Err.Err.Error(), ""),
		Evidence: evidence.Set{evidence.Blocks}, spot: spot{rendering: r, at: document.at.below(line)},
	}
	if document.Err.Stage != pipelines.StageYAML {
		fault.Message = "the output is not a Kubernetes object: " + document.Err.Err.Error()
	}
	if kind := kindLine.FindStringSubmatch(document.Text); kind != nil {
		fault.Place.Object = kind[1]
	}
	return fault
}

func (j *Judge) repeatsAndDrifts(r, base *Rendering) []Fault {
	var faults []Fault
	renamed := base == nil || r.count != base.count || r.Output.Namespace != base.Output.Namespace
	for _, object := range r.ChangedFrom(base) {
		old, _ := base.object(object.id)
		renamed = renamed || old.Name() != object.Name() || old.Namespace() != object.Namespace()
		_, fused := object.fusion()
		for _, duplicate := range object.Document.Duplicates {
			if fused || !duplicate.Field.HasPrefix(object.Item) {
				continue
			}
			field := duplicate.Field[len(object.Item):]
			kept, _ := field.Get(object.Content)
			faults = append(faults, Fault{
				Kind: properties.DuplicateKey, Stage: pipelines.StageYAML, Cause: properties.CauseRepeated,
				Evidence: evidence.Set{}.If(model.IsScalar(kept), evidence.OneValue),
				Message:  fmt.Sprintf("the key %s is written twice: Helm and kubectl keep the last, and strict readers refuse it", shown(field.LastKey())),
			}.In(r, object, field))
		}
	}
	// A document that did not parse hides its objects.
	if renamed && len(r.broken) == 0 {
		faults = append(faults, j.nameFaults(r)...)
	}
	return faults
}

// garbled finds what Go's fmt prints for a verb that does not suit its operand.
func garbled(r, base *Rendering) []Fault {
	var faults []Fault
	for _, object := range r.ChangedFrom(base) {
		if !strings.Contains(object.Document.Text, "%!") {
			continue
		}
		model.Walk(object.Content, func(field pipelines.Path, value any) {
			text, _ := value.(string)
			if verb := badVerb.FindStringSubmatch(text); verb != nil {
				fault := Fault{
					Kind: properties.ValueChanged, Stage: pipelines.StageRender, Cause: properties.CauseNumberFormat,
					Want: strings.Replace(text, verb[0], verb[1], 1), Got: text, spot: spot{part: verb[0]},
					Message:  "printf was given the wrong type, and printed " + verb[0],
					Evidence: evidence.Set{evidence.Silent}.If(verb[1] == "", evidence.PrintedNull),
				}
				faults = append(faults, fault.In(r, object, slices.Clone(field)))
			}
		})
	}
	return faults
}

// unmeant compares a rendering with what its pipeline says that the author meant.
func (j *Judge) unmeant(r *Rendering) []Fault {
	if !slices.ContainsFunc(r.Output.Files, func(file pipelines.File) bool { return file.Meant != "" }) {
		return nil
	}
	output := *r.Output
	output.Files = slices.Clone(output.Files)
	for i, file := range output.Files {
		if file.Meant != "" {
			output.Files[i].Text = file.Meant
		}
	}
	meant := j.decode(r.Request, &output, r)
	var faults []Fault
	for _, object := range r.ChangedFrom(meant) {
		intended, ok := meant.object(object.id)
		if !ok {
			continue
		}
		for _, change := range model.Differences(intended.Content, object.Content) {
			want, got := firstDifferentLine(Printed(change.Old), Printed(change.New))
			faults = append(faults, Fault{
				Kind: properties.ValueChanged, Stage: pipelines.StageRender, Cause: properties.CauseSubstituted,
				Want: want, Got: got, Evidence: evidence.Set{evidence.Silent}, spot: spot{part: got},
				Message: fmt.Sprintf("a variable that is meant for the container is substituted: %s arrives as %s", shown(want), shown(got)),
			}.In(r, object, change.Field))
		}
	}
	return faults
}

func firstDifferentLine(a, b string) (string, string) {
	as, bs := strings.Split(a, "\n"), strings.Split(b, "\n")
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] {
			return as[i], bs[i]
		}
	}
	return a, b
}
