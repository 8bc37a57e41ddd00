// Package upgrade checks that the second install works too. It stores one state of
// the target, and then applies another as the target's installer would.
package upgrade

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check upgrades to the same values, to the next version, to everyday changes, and from an earlier version.
var Check = &check.Check{
	Name: "upgrade",
	Doc:  "The next install is accepted, and keeps the claims and the generated secrets of the last.",
	Kinds: []check.Kind{
		{Name: properties.UpgradeRejected, Summary: "Both states install, and the step from one to the other is refused.",
			Doc: `Some fields cannot change: a workload's selector, a StatefulSet's claim templates, a Job's
pod template, a binding's role. Keep the chart's version and the user's labels out of them. Make a
Job a hook, or give it a new name for each revision.

A change that Kubernetes forbids by its nature, such as another storage class, is no finding.`},
		{Name: properties.UpgradeLossy, Summary: "The upgrade is accepted, and state is lost.",
			Doc: `A password or a certificate is generated anew, a claim or a StatefulSet changes its name and
starts on an empty volume, or a value that users have set is no longer read. Read a generated value
back with lookup, and keep the names of all that holds data.

A random annotation that restarts the pods is no finding.`},
	},
	Inspect:   noteOutline,
	Cases:     cases,
	Run:       run,
	Weigh:     weigh,
	Settle:    askedFor,
	Reproduce: reproduce,
	Conclude:  func(p *check.Pass) []string { return check.State[memory](p).notes },
}

// earlierSubject keeps a fault between two versions apart from one within the target.
const earlierSubject = "the earlier version"

// stepOf returns the two installs of a case, or says why its earlier version is not at hand.
func stepOf(p *check.Pass, c check.Case) (s step, doubt string) {
	s = step{Pass: p, from: current(p), before: c.Request().Values, after: c.Request().Values}
	for _, earlier := range c.Before {
		for name, value := range earlier.Values {
			if value == nil {
				value = c.Needs[name]
			}
			s.before = lo.Ternary(value == nil, s.before.Without(name), s.before.With(name, value))
		}
		if earlier.Revision != "" {
			var err error
			if s.from, err = open(p, earlier.Revision); err != nil {
				return s, "the earlier version cannot be read (--upgrade-from names it): " + err.Error()
			}
		}
	}
	return s, ""
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	s, doubt := stepOf(p, c)
	if p.Server == nil {
		doubt = "only an API server sees this fault, and none was asked"
	}
	if doubt != "" {
		return judge.Verdict{Doubt: doubt}, nil
	}
	examine := step.ownFaults
	if s.crossesVersions() && c.Input.Name != "" && isRetired(p, c.Input.Name) {
		examine = func(s step, ctx context.Context) (judge.Verdict, error) { return s.retirement(ctx, c.Input.Name) }
	}
	s.locates = c.Exact
	verdict, err := examine(s, ctx)
	if err != nil || !c.Exact {
		return verdict, err
	}
	// The user's own engine must show each fault too. Its random values would make two reports differ.
	s.exact, s.locates = true, false
	exact, err := examine(s, ctx)
	exact.Faults = slices.DeleteFunc(verdict.Faults, func(f judge.Fault) bool {
		return !slices.ContainsFunc(exact.Faults, func(other judge.Fault) bool { return other.Key() == f.Key() })
	})
	return exact, err
}

func weigh(p *check.Pass, c check.Case, _ judge.Fault) evidence.Set {
	s, doubt := stepOf(p, c)
	switches := !slices.ContainsFunc(lo.Values(p.Own(c.Needs)), func(value any) bool { return model.TypeOf(value) != model.Boolean })
	return evidence.Set{}.
		If(doubt == "" && s.from.major() != current(p).major(), evidence.MajorStep).
		If(!s.crossesVersions() && c.Input.Name != "" && switches, evidence.Everyday).
		If(p.Description.Installer.Leeway&pipelines.Completed != 0, evidence.MayBeReplaced)
}

func reproduce(ctx context.Context, p *check.Pass, c check.Case) (string, error) {
	s, doubt := stepOf(p, c)
	if doubt != "" {
		return "", nil
	}
	install, err := s.from.judge.InstallCommand(ctx, pipelines.Request{Values: s.before})
	if err != nil {
		return "", err
	}
	upgrade, err := p.Judge.InstallCommand(ctx, pipelines.Request{Values: s.after, History: &pipelines.History{Installs: 1}})
	return lo.Ternary(install == "" || upgrade == "", "", install+" && "+upgrade), err
}
