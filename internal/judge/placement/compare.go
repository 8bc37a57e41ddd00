package placement

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Compare reports what one changed input leaves behind: first the objects that
// stay in the old namespace, then the references that stop resolving. Where an
// object that stays is why a reference breaks, only the object is reported.
//
// The value is what the input has in one of the two renderings. An object that
// bears it as its whole name, alone, was named by the user. If ordered, the
// user has asked the target to make that object, and so does not supply it.
func Compare(before, after Rendering, value string, ordered bool) []Fault {
	c := comparison{before: newGraph(before), after: newGraph(after)}
	pair(c.before, c.after)
	if !ordered && !slices.ContainsFunc(c.after.nodes, func(n *node) bool { return n.twin != nil && (n.displaced() || n.relabelled()) }) {
		// Whatever points elsewhere now points at something that the user supplies.
		return nil
	}
	c.findLinks()
	c.findMoves()
	faults := c.leftBehind()
	stayed := map[int]bool{}
	for _, fault := range faults {
		stayed[fault.Object] = true
	}
	for _, l := range c.links {
		explained := (stayed[l.holder.index] || stayed[l.target.index] && len(l.ref.namespaces) == 0) && l.ref.picks(l.target)
		switch {
		case !l.broken || explained:
		case !c.supplied(l, value):
			faults = append(faults, c.dangling(l))
		case ordered && l.ref.name == value && l.ref.port == nil:
			fault := c.dangling(l)
			fault.Evidence = fault.Evidence.Without(evidence.WiredByHand)
			faults = append(faults, fault)
		}
	}
	return append(faults, c.strandedSubjects()...)
}

// strandedSubjects returns the subjects that named the account of a workload, and have not followed
// it to its namespace. Nobody renders that account, so no link leads to it.
func (c *comparison) strandedSubjects() (faults []Fault) {
	for _, binding := range slices.Concat(c.after.byKind["RoleBinding"], c.after.byKind["ClusterRoleBinding"]) {
		for _, ref := range binding.references() {
			if binding.twin == nil || ref.kind != "ServiceAccount" || len(c.before.named(ref.kind, ref.name)) > 0 ||
				!slices.ContainsFunc(binding.twin.references(), ref.same) {
				continue
			}
			user := c.before.userOf(binding.twin, ref)
			if user == nil || user.twin == nil || user.twin.account() != ref.name || slices.ContainsFunc(binding.references(), func(other reference) bool {
				return other.kind == ref.kind && other.name == ref.name && c.after.userOf(binding, other) != nil
			}) {
				continue
			}
			faults = append(faults, Fault{
				Kind: properties.DanglingReference, Object: binding.index, ObjectKind: binding.kind, Field: ref.namespaceField,
				Other: &End{user.twin.index, nameField}, Want: user.twin.namespace, Got: user.namespace,
				Message: fmt.Sprintf("%s grants its rights to the account %s in namespace %q, but %s runs as that account in %q",
					binding, ref.name, user.namespace, user.twin, user.twin.namespace),
			})
		}
	}
	return faults
}

// userOf returns a workload that runs as the account which a reference names, or nil.
func (g *graph) userOf(holder *node, ref reference) *node {
	return lo.FindOrElse(g.byKind[pods], nil, func(n *node) bool { return n.account() == ref.name && ref.reaches(holder, n) })
}

func (n *node) account() string {
	return cmp.Or(n.pod.at("spec.serviceAccountName").text(), n.pod.at("spec.serviceAccount").text(), "default")
}

type comparison struct {
	before, after *graph
	links         []link
	moves         map[home]move
}

// A link is a reference that resolved before, to an object that is still rendered.
type link struct {
	// holder and target are in the later rendering.
	holder, target *node
	ref            reference
	// edited is true if the reference is written differently now.
	edited, broken bool
}

// displaced reports whether an object has another name or namespace than its twin.
func (n *node) displaced() bool {
	return n.twin != nil && (n.identity() != n.twin.identity() || n.secret != n.twin.secret)
}

// relabelled reports whether an object has other labels or ports than its twin.
func (n *node) relabelled() bool {
	return n.facts != n.twin.facts && (!reflect.DeepEqual(n.labels, n.twin.labels) || !reflect.DeepEqual(n.ports, n.twin.ports))
}

func (c *comparison) findLinks() {
	for _, holder := range c.after.nodes {
		if holder.twin == nil {
			continue
		}
		before, now := holder.twin.references(), holder.references()
		for i, ref := range now {
			old, ok := formerly(before, now, i)
			if !ok {
				continue
			}
			target := c.before.resolve(holder.twin, old)
			if target == nil || target.twin == nil {
				continue
			}
			if ref.port != nil && len(c.after.targets(holder, ref)) == 0 {
				continue // The reference to the object itself has said so.
			}
			c.links = append(c.links, link{holder, target.twin, ref, !ref.same(old), c.after.resolve(holder, ref) == nil})
		}
	}
}

// formerly returns what an object's ith reference was before. Places count only
// while no reference came or went, since that shifts the lists that hold them.
func formerly(old, now []reference, i int) (reference, bool) {
	if len(old) == len(now) && old[i].rule == now[i].rule && old[i].kind == now[i].kind && slices.Equal(old[i].field, now[i].field) {
		return old[i], true
	}
	return now[i], slices.ContainsFunc(old, now[i].same)
}

// supplied reports whether the input is there to point the reference at
// something of the user's own.
func (c *comparison) supplied(l link, value string) bool {
	switch {
	case !l.edited || l.target.displaced():
		return false
	case l.ref.port != nil:
		return !l.target.relabelled()
	case l.ref.selector != nil && l.target.relabelled():
		return false
	}
	// An input that renames the application names no outside object. One that
	// renames a side object as well, such as a binding after its account, does.
	return !c.broad() && (l.ref.name == value || !slices.ContainsFunc(c.after.nodes, (*node).displaced))
}

// broad reports whether the input names or places the application as a whole.
func (c *comparison) broad() bool {
	displaced := 0
	for _, n := range c.after.nodes {
		if n.displaced() {
			if n.workload && len(n.hooks) == 0 {
				return true
			}
			displaced++
		}
	}
	return len(c.moves) > 0 || displaced > 1 && 2*displaced >= len(c.after.nodes)
}

// followed reports whether another reference kept up with the same change,
// which shows that the user is not meant to wire it up by hand.
func (c *comparison) followed(l link) bool {
	return slices.ContainsFunc(c.links, func(other link) bool {
		return other.target == l.target && other.edited && !other.broken &&
			(other.ref.port == nil) == (l.ref.port == nil) && (other.ref.selector == nil) == (l.ref.selector == nil)
	})
}

func (c *comparison) dangling(l link) Fault {
	ref, target := l.ref, l.target
	fault := Fault{
		Kind: properties.DanglingReference, Object: l.holder.index, ObjectKind: l.holder.kind, Field: ref.field, Other: ref.endIn(target),
		// A subchart's objects are named and placed by its own inputs.
		Evidence: evidence.Set{}.If(ref.optional || (l.holder.chart() != target.chart() || !c.broad()) && !c.followed(l), evidence.WiredByHand).
			If(ref.optional, evidence.Dispensable),
	}
	switch {
	case ref.port != nil:
		fault.Got = ref.port
		fault.Message = fmt.Sprintf("%s asks for port %v, which %s does not have", l.holder, ref.port, target)
		// The port may be an input of its own, and a pod need not declare a number.
		fault.Evidence = evidence.Set{evidence.WiredByHand}
	case !ref.reaches(l.holder, target) && (ref.namespaceField != nil || ref.picks(target)):
		looksIn := strings.Join(ref.namespaces, ", ")
		if looksIn == "" {
			looksIn = l.holder.namespace
		}
		if ref.namespaceField != nil {
			fault.Field = ref.namespaceField
		}
		fault.Want, fault.Got = target.namespace, looksIn
		fault.Message = fmt.Sprintf("%s looks for %s %s in namespace %q, but it is rendered in %q",
			l.holder, target.kind, target.name, looksIn, target.namespace)
	case ref.selector != nil:
		for _, key := range slices.Sorted(maps.Keys(ref.selector)) {
			if !reflect.DeepEqual(ref.selector[key], target.labels[key]) {
				fault.Field, fault.Want, fault.Got = ref.field.Key(key), target.labels[key], ref.selector[key]
				fault.Message = fmt.Sprintf("%s selects %s=%v, and so no longer selects %s", l.holder, key, fault.Got, target)
				break
			}
		}
	default:
		fault.Want, fault.Got = target.nameAs(ref.kind), ref.name
		fault.Message = fmt.Sprintf("%s refers to %s %q, but the one that is rendered is named %q", l.holder, ref.kind, ref.name, fault.Want)
	}
	return fault
}
