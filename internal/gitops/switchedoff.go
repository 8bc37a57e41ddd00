package gitops

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// People switch an app off by taking its line out of a kustomization, or by moving it to a hidden folder.
// What is left counts on the patches and variables of a chain that no longer leads to it.

// fewestNeighbours is how many folders a cluster must deploy below one, for that to be where it keeps its apps.
const fewestNeighbours = 3

// findTerritories notes the folders in which the clusters keep what they deploy.
func (r *Repository) findTerritories() {
	largestFirst := slices.SortedStableFunc(slices.Values(r.clusters), func(a, b *cluster) int { return cmp.Compare(len(b.deployments), len(a.deployments)) })
	var live []*cluster
	for _, c := range largestFirst {
		c.switchedOff = c.entry.own == "" && (r.inTerritory(c.entry.path) || slices.ContainsFunc(live, c.entry.isUnlistedIn))
		if c.switchedOff || !c.isWhole() {
			continue
		}
		if live = append(live, c); !slices.ContainsFunc(c.deployments, (*Deployment).mayHideMore) {
			r.territories = append(r.territories, c.territories()...)
		}
	}
}

// isUnlistedIn reports whether the entry is a file beside a kustomization of the cluster's, which leaves it out.
func (e entry) isUnlistedIn(c *cluster) bool {
	if e.form != plainFiles || e.path != e.files[0] {
		return false
	}
	beside := kustomizationIn(filepath.Dir(e.path))
	return c.read[beside] || slices.Contains(c.entry.files, beside)
}

// territories returns the outermost folders that hold several of the cluster's builds, apart from its entry.
func (c *cluster) territories() []string {
	dirs := lo.Uniq(lo.FilterMap(c.deployments, func(d *Deployment, _ int) (string, bool) {
		return d.dir, d.dir != "" && !Within(d.dir, c.entry.path) && !Within(c.entry.path, d.dir)
	}))
	counts := lo.CountValuesBy(dirs, func(dir string) string {
		for !Within(filepath.Dir(dir), c.entry.path) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		return dir
	})
	return lo.Keys(lo.PickBy(counts, func(_ string, count int) bool { return count >= fewestNeighbours }))
}

// mayHideMore reports whether the chain breaks off here, and may go on to other folders of the checkout.
func (d *Deployment) mayHideMore() bool {
	switch {
	case len(d.objects) > 0 || len(d.unchecked) == 0 || d.release != nil || !deploysFolders(d.declared):
		return false
	case d.dir == "":
		// It is known to lead nowhere, or to another Git repository.
		return len(d.slips) == 0 && d.source.kind != gitKind
	}
	return slices.ContainsFunc(d.cluster.index.files, func(file string) bool {
		return slices.ContainsFunc(d.cluster.index.objects[file], deploysFolders) && (Within(d.dir, file) || slices.Contains(d.reads, file))
	})
}

func (r *Repository) inTerritory(path string) bool {
	hidden := strings.Contains("/"+r.relative(path), "/.") && Within(r.Root, path) && path != r.Root
	return len(r.territories) > 0 && hidden || slices.ContainsFunc(r.territories, func(dir string) bool { return Within(dir, path) })
}

// IsSwitchedOff reports whether a resolved path lies among what the clusters deploy, and none of them reads anything of it.
func (r *Repository) IsSwitchedOff(path string) bool {
	return r.inTerritory(path) && !slices.ContainsFunc(r.clusters, func(c *cluster) bool {
		return !c.switchedOff && (Within(path, c.entry.path) || lo.SomeBy(lo.Keys(c.read), func(file string) bool { return Within(path, file) }))
	})
}

// IsSwitchedOff reports whether the deployment's chain starts at such a path.
func (d *Deployment) IsSwitchedOff() bool { return d.cluster.switchedOff }
