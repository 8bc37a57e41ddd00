package placement

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Beside reports where a second release meets the first: the names that both take,
// and its selectors that match the first one's pods. lasts says which of its objects stay after an install.
func (w Wiring) Beside(first Wiring, lasts func(object int) bool) (faults []Fault) {
	taken := func(n *node) bool {
		return slices.ContainsFunc(first.named(n.kind, n.name), func(old *node) bool { return old.identity() == n.identity() && old.group == n.group })
	}
	own := lo.Filter(w.nodes, func(n *node, _ int) bool { return n.name != "" && !communal[n.kind] && lasts(n.index) })
	shared := lo.Filter(own, func(n *node, _ int) bool { return taken(n) })
	// A name that must be what it is, or that the program may look up, allows only one release anyway.
	once := 2*len(shared) >= len(own) || slices.ContainsFunc(shared, w.foundByName)
	for _, n := range shared {
		faults = append(faults, Fault{
			Kind: properties.NameCollision, Cause: properties.CauseSharedName, Object: n.index, ObjectKind: n.kind, Field: nameField, Got: n.name,
			Message:  fmt.Sprintf("a second release also makes the %s %q", n.kind, n.name),
			Evidence: evidence.Set{evidence.SecondRelease}.If(once, evidence.OneInstall),
		})
	}
	for _, n := range own {
		stranger, crosses := lo.Find(n.selected(first.graph), func(old *node) bool {
			return !passing[old.kind] && len(w.named(old.kind, old.name)) == 0
		})
		if !crosses || taken(n) {
			continue
		}
		at, selector := n.selection()
		faults = append(faults, Fault{
			Kind: properties.SelectorOverlap, Cause: properties.CauseWideSelector, Object: n.index, ObjectKind: n.kind, Field: at.path, Got: selector.String(),
			Message:  fmt.Sprintf("%s also selects the pods of another release's %s", n, stranger),
			Evidence: evidence.Set{evidence.SecondRelease}.If(once, evidence.OneInstall),
		})
	}
	return faults
}

// foundByName reports whether something outside the rendering may count on an object's name.
func (w Wiring) foundByName(n *node) bool {
	if n.kind != "ConfigMap" && n.kind != "Secret" {
		return !freelyNamed[n.kind]
	}
	return !slices.ContainsFunc(w.nodes, func(holder *node) bool {
		return slices.ContainsFunc(holder.references(), func(ref reference) bool { return ref.kind == n.kind && ref.name == n.name })
	})
}
