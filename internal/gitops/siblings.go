package gitops

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
)

// Terraform or Flux Operator may bootstrap a cluster, and then no manifest names its path. Each
// of that path's subfolders looks like a cluster of its own, until one waits for another.

// joinSiblings follows as one cluster the entries of a folder that complete each other.
func (r *Repository) joinSiblings(ctx context.Context) {
	parts := lo.Filter(r.clusters, func(c *cluster, _ int) bool { return c.entry.own == "" && c.isWhole() && c.entry.path != r.Root })
	for _, group := range lo.PartitionBy(parts, func(c *cluster) string { return filepath.Dir(c.entry.path) }) {
		if !completeEachOther(group) {
			continue
		}
		files := lo.FlatMap(group, func(c *cluster, _ int) []string { return c.entry.files })
		joined := r.follow(ctx, entry{path: filepath.Dir(group[0].entry.path), form: scanned, files: files, deploys: true})
		// A folder that does not build as one is not applied as one.
		if len(joined.deployments) > 0 {
			r.clusters = append(lo.Without(r.clusters, group...), joined)
		}
	}
}

// completeEachOther reports whether one of the clusters waits for what another has. Two that
// declare the same are alternatives.
func completeEachOther(group []*cluster) bool {
	declared := lo.FlatMap(group, func(c *cluster, _ int) []id { return lo.Keys(c.declared) })
	return len(lo.FindDuplicates(declared)) == 0 && slices.ContainsFunc(group, func(c *cluster) bool {
		return slices.ContainsFunc(c.deployments, func(d *Deployment) bool {
			return slices.ContainsFunc(d.dependencies, func(on dependency) bool { return !c.declared[on.id] && slices.Contains(declared, on.id) })
		})
	})
}
