package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A base is a target as the other checkout would have checked it: with that
// checkout's own configuration, values files and definitions.
type base struct {
	target
	checkout checkout
	options  Options
	crds     definitions
}

func (s *searcher) findBases(ctx context.Context) error {
	if _, err := os.Stat(s.Base); err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	s.bases = map[string]*base{}
	var configs config.Loader
	var targets []target
	for _, t := range s.targets {
		if other, c, ok := counterpart(t.Target, s.Base, s.forced()); ok && t.err == nil && t.deployed == nil && t.Path != discover.Stdin {
			b := &base{target: target{Target: other}, checkout: c, options: *s.Options}
			b.config, b.err = configs.ForIn(t.Path, c.twin)
			b.options.ValuesFiles, b.options.CRDs = c.twins(s.ValuesFiles), c.twins(s.CRDs)
			s.bases[t.Path], targets = b, append(targets, b.target)
		}
	}
	crds, err := s.definitions(ctx, targets)
	if err != nil {
		return err
	}
	for _, b := range s.bases {
		b.crds = *crds
		b.crds.flagged = b.options.CRDs
	}
	return s.findTwins(ctx)
}

// unchanged reports whether a target, and all that it is judged with, is the same in the base.
func (s *searcher) unchanged(ctx context.Context, t target) bool {
	if t.deployed != nil {
		return s.isAsInBase(t)
	}
	b := s.bases[t.Path]
	if b == nil || b.err != nil || s.UpgradeFrom != "" && s.UpgradeFrom != s.Base || !reflect.DeepEqual(s.crds.shared, b.crds.shared) {
		return false
	}
	ours, ourErr := s.crds.named(ctx, t.config.CRDs)
	theirs, theirErr := b.crds.named(ctx, b.config.CRDs)
	path, err := filepath.Abs(t.Path)
	if errors.Join(ourErr, theirErr, err) != nil || !reflect.DeepEqual(ours, theirs) || !b.readsTheSame(t.Target) {
		return false
	}
	var files []string
	if t.Reader().TakesValues {
		files = slices.Clone(s.ValuesFiles)
	}
	return !slices.ContainsFunc(append(files, configFiles(path)...), func(file string) bool { return !identical(file, b.checkout.twin(file)) })
}

// configFiles lists those that may govern an absolute path.
func configFiles(path string) (files []string) {
	for _, dir := range config.Lineage(path) {
		files = append(files, filepath.Join(dir, "manifestfuzz.yaml"), filepath.Join(dir, "manifestfuzz.yml"))
	}
	return files
}

// readsTheSame reports whether a target and its base are made of the same bytes.
func (b *base) readsTheSame(t discover.Target) bool {
	r := t.Reader()
	if r.Sources == nil {
		return r.SelfContained != nil && r.SelfContained(t.Path) && identical(t.Path, b.Path)
	}
	// Each source is paired by its way from the target. A file that only the base has counts too.
	ours, theirs := gitops.Resolved(t.Path), gitops.Resolved(b.Path)
	same := func(from, other string) bool {
		return !slices.ContainsFunc(r.Sources(from), func(source string) bool {
			way, err := filepath.Rel(from, source)
			return err != nil || !identical(source, filepath.Join(other, way))
		})
	}
	return same(ours, theirs) && same(theirs, ours)
}

// searchBase returns the findings of a target in the other checkout. It spares
// the work if ours has none that they could excuse.
func (s *searcher) searchBase(ctx context.Context, ours *session, t target, m *memory, out *report.Target) baseline.Known {
	b := s.bases[t.Path]
	left := report.Target{Path: t.Path, Findings: out.Findings}
	if s.sift(t, &left); b == nil || len(left.Findings) == 0 {
		return nil
	}
	ours.progress.begin("Checking the base, " + b.Path)
	var found report.Target
	err := b.err
	if err == nil {
		theirs := *ours
		theirs.Options = &b.options
		err = theirs.with(ctx, b.target, &b.crds, func(ctx context.Context, p pipelines.Pipeline, _ *pipelines.Description, o search.Options) error {
			// An edit can move an input to another shard.
			o.Shard, o.Shards = 0, 0
			result, err := search.Check(ctx, p, o)
			if err != nil {
				return err
			}
			// What a saved entry or a random value shows here, it may show there too.
			saved, err := s.rerun(ctx, t, p, o, m.beyond(result, &left))
			for _, outcome := range saved {
				if shows(outcome) {
					result.Findings = append(result.Findings, outcome.Finding)
				}
			}
			found.SetResult(result)
			return err
		})
	}
	if ctx.Err() != nil {
		out.Error = errInterrupted.Error()
		return nil
	} else if err != nil {
		out.Notes = append(out.Notes, baseFailed(err))
		return nil
	}
	for _, path := range slices.Concat(s.ValuesFiles, s.CRDs) {
		if b.checkout.twins([]string{path}) == nil {
			out.Notes = append(out.Notes, "the base was checked without "+path+", which it does not have")
		}
	}
	suppress(&found, "config", b.config.Ignores)
	return recorded(t, lo.Map(found.Findings, func(f report.Finding, _ int) properties.Finding { return f.Finding }))
}

func recorded(t target, findings []properties.Finding) baseline.Known {
	return lo.Map(findings, func(f properties.Finding, _ int) baseline.Entry { return baseline.Record(t.Path, f) })
}

func baseFailed(err error) string {
	return "every finding counts as new, because the base could not be checked: " + err.Error()
}
