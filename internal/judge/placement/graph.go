package placement

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// A node is an object in its rendering.
type node struct {
	*facts
	index int
	file  string
	// namespace is where the object lands. It is empty for a cluster-scoped one.
	namespace string
	// twin is the same object in the rendering that this one is compared with, or nil.
	twin *node
	// extra holds the references that the user's own rules find.
	extra []reference
}

func (n *node) references() []reference { return slices.Concat(n.inFields(), n.inTexts(), n.extra) }

// refers reports whether any of the references passes a test.
func (n *node) refers(test func(reference) bool) bool {
	return slices.ContainsFunc(n.inFields(), test) || slices.ContainsFunc(n.extra, test) || slices.ContainsFunc(n.inTexts(), test)
}

// fieldReferences leaves out those in texts, which take long to find.
func (n *node) fieldReferences() []reference { return append(slices.Clip(n.inFields()), n.extra...) }

type identity struct{ kind, namespace, name string }

func (n *node) identity() identity { return identity{n.kind, n.namespace, n.name} }

func (n *node) String() string { return n.kind + " " + n.name }

// chart returns the folder of the subchart that the object comes from, or "".
func (n *node) chart() string {
	rest := n.file
	for strings.HasPrefix(rest, "charts/") {
		_, rest, _ = strings.Cut(strings.TrimPrefix(rest, "charts/"), "/")
	}
	return strings.TrimSuffix(n.file, rest)
}

// nameAs returns the name under which the object answers a reference to a kind.
func (n *node) nameAs(kind string) string {
	if kind == "Secret" && n.secret != "" {
		return n.secret
	}
	return n.name
}

type graph struct {
	nodes []*node
	// byKind lists the objects that can answer a reference to a kind.
	byKind map[string][]*node
	// byName narrows those down by the name that they answer to.
	byName map[[2]string][]*node
	// operated is [Rendering.Operated].
	operated bool
}

func newGraph(r Rendering) *graph {
	g := &graph{nodes: make([]*node, len(r.Objects)), byKind: map[string][]*node{}, operated: r.Operated}
	scopes := map[[2]string]string{}
	own := rulesOf(r.References)
	for i, object := range r.Objects {
		n := &node{facts: factsOf(object), index: i, file: object.File}
		g.nodes[i], n.extra = n, n.follow(own, len(rules)+len(textRules))
		g.byKind[n.kind] = append(g.byKind[n.kind], n)
		switch {
		case n.workload && n.kind != pods:
			g.byKind[pods] = append(g.byKind[pods], n)
		case n.secret != "":
			g.byKind["Secret"] = append(g.byKind["Secret"], n)
		case n.kind == crd:
			spec := spot{value: n.content["spec"]}
			scopes[[2]string{spec.key("group").text(), spec.at("names.kind").text()}] = spec.key("scope").text()
		}
	}
	for _, n := range g.nodes {
		if !clusterScoped(n.kind, scopes[[2]string{n.group, n.kind}]) {
			n.namespace = cmp.Or(n.written, r.Namespace, "default")
		}
	}
	return g
}

func clusterScoped(kind, declared string) bool {
	if declared != "" {
		return declared == "Cluster"
	}
	return clusterKinds[kind] || strings.HasPrefix(kind, "Cluster") && kind != "Cluster"
}

// targets returns the objects that a reference resolves to, ports aside.
func (g *graph) targets(holder *node, ref reference) []*node {
	if ref.container != nil {
		return []*node{holder}
	}
	candidates := g.byKind[ref.kind]
	if ref.selector == nil {
		candidates = g.named(ref.kind, ref.name)
	}
	var found []*node
	for _, n := range candidates {
		if ref.picks(n) && ref.reaches(holder, n) {
			found = append(found, n)
		}
	}
	return found
}

func (g *graph) named(kind, name string) []*node {
	if g.byName == nil {
		g.byName = make(map[[2]string][]*node, len(g.nodes))
		for kind, nodes := range g.byKind {
			for _, n := range nodes {
				key := [2]string{kind, n.nameAs(kind)}
				g.byName[key] = append(g.byName[key], n)
			}
		}
	}
	return g.byName[[2]string{kind, name}]
}

// resolve returns the first object that satisfies a reference, or nil.
func (g *graph) resolve(holder *node, ref reference) *node {
	for _, n := range g.targets(holder, ref) {
		if ref.port == nil || hasPort(ref.portsOf(n), ref.port) {
			return n
		}
	}
	return nil
}

func hasPort(ports []any, port any) bool {
	return port != nil && slices.ContainsFunc(ports, func(own any) bool { return reflect.DeepEqual(own, port) })
}

// portsOf returns the ports of a target that the reference can ask for.
func (r reference) portsOf(n *node) []any {
	if r.container != nil {
		return portsOf(r.container.all("ports.*"))
	}
	return n.ports
}

// picks reports whether an object has the reference's name or labels.
func (r reference) picks(n *node) bool {
	for key, value := range r.selector {
		if _, isText := value.(string); isText && n.labels[key] != value || !isText && !reflect.DeepEqual(n.labels[key], value) {
			return false
		}
	}
	return r.selector != nil || n.nameAs(r.kind) == r.name
}

// reaches reports whether an object is in a namespace that the reference looks in.
func (r reference) reaches(holder, n *node) bool {
	if len(r.namespaces) == 0 {
		return n.namespace == "" || n.namespace == holder.namespace
	}
	return n.namespace == "" || r.namespaces[0] == anywhere || slices.Contains(r.namespaces, n.namespace)
}

// same reports whether two references say the same, wherever they are written.
func (r reference) same(other reference) bool {
	return r.rule == other.rule && r.kind == other.kind && r.name == other.name && slices.Equal(r.namespaces, other.namespaces) &&
		reflect.DeepEqual(r.port, other.port) && reflect.DeepEqual(r.selector, other.selector)
}

// pair sets the twin of each object that both renderings have. Among the
// objects of one file and kind, those that kept their name go together first,
// since a switch can add or remove their neighbours.
func pair(before, after *graph) {
	type source struct{ file, kind string }
	groups := map[source]*[2][]*node{}
	for side, g := range []*graph{before, after} {
		for _, n := range g.nodes {
			key := source{n.file, n.kind}
			if groups[key] == nil {
				groups[key] = new([2][]*node)
			}
			groups[key][side] = append(groups[key][side], n)
		}
	}
	for _, group := range groups {
		old, now := join(group[0], group[1], func(a, b *node) bool { return a.identity() == b.identity() })
		old, now = join(old, now, func(a, b *node) bool { return a.name == b.name })
		if len(old) == len(now) {
			join(old, now, func(_, _ *node) bool { return true })
		}
	}
}

// join pairs matching objects in order, and returns those that are left.
func join(old, now []*node, match func(a, b *node) bool) (oldLeft, nowLeft []*node) {
	for _, a := range old {
		if i := slices.IndexFunc(now, func(b *node) bool { return b.twin == nil && match(a, b) }); i >= 0 {
			a.twin, now[i].twin = now[i], a
		}
	}
	paired := func(n *node) bool { return n.twin != nil }
	return slices.DeleteFunc(old, paired), slices.DeleteFunc(now, paired)
}
