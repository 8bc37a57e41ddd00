package gitops

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// isNamespaced also reports whether that is known.
func (c *cluster) isNamespaced(o *object, definitions []map[string]any) (namespaced, known bool) {
	if strings.HasSuffix(o.kind(), ".fluxcd.io") {
		return true, true
	}
	if IsBuiltIn(o.APIVersion()) {
		return openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: o.APIVersion(), Kind: o.Kind()})
	}
	definition, known := lo.Find(definitions, func(definition map[string]any) bool { return model.DefinedKind(definition) == o.kind() })
	scope, _ := at("spec", "scope").Get(definition)
	return scope == "Namespaced", known
}

// isShared reports whether an object's owner leaves it to others too.
func (o *object) isShared() bool {
	const policy = "kustomize.toolkit.fluxcd.io/ssa"
	return o.once || o.Name() == "" || o.is(policy, "IfNotPresent") || o.is(policy, "Merge") || o.is(policy, "Ignore") ||
		o.is("kustomize.toolkit.fluxcd.io/reconcile", "disabled") || o.text("metadata", "annotations", "argocd.argoproj.io/hook") != "" ||
		o.text("metadata", "annotations", "helm.sh/hook") != ""
}

// prerequisites are the kinds that each of their users may well bring along.
var prerequisites = []string{"Namespace", model.DefinitionKind, "HelmRepository"}

// findRivals reports each object that two owners make, on the last of them.
func (c *cluster) findRivals() {
	type address struct {
		destination string
		id
	}
	var made []*object
	for _, d := range c.deployments {
		if !d.suspended {
			made = append(made, lo.Reject(d.objects, func(o *object, _ int) bool { return o.isShared() })...)
		}
	}
	definitions := contents(c.definitions)
	for _, rivals := range lo.PartitionBy(made, func(o *object) address {
		where := address{o.maker.destination, o.id()}
		if namespaced, known := c.isNamespaced(o, definitions); known && !namespaced {
			where.namespace = ""
		}
		return where
	}) {
		// The sources of one Application may repeat an object: the last one counts.
		if rivals = lo.UniqBy(rivals, func(o *object) *object { return o.maker.declared }); len(rivals) < 2 {
			continue
		}
		slices.Reverse(rivals)
		last := rivals[0]
		what := id{last.kind(), last.Namespace(), last.Name()}.String()
		owners := lo.Map(rivals, func(o *object, _ int) string { return "the " + o.maker.title })
		agreed := slices.Contains(prerequisites, last.Kind()) && !slices.ContainsFunc(rivals, func(o *object) bool { return !reflect.DeepEqual(o.Content, last.Content) })
		last.maker.slips = append(last.maker.slips, model.Slip{
			Kind: string(properties.NameCollision), Cause: string(twoOwners), Subject: what, Evidence: evidence.Set{}.If(agreed, evidence.Agreed),
			Message: fmt.Sprintf("the %s is made by %s; each undoes the other's work, and either may prune it", what, strings.Join(owners, " and by ")),
			Advice:  "Leave it to one of them.",
			Origins: lo.Map(rivals, func(o *object, _ int) pipelines.Origin { return o.locate(at("metadata", "name")).origin() }),
		})
	}
}

// findUnserved reports the objects that the cluster cannot take for a reason that no dry run shows.
func (c *cluster) findUnserved() {
	definitions := contents(c.definitions)
	served, defined := model.DefinedAPIs(definitions), lo.Map(definitions, func(d map[string]any, _ int) string { return model.DefinedKind(d) })
	for _, d := range c.deployments {
		for _, o := range lo.Ternary(d.release == nil, d.objects, nil) {
			if slices.Contains(defined, o.kind()) && !slices.Contains(served, o.APIVersion()+"/"+o.Kind()) {
				message := fmt.Sprintf("the cluster's definition of %s does not serve %s", o.Kind(), o.APIVersion())
				d.slipAt(properties.ServerRejected, properties.CauseUnknownAPI, o.kind(), o.locate(at("apiVersion")), message, "")
			}
			if d.declared.kind() != kustomizationKind || o.Namespace() != "" {
				continue
			}
			if namespaced, known := c.isNamespaced(o, definitions); namespaced && known {
				d.slipAt(properties.ServerRejected, properties.CauseInstaller, "namespace", o.locate(at("metadata")),
					"Flux refuses a "+o.Kind()+" that has no namespace", "Give it one, or set targetNamespace on the "+d.title+".")
			}
		}
	}
}
