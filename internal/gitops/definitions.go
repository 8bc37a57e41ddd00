package gitops

import (
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Definitions returns those of its cluster, after those of the repository's other clusters.
func (d *Deployment) Definitions() []map[string]any { return contents(d.cluster.allDefinitions()) }

// Definitions returns the CustomResourceDefinitions that any cluster gets.
func (r *Repository) Definitions() []map[string]any { return contents(r.definitionsOfAll()) }

func (r *Repository) definitionsOfAll() []*object {
	return lo.FlatMap(r.clusters, func(c *cluster, _ int) []*object { return c.definitions })
}

func (c *cluster) allDefinitions() []*object {
	return append(lo.Without(c.definitionsOfAll(), c.definitions...), c.definitions...)
}

func contents(objects []*object) []map[string]any {
	return lo.Map(objects, func(o *object, _ int) map[string]any { return o.Content })
}

// apis returns what the cluster serves besides Kubernetes' own: what it defines, and what the repository counts on.
func (c *cluster) apis() []string {
	return lo.Union(c.options.APIVersions, c.index.apis, model.DefinedAPIs(contents(c.definitions)))
}

// IsBuiltIn reports whether an apiVersion is of one of Kubernetes' own groups.
func IsBuiltIn(apiVersion string) bool {
	group := schema.FromAPIVersionAndKind(apiVersion, "").Group
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}
