package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// ErrNothingChecked is wrapped by the error of a search whose silence would prove nothing.
var ErrNothingChecked = errors.New("nothing was checked")

// Earned returns an error for a search that has found nothing because it has seen nothing.
func (s *Search) Earned() error {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	// A shard does not see what the others reach.
	inputsUnseen := s.options.Shards > 1 && len(s.roles()) > 0
	// A low finding fails no run, and so earns no pass.
	fails := lo.SomeBy(lo.Values(s.ledger.findings), func(f properties.Finding) bool { return f.Severity != properties.Low })
	switch {
	case fails, len(s.ledger.reached) > 0, inputsUnseen:
		return nil
	case s.AsGiven && len(s.ledger.cases) > 0:
		return nil
	case !s.AsGiven && slices.ContainsFunc(s.Inputs.Listed(), shouldShow):
		return fmt.Errorf("%w: none of the inputs changes the output", ErrNothingChecked)
	case s.options.Server == nil:
		return fmt.Errorf("%w: no input changes the output, and only an API server can judge the manifests as they stand", ErrNothingChecked)
	case !s.Judge.HeardAny():
		return fmt.Errorf("%w: there is no input to vary, and the server has no definition of %s (manifestfuzz fetch or --crds supplies definitions)",
			ErrNothingChecked, strings.Join(s.Judge.Unserved(), ", "))
	}
	return nil
}

// shouldShow reports whether an input is the target's own, and more than a guard's condition.
func shouldShow(e pipelines.Input) bool {
	return !e.Ambient && !catalogue.Below(e.Name, "Release") && e.Uses != model.Tested
}
