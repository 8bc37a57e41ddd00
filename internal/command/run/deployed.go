package run

import (
	"context"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// judgeDeployed judges what Flux and Argo CD deploy, as it is given. It reports whether that judged anything.
func (s *searcher) judgeDeployed(ctx context.Context, session *session, r *report.Report, known []baseline.Known) (earned bool, err error) {
	var turns []int
	for i, t := range s.targets {
		if t.deployed != nil && !settled(r.Targets[i]) {
			turns = append(turns, i)
		}
	}
	if len(turns) == 0 {
		return false, nil
	}
	session.progress.begin("Checking " + report.Count(len(turns), "deployment"))
	defer session.progress.end()
	bench := &bench{searcher: s, session: session}
	var group errgroup.Group
	// One more fills the time in which another waits for the server. Each holds its chart in memory.
	group.SetLimit(max(s.Jobs, 1) + 1)
	for n, i := range turns {
		session.progress.update("deployments", n, len(turns))
		group.Go(func() error {
			_, err := bench.verdictOn(ctx, s.targets[i], s.targets[i].deployed)
			return err
		})
	}
	_ = group.Wait() // The bench keeps each error for the report.
	if session.server != nil && ctx.Err() == nil {
		if err := session.ready(ctx); err != nil {
			return false, err
		}
	}
	for _, i := range turns {
		judged, old := bench.report(ctx, s.targets[i], &r.Targets[i])
		earned, known[i] = earned || judged, append(known[i], old...)
	}
	return earned, nil
}

// blameLine makes a finding of a kustomization that does not build, in a run that takes things as
// given. The i-th target is a deployment from then on. It reports whether that explains the failure.
func (s *searcher) blameLine(ctx context.Context, session *session, i int, out *report.Target) bool {
	t := &s.targets[i]
	if !s.AsGiven || t.chain == nil || t.Pipeline != discover.Kustomize || ctx.Err() != nil {
		return false
	}
	if t.deployed = t.chain.Unbuildable(ctx, gitops.Resolved(t.Dir())); t.deployed == nil {
		return false
	}
	out.Deployed, out.Name = true, t.deployed.Name()
	(&bench{searcher: s, session: session}).report(ctx, *t, out)
	return true
}

// report writes a deployment's verdict. It returns whether that judged anything, and the findings that the base has.
func (b *bench) report(ctx context.Context, t target, out *report.Target) (earned bool, known baseline.Known) {
	v, err := b.verdictOn(ctx, t, t.deployed)
	if err != nil {
		out.Error = lo.Ternary(ctx.Err() != nil, errInterrupted, err).Error()
		return false, nil
	}
	result := *v.Result
	result.Findings = b.placed(t, lo.Reject(v.Findings, func(f properties.Finding, _ int) bool { return b.isUsedElsewhere(ctx, t, f) }))
	merge(out, &result, len(b.versions()) > 1)
	if b.AsGiven && t.deployed.Missing != nil {
		out.Error = t.deployed.Name() + ": " + t.deployed.Missing.Error()
	}
	twin := b.twins[t.deployed]
	if twin == nil || len(result.Findings) == 0 {
		return v.earned, nil
	}
	old, err := b.verdictOn(ctx, t, twin)
	if err != nil {
		out.Notes = append(out.Notes, baseFailed(err))
		return v.earned, nil
	}
	return v.earned, recorded(t, b.placed(t, old.Findings))
}
