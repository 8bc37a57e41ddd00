package gitops

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Unbuildable returns a deployment that tells at which line a kustomization, which no chain leads to, fails to build.
// It returns nil if the folder, by its resolved path, builds.
func (r *Repository) Unbuildable(ctx context.Context, dir string) *Deployment {
	file := kustomizationIn(dir)
	if file == "" {
		return nil
	}
	c := r.newCluster(entry{path: dir, files: []string{file}})
	d := c.byHand()
	d.Tool, d.File, d.title = "kustomize", r.relative(file), r.relative(dir)
	if _, built := d.build(ctx, overlay{dir: dir}); built || len(d.slips) == 0 {
		return nil
	}
	return d
}

// byHand returns the deployment of whoever applies the entry.
func (c *cluster) byHand() *Deployment {
	return &Deployment{cluster: c, declared: &object{locate: func(model.Path) place { return wholeFile(c.relative(c.entry.files[0])) }}}
}
