package given

import (
	"context"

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
}

// studyOf returns the target's. Some targets make it only when asked, so it is for the values that leave a question.
func studyOf(p *check.Pass) (study, error) {
	if p.Description.Study == nil {
		return study{p.Inputs, p.Description}, nil
	}
	return check.State[memo.Once[struct{}, study]](p).Do(struct{}{}, func() (s study, err error) {
		if s.description, err = p.Description.Study(); err == nil {
			s.Catalogue, err = catalogue.New(s.description, nil)
		}
		return s, err
	})
}

func (s study) mayRead(input string) bool {
	path, _ := pipelines.ParsePath(input)
	return s.description.MayUse == nil || s.description.MayUse(path)
}

// deadBlock returns the largest block around an input that nothing reads, or "" if the input may be read.
func (s study) deadBlock(input string) (block string) {
	path, _ := pipelines.ParsePath(input)
	for ; len(path) > 0 && !s.mayRead(path.String()); path = path[:len(path)-1] {
		block = path.String()
	}
	return block
}

// A studied value is one whose faults only the templates can explain.
type studied struct {
	value
	known study
}

func (v value) studied(ctx context.Context, find func(studied, context.Context) ([]judge.Fault, error)) ([]judge.Fault, error) {
	known, err := studyOf(v.Pass)
	if err != nil {
		return nil, err
	}
	return find(studied{v, known}, ctx)
}
