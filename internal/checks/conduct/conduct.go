// Package conduct checks what a reconciler does after its first pass.
package conduct

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check edits a resource that has been reconciled, and watches the passes that follow.
var Check = &check.Check{
	Name: "reconcile",
	Doc:  "A reconciler writes nothing once it is done, and follows a legal edit of its resource.",
	Kinds: []check.Kind{
		{Name: properties.EndlessWrite, Summary: "A reconciler changes an object at every pass.",
			Doc: `Each write wakes the reconciler again, and one in a pod template rolls the pods. Most often a
time or a counter is written into the object. Write only what follows from the resource.

A write that changes nothing, or only the resource's own status, is low.`},
		{Name: properties.UpgradeRejected, Summary: "Both states install, and the server refuses the step from one to the other.",
			Doc: `Some fields cannot change, such as a workload's selector or a StatefulSet's claims. Keep inputs
out of them, replace the object, or make the input immutable in the resource's definition.`},
	},
	Cases: cases,
	Run:   run,
	Weigh: weigh,
}

// editsOfOneInput bounds the values that one input is changed to.
const editsOfOneInput = 3

func cases(_ context.Context, p *check.Pass) ([]check.Case, error) {
	if p.Description.Controller == nil || p.Defaults.Err != nil {
		return nil, nil
	}
	all, counts := []check.Case{{}}, map[string]int{}
	for _, scene := range p.Scenes {
		if counts[scene.Last]++; len(scene.Values) == 1 && counts[scene.Last] <= editsOfOneInput {
			all = append(all, edit(p, scene.Values, scene.Last))
		}
	}
	// Labels, for one, may reach a field that cannot change only while another feature is on.
	for _, stage := range p.Stages {
		for _, name := range stage.Values.Names() {
			if len(stage.Values) > 1 {
				all = append(all, edit(p, stage.Values, name))
			}
		}
	}
	return all, nil
}

// edit returns the case in which one of the values is set last.
func edit(p *check.Pass, values pipelines.Values, last string) check.Case {
	return check.Case{
		Case:   judge.Case{Needs: values.Without(last), Input: p.Inputs.Input(last), Value: values[last]},
		Before: []properties.Step{{Values: pipelines.Values{last: nil}}},
	}
}

// unedited holds the faults that the sample shows by itself.
type unedited struct {
	once   sync.Once
	faults []judge.Fault
	err    error
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	if p.Description.Controller == nil {
		return judge.Verdict{}, nil
	}
	sample := check.State[unedited](p)
	sample.once.Do(func() { sample.faults, sample.err = operate(ctx, p, nil) })
	if c.Input.Name == "" && len(c.Needs) == 0 || sample.err != nil {
		return judge.Verdict{Faults: slices.Clone(sample.faults)}, sample.err
	}
	faults, err := operate(ctx, p, c.Needs, c.Request().Values)
	if faults = judge.Without(faults, sample.faults); err != nil || len(faults) == 0 {
		return judge.Verdict{}, err
	}
	if len(c.Needs) > 0 && c.Input.Name != "" {
		anyway, err := operate(ctx, p, c.Needs)
		if faults = judge.Without(faults, anyway); err != nil || len(faults) == 0 {
			return judge.Verdict{}, err
		}
	}
	// What fails when the resource is created so is no fault of the edit.
	fresh, err := p.Render(ctx, c.Request())
	if err != nil || fresh.Err != nil {
		return judge.Verdict{}, err
	}
	refused, err := p.Judge.Submit(ctx, fresh, p.Defaults)
	if slices.ContainsFunc(refused, func(f judge.Fault) bool { return f.Evidence.Has(evidence.Refused) }) {
		faults = nil
	}
	return judge.Verdict{Faults: faults}, err
}

func operate(ctx context.Context, p *check.Pass, steps ...map[string]any) (faults []judge.Fault, err error) {
	conduct, err := p.Description.Controller.Operate(ctx, steps)
	rejected := judge.Fault{Kind: properties.UpgradeRejected, Cause: properties.CauseEdit, Stage: pipelines.StageServer, Place: judge.Place{File: p.Description.Name}}
	var failure *pipelines.Error
	switch {
	case errors.Is(err, pipelines.ErrRefused), len(steps) == 1 && (errors.As(err, &failure) || conduct.Refused != nil):
		return nil, nil
	case errors.As(err, &failure):
		rejected.Message = "after the edit, " + failure.Err.Error()
		return []judge.Fault{rejected.At(pipelines.Origin{File: failure.File, Line: failure.Line})}, nil
	case err != nil:
		return nil, err
	case conduct.Refused != nil:
		refused := conduct.Refused
		rejected.Place.Object, rejected.Place.Field, rejected.Server = refused.Kind, refused.Field, "refused: "+refused.Complaint
		rejected.Field, _ = pipelines.ParsePath(refused.Field)
		rejected.Message = fmt.Sprintf("the edit is legal, and the server refuses every update of the %s that follows from it", refused.Kind)
		rejected.Advice = "Keep the input out of that field, replace the object, or make the input immutable in the definition."
		return []judge.Fault{rejected}, nil
	}
	for _, write := range conduct.Writes {
		// The check repeat reports a changing order.
		if len(model.Reordered(write.Before, write.After)) == 0 {
			faults = append(faults, judge.Without([]judge.Fault{endless(p, write)}, faults)...)
		}
	}
	return faults, nil
}

func endless(p *check.Pass, write model.Write) judge.Fault {
	fault := judge.Fault{
		Kind: properties.EndlessWrite, Cause: properties.CauseRestless, Stage: pipelines.StageServer,
		Place: judge.Place{File: p.Description.Name, Object: write.Kind}, Name: write.Name, Subject: write.Kind,
		Advice: "Write only what follows from the resource, and only if it differs from what is stored.",
	}
	changes := model.Differences(write.Before, write.After)
	switch {
	case write.Before == nil || write.After == nil:
		fault.Message = fmt.Sprintf("every pass creates or deletes a %s", write.Kind)
	case len(changes) == 0:
		fault.Message, fault.Evidence = fmt.Sprintf("every pass writes the %s, and changes nothing", write.Kind), evidence.Set{evidence.IdleWrite}
	default:
		// The status comes last in the order of the fields.
		fault.Field = changes[0].Field
		fault.Message = fmt.Sprintf("every pass changes %s of the %s", fault.Field.Field(), write.Kind)
		fault.Evidence = evidence.Set{}.If(write.Own && fault.Field.HasPrefix(pipelines.Path{}.Key("status")), evidence.IdleWrite)
	}
	return fault
}

func weigh(p *check.Pass, c check.Case, fault judge.Fault) evidence.Set {
	// The server's no to an update holds whatever the value. The reconciler's own may be about our guess.
	guessed := fault.Kind == properties.UpgradeRejected && fault.Server == "" &&
		slices.ContainsFunc(p.Space.Added(c.Request().Values), func(s whole.Scalar) bool { return s.Certainty == choose.Guessed })
	return evidence.Set{}.If(guessed, evidence.GuessedDomain)
}
