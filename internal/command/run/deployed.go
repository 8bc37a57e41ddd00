package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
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
	err    error
}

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
	// Each spends much of its time waiting for the server.
	group.SetLimit(2 * max(s.Jobs, 1))
	for n, i := range turns {
		session.progress.update("deployments", n, len(turns))
		group.Go(func() error {
			bench.verdictOn(ctx, s.targets[i], s.targets[i].deployed)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its verdict.
	if session.server != nil && ctx.Err() == nil {
		if err := session.ready(ctx); err != nil {
			return false, err
		}
	}
	for _, i := range turns {
		t, out := s.targets[i], &r.Targets[i]
		v := bench.verdictOn(ctx, t, t.deployed)
		if v.err != nil {
			out.Error = lo.Ternary(ctx.Err() != nil, errInterrupted, v.err).Error()
			continue
		}
		result := *v.Result
		result.Findings = s.placed(t, lo.Reject(v.Findings, func(f properties.Finding, _ int) bool { return bench.isUsedElsewhere(ctx, t, f) }))
		merge(out, &result, len(s.versions()) > 1)
		if earned = earned || v.earned; s.AsGiven && t.deployed.Missing != nil {
			out.Error = t.deployed.Name() + ": " + t.deployed.Missing.Error()
		}
		if twin := s.twins[t.deployed]; twin != nil && len(result.Findings) > 0 {
			if old := bench.verdictOn(ctx, t, twin); old.err == nil {
				known[i] = append(known[i], lo.Map(s.placed(t, old.Findings), func(f properties.Finding, _ int) baseline.Entry { return baseline.Record(t.Path, f) })...)
			} else {
				out.Notes = append(out.Notes, "every finding counts as new, because the base could not be checked: "+old.err.Error())
			}
		}
	}
	return earned, nil
}

// A bench judges each deployment once.
type bench struct {
	*searcher
	session  *session
	verdicts memoized[*gitops.Deployment, verdict]
}

// verdictOn judges a deployment with the configuration of a target.
func (b *bench) verdictOn(ctx context.Context, t target, d *gitops.Deployment) verdict {
	return b.verdicts.get(d, func() (v verdict) {
		v.Result, v.earned, v.err = b.judge(ctx, t, d)
		if v.err == nil {
			for i := range v.Findings {
				v.Findings[i].Sites = sitesInRepository(d, v.Findings[i].Sites)
				v.Findings[i].Sites = append(v.Findings[i].Sites, settersOf(d, v.Findings[i])...)
			}
		}
		return v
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
		result.Notes = nil
	}
	result.Unchecked = append(result.Unchecked, cluster.unchecked()...)
	return result, opened.Earned() == nil, nil
}

// sitesInRepository puts each site in a file that the user can edit. One in a third party's chart goes to the user's line.
func sitesInRepository(d *gitops.Deployment, sites []properties.Site) []properties.Site {
	home := d.Home()
	if len(sites) > 0 && sites[0].Given {
		home = pipelines.Origin{File: sites[0].File, Line: sites[0].Line}
	}
	move := func(site properties.Site) properties.Site {
		if file, ok := d.FileOf(site.File); !site.Given && ok {
			site.File = file
		} else if !site.Given {
			site.File, site.Line, site.Source = home.File, home.Line, ""
		}
		site.Origins = nil
		return site
	}
	return lo.UniqBy(lo.Map(sites, func(site properties.Site, _ int) properties.Site {
		if site.Other != nil {
			site.Other = new(move(*site.Other))
		}
		return move(site)
	}), func(site properties.Site) string { return fmt.Sprint(site.File, site.Line, site.Object, site.Field) })
}

// settersOf returns the lines that set the variables in a value that is at fault. Either end may be the one to edit.
func settersOf(d *gitops.Deployment, f properties.Finding) (sites []properties.Site) {
	if len(f.Sites) == 0 || f.Kind != properties.TypeChanged && f.Kind != properties.ServerRejected {
		return nil
	}
	return lo.Map(d.Setters(pipelines.Origin{File: f.Sites[0].File, Line: f.Sites[0].Line}), func(line pipelines.Origin, _ int) properties.Site {
		return properties.Site{File: line.File, Line: line.Line}
	})
}

// placed returns findings whose files are relative to the target.
func (s *searcher) placed(t target, findings []properties.Finding) []properties.Finding {
	dir := filepath.Dir(t.chain.Path(t.deployed.File))
	move := func(site properties.Site) properties.Site {
		// Both paths are absolute.
		relative, _ := filepath.Rel(dir, t.chain.Path(site.File))
		site.File, site.Given = filepath.ToSlash(relative), false
		return site
	}
	return lo.Map(findings, func(f properties.Finding, _ int) properties.Finding {
		f.Sites, f.Reproduce = lo.Map(f.Sites, func(site properties.Site, _ int) properties.Site { return move(site) }), s.checkLine(t)
		return f
	})
}

// checkLine returns the command that judges a deployment again.
func (o *Options) checkLine(t target) string {
	words := []string{"manifestfuzz", "check", t.Root, "--as-given"}
	for flag, values := range map[string][]string{"--charts": o.Charts, "--crds": o.CRDs, "--kube-version": o.KubeVersions, "--api-versions": o.APIVersions} {
		words = append(words, lo.Map(values, func(value string, _ int) string { return flag + "=" + value })...)
	}
	slices.SortStableFunc(words[4:], func(a, b string) int { return cmp.Compare(a[:4], b[:4]) })
	return shellescape.QuoteCommand(words)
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
		v := b.verdictOn(ctx, t, other)
		return v.err != nil || !slices.ContainsFunc(v.Findings, func(theirs properties.Finding) bool {
			idle := theirs.Severity.Rank() >= f.Severity.Rank() || theirs.Cause == f.Cause
			return theirs.Kind == f.Kind && idle && slices.ContainsFunc(theirs.Sites, func(site properties.Site) bool {
				return site.File == line.File && (site.Line == line.Line || f.Input != "" && theirs.Input == f.Input)
			})
		})
	})
}

// findTwins pairs each deployment with that of its name in the base.
func (s *searcher) findTwins(ctx context.Context) error {
	s.twins, s.checkouts = map[*gitops.Deployment]*gitops.Deployment{}, map[*gitops.Repository]checkout{}
	for _, t := range s.targets {
		if t.deployed == nil {
			continue
		}
		ours := t.chain.Repository
		if _, done := s.checkouts[ours]; done {
			continue
		}
		theirs := &chain{path: gitops.Resolved(s.Base), judged: true}
		if _, err := os.Stat(theirs.path); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		if err := s.read(ctx, theirs, theirs.path, ours); err != nil {
			return errInterrupted
		}
		// A folder inside our own checkout is no other checkout.
		if s.checkouts[ours] = (checkout{ours.Root, theirs.Root}); theirs.Root == ours.Root && theirs.path != ours.Root {
			continue
		}
		byName := lo.KeyBy(theirs.Deployments, (*gitops.Deployment).Name)
		for _, d := range ours.Deployments {
			s.twins[d] = byName[d.Name()]
		}
	}
	return nil
}

// isAsInBase reports whether a deployment, and all that it is judged with, is the same in the base.
func (s *searcher) isAsInBase(t target) bool {
	twin, c := s.twins[t.deployed], s.checkouts[t.chain.Repository]
	if twin == nil || t.err != nil || twin.Digest() != t.deployed.Digest() {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(configFiles(t.chain.Path(t.deployed.File)), s.CRDs, t.config.CRDs), func(file string) bool {
		return !s.sameInBase.get(file, func() bool { return identical(file, c.twin(file)) })
	})
}
