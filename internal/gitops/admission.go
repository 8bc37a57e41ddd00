package gitops

import (
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// This file is about clusters whose admission changes Kustomizations, and may give any of them variables.

// hasRewriter reports whether the cluster gets a mutating webhook or policy that names Kustomizations.
func (c *cluster) hasRewriter() bool {
	return lo.SomeBy(lo.Values(c.objects), func(o *object) (names bool) {
		if strings.HasPrefix(o.Kind(), "Mutating") {
			model.Walk(o.Content, func(field model.Path, value any) {
				names = names || value == "kustomizations" && field.LastKey() == "resources"
			})
		}
		return names
	})
}

// leftToRewriter returns the objects of a Kustomization that has no variables of its own. Whether
// Flux substitutes in them is not known, so what it could not expand is no fault.
func (d *Deployment) leftToRewriter(objects []*object) []*object {
	return lo.Map(objects, func(o *object, _ int) *object {
		if o.isLeftAlone() {
			return o
		}
		next := withStandIns(o)
		if next != o {
			d.leave("the fields of the "+o.id().String()+" that variables fill", "a webhook or a policy may give the Kustomization its variables")
		}
		return next
	})
}
