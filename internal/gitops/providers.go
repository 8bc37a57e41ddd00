package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
)

// A providerRef picks the ResourceSetInputProviders that a ResourceSet takes inputs from.
type providerRef struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// inputsOf returns the sets of inputs with which a ResourceSet's templates are filled, as far as they are known.
func (d *Deployment) inputsOf(spec resourceSetSpec) []parameters {
	if len(spec.Inputs)+len(spec.InputsFrom) == 0 {
		return []parameters{nil}
	}
	type provided struct {
		by   *object
		sets []parameters
	}
	all, whole := []provided{{d.declared, spec.Inputs}}, true
	for i, ref := range spec.InputsFrom {
		providers := d.providersOf(ref)
		if whole = whole && len(providers) > 0; len(providers) == 0 && ref.Name != "" {
			d.expectData(id{inputProviderKind, d.declared.id().namespace, ref.Name}, at("spec", "inputsFrom").Index(i).Key("name"), "the ResourceSet makes nothing")
		}
		for _, o := range providers {
			sets := o.exportedInputs()
			all, whole = append(all, provided{o, sets}), whole && sets != nil
		}
	}
	permutes := spec.InputStrategy.Name == "Permute"
	if !whole {
		if d.leave("what the "+d.title+" makes of its providers' inputs", "they come from a service, or from the cluster"); permutes {
			return nil
		}
	}
	var combined []parameters
	for _, p := range lo.UniqBy(all, func(p provided) *object { return p.by }) {
		sets := lo.Map(p.sets, func(set parameters, _ int) parameters {
			provider := parameters{"apiVersion": p.by.APIVersion(), "kind": p.by.Kind(), "name": p.by.Name(), "namespace": p.by.id().namespace}
			return lo.Assign(asHelmReads(set), parameters{"provider": provider})
		})
		switch {
		case !permutes:
			combined = append(combined, sets...)
		case len(sets) == 0 && spec.InputStrategy.IncludeEmptyProviders:
			return nil
		case max(len(combined), 1)*len(sets) > mostDeployments:
			d.leave(d.title, fmt.Sprintf("its inputs have more than %d permutations", mostDeployments))
			return nil
		case len(sets) > 0:
			combined = permuted(combined, p.by.Name(), sets)
		}
	}
	return combined
}

// permuted gives each of the earlier sets each of a provider's, under its name.
func permuted(earlier []parameters, provider string, sets []parameters) []parameters {
	key := strings.ReplaceAll(slugify(provider, len(provider)), "-", "_")
	return lo.CrossJoinBy2(lo.CoalesceSliceOrEmpty(earlier, []parameters{{}}), lo.Range(len(sets)), func(others parameters, i int) parameters {
		return lo.Assign(others, parameters{key: sets[i], "id": unknown.StandIn(fmt.Sprint(others["id"], key, i))})
	})
}

func (d *Deployment) providersOf(ref providerRef) (found []*object) {
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	for known, o := range d.cluster.objects {
		if known.kind != inputProviderKind || known.namespace != d.declared.id().namespace {
			continue
		}
		var own labels.Set
		// The server tells what is wrong with them.
		_, _ = decode(o.get(at("metadata", "labels")), &own)
		if known.name == ref.Name || err == nil && selector.Matches(own) {
			found = append(found, o)
		}
	}
	return slices.SortedFunc(slices.Values(found), func(a, b *object) int { return cmp.Compare(a.Name(), b.Name()) })
}

// exportedInputs returns those of a provider, or nil if it has to ask a service for them.
func (o *object) exportedInputs() []parameters {
	if o.text("spec", "type") != "Static" {
		return nil
	}
	defaults, _ := o.get(at("spec", "defaultValues")).(map[string]any)
	// The id follows from the uid that the cluster gives it.
	return []parameters{lo.Assign(defaults, parameters{"id": unknown.StandIn(o.id().String())})}
}
