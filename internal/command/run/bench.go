package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A verdict is the outcome of one deployment. Its files are relative to the repository's root.
type verdict struct {
	*search.Result
	// earned is false if nothing of it was judged.
	earned bool
}

// A bench judges each deployment once.
type bench struct {
	*searcher
	session  *session
	verdicts memo.Once[*gitops.Deployment, verdict]
}

// verdictOn judges a deployment with the configuration of a target.
func (b *bench) verdictOn(ctx context.Context, t target, d *gitops.Deployment) (verdict, error) {
	return b.verdicts.Do(d, func() (v verdict, err error) {
		if v.Result, v.earned, err = b.judge(ctx, t, d); err != nil {
			return v, err
		}
		for i := range v.Findings {
			f := &v.Findings[i]
			f.Sites = sitesInRepository(d, f.Sites)
			f.Sites = append(f.Sites, settersOf(d, *f)...)
			// The objects of helmCharts are filed under their kustomization, whose own lines are the user's still.
			if d.Chart == "" && slices.ContainsFunc(checks.OfBuild, func(c *check.Check) bool { return c.Name == f.Check }) {
				f.Dependency = ""
			}
		}
		return v, nil
	})
}

func (b *bench) judge(ctx context.Context, t target, d *gitops.Deployment) (result *search.Result, earned bool, err error) {
	own, err := b.crds.named(ctx, t.config.CRDs)
	if err != nil {
		return nil, false, err
	}
	empty := &search.Result{Name: d.Name(), Pipeline: d.Tool, Seed: b.Seed, Unchecked: d.Unchecked()}
	pipeline := d.Pipeline(b.session.version, model.DefinedAPIs(own))
	if pipeline == nil {
		return empty, false, nil
	}
	options, release, err := b.session.searchOptions(ctx, t, b.crds, slices.Concat(d.Definitions(), own))
	if err != nil {
		return nil, false, err
	}
	defer release()
	options.AsGiven, options.Shard, options.Shards, options.Progress = true, 0, 0, nil
	if !d.JudgesObjects() {
		options.Checks = lo.Intersect(lo.Ternary(b.Checks == nil, checks.All, b.Checks), checks.OfValues)
		options.Server = nil
	}
	cluster := realCluster{options.Server, len(b.KubeVersions) == 0, &sync.Map{}}
	if options.Server != nil {
		options.Server = cluster
	}
	opened, err := search.Open(ctx, pipeline, options)
	if errors.Is(err, search.ErrNothingChecked) {
		return empty, false, nil
	} else if err != nil {
		return nil, false, err
	}
	defer opened.Close()
	if err := opened.Check(ctx); err != nil {
		return nil, false, err
	}
	if result = opened.Result(); !d.JudgesObjects() {
		result.Notes, result.Stats.Objects, result.Stats.ObjectsUnchecked = nil, 0, 0
	}
	result.Unchecked = append(result.Unchecked, cluster.unchecked()...)
	return result, opened.Earned() == nil, nil
}

// isUsedElsewhere reports whether a line that does nothing here has an effect in another
// deployment that shares it, or may have one.
func (b *bench) isUsedElsewhere(ctx context.Context, t target, f properties.Finding) bool {
	if f.Kind != properties.ValueIgnored || len(f.Sites) == 0 {
		return false
	}
	line := pipelines.Origin{File: f.Sites[0].File, Line: f.Sites[0].Line}
	return slices.ContainsFunc(t.chain.Deployments, func(other *gitops.Deployment) bool {
		if other == t.deployed || !other.Takes(line) {
			return false
		}
		v, err := b.verdictOn(ctx, t, other)
		return err != nil || !slices.ContainsFunc(v.Findings, func(theirs properties.Finding) bool {
			idle := theirs.Severity.Rank() >= f.Severity.Rank() || theirs.Cause == f.Cause
			return theirs.Kind == f.Kind && idle && slices.ContainsFunc(theirs.Sites, func(site properties.Site) bool {
				return site.File == line.File && (site.Line == line.Line || f.Input != "" && theirs.Input == f.Input)
			})
		})
	})
}
