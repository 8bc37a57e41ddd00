// Package chain reports the slips on the way from a repository to its objects.
package chain

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check has a case only for what Flux or Argo CD deploys.
var Check = &check.Check{
	Name: "chain",
	Doc:  "Under Flux and Argo CD, each path, source, dependency and variable exists, the build works, and each object has one owner.",
	Kinds: check.Kinds(
		properties.DanglingReference, properties.RenderError, properties.ParseError, properties.TypeChanged, properties.NameCollision,
		properties.ValueIgnored, properties.ServerRejected,
	),
	Cases: func(_ context.Context, p *check.Pass) ([]check.Case, error) {
		return make([]check.Case, min(len(p.Description.Slips), 1)), nil
	},
	Run: run,
}

func run(_ context.Context, p *check.Pass, _ check.Case) (verdict judge.Verdict, _ error) {
	for _, slip := range p.Description.Slips {
		for _, origin := range slip.Origins {
			verdict.Faults = append(verdict.Faults, judge.Fault{
				Kind: properties.Kind(slip.Kind), Cause: properties.Cause(slip.Cause), Stage: pipelines.StageRender, Subject: slip.Subject,
				Message: slip.Message, Advice: slip.Advice, Evidence: slip.Evidence.With(evidence.WhateverTheValues),
			}.Given(origin))
		}
	}
	return verdict, nil
}
