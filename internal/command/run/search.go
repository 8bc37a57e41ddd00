package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/fix"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var errInterrupted = errors.New("interrupted")

// A searcher is one run of check or fuzz.
type searcher struct {
	*Options
	targets []target
	skipped []report.Skipped
	// known is nil without a baseline.
	known  *baseline.File
	keeper *keeper
	shelf  *shelf
	crds   *definitions
	// bases holds the targets of the other checkout, by the paths of ours.
	bases map[string]*base
	// twins holds its deployments by ours, and checkouts its place for each of our repositories.
	twins      map[*gitops.Deployment]*gitops.Deployment
	checkouts  map[*gitops.Repository]checkout
	sameInBase memo.Once[string, bool]
}

// Search checks or fuzzes the targets. What is wrong with one target is in the
// report. An error can come with a report: the findings could not be saved.
func Search(ctx context.Context, o Options) (*report.Report, error) {
	s := &searcher{Options: &o, keeper: newKeeper(&o)}
	progress := &progress{out: o.Progress, terminal: o.Terminal}
	versions := o.versions()
	session := o.start(ctx, versions[0], progress)
	defer func() { session.stop() }()
	if err := s.prepare(ctx, progress); err != nil {
		return nil, err
	}

	r := &report.Report{Version: report.Version, Targets: s.outline(ctx), Skipped: s.skipped}
	turns, unspent := len(versions)*len(slices.DeleteFunc(slices.Clone(r.Targets), isNotSearched)), o.Duration
	// The findings of the base, for each target.
	known := make([]baseline.Known, len(s.targets))
	memories := make([]memory, len(s.targets))
	idle, earned := map[string]bool{}, false
	for round, version := range versions {
		if round > 0 {
			session.stop()
			session = o.start(ctx, version, progress)
		}
		judged, err := s.judgeDeployed(ctx, session, r, known)
		if earned = earned || judged; err != nil {
			return nil, err
		}
		for i, t := range s.targets {
			out := &r.Targets[i]
			if isNotSearched(*out) {
				continue
			}
			progress.begin(s.title(t, i, version))
			began := time.Now()
			result, err := s.search(ctx, session, t, &memories[i], max(unspent/time.Duration(turns), time.Second))
			turns, unspent = turns-1, unspent-time.Since(began)
			if errors.Is(err, errServer) && round == 0 {
				return nil, err
			}
			if result != nil {
				merge(out, result, len(versions) > 1)
			}
			if err != nil && s.blameLine(ctx, session, i, out) {
				earned = true
				continue
			}
			if err != nil {
				out.Error, idle[t.Path] = err.Error(), t.met && s.isIdle(err)
				continue
			}
			if round == 0 && s.UpgradeFrom != "" && t.earlier == "" {
				out.Notes = append(out.Notes, s.UpgradeFrom+" has no earlier version of this target to upgrade from")
			}
			if round == len(versions)-1 {
				s.attachEdits(ctx, session, t, result, out)
			}
			known[i] = append(known[i], s.searchBase(ctx, session, t, &memories[i], out)...)
		}
	}
	err := s.conclude(ctx, r, memories, known)
	s.skipIdle(r, idle, earned)
	return r, err
}

// isIdle reports whether an error says that a target has nothing to check, or nothing within our reach.
func (o *Options) isIdle(err error) bool {
	return errors.Is(err, search.ErrNothingChecked) || errors.Is(err, model.ErrNoManifests) || o.AsGiven && errors.Is(err, errors.ErrUnsupported)
}

func settled(t report.Target) bool { return t.Error != "" || t.Unchanged }

func isNotSearched(t report.Target) bool { return settled(t) || t.Deployed }

func (o *Options) versions() []string {
	if len(o.KubeVersions) == 0 {
		return []string{""}
	}
	return o.KubeVersions
}

// prepare reads all that the flags name, so that bad input fails before any search.
func (s *searcher) prepare(ctx context.Context, progress *progress) (err error) {
	if s.Baseline != "" {
		if s.known, err = baseline.Read(s.Baseline); s.WriteBaseline && errors.Is(err, fs.ErrNotExist) {
			s.known = baseline.New(s.Baseline)
		} else if err != nil {
			return err
		}
	}
	if err := s.follow(ctx); err != nil {
		return err
	}
	if s.targets, s.skipped, err = s.resolveAndList(); err != nil {
		return err
	}
	// A deployment is one piece of work.
	s.targets = lo.Reject(s.targets, func(t target, i int) bool { return t.deployed != nil && s.Shards > 1 && i%s.Shards+1 != s.Shard })
	if s.shelf, err = s.readShelf(); err != nil {
		progress.say("warning: %v", err)
	}
	if s.crds, err = s.definitions(ctx, s.targets); err != nil || s.Base == "" {
		return err
	}
	return s.findBases(ctx)
}

// outline returns the report's targets, with all that is known before the search.
func (s *searcher) outline(ctx context.Context) []report.Target {
	var all []report.Target
	for _, t := range s.targets {
		out := report.Target{Path: t.Path, Result: search.Result{Pipeline: t.Label(), Seed: s.Seed}, Dir: t.Dir(), Home: t.Home()}
		out.Adviser, out.Mends = s.adviser(t.Target), fix.Mends(t.Target)
		if out.Deployed = t.deployed != nil; out.Deployed {
			out.Name = t.deployed.Name()
		}
		if t.err != nil {
			out.Error = t.err.Error()
		}
		out.Unchanged = s.unchanged(ctx, t)
		all = append(all, out)
	}
	return all
}

func (s *searcher) title(t target, i int, version string) string {
	title := "Checking " + t.Path
	if s.Duration > 0 {
		title = "Fuzzing " + t.Path
	}
	if len(s.targets) > 1 {
		title = fmt.Sprintf("[%d/%d] %s", i+1, len(s.targets), title)
	}
	if version != "" {
		title += " on " + version
	}
	return title
}

// search runs a target's saved entries, and then looks for more. An interrupted
// one can have both a result and an error.
func (s *searcher) search(ctx context.Context, session *session, t target, m *memory, share time.Duration) (result *search.Result, err error) {
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	before := *m
	err = session.with(ctx, t, s.crds, func(ctx context.Context, p pipelines.Pipeline, d *pipelines.Description, o search.Options) (err error) {
		began := time.Now()
		// The session may run this again, with another version.
		*m, result = before, nil
		saved, err := s.recall(ctx, t, p, d, o, m)
		if err != nil {
			return err
		}
		if s.Duration == 0 {
			o.Found = func(f properties.Finding) {
				if time.Since(began) >= longRun && f.Severity != properties.Low && len(s.sifted(t, d, f).Findings) > 0 {
					session.progress.found(f)
				}
			}
			result, err = search.Check(ctx, p, o)
		} else {
			result, err = s.fuzz(ctx, session.progress, t, m, p, d, o, max(share-time.Since(began), time.Millisecond))
		}
		if result != nil {
			m.searched = slices.Concat(m.searched, lo.Map(result.Findings, func(f properties.Finding, _ int) string { return f.ID }))
			join(result, saved)
		}
		if err != nil {
			return err
		}
		return s.retry(ctx, t, p, o, result, m)
	})
	if err != nil && ctx.Err() != nil {
		return result, errInterrupted
	} else if err != nil {
		return nil, err
	}
	return result, nil
}

func (s *searcher) fuzz(ctx context.Context, progress *progress, t target, m *memory, p pipelines.Pipeline, d *pipelines.Description, o search.Options, share time.Duration) (*search.Result, error) {
	o.Starts = s.keeper.starts(d.Name, func(path string) bool { return s.shelf.claims(t, path) }, progress)
	o.Found = func(f properties.Finding) {
		if s.keeper.save(s.sifted(t, d, f), m) > 0 {
			progress.found(f)
		}
	}
	keep := func(values pipelines.Values) { s.keeper.saveStart(d.Name, m.path, values) }
	return search.Fuzz(ctx, p, o, search.FuzzOptions{Duration: share, Keep: keep})
}

// sifted returns a report of one finding, or of none if it is suppressed.
func (s *searcher) sifted(t target, d *pipelines.Description, f properties.Finding) *report.Target {
	found := &report.Target{Path: t.Path, Result: search.Result{Name: d.Name, Pipeline: d.Kind}, Findings: []report.Finding{{Finding: f}}}
	s.sift(t, found)
	return found
}

// sift suppresses what the configuration ignores and what the baseline knows.
func (s *searcher) sift(t target, out *report.Target) {
	suppress(out, "config", t.config.Ignores)
	if s.known != nil {
		suppress(out, "baseline", knownTo(s.known.For(t.Path)))
	}
}

// conclude decides what counts, and saves it.
func (s *searcher) conclude(ctx context.Context, r *report.Report, memories []memory, base []baseline.Known) error {
	if s.known != nil && s.Shards <= 1 {
		s.revise(r, memories, ctx.Err() == nil)
	}
	for i, t := range s.targets {
		out := &r.Targets[i]
		if t.err != nil {
			continue
		}
		s.sift(t, out)
		suppress(out, "base", knownTo(base[i]))
		// The repository itself is the case of a deployment's finding.
		if t.deployed == nil {
			s.keeper.save(out, &memories[i])
		}
		if s.Duration > 0 && t.deployed == nil {
			s.chronicle(out, &memories[i])
		}
		for j := range out.Findings {
			f := &out.Findings[j]
			f.Fails = s.fails(f.Finding, t.config)
			if f.Reproduce == "" {
				f.Reproduce = s.replayLine(t.Target, f)
			}
		}
	}
	if s.WriteBaseline {
		return errors.Join(s.known.Write(), s.keeper.failure())
	}
	return s.keeper.failure()
}

// merge adds the result from one server to those from the others.
func merge(out *report.Target, result *search.Result, several bool) {
	if several {
		out.Servers = append(out.Servers, result.Server)
	}
	if len(out.Servers) <= 1 {
		out.SetResult(result)
	} else {
		out.Stats.Renders += result.Stats.Renders
		out.Stats.ServerRequests += result.Stats.ServerRequests
		out.Stats.Seconds += result.Stats.Seconds
	}
	if !several {
		return
	}
	for _, f := range result.Findings {
		i := slices.IndexFunc(out.Findings, func(other report.Finding) bool { return other.ID == f.ID })
		if i < 0 {
			i, out.Findings = len(out.Findings), append(out.Findings, report.Finding{Finding: f})
		}
		if f.Severity.Rank() > out.Findings[i].Severity.Rank() {
			out.Findings[i].Finding = f
		}
		out.Findings[i].Versions = append(out.Findings[i].Versions, result.Server)
	}
	slices.SortStableFunc(out.Findings, func(a, b report.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}
