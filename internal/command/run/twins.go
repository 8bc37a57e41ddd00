package run

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
)

// findTwins pairs each deployment with that of its name in the base.
func (s *searcher) findTwins(ctx context.Context) error {
	s.twins, s.checkouts = map[*gitops.Deployment]*gitops.Deployment{}, map[*gitops.Repository]checkout{}
	for _, t := range s.targets {
		if t.deployed == nil {
			continue
		}
		ours := t.chain.Repository
		if _, done := s.checkouts[ours]; done {
			continue
		}
		theirs := &chain{path: gitops.Resolved(s.Base), judged: true}
		if _, err := os.Stat(theirs.path); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		if err := s.read(ctx, theirs, theirs.path, ours); err != nil {
			return errInterrupted
		}
		// A folder inside our own checkout is no other checkout.
		if s.checkouts[ours] = (checkout{ours.Root, theirs.Root}); theirs.Root == ours.Root && theirs.path != ours.Root {
			continue
		}
		byName := lo.KeyBy(theirs.Deployments, (*gitops.Deployment).Name)
		for _, d := range ours.Deployments {
			s.twins[d] = byName[d.Name()]
		}
	}
	return nil
}

// isAsInBase reports whether a deployment, and all that it is judged with, is the same in the base.
func (s *searcher) isAsInBase(t target) bool {
	twin, c := s.twins[t.deployed], s.checkouts[t.chain.Repository]
	if twin == nil || t.err != nil || twin.Digest() != t.deployed.Digest() {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(configFiles(t.chain.Path(t.deployed.File)), s.CRDs, t.config.CRDs), func(file string) bool {
		same, _ := s.sameInBase.Do(file, func() (bool, error) { return identical(file, c.twin(file)), nil })
		return !same
	})
}
