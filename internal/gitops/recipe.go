package gitops

import (
	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"
)

// A Recipe is what the real kustomize or helm must be given to make a deployment's objects. It holds secrets.
type Recipe struct {
	// Dir is set for kustomize. Edit changes its kustomization, and Pulled holds the chart for each folder that it would pull one into.
	Dir    string
	Edit   func(*types.Kustomization)
	Pulled map[string]string
	// Name, Namespace, Values and Flags are set for helm template.
	Name, Namespace string
	Values          map[string]any
	Flags           []string

	APIVersions []string
	// Made is what we made of it, before any substitution.
	Made []string
}

// Recipe returns nil for a deployment that neither tool makes by itself, or that was not made whole.
func (d *Deployment) Recipe() *Recipe {
	r := d.release
	if r == nil || !r.rendered || r.inKustomization || len(r.postRenderers) > 0 {
		return d.recipe
	}
	flags := map[string]bool{"--include-crds": !r.skipCRDs, "--no-hooks": r.skipHooks, "--skip-tests": r.skipTests, "--skip-schema-validation": r.skipSchema}
	return &Recipe{
		Name: r.name, Namespace: d.namespace, Values: r.values.Merged, Flags: lo.Keys(lo.PickByValues(flags, []bool{true})),
		APIVersions: r.served, Made: lo.Map(d.objects, func(o *object, _ int) string { return o.Document.Text }),
	}
}

// noteRecipe keeps that of a whole build.
func (b *build) noteRecipe(edit func(*types.Kustomization)) {
	recipe := &Recipe{Dir: b.dir, Edit: edit, Pulled: map[string]string{}}
	for _, chart := range b.d.inflated {
		recipe.Pulled[chart.pullsTo], recipe.APIVersions = chart.Chart, chart.release.served
	}
	for _, o := range b.Objects {
		recipe.Made = append(recipe.Made, o.Text)
	}
	b.d.recipe = recipe
}
