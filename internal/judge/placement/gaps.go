package placement

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Wiring is the references among the objects of a rendering. Use it from one
// goroutine, unless it is only passed to a [Gap].
type Wiring struct{ *graph }

// Wire reads the references of a rendering.
func Wire(r Rendering) Wiring {
	g := newGraph(r)
	g.named("", "") // Later readers then change nothing.
	return Wiring{g}
}

// Resolved counts the references that resolve.
func (w Wiring) Resolved() int {
	return lo.SumBy(w.nodes, func(holder *node) int {
		return lo.CountBy(holder.fieldReferences(), func(ref reference) bool { return w.resolve(holder, ref) != nil })
	})
}

// A Miss says how near a reference comes to something that is rendered.
type Miss uint8

// The misses.
const (
	// Absent targets are not rendered, nor is anything like them.
	Absent Miss = iota
	// Near misses have nearly the name, or nearly the labels.
	Near
	// OtherKind has the name, and is another kind of the same family.
	OtherKind
	// NoPort and NoKey are the target itself, which lacks that part.
	NoPort
	NoKey
)

// A Gap is a reference that nothing in its rendering answers.
type Gap struct {
	Fault
	Miss Miss
	// Target is the kind that is referred to.
	Target string
	// Name is the name that is referred to, or empty for a selector.
	Name string
	// Sought holds the names, labels and ports that the reference spells out.
	Sought []any

	in           *graph
	holder, near *node
	ref          reference
	key          string
}

// Gaps returns the references that do not resolve. It leaves out those to what every
// cluster has, those that are optional, and those that only look in another namespace.
func (w Wiring) Gaps() (gaps []Gap) {
	for _, holder := range w.nodes {
		for _, ref := range holder.fieldReferences() {
			if ref.optional || ref.builtIn() {
				continue
			}
			gap := Gap{
				Fault:  Fault{Kind: properties.DanglingReference, Cause: properties.CauseMiswired, Object: holder.index, ObjectKind: holder.kind, Field: ref.field},
				Target: ref.kind, Name: ref.name, in: w.graph, holder: holder, ref: ref,
			}
			switch targets := w.targets(holder, ref); {
			case len(targets) == 0 && ref.port == nil:
				if !slices.ContainsFunc(w.byKind[ref.kind], ref.picks) {
					gaps = append(gaps, gap.ofObject())
				}
			case len(targets) == 0:
			case ref.port != nil:
				gaps = append(gaps, gap.ofPort(targets[0])...)
			default:
				gaps = append(gaps, gap.ofKeys(targets)...)
			}
		}
	}
	return gaps
}

// builtIn reports whether every cluster has the target, or no manifest can make it.
func (r reference) builtIn() bool {
	return strings.HasPrefix(r.name, "system:") || r.kind == "User" || r.kind == "Group" || builtIns[r.kind+"/"+r.name]
}

func (g Gap) ofPort(target *node) []Gap {
	_, named := g.ref.port.(string)
	// A program may listen on a number that its pod does not declare, and an ExternalName takes any port.
	if g.in.resolve(g.holder, g.ref) != nil || g.ref.port == "" || g.ref.kind == pods && !named || g.ref.kind != pods && len(target.ports) == 0 {
		return nil
	}
	g.Miss, g.Subject, g.Got, g.Sought, g.near, g.Other = NoPort, "port of a "+g.Target, g.ref.port, []any{g.ref.port}, target, g.ref.endIn(target)
	has := lo.Filter(g.ref.portsOf(target), func(port any, _ int) bool { return reflect.TypeOf(port) == reflect.TypeOf(g.ref.port) })
	owner := target.String()
	if g.ref.container != nil {
		owner = "its container " + g.ref.container.key("name").text()
	}
	g.Message = fmt.Sprintf("%s asks for port %v, which %s does not have%s", g.holder, g.ref.port, owner, listed(has))
	return []Gap{g}
}

func (g Gap) ofKeys(targets []*node) (gaps []Gap) {
	target := targets[0]
	has := target.keys()
	// What is rendered empty, or by a controller, is filled later.
	if len(has) == 0 || len(targets) > 1 || target.content["type"] == "kubernetes.io/service-account-token" {
		return nil
	}
	for _, key := range g.ref.keys {
		if g.key = key.text(); g.key == "" || slices.Contains(has, g.key) {
			continue
		}
		g.Miss, g.Subject, g.Field, g.Got, g.Sought, g.near = NoKey, "key of a "+g.Target, key.path, g.key, []any{g.key}, target
		g.Other = &End{target.index, spot{}.key(lo.Ternary(target.content["data"] != nil, "data", "stringData")).path}
		g.Message = fmt.Sprintf("%s asks for the key %s, which %s does not have%s", g.holder, g.key, target, listed(has))
		g.Evidence = evidence.Set{}.If(g.in.grants(g.Target) && !slices.ContainsFunc(has, func(other string) bool { return alike(other, g.key) }), evidence.MadeLater)
		gaps = append(gaps, g)
	}
	return gaps
}

func (f *facts) keys() (keys []string) {
	for _, field := range []string{"data", "stringData", "binaryData"} {
		keys = append(keys, slices.Sorted(maps.Keys(spot{value: f.content[field]}.fields()))...)
	}
	return keys
}

func listed[T any](items []T) string {
	const most = 8
	if len(items) == 0 || len(items) > most {
		return ""
	}
	return "; it has " + strings.Join(lo.Uniq(lo.Map(items, func(item T, _ int) string { return fmt.Sprint(item) })), ", ")
}

// endIn returns the field of a target that answers the reference, or should.
func (r reference) endIn(n *node) *End {
	owner := lo.Ternary(r.kind == pods, n.pod, spot{value: n.content})
	switch {
	case r.container != nil:
		return &End{n.index, r.container.key(lo.Ternary(r.container.key("ports").value != nil, "ports", "name")).path}
	case r.port != nil:
		for _, ports := range slices.Concat(owner.all("spec.ports"), owner.all("spec.containers.*.ports")) {
			return &End{n.index, ports.path}
		}
	case r.selector != nil:
		return &End{n.index, owner.at("metadata.labels").path}
	}
	return &End{n.index, nameField}
}

// Unmade returns the fault of a gap whose target is rendered for other inputs.
func (g Gap) Unmade() Fault {
	fault := g.Fault
	fault.Cause, fault.Other, fault.Want = properties.CauseUnmade, nil, nil
	fault.Message = fmt.Sprintf("%s %s, which is rendered only for other inputs", g.holder, g.ref.wants())
	// A binding that names nobody grants nothing, and what governs no pods does no harm.
	harmless := g.ref.loose || g.Target == "ServiceAccount" && !g.holder.workload || g.Target == pods && g.holder.kind != "Service"
	fault.Evidence = evidence.Set{}.If(harmless, evidence.Dispensable).If(g.mayBeMade(), evidence.MadeLater)
	return fault
}

func (r reference) wants() string {
	if r.selector == nil {
		return fmt.Sprintf("refers to %s %q", r.kind, r.name)
	}
	return fmt.Sprintf("selects a %s with %s", r.kind, spelled(r.selector))
}

func spelled(labels map[string]any) string {
	return strings.Join(lo.Map(slices.Sorted(maps.Keys(labels)), func(key string, _ int) string { return fmt.Sprintf("%s=%v", key, labels[key]) }), ",")
}

// ClosesIn reports whether another rendering has what the reference misses.
func (g Gap) ClosesIn(other Wiring) bool {
	if g.ref.container != nil {
		return false
	}
	// The other rendering may label the target differently, as it does in another mode.
	offers := func(n *node) bool { return hasPort(n.ports, g.ref.port) }
	if g.Miss == NoPort && slices.ContainsFunc(other.byKind[g.Target], func(n *node) bool { return offers(n) && alike(n.name, g.near.name) }) &&
		!slices.ContainsFunc(g.in.byKind[g.Target], offers) {
		return true
	}
	return slices.ContainsFunc(other.targets(g.holder, g.ref), func(n *node) bool {
		return (g.ref.port == nil || offers(n)) && (g.key == "" || slices.Contains(n.keys(), g.key))
	})
}

// Spare reports whether the holder does no harm without the port: it only watches, or has another that resolves.
func (g Gap) Spare() bool {
	return strings.HasSuffix(g.holder.kind, "Monitor") || g.holder.refers(func(ref reference) bool {
		return ref.rule == g.ref.rule && ref.port != nil && ref.container == nil && g.in.resolve(g.holder, ref) != nil
	})
}

// NearIsIn reports whether the other end offers the same name, labels, ports and keys in another rendering.
func (g Gap) NearIsIn(other Wiring) bool {
	return g.near != nil && slices.ContainsFunc(other.named(g.near.kind, g.near.name), func(n *node) bool {
		return (g.Name != "" || reflect.DeepEqual(n.labels, g.near.labels)) && reflect.DeepEqual(n.ports, g.near.ports) && slices.Equal(n.keys(), g.near.keys())
	})
}

// LeftBehind reports whether the target was in an earlier rendering, and another
// reference to it has gone along with its removal. The user is then not meant to bring it.
func (g Gap) LeftBehind(before Wiring) bool {
	target := before.resolve(g.holder, g.ref)
	if target == nil || g.Name == "" {
		return false
	}
	count := func(n *node) int {
		return lo.CountBy(n.references(), func(ref reference) bool { return ref.kind == g.Target && ref.name == g.Name && ref.port == nil })
	}
	return slices.ContainsFunc(before.nodes, func(old *node) bool {
		return slices.ContainsFunc(g.in.named(old.kind, old.name), func(now *node) bool { return count(now) < count(old) })
	})
}

// Renamed reports whether the target of an earlier rendering is still made by its file, under a new name.
func (g Gap) Renamed(before Wiring) bool {
	target := before.resolve(g.holder, g.ref)
	return target != nil && g.Name != "" && slices.ContainsFunc(g.in.byKind[target.kind], func(n *node) bool {
		return n.file == target.file && len(before.named(n.kind, n.name)) == 0
	})
}
