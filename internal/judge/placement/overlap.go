package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// readSelection returns the selector with which an object lays claim to pods.
func (f *facts) readSelection() (at spot, selector labels.Selector) {
	at = spot{value: f.content}.at("spec.selector")
	written := at.fields()
	switch {
	case f.kind == "Service" && f.group == "":
		written = map[string]any{"matchLabels": written}
	case f.kind != "PodDisruptionBudget" && (!f.workload || passing[f.kind]):
		return at, nil
	}
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(written, &typed) != nil {
		return at, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil || selector.Empty() {
		return at, nil
	}
	return at, selector
}

// selected returns the workloads of a graph whose pods an object selects.
func (n *node) selected(g *graph) []*node {
	_, selector := n.selection()
	if selector == nil {
		return nil
	}
	return lo.Filter(g.byKind[pods], func(other *node, _ int) bool {
		return other.namespace == n.namespace && selector.Matches(other.podLabels)
	})
}

// Overlaps reports each selector that matches the pods of a workload besides its own.
func (w Wiring) Overlaps() (faults []Fault) {
	for _, holder := range w.nodes {
		if selected := holder.selected(w.graph); len(selected) > 1 {
			owner := holder.ownerAmong(selected)
			for _, other := range selected {
				if other.identity() != owner.identity() {
					faults = append(faults, overlap(holder, owner, other))
				}
			}
		}
	}
	// One place counts once, so the worst stranger comes first.
	slices.SortStableFunc(faults, func(a, b Fault) int { return len(a.Evidence) - len(b.Evidence) })
	return faults
}

// ownerAmong returns the workload that a selector is most likely meant for.
func (n *node) ownerAmong(selected []*node) *node {
	fitness := func(other *node) []int {
		return lo.Map([]bool{other == n, !passing[other.kind], other.serves(n), other.name == n.name}, func(is bool, _ int) int { return lo.Ternary(is, 1, 0) })
	}
	return lo.MaxBy(selected, func(a, b *node) bool { return slices.Compare(fitness(a), fitness(b)) > 0 })
}

// targetPorts returns the ports to which a Service sends.
func (n *node) targetPorts() []any {
	return lo.Map(spot{value: n.content}.all("spec.ports.*"), func(port spot, _ int) any {
		return lo.Ternary(port.key("targetPort").value != nil, port.key("targetPort").value, port.key("port").value)
	})
}

// serves reports whether a workload declares a port to which a Service sends.
func (n *node) serves(service *node) bool {
	return slices.ContainsFunc(service.targetPorts(), func(port any) bool { return hasPort(n.ports, port) })
}

func overlap(holder, owner, other *node) Fault {
	at, selector := holder.selection()
	fault := Fault{
		Kind: properties.SelectorOverlap, Cause: properties.CauseWideSelector, Subject: holder.kind,
		Object: holder.index, ObjectKind: holder.kind, Field: at.path, Got: selector.String(), Other: &End{other.index, other.pod.at("metadata.labels").path},
		Message: fmt.Sprintf("%s selects the pods of %s, besides those of %s", holder, other, owner),
	}
	if holder == owner {
		fault.Message = fmt.Sprintf("%s selects the pods of %s, besides its own", holder, other)
		// A controller leaves alone the pods that another one owns.
		fault.Evidence = evidence.Set{}.If(passing[other.kind], evidence.Bystander).If(holder.isVariantOf(other), evidence.Gathered)
		return fault
	}
	// A pod without a named port gets none of its traffic. A number reaches every pod.
	reached := other.serves(holder) || slices.ContainsFunc(holder.targetPorts(), func(port any) bool { _, is := port.(int64); return is })
	tests := len(other.hooks) > 0 && lo.EveryBy(other.hooks, func(phase string) bool { return strings.HasPrefix(phase, "test") })
	image := func(n *node) string { return lo.FirstOrEmpty(n.pod.all("spec.containers.*.image")).text() }
	peers := !passing[other.kind] && image(owner) == image(other) && (holder.kind != "Service" || owner.serves(holder) == other.serves(holder))
	fault.Evidence = evidence.Set{}.If(holder.headless() || peers || !passing[other.kind] && gathers(selector, owner, other), evidence.Gathered).
		If(tests || passing[other.kind] && !reached && (len(other.hooks) > 0 || holder.kind == "Service"), evidence.Bystander)
	return fault
}

// isVariantOf reports whether two workloads are one component, run in two ways: under one name, or for different nodes.
func (n *node) isVariantOf(other *node) bool {
	theirs := other.pod.at("spec.nodeSelector")
	return n.name == other.name || slices.ContainsFunc(n.pod.all("spec.nodeSelector.*"), func(own spot) bool {
		label := theirs.key(own.path.LastKey()).text()
		return label != "" && label != own.text()
	})
}

// gathers reports whether a selector has a label for the purpose: one by which none of the workloads knows its own pods.
func gathers(selector labels.Selector, workloads ...*node) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return !slices.ContainsFunc(workloads, func(n *node) bool {
			return spot{value: n.content}.at("spec.selector.matchLabels").key(r.Key()).value != nil
		})
	})
}
