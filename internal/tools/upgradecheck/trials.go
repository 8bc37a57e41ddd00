package main

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/upgrade"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var second = &pipelines.History{Installs: 1}

// stepBetween judges the upgrade from one chart to another, with the defaults.
func stepBetween(ctx context.Context, server properties.Server, charts []string) (_ []trial, err error) {
	old, target := helm.Chart(charts[0]), helm.Chart(charts[1])
	earlier, err := old.Describe()
	if err != nil {
		return nil, err
	}
	p := &check.Pass{Server: server, Open: func(string) (pipelines.Pipeline, error) { return old, nil }}
	if p.Description, err = target.Describe(); err != nil {
		return nil, err
	}
	if p.Inputs, err = catalogue.New(p.Description, nil); err != nil {
		return nil, err
	}
	p.Judge = judge.New(target, p.Description, judge.Options{Server: server})
	if p.Defaults, err = p.Render(ctx, pipelines.Request{}); err != nil {
		return nil, err
	}
	release, err := p.Judge.Define(ctx, p.Defaults.Plain())
	if err != nil {
		return nil, err
	}
	defer release()
	t := trial{install: earlier.Installer.Command(pipelines.Request{}), upgrade: p.Description.Installer.Command(pipelines.Request{History: second})}
	// A fault that the same values show too is filed under those.
	for _, revision := range []string{"", charts[0]} {
		verdict, err := upgrade.Check.Run(ctx, p, check.Case{Case: judge.Case{Exact: true}, Before: []properties.Step{{Revision: revision}}})
		if err != nil {
			return nil, err
		}
		t.obstacle += verdict.Doubt
		for _, fault := range verdict.Faults {
			if fault.Kind == properties.UpgradeRejected {
				t.obstacle += fault.Message + " "
			}
		}
	}
	return []trial{t}, nil
}

// findingsOf returns a trial for each finding of a chart that ranks above low.
func findingsOf(ctx context.Context, server properties.Server, charts []string) (trials []trial, err error) {
	chart := helm.Chart(charts[0])
	description, err := chart.Describe()
	if err != nil {
		return nil, err
	}
	result, err := search.Check(ctx, chart, search.Options{Server: server, Seed: 1, Checks: []*check.Check{upgrade.Check}})
	if err != nil {
		return nil, err
	}
	for _, f := range result.Findings {
		first, next := f.Request(), f.Request()
		if next.History = second; len(f.Before[0].Values) > 0 {
			first.Values = f.Needs
		}
		t := trial{install: description.Installer.Command(first), upgrade: description.Installer.Command(next), obstacle: f.Message}
		if f.Kind == properties.UpgradeLossy {
			t.loses = f.Sites[0].Object
		}
		if f.Severity != properties.Low {
			trials = append(trials, t)
		}
	}
	return trials, nil
}
