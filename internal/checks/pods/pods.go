// Package pods checks that the server accepts what controllers make from the workloads.
package pods

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check derives each workload's pod, claims and Job, and puts them to the server.
var Check = &check.Check{
	Name: "pods",
	Doc:  "The server accepts the pods, claims and Jobs that controllers make from the workloads.",
	Kinds: append(check.Kinds(properties.ServerRejected), check.Kind{Name: properties.PodRejected, Summary: "The workload is accepted, and the server refuses what its controller makes from it.",
		Doc: `The install says "deployed", and no pod ever starts. A StatefulSet's name of more than 52
characters makes a label that is too long. The server also checks less of a template than of what
is made from it: a space around an image, a bad label for a CronJob's Jobs, and before Kubernetes 1.34
most of a StatefulSet's pod and claims.

A workload that is itself refused is a server-rejected.`}),
	Inspect:   inspect,
	Cases:     cases,
	Run:       run,
	Reproduce: reproduce,
}

// reproduce needs a cluster with controllers: a dry run takes the workload.
func reproduce(ctx context.Context, p *check.Pass, c check.Case) (string, error) {
	install, err := p.Judge.InstallCommand(ctx, c.Request())
	return lo.Ternary(install == "", "", install+" && sleep 5 && kubectl get events --all-namespaces --field-selector reason=FailedCreate"), err
}

func inspect(ctx context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	// A pod that is refused for our content is no finding.
	if len(p.Content(p.Own(scene.Request.Values))) > 0 {
		return nil, nil
	}
	if scene.Base != nil && scene.Err == nil {
		check.State[mounts](p).note(scene)
	}
	return refusals(ctx, p, scene.Rendering, scene.Base)
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	if p.Server == nil {
		return judge.Verdict{Doubt: "only an API server sees this fault, and none was asked"}, nil
	}
	faultsOf := func(request pipelines.Request) ([]judge.Fault, error) {
		r, err := p.Render(ctx, request)
		if err != nil {
			return nil, err
		}
		faults, err := refusals(ctx, p, r, nil)
		if err != nil || len(faults) > 0 || len(p.Own(request.Values)) < 2 {
			return faults, err
		}
		return unmounted(ctx, p, r)
	}
	faults, err := faultsOf(c.Request())
	if err != nil || len(faults) == 0 || c.Domain.Name() == "" {
		return judge.Verdict{Judged: true, Faults: faults}, err
	}
	anyway, err := faultsOf(pipelines.Request{Values: c.Needs})
	if err != nil {
		return judge.Verdict{}, err
	}
	if stops, err := stopsInstall(ctx, p, c); err != nil || stops {
		return judge.Verdict{Doubt: "the server refuses another object with that name, so no controller gets to work"}, err
	}
	return judge.Verdict{Judged: true, Faults: judge.Without(faults, anyway)}, nil
}

// stopsInstall reports whether the server refuses an object for the case's value, which is a finding of its own.
func stopsInstall(ctx context.Context, p *check.Pass, c check.Case) (bool, error) {
	var refused [2][]judge.Fault
	for i, request := range []pipelines.Request{c.Request(), {Values: c.Needs}} {
		r, err := p.Render(ctx, request)
		if err == nil && r.Err == nil {
			refused[i], err = p.Judge.Submit(ctx, r, p.Defaults)
		}
		if err != nil {
			return false, err
		}
	}
	return slices.ContainsFunc(judge.Without(refused[0], refused[1]), func(f judge.Fault) bool { return f.Evidence.Has(evidence.Blocks) }), nil
}

// refusals passes over the objects that are the same in base, which may be nil.
func refusals(ctx context.Context, p *check.Pass, r, base *judge.Rendering) (faults []judge.Fault, _ error) {
	if r.Err != nil || p.Server == nil || p.OnOtherCluster(r.Request.Values) {
		return nil, nil
	}
	for _, object := range r.ChangedFrom(base) {
		if r.IsGenerated(object) {
			continue
		}
		found, err := refusalsOf(ctx, p, r, object)
		if err != nil {
			return nil, err
		}
		faults = append(faults, found...)
	}
	return lo.UniqBy(faults, judge.Fault.Key), nil
}

func refusalsOf(ctx context.Context, p *check.Pass, r *judge.Rendering, object judge.Object) (faults []judge.Fault, _ error) {
	for _, child := range childrenOf(object.Content) {
		complaints, err := p.Judge.Ask(ctx, r, child.content)
		if err != nil {
			return nil, err
		}
		for _, complaint := range complaints {
			field := child.source(complaint, object.Content)
			got, _ := field.Get(object.Content)
			fault := judge.Fault{
				Kind: properties.PodRejected, Cause: properties.CauseNoPod, Stage: pipelines.StageServer, Reason: complaint.Reason,
				Message: fmt.Sprintf("the %s is accepted, and the %s that its controller makes is refused", object.Kind(), child.content["kind"]),
				Server:  "refused: " + complaint.Message, Evidence: excuses(p, complaint, got),
			}
			if text, ok := got.(string); ok {
				fault.Got = text
			}
			faults = append(faults, fault.In(r, object, field))
		}
	}
	if len(faults) == 0 {
		return nil, nil
	}
	// Where the workload itself is refused, no controller gets to see it.
	if complaints, err := p.Judge.Ask(ctx, r, object.Content); err != nil || len(complaints) > 0 {
		return nil, err
	}
	return faults, nil
}

// excuses tells whether the refused field waits for a value from the user or from a program.
func excuses(p *check.Pass, complaint properties.Complaint, got any) evidence.Set {
	leeway := p.Description.Installer.Leeway
	lacks := complaint.Reason == properties.ReasonMissing || got == ""
	return evidence.Set{evidence.Refused}.If(lacks, evidence.WantsMore).
		If(leeway&pipelines.Completed != 0 || lacks && leeway&pipelines.Samples != 0, evidence.Incomplete).
		If(leeway&pipelines.Placeholders != 0 && judge.HoldsPlaceholder(got), evidence.Placeholder).
		If(slices.ContainsFunc(p.Inputs.Listed(), func(input pipelines.Input) bool { return input.MadeUp }), evidence.PartMadeUp)
}
