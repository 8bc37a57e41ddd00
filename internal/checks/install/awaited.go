package install

import (
	"context"
	"regexp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// settleAwaited tries whether a fault goes away with the values that the scene's switches wait for.
func settleAwaited(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	given := c.Request().Values
	own, filled := p.Own(given), given
	for _, input := range p.Inputs.Listed() {
		if domain, _ := p.Inputs.Domain(input, nil); isAwaited(input, own, site) && len(domain.Harmless()) > 0 {
			filled = filled.With(input.Name, domain.Harmless()[0])
		}
	}
	if len(filled) == len(given) {
		return nil, nil
	}
	verdict, err := run(ctx, p, check.Case{Case: judge.Case{Needs: filled, Exact: c.Exact}, About: &fault})
	remains := slices.ContainsFunc(verdict.Faults, func(f judge.Fault) bool { return f.Key() == fault.Key() || f.Hides() })
	return evidence.Set{}.If(!remains, evidence.WantsMore), err
}

var bareValue = regexp.MustCompile(`\{\{-? *\$?\.Values\.([\w.]+) *-?\}\}`)

// isAwaited reports whether the user must give an input along with some others:
// they lead to a place that prints it, it is empty, and nothing stands in for it there.
func isAwaited(input pipelines.Input, others pipelines.Values, site properties.Site) bool {
	if !model.IsEmpty(input.Default) || slices.ContainsFunc(others.Names(), func(name string) bool { return catalogue.Related(name, input.Name) }) {
		return false
	}
	if len(others) > 0 && slices.ContainsFunc(bareValue.FindAllStringSubmatch(site.Source, -1), func(match []string) bool { return match[1] == input.Name }) {
		return true
	}
	if input.Uses&^model.Templated != model.Printed {
		return false
	}
	conditions := slices.Concat(input.Ways...)
	return !slices.ContainsFunc(conditions, func(c model.Condition) bool { return c.Input == input.Name }) &&
		slices.ContainsFunc(conditions, func(c model.Condition) bool { _, isSet := others[c.Input]; return isSet })
}
