package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
)

// A target is one that the command line names, or leads to.
type target struct {
	discover.Target
	config *config.Config
	// err says why the target cannot be run.
	err error
	// met is true if DIR/... led to it, and nobody named it.
	met bool
	// earlier is the path of the version that users have now, or empty.
	earlier string
	// deployed is set for what Flux or Argo CD deploys. Path is then the file that declares it.
	deployed *gitops.Deployment
	// chain is that of its argument, or nil.
	chain *chain
}

// resolve turns the arguments into targets. It fails only if there is no target
// to report on.
func (o *Options) resolve() ([]target, error) {
	targets, _, err := o.resolveAndList()
	return targets, err
}

// resolveAndList also returns what DIR/... leaves out.
func (o *Options) resolveAndList() ([]target, []report.Skipped, error) {
	var configs config.Loader
	var targets []target
	var left []discover.Skipped
	seen := map[string]bool{}
	for _, argument := range o.Targets {
		found, skipped := o.expand(argument, &configs)
		left = append(left, skipped...)
		for _, t := range found {
			key, err := filepath.Abs(t.Path)
			if err != nil {
				return nil, nil, err
			}
			if t.deployed != nil {
				key += "\x00" + t.deployed.Name()
			}
			if seen[key] {
				continue
			}
			seen[key] = true
			if t.err == nil {
				t.config, t.err = configs.For(t.Path)
			}
			targets = append(targets, t)
		}
	}
	if o.Exec != "" && len(targets) > 1 {
		return nil, nil, errors.New("--exec takes one target: the folder in which the command runs")
	}
	usable := func(t target) bool { return t.err != nil || t.Reader().TakesValues }
	if len(o.ValuesFiles)+len(o.Set) > 0 && !slices.ContainsFunc(targets, usable) {
		return nil, nil, errors.New("--values and --set are for Helm charts, and no target is one")
	}
	if err := o.findEarlier(targets); err != nil {
		return nil, nil, err
	}
	var skipped []report.Skipped
	for _, s := range left {
		// Another argument may name it, or lead to it too.
		key, err := filepath.Abs(s.Path)
		if err != nil {
			return nil, nil, err
		}
		if !seen[key] {
			seen[key], skipped = true, append(skipped, report.Skipped(s))
		}
	}
	return targets, skipped, nil
}

func (o *Options) expand(argument string, configs *config.Loader) ([]target, []discover.Skipped) {
	chain := o.chains[argument]
	deployed := chain.targets(argument, configs)
	if filepath.Base(argument) != "..." {
		found, err := discover.One(argument, o.forced())
		if len(deployed) > 0 && chain.deploys(found.Home()) {
			return deployed, nil
		}
		return append([]target{{Target: found, err: err, met: len(deployed) > 0, chain: chain}}, deployed...), nil
	}
	root := filepath.Dir(argument)
	failed := func(err error) []target { return []target{{Target: discover.Target{Path: argument}, err: err}} }
	if _, err := configs.For(root); err != nil {
		return failed(err), nil
	}
	found, skipped, err := discover.Below(root, discover.Options{
		Corpus: o.Corpus, Leaves: o.AsGiven, Excluded: func(path string) bool { return excludes(configs, path) },
		// A chart's own inputs are still worth a search.
		Deployed: func(path string) bool {
			return chain.deploys(path) && (o.AsGiven || filepath.Base(path) != "Chart.yaml")
		},
	})
	if err != nil {
		return failed(err), nil
	}
	var targets []target
	for _, t := range found {
		if o.forced() == "" || t.Pipeline == o.forced() {
			targets = append(targets, target{Target: t, met: true, chain: chain})
		}
	}
	if targets = append(targets, deployed...); o.AsGiven {
		var off []discover.Skipped
		targets, off = chain.withoutSwitchedOff(targets)
		skipped = append(skipped, off...)
	}
	if len(targets) == 0 {
		return failed(fmt.Errorf("nothing to check: found no target below %s", root)), skipped
	}
	return targets, skipped
}

// skipIdle moves the targets in which there was nothing to check to the report's
// skipped ones. That is ordinary in a repository, as long as something was checked.
// earned says whether any deployment was judged.
func (o *Options) skipIdle(r *report.Report, idle map[string]bool, earned bool) {
	if !earned && !slices.ContainsFunc(r.Targets, func(t report.Target) bool { return t.Error == "" && (!t.Deployed || t.Unchanged) }) {
		for i, t := range r.Targets {
			if t.Error == "" {
				reasons := lo.Map(t.Unchecked, func(u model.Unchecked, _ int) string { return u.What + ": " + u.Why })
				r.Targets[i].Error = strings.Join(append([]string{search.ErrNothingChecked.Error()}, reasons...), "; ")
			}
		}
		return
	}
	for i, t := range r.Targets {
		// To a user who asks whether it will install, that is part of the answer.
		if idle[t.Path] && !t.Deployed && o.AsGiven {
			r.Targets[i].Error, r.Targets[i].Unchecked, idle[t.Path] = "", []model.Unchecked{{What: t.Path, Why: t.Error}}, false
		}
	}
	r.Targets = slices.DeleteFunc(r.Targets, func(t report.Target) bool {
		if idle[t.Path] && !t.Deployed {
			r.Idle++
			r.Skipped = append(r.Skipped, report.Skipped{Path: t.Path, Why: t.Error})
		}
		return idle[t.Path] && !t.Deployed
	})
}

// forced returns the pipeline that the flags ask for, or "".
func (o *Options) forced() string {
	if o.Exec != "" {
		return discover.Command
	}
	return o.Pipeline
}
