package pods

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// cases turns many switches on at once, crosses those that meet at a volume, and tries the names that people use.
func cases(ctx context.Context, p *check.Pass) (all []check.Case, _ error) {
	if p.AsGiven || p.Server == nil {
		return nil, nil
	}
	stages := p.BareStages()
	for _, needs := range slices.Concat(stages[1:], check.State[mounts](p).crossings()) {
		all = append(all, check.Case{Case: judge.Case{Needs: needs}})
	}
	seen := map[string]bool{}
	for _, needs := range stages {
		r, err := p.Render(ctx, pipelines.Request{Values: needs})
		if err != nil {
			return nil, err
		}
		known := len(seen)
		for _, o := range r.Objects() {
			// Other controllers cut a name to fit.
			if o.Kind() == "StatefulSet" || o.Kind() == "CronJob" {
				seen[o.Kind()+" "+o.Name()] = true
			}
		}
		if len(seen) > known {
			all = append(all, namings(p, needs)...)
		}
	}
	return all, nil
}

// namings gives the common names to each input that names a whole install.
func namings(p *check.Pass, needs pipelines.Values) (all []check.Case) {
	for _, input := range p.Inputs.Listed() {
		if input.Domain != properties.ReleaseNames.Name() && input.Domain != properties.ResourceNames.Name() {
			continue
		}
		domain, certainty := p.Inputs.Domain(input, nil)
		for _, name := range domain.Common() {
			all = append(all, check.Case{Case: judge.Case{Needs: needs, Input: input, Value: name, Domain: domain, Certainty: certainty}})
		}
	}
	return all
}
