package given

import (
	"context"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A study is what the templates tell of the inputs.
type study struct {
	*catalogue.Catalogue
	description *pipelines.Description
	// offered are the inputs that the target has a default or a use for.
	offered *catalogue.Names
}

// studyOf returns the target's. Some targets make it only when asked, so it is for the values that leave a question.
func studyOf(p *check.Pass) (*study, error) {
	return check.State[memo.Once[struct{}, *study]](p).Do(struct{}{}, func() (_ *study, err error) {
		s := &study{Catalogue: p.Inputs, description: p.Description}
		if p.Description.Study != nil {
			if s.description, err = p.Description.Study(); err != nil {
				return nil, err
			}
			if s.Catalogue, err = catalogue.New(s.description, nil); err != nil {
				return nil, err
			}
		}
		s.offered = catalogue.NamesOf(lo.Filter(s.Listed(), func(input pipelines.Input, _ int) bool {
			return !input.Ambient && (input.Origin.File != "" || input.Uses != 0) && mayRead(s.description, input.Name)
		}))
		return s, nil
	})
}

// blocksAround returns the names of the blocks that hold an input, the largest first, and then its own.
func blocksAround(input string) []string {
	path, _ := pipelines.ParsePath(input)
	return lo.Times(len(path), func(n int) string { return path[:n+1].String() })
}

func mayRead(d *pipelines.Description, input string) bool {
	path, _ := pipelines.ParsePath(input)
	return d.MayUse == nil || d.MayUse(path)
}

// suggestion returns advice on the first of some names that looks like a slip, or "".
func (s *study) suggestion(names ...string) string {
	for _, name := range lo.Uniq(names) {
		if meant, ok := s.offered.Nearest(name); ok {
			return "Did you mean " + meant + "?"
		}
	}
	return ""
}

// A studied value is one whose faults only the templates can explain.
type studied struct {
	value
	known *study
}

func (v value) studied(ctx context.Context, find func(studied, context.Context) ([]judge.Fault, error)) ([]judge.Fault, error) {
	known, err := studyOf(v.Pass)
	if err != nil {
		return nil, err
	}
	return find(studied{v, known}, ctx)
}
