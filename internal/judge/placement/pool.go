package placement

import "fmt"

// A Pool holds what many renderings offer to references, each offer once. The zero Pool is empty.
type Pool struct {
	byKind map[string][]*node
	seen   map[offer]bool
	// recent spares the objects that one rendering shares with the last.
	recent map[*facts]string
}

type offer struct{ as, kind, namespace, name, secret, parts string }

// Add takes in the objects of a rendering.
func (p *Pool) Add(w Wiring) {
	if p.seen == nil {
		p.byKind, p.seen = map[string][]*node{}, map[offer]bool{}
	}
	parts := make(map[*facts]string, len(w.nodes))
	for as, nodes := range w.byKind {
		for _, n := range nodes {
			if parts[n.facts] = p.recent[n.facts]; parts[n.facts] == "" {
				parts[n.facts] = fmt.Sprintf("%#v %#v %q", n.labels, n.ports, n.keys())
			}
			if o := (offer{as, n.kind, n.namespace, n.name, n.secret, parts[n.facts]}); !p.seen[o] {
				p.seen[o], p.byKind[as] = true, append(p.byKind[as], n)
			}
		}
	}
	p.recent = parts
}

// Wiring returns the offers as one rendering, for [Gap.ClosesIn].
func (p *Pool) Wiring() Wiring {
	g := &graph{byKind: p.byKind}
	g.named("", "")
	return Wiring{g}
}
