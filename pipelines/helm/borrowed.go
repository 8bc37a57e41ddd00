package helm

import (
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
	listed := lo.KeyBy(t.description.Inputs, func(input model.Input) string { return input.Name })
	for _, p := range t.parts[1:] {
		for i, input := range lo.Ternary(p.chart.Metadata.Type == "library", t.description.Inputs, nil) {
			if path, _ := model.ParsePath(input.Name); len(path) > len(p.values) && path.HasPrefix(p.values) {
				twin := listed[slices.Concat(p.values[:len(p.values)-1], path[len(p.values):]).String()]
				t.description.Inputs[i].Borrowed = input.Borrowed || twin.Uses != 0
			}
		}
	}
}
