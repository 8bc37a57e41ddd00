package helm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// markBorrowed finds the inputs and branches that are the affair of a third party's chart alone.
func (t *target) markBorrowed(surveyed *survey.Result) {
	borrowed := lo.Filter(t.parts, func(p *part, _ int) bool { return p.borrowed })
	if len(borrowed) == 0 {
		return
	}
	holds := func(file string) bool {
		return slices.ContainsFunc(borrowed, func(p *part) bool { return strings.HasPrefix(file, p.dir) })
	}
	for i, branch := range t.description.Branches {
		t.description.Branches[i].Borrowed = holds(branch.File)
	}
	own := slices.Clone(t.switches)
	for _, f := range t.files {
		if reads, _ := surveyed.Reads(f.id); !f.part.borrowed {
			own = append(own, reads...)
		}
	}
	own = lo.UniqBy(own, model.Path.String)
	for i, input := range t.description.Inputs {
		path, _ := model.ParsePath(input.Name)
		t.description.Inputs[i].Borrowed = slices.ContainsFunc(borrowed, func(p *part) bool { return path.HasPrefix(p.values) }) &&
			(input.Origin.File == "" || holds(input.Origin.File)) && !overlaps(own, path)
	}
}

// markUnderstudies finds the inputs of a library that its parent has too. The library merges
// the parent's values over its own, so users set the parent's, and these are only their defaults.
func (t *target) markUnderstudies() {
	libraries := lo.Filter(t.parts[1:], func(p *part, _ int) bool { return p.chart.Metadata.Type == "library" })
	if len(libraries) == 0 {
		return
	}
	inputs := t.description.Inputs
	listed := lo.KeyBy(inputs, func(input model.Input) string { return input.Name })
	twins := map[string]string{}
	for _, p := range libraries {
		for i, input := range inputs {
			path, _ := model.ParsePath(input.Name)
			if len(path) <= len(p.values) || !path.HasPrefix(p.values) {
				continue
			}
			if twin := listed[slices.Concat(p.values[:len(p.values)-1], path[len(p.values):]).String()]; twin.Uses != 0 {
				inputs[i].Borrowed, twins[input.Name] = true, twin.Name
			}
		}
	}
	if len(twins) == 0 {
		return
	}
	for i := range inputs {
		inputs[i].Ways = twinsFirst(inputs[i].Ways, twins)
	}
	for i, branch := range t.description.Branches {
		t.description.Branches[i].Ways = twinsFirst(branch.Ways, twins)
	}
}

// twinsFirst puts the ways that users would take before the others, so that a witness names their inputs.
func twinsFirst(ways [][]model.Condition, twins map[string]string) (sorted [][]model.Condition) {
	usual := lo.Map(ways, func(way []model.Condition, _ int) []model.Condition {
		return lo.Map(way, func(c model.Condition, _ int) model.Condition {
			c.Input = cmp.Or(twins[c.Input], c.Input)
			return c
		})
	})
	for _, way := range slices.Concat(usual, ways) {
		if !slices.ContainsFunc(sorted, func(earlier []model.Condition) bool { return slices.Equal(earlier, way) }) {
			sorted = append(sorted, way)
		}
	}
	return sorted
}
