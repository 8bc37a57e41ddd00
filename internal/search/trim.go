package search

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// shrinkContent leaves out the items, entries and optional fields that the fault does not need.
func (s *prover) shrinkContent(ctx context.Context, sus suspect) (suspect, error) {
	// What shows by chance shows less often in less content.
	if sus.faults[0].Evidence.Has(evidence.ByChance) {
		return sus, nil
	}
	for _, name := range s.Own(sus.Needs).Names() {
		for steps := s.simpler(name, sus.Needs[name], sus.Input.Name); len(steps) > 0; {
			c := sus.Case
			c.Needs, steps = c.Needs.With(name, steps[0]), steps[1:]
			simpler, ok, err := s.retry(ctx, sus, c)
			if err != nil {
				return sus, err
			}
			if ok {
				sus, steps = simpler, s.simpler(name, c.Needs[name], sus.Input.Name)
			}
		}
	}
	return sus, nil
}

// simpler returns an input's content with one part less, in each way that leaves it
// legal. The part that holds the varied input stays.
func (s *prover) simpler(name string, content any, varied string) (all []any) {
	if s.Space != nil {
		return lo.Ternary(varied == "", s.Space.Simpler(name, content), nil)
	}
	path, _ := pipelines.ParsePath(name)
	switch content := content.(type) {
	case []any:
		if last := len(content) - 1; last > 0 && !catalogue.Below(varied, path.Index(last).String()) {
			all = append(all, slices.Clone(content[:last]))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(content)) {
			entry := path.Key(key).String()
			if len(content) > 1 && !catalogue.Below(varied, entry) && s.isOptional(entry) {
				all = append(all, lo.OmitByKeys(content, []string{key}))
			}
			for _, less := range s.simpler(entry, content[key], varied) {
				all = append(all, lo.Assign(content, map[string]any{key: less}))
			}
		}
	}
	return all
}

// isOptional reports whether a map is legal without an entry: it has a default, or its key is the user's choice.
func (s *prover) isOptional(entry string) bool {
	input := s.Inputs.Input(entry)
	domain, _ := s.Inputs.Domain(input, nil)
	free := []string{properties.LabelValues.Name(), properties.Annotations.Name(), properties.EnvValues.Name()}
	return input.Origin.File != "" || slices.Contains(free, domain.Name())
}
