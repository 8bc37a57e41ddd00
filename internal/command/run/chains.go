package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
)

// A chain is what Flux and Argo CD make of the repository of one argument.
type chain struct {
	*gitops.Repository
	// path is the argument's, resolved.
	path string
	// judged is false where the argument is searched as a target of its own.
	judged bool
}

// follow reads the repository of each argument that Flux or Argo CD may have a say in.
func (o *Options) follow(ctx context.Context) error {
	for _, dir := range o.Charts {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("--charts: %s is no folder", dir)
		}
	}
	o.charts, o.chains = o.store(), map[string]*chain{}
	for _, argument := range o.Targets {
		path, isTree := filepath.Dir(argument), filepath.Base(argument) == "..."
		if !isTree {
			t, err := discover.One(argument, "")
			if err != nil || !t.Reader().Deployable || !o.AsGiven && t.Pipeline != discover.Kustomize {
				continue
			}
			path = t.Path
		}
		if _, err := os.Stat(path); err != nil || o.forced() != "" {
			continue
		}
		c := &chain{path: gitops.Resolved(path), judged: isTree || o.AsGiven}
		// Arguments mostly share their repository.
		if other, ok := lo.Find(lo.Values(o.chains), func(other *chain) bool { return len(other.Deployments) > 0 && gitops.Within(other.Root, c.path) }); ok {
			c.Repository = other.Repository
		} else if err := o.read(ctx, c, topOf(c.path, argument), nil); err != nil {
			return errInterrupted
		}
		o.chains[argument] = c
	}
	return nil
}

// topOf returns the folder that is read for a path. Outside a Git checkout, the working directory
// counts only if the argument starts from it, and it is no larger than a repository.
func topOf(path, argument string) string {
	lineage := config.Lineage(path)
	if _, err := os.Lstat(filepath.Join(lineage[0], ".git")); err == nil || !filepath.IsAbs(argument) && discover.IsSmall(lineage[0]) {
		return lineage[0]
	}
	return lineage[len(lineage)-1]
}

func (o *Options) read(ctx context.Context, c *chain, top string, earlier *gitops.Repository) (err error) {
	options := gitops.Options{Charts: o.store(), KubeVersion: o.versions()[0], APIVersions: o.APIVersions, Earlier: earlier}
	if !c.judged && earlier == nil && !slices.ContainsFunc(o.Targets, func(t string) bool { return filepath.Base(t) == "..." }) {
		// Only the folders that are deployed are of interest.
		options.Charts = nil
	}
	var configs config.Loader
	others := lo.Map(lo.Compact(append([]string{o.Base, o.UpgradeFrom}, o.Charts...)), func(dir string, _ int) string { return gitops.Resolved(dir) })
	options.Files = func(root string) []string {
		return discover.Files(root, discover.Options{Corpus: o.Corpus, Excluded: func(path string) bool {
			// What is named is checked, wherever it lies.
			return !gitops.Within(path, c.path) && (slices.Contains(others, path) || excludes(&configs, path))
		}}, c.path)
	}
	c.Repository, err = gitops.Follow(ctx, top, c.path, options)
	return err
}

// excludes leaves a broken configuration to be reported with the targets that it governs.
func excludes(configs *config.Loader, path string) bool {
	c, err := configs.For(path)
	return err == nil && c.Excluded
}

// deploys reports whether a deployment reads a file. The nil chain has none.
func (c *chain) deploys(file string) bool { return c != nil && c.Deploys(gitops.Resolved(file)) }

// whySwitchedOff is the reason for which a run that takes things as given skips a target.
const whySwitchedOff = "no cluster deploys it; name it to check it"

// withoutSwitchedOff leaves out what a tree of targets holds, and no cluster gets. A tree that is switched off as a whole was named to be checked.
func (c *chain) withoutSwitchedOff(targets []target) (rest []target, skipped []discover.Skipped) {
	if c == nil || c.IsSwitchedOff(c.path) {
		return targets, nil
	}
	rest = lo.Reject(targets, func(t target, _ int) bool {
		if t.deployed != nil {
			return t.deployed.IsSwitchedOff()
		}
		off := c.IsSwitchedOff(gitops.Resolved(t.Path))
		if off {
			skipped = append(skipped, discover.Skipped{Path: t.Path, Why: whySwitchedOff})
		}
		return off
	})
	return rest, skipped
}

// targets returns the deployments that the argument is about.
func (c *chain) targets(argument string, configs *config.Loader) (all []target) {
	if c == nil || !c.judged {
		return nil
	}
	working := gitops.Resolved(".")
	for _, d := range c.Deployments {
		path := c.Path(d.File)
		if relative, err := filepath.Rel(working, path); err == nil && !filepath.IsAbs(argument) {
			path = relative
		}
		if d.Concerns(c.path) && !excludes(configs, path) {
			all = append(all, target{Target: discover.Target{Path: path, Pipeline: d.Tool, Root: argument}, deployed: d, chain: c})
		}
	}
	return all
}

// deployedDefinitions returns those that the arguments' repositories install.
func (o *Options) deployedDefinitions() (all []map[string]any) {
	chains := lo.FilterMap(o.Targets, func(argument string, _ int) (*chain, bool) { return o.chains[argument], o.chains[argument] != nil })
	for _, c := range lo.UniqBy(chains, func(c *chain) *gitops.Repository { return c.Repository }) {
		all = append(all, c.Definitions()...)
	}
	return all
}
