package placement

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// ofObject looks for what a reference without a target was meant to hit.
func (g Gap) ofObject() Gap {
	g.Subject = g.Target
	if g.ref.selector != nil {
		return g.ofLabels()
	}
	g.Got, g.Sought = g.Name, []any{g.Name}
	others := lo.Filter(g.in.nodes, func(n *node, _ int) bool { return g.ref.reaches(g.holder, n) })
	if n, ok := lo.Find(others, func(n *node) bool { return n.name == g.Name && kindred(n, g.Target) }); ok {
		g.Miss, g.near, g.Other, g.Want, g.Got = OtherKind, n, &End{n.index, spot{}.key("kind").path}, n.kind, g.Target
		g.Message = fmt.Sprintf("%s %s, but the one that is rendered is a %s", g.holder, g.ref.wants(), n.kind)
		// An autoscaler cannot scale a DaemonSet or Knative's Service, so the user has asked for two things that do not go together.
		g.Evidence = evidence.Set{}.If((n.kind == "DaemonSet" || n.kind == "Service") && g.holder.kind != "VerticalPodAutoscaler", evidence.Companion)
		return g
	}
	near := lo.Filter(g.in.byKind[g.Target], func(n *node, _ int) bool { return g.ref.reaches(g.holder, n) && g.mayMean(n) })
	if len(near) == 0 {
		return g
	}
	n := lo.MinBy(near, func(a, b *node) bool {
		return levenshtein.ComputeDistance(a.nameAs(g.Target), g.Name) < levenshtein.ComputeDistance(b.nameAs(g.Target), g.Name)
	})
	g.Miss, g.near, g.Other, g.Want = Near, n, g.ref.endIn(n), n.nameAs(g.Target)
	g.Message = fmt.Sprintf("%s %s, but the one that is rendered is named %q", g.holder, g.ref.wants(), g.Want)
	g.Evidence = evidence.Set{}.If(g.ref.loose && !n.headless(), evidence.Dispensable).If(g.mayBeMade(), evidence.MadeLater)
	return g
}

// kindred reports whether one could write the kind, and mean the object's.
func kindred(n *node, kind string) bool {
	bare := func(kind string) string { return strings.TrimPrefix(strings.ToLower(kind), "cluster") }
	return bare(n.kind) == bare(kind) || n.workload && !passing[n.kind] && workloads[kind]
}

func (n *node) headless() bool { return spot{value: n.content}.at("spec.clusterIP").text() == "None" }

// mayMean reports whether the name may be meant for an object. Short of a typing
// error, that takes two loose ends: no such holder names the object either.
func (g Gap) mayMean(n *node) bool {
	name := n.nameAs(g.Target)
	if mistyped(name, g.Name) {
		return true
	}
	namesIt := func(ref reference) bool {
		return ref.kind == g.Target && ref.name == name && (g.Target != "Service" || ref.rule == g.ref.rule)
	}
	return g.resembles(name) && !slices.ContainsFunc(g.in.nodes, func(holder *node) bool {
		return (holder.workload == g.holder.workload || g.Target != "ServiceAccount") && holder.refers(namesIt)
	})
}

func (g Gap) resembles(name string) bool {
	if g.Target == "Secret" || g.Target == "ConfigMap" {
		// Users bring these under names that start like the target's own, and programs read theirs through the API.
		return strings.HasSuffix(name, "-"+g.Name) || strings.HasSuffix(g.Name, "-"+name) || strings.HasPrefix(name, g.Name+"-")
	}
	return alike(name, g.Name)
}

// mistyped reports whether two names differ by a slip of the hand. Numbers tell siblings apart.
func mistyped(a, b string) bool {
	letters := func(name string) string {
		return strings.Map(func(r rune) rune { return lo.Ternary(r >= '0' && r <= '9', -1, r) }, name)
	}
	return letters(a) != letters(b) && levenshtein.ComputeDistance(a, b) == 1 && !strings.Contains(a[max(len(a)-2, 0):], "-")
}

// alike reports whether two names share more than half the words of the shorter.
func alike(a, b string) bool {
	words := func(name string) []string {
		return lo.Uniq(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.:", r) }))
	}
	return 2*len(lo.Intersect(words(a), words(b))) > min(len(words(a)), len(words(b))) || mistyped(a, b)
}

// ofLabels finds the object that has most of a selector's values, and at least half.
func (g Gap) ofLabels() Gap {
	selector, best := g.ref.selector, 0
	g.Got = spelled(selector)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		g.Sought = append(g.Sought, key, selector[key])
	}
	own := lo.OmitBy(selector, func(key string, _ any) bool { return addedLabels[key] })
	for _, n := range g.in.byKind[g.Target] {
		if !g.ref.reaches(g.holder, n) {
			continue
		}
		exact, values := 0, 0
		for key, value := range own {
			same := func(other any) bool { return reflect.DeepEqual(value, other) }
			exact, values = exact+lo.Ternary(same(n.labels[key]), 1, 0), values+lo.Ternary(slices.ContainsFunc(lo.Values(n.labels), same), 1, 0)
		}
		if exact == len(own) {
			g.Miss, g.near, g.Other = Absent, nil, nil
			return g
		}
		if score := exact + values; score > best && 2*values >= len(own) && !passing[n.kind] {
			best, g.Miss, g.near, g.Other = score, Near, n, g.ref.endIn(n)
		}
	}
	if g.near == nil {
		return g
	}
	differing := lo.OmitBy(own, func(key string, value any) bool { return reflect.DeepEqual(value, g.near.labels[key]) })
	theirs := lo.PickByKeys(g.near.labels, lo.Keys(differing))
	g.Message = fmt.Sprintf("%s selects no %s: it asks for %s, and %s has %s", g.holder, g.Target, spelled(differing), g.near,
		lo.Ternary(len(theirs) > 0, spelled(theirs), "no such label"))
	// A program may label its leader, and an operator makes pods and Services for its resources.
	adds := len(theirs) == 0 && len(differing) < len(own) && g.in.grants(g.Target)
	g.Evidence = evidence.Set{}.If(adds || g.in.hasOperand() && !g.fits(g.near), evidence.MadeLater)
	return g
}

// fits reports whether an object has each port that the holder asks for, and nothing like the holder finds it.
func (g Gap) fits(n *node) bool {
	ports := lo.Filter(g.holder.references(), func(ref reference, _ int) bool { return ref.rule == g.ref.rule && ref.port != nil })
	return len(ports) > 0 && lo.EveryBy(ports, func(ref reference) bool { return hasPort(n.ports, ref.port) }) &&
		!slices.ContainsFunc(g.in.byKind[g.holder.kind], func(other *node) bool {
			return other.refers(func(ref reference) bool { return ref.rule == g.ref.rule && ref.picks(n) })
		})
}

// mayBeMade reports whether something that runs may make the target: its name is
// spelled out where it is no reference, as in a Job's arguments, or a role allows it.
func (g Gap) mayBeMade() (found bool) {
	if g.Name == "" {
		return g.in.hasOperand()
	}
	if g.Target != "Secret" && g.Target != "ConfigMap" && g.Target != "PersistentVolumeClaim" {
		return g.in.hasOperand() && g.Target == "Service"
	}
	for _, n := range g.in.nodes {
		if n.kind == crd || n.text != "" && !strings.Contains(n.text, g.Name) {
			continue
		}
		model.Walk(n.content, func(path pipelines.Path, value any) {
			text, _ := value.(string)
			found = found || strings.Contains(text, g.Name) && slices.Contains(strings.FieldsFunc(text, outsideName), g.Name) &&
				path.LastKey() != "name" && !strings.Contains(strings.ToLower(path.Field()), "labels") && !strings.Contains(path.Field(), "elector") &&
				path.LastKey() != "serviceAccountName" &&
				!n.refers(func(ref reference) bool { return slices.Equal(ref.field, path) })
		})
	}
	return found || g.in.hasOperand()
}

func outsideName(r rune) bool {
	return r != '-' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z')
}

// grants reports whether a program may write objects of a kind: a role lets it, or it made them.
func (g *graph) grants(kind string) bool {
	for _, role := range slices.Concat(g.byKind["Role"], g.byKind["ClusterRole"]) {
		for _, rule := range (spot{value: role.content}).all("rules.*") {
			has := func(field string, words ...string) bool {
				return slices.ContainsFunc(rule.all(field+".*"), func(s spot) bool { return s.text() == "*" || slices.Contains(words, s.text()) })
			}
			if has("resources", strings.ToLower(kind)+"s") && has("verbs", "patch", "update") {
				return true
			}
		}
	}
	return g.operated
}

// hasOperand reports whether there is a custom resource from which an operator may make anything.
func (g *graph) hasOperand() bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool {
		return strings.Contains(n.group, ".") && !strings.HasSuffix(n.group, ".k8s.io") && !n.workload && n.secret == "" && !inert[n.kind] &&
			len(n.fieldReferences()) == 0
	})
}
