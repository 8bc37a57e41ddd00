package search

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Obstacles returns the faults that keep one request from installing, and the kinds
// of which an empty server knows nothing. A refusal is the error.
func Obstacles(ctx context.Context, pipeline pipelines.Pipeline, options Options, request pipelines.Request) ([]judge.Fault, []string, error) {
	s, err := newSearch(pipeline, options)
	if err != nil {
		return nil, nil, err
	}
	r, err := s.Judge.Render(ctx, request, nil)
	if err != nil {
		return nil, nil, err
	}
	if r.Refused() {
		return nil, nil, r.Err
	}
	release, err := s.Judge.Define(ctx, r.Plain())
	if err != nil {
		return nil, nil, err
	}
	defer release()
	refused, err := s.Judge.Submit(ctx, r, nil)
	faults := slices.DeleteFunc(append(s.Judge.Inspect(r, nil), refused...), func(f judge.Fault) bool { return !f.Evidence.Has(evidence.Blocks) })
	return faults, s.Judge.Unserved(), err
}
