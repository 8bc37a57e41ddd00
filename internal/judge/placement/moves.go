package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A home is the objects of one chart that shared a namespace before.
type home struct{ chart, namespace string }

// A move is the departure of a home's workloads, or of most of its objects.
type move struct {
	to string
	// partial is true if a workload stays, which may be a component with a namespace of its own.
	partial bool
}

func (n *node) home() home { return home{n.chart(), n.twin.namespace} }

func (c *comparison) findMoves() {
	type tally struct {
		to                                 string
		moved, stayed, movedWork, restWork int
	}
	tallies := map[home]tally{}
	for _, n := range c.after.nodes {
		if n.twin == nil || n.namespace == "" {
			continue
		}
		work := 0
		if n.workload && !passing[n.kind] {
			work = 1
		}
		t := tallies[n.home()]
		if n.namespace == n.twin.namespace {
			t.stayed, t.restWork = t.stayed+1, t.restWork+work
		} else {
			t.to, t.moved, t.movedWork = n.namespace, t.moved+1, t.movedWork+work
		}
		tallies[n.home()] = t
	}
	c.moves = map[home]move{}
	for at, t := range tallies {
		if t.movedWork > t.restWork || t.moved > t.stayed {
			c.moves[at] = move{to: t.to, partial: t.restWork > 0}
		}
	}
}

func (c *comparison) leftBehind() []Fault {
	var faults []Fault
	for _, n := range c.after.nodes {
		if n.twin == nil || n.namespace != n.twin.namespace {
			continue
		}
		m, ok := c.moves[n.home()]
		if !ok || c.belongs(n, m) {
			continue
		}
		fault := Fault{
			Kind: properties.WrongNamespace, Object: n.index, ObjectKind: n.kind, Field: namespaceField, Want: m.to, Got: n.namespace,
			Message: fmt.Sprintf("%s stays in namespace %q while the others move to %q", n, n.namespace, m.to),
		}
		if n.written == "" {
			fault.Message += ": it names no namespace"
		}
		mayStay := c.mayBelong(n, m) && !slices.ContainsFunc(c.links, func(l link) bool {
			return l.broken && !l.ref.optional && (l.holder == n || l.target == n)
		})
		fault.Evidence = fault.Evidence.If(mayStay, evidence.MayBelong)
		faults = append(faults, fault)
	}
	return faults
}

// belongs reports whether an object stays on purpose: Kubernetes wants it there,
// or it is rendered for several namespaces, the new one among them.
func (c *comparison) belongs(n *node, m move) bool {
	return systemNamespaces[n.written] ||
		slices.ContainsFunc(c.after.byKind[n.kind], func(other *node) bool {
			return other.file == n.file && other.name == n.name && other.namespace == m.to
		})
}

// mayBelong reports whether an object can do its job from where it stays.
func (c *comparison) mayBelong(n *node, m move) bool {
	// Kubernetes' own Service is in default, and so is whatever watches it.
	if m.partial || len(n.hooks) > 0 || n.written == "default" && strings.HasSuffix(n.kind, "Monitor") {
		return true
	}
	// Rights are often granted in a namespace that the application only watches.
	return (n.written != "" || n.blank) && (n.kind == "Role" || n.kind == "RoleBinding" || slices.ContainsFunc(c.links, func(l link) bool {
		return l.holder == n && !l.broken && l.target.namespace == m.to
	}))
}
