// Package placement judges names and namespaces across objects: what collides,
// what stays behind when the others move, and which references stop resolving.
package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	nameField      = pipelines.Path{}.Key("metadata").Key("name")
	namespaceField = pipelines.Path{}.Key("metadata").Key("namespace")
)

// A Rendering is the objects that one set of inputs gives.
type Rendering struct {
	Objects []pipelines.Object
	// Namespace receives the objects that name none. Empty means "default".
	Namespace string
	// References are followed besides the built-in ones.
	References []properties.Reference
	// Operated is true where a program makes the objects, which may go on to change any.
	Operated bool
}

// A Fault is one place where names or namespaces do not fit together.
type Fault struct {
	Kind properties.Kind
	// Object is an index into the judged rendering's Objects, or -1.
	Object     int
	ObjectKind string
	Field      pipelines.Path
	Want, Got  any
	Message    string
	Evidence   evidence.Set
	// Cause and Subject may be empty.
	Cause   properties.Cause
	Subject string
	// Other is the other end, or nil.
	Other *End
}

// An End is a field of one of the judged rendering's objects.
type End struct {
	Object int
	Field  pipelines.Path
}

func covers(e properties.Expectation, n *node) bool {
	return e.Kind == n.kind && (e.Name == "" || e.Name == n.name)
}

// Collisions reports each object that has the group, kind, namespace and name
// of an earlier one.
func Collisions(r Rendering) []Fault {
	type key struct {
		group string
		identity
	}
	if !hasNamesakes(r.Objects) {
		return nil
	}
	var faults []Fault
	seen := map[key][]*node{}
	for _, n := range newGraph(r).nodes {
		if n.name == "" {
			continue // The server picks the name, or refuses the object.
		}
		at := key{n.group, n.identity()}
		if i := slices.IndexFunc(seen[at], n.coexistsWith); i >= 0 {
			faults = append(faults, Fault{
				Kind: properties.NameCollision, Object: n.index, ObjectKind: n.kind, Field: nameField, Got: n.name,
				Message: fmt.Sprintf("two objects of kind %s are named %q; the other comes from %s", n.kind, n.name, seen[at][i].file),
				// Helm deletes a hook before it creates another of the same name.
				Evidence: evidence.Set{}.If(len(n.hooks) > 0, evidence.Alternatives),
			})
		}
		seen[at] = append(seen[at], n)
	}
	return faults
}

// hasNamesakes spares most renderings their graph.
func hasNamesakes(objects []pipelines.Object) bool {
	seen := make(map[[2]string]bool, len(objects))
	for _, object := range objects {
		seen[[2]string{object.Kind(), object.Name()}] = true
	}
	return len(seen) < len(objects)
}

func (n *node) coexistsWith(other *node) bool {
	return len(n.hooks)+len(other.hooks) == 0 ||
		slices.ContainsFunc(n.hooks, func(phase string) bool { return slices.Contains(other.hooks, phase) })
}

// Unmet reports the expectations that do not hold.
func Unmet(r Rendering, expect []properties.Expectation) []Fault {
	if len(expect) == 0 {
		return nil
	}
	var faults []Fault
	g := newGraph(r)
	for _, e := range expect {
		if !slices.ContainsFunc(g.nodes, func(n *node) bool { return covers(e, n) }) {
			faults = append(faults, missing(g, e, expect))
		}
		for _, n := range g.nodes {
			if covers(e, n) && e.Namespace != "" && n.namespace != "" && n.namespace != e.Namespace {
				faults = append(faults, Fault{
					Kind: properties.WrongNamespace, Object: n.index, ObjectKind: n.kind, Field: namespaceField, Want: e.Namespace, Got: n.namespace,
					Message: fmt.Sprintf("%s is in namespace %q, but is expected in %q", n, n.namespace, e.Namespace),
				})
			}
		}
	}
	return faults
}

// missing blames the object of the kind whose name is most like the expected
// one, among those that no other expectation names.
func missing(g *graph, e properties.Expectation, all []properties.Expectation) Fault {
	fault := Fault{Kind: properties.NameDrift, Object: -1, ObjectKind: e.Kind, Field: nameField, Message: "no " + e.Kind + " is rendered, but one is expected"}
	if e.Name == "" {
		return fault
	}
	fault.Want = e.Name
	fault.Message = fmt.Sprintf("no %s is named %q, as one is expected to be", e.Kind, e.Name)
	spare := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool {
		return n.kind != e.Kind || slices.ContainsFunc(all, func(other properties.Expectation) bool { return other.Name != "" && covers(other, n) })
	})
	if len(spare) > 0 {
		n := slices.MaxFunc(spare, func(a, b *node) int { return cmp.Compare(sharedWords(a.name, e.Name), sharedWords(b.name, e.Name)) })
		fault.Object, fault.Got = n.index, n.name
		fault.Message += fmt.Sprintf("; there is one named %q", n.name)
	}
	return fault
}

func sharedWords(a, b string) int {
	words := strings.Split(b, "-")
	return len(slices.DeleteFunc(strings.Split(a, "-"), func(word string) bool { return !slices.Contains(words, word) }))
}
