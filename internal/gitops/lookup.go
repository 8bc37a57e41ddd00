package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A reference is how one of Flux's objects names another.
type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Optional  bool   `json:"optional"`
}

// idOf returns the object that a deployment means by a reference to a kind of a group.
func (d *Deployment) idOf(ref reference, group string) id {
	return id{ref.Kind + group, cmp.Or(ref.Namespace, d.declared.id().namespace), ref.Name}
}

// find returns an object of the cluster, or one that may be applied to it by hand, or nil.
func (c *cluster) find(wanted id) *object {
	if o := cmp.Or(c.objects[wanted], c.objects[id{wanted.kind, "", wanted.name}]); o != nil || c.entry.own != "" {
		return o
	}
	o, _ := lo.Find(c.index.named[wanted.name], func(o *object) bool {
		return o.kind() == wanted.kind && (o.Namespace() == wanted.namespace || o.Namespace() == "" || wanted.namespace == "") &&
			!c.read[c.Path(o.File)] && (!c.isWhole() || !c.isCovered(c.Path(o.File)) && len(c.index.users[c.Path(o.File)]) == 0)
	})
	return o
}

// meant returns the object that a reference most likely misses: of its name in another
// namespace or of a sibling kind, or else of nearly its name.
func (c *cluster) meant(wanted id) (id, bool) {
	_, group, _ := strings.Cut(wanted.kind, ".")
	all := slices.SortedFunc(maps.Keys(c.objects), func(a, b id) int { return cmp.Compare(a.String(), b.String()) })
	var names []string
	for _, other := range all {
		switch {
		case other.kind == wanted.kind && other.namespace == wanted.namespace:
			names = append(names, other.name)
		case group == "" || other.name != wanted.name:
		case other.kind == wanted.kind, other.namespace == wanted.namespace && strings.HasSuffix(other.kind, sourceGroup) && "."+group == sourceGroup:
			return other, true
		}
	}
	wanted.name = nearest(wanted.name, names)
	return wanted, wanted.name != ""
}

// expect reports, once the cluster is known, a source or a dependency that names nothing.
func (d *Deployment) expect(wanted id, field model.Path, consequence string) {
	c := d.cluster
	c.later = append(c.later, func() {
		if c.find(wanted) != nil || !c.isWhole() || unknown.In(wanted.name+wanted.namespace) || wanted.namespace == "" ||
			wanted.name == bootstrapName && wanted.namespace == bootstrapName {
			return
		}
		other, near := c.meant(wanted)
		// A failed build may make it, and a source that the chain itself hangs from is made by hand.
		written := slices.ContainsFunc(c.index.named[wanted.name], func(o *object) bool { return o.kind() == wanted.kind })
		if c.broken && written && other.name != wanted.name || !near && (c.blind || strings.HasSuffix(wanted.kind, sourceGroup) && c.hangsFrom(wanted)) {
			return
		}
		advice := lo.Ternary(near, "Did you mean the "+other.String()+"?", "Add it to the repository, or correct the name.")
		d.slip(properties.DanglingReference, namesNothing, field, fmt.Sprintf("the cluster gets no %s, so %s", wanted, consequence), advice)
	})
}

// hangsFrom reports whether a Kustomization that is applied by hand has a source.
func (c *cluster) hangsFrom(source id) bool {
	byHand := lo.Filter(c.deployments, func(d *Deployment, _ int) bool { return d.maker == nil && d.declared.kind() == kustomizationKind })
	return slices.ContainsFunc(byHand, func(d *Deployment) bool { return d.source == source })
}
