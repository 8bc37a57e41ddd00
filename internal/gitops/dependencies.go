package gitops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// dependOn notes the objects of its own kind that a deployment waits for.
func (d *Deployment) dependOn(refs []reference) {
	for i, ref := range refs {
		if ref.Kind == "" || ref.Kind == d.declared.Kind() {
			wanted := id{d.declared.kind(), cmp.Or(ref.Namespace, d.declared.id().namespace), ref.Name}
			d.dependencies = append(d.dependencies, dependency{wanted, at("spec", "dependsOn").Index(i)})
			d.expect(wanted, at("spec", "dependsOn").Index(i).Key("name"), "Flux waits for it for ever")
		}
	}
}

type dependency struct {
	id
	field model.Path
}

// findCycles reports each dependency that leads back to the deployment that has it.
func (c *cluster) findCycles() {
	byID := lo.KeyBy(lo.Filter(c.deployments, func(d *Deployment, _ int) bool { return len(d.dependencies) > 0 }), func(d *Deployment) id { return d.declared.id() })
	for own, d := range byID {
		for _, first := range d.dependencies {
			reached := []id{first.id}
			for i := 0; i < len(reached); i++ {
				if next := byID[reached[i]]; next != nil {
					reached = lo.Union(reached, lo.Map(next.dependencies, func(other dependency, _ int) id { return other.id }))
				}
			}
			if slices.Contains(reached, own) {
				message := fmt.Sprintf("the %s in turn waits for this one, so neither is ever applied", first.id)
				d.slip(properties.DanglingReference, namesNothing, first.field, message, "Remove one of the dependencies.")
			}
		}
	}
}
