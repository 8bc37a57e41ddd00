package gitops

import (
	"strings"
	"testing"

	"github.com/samber/lo"
)

const branches = `apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: branches, namespace: flux-system}
spec:
  inputs: [{town: North End}]
  inputsFrom: [{name: far-away}]
  resources:
    - apiVersion: v1
      kind: Namespace
      metadata: {name: << inputs.town | slugify >>}
  resourcesTemplate: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: << inputs.town | slugify >>
      namespace: flux-system
    spec:
      <<- if inputs.town >>
      targetNamespace: << inputs.town | slugify >>
      <<- end >>
      path: rooms/maps
      sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: far-away, namespace: flux-system, labels: {sort: branch}}
spec: {type: Static, defaultValues: {town: South}}
`

func TestAResourceSetMakesItsObjectsForEachInput(t *testing.T) {
	const file = "clusters/east/branches.yaml"
	permuted := strings.NewReplacer("inputs.town | slugify", `cat inputs.branches.town inputs.far_away.town | slugify`, "if inputs.town", "if true", "  inputs:", "  inputStrategy: {name: Permute}\n  inputs:")
	for name, test := range map[string]struct {
		text, namespaces, slips string
		unchecked               bool
	}{
		"by name":      {text: branches, namespaces: "north-end south"},
		"by label":     {text: strings.Replace(branches, "[{name: far-away}]", "[{selector: {matchLabels: {sort: branch}}}]", 1), namespaces: "north-end south"},
		"permuted":     {text: permuted.Replace(branches), namespaces: "north-end-south"},
		"of a service": {text: strings.Replace(branches, "Static", "GitHubBranch", 1), namespaces: "north-end", unchecked: true},
		"with a slip for a provider": {
			text: strings.Replace(branches, "far-away", "far-awy", 1), namespaces: "north-end", unchecked: true, slips: "names-nothing " + file + ":6",
		},
		"with a slip for an input": {text: strings.Replace(branches, "if inputs.town", "if inputs.twon", 1), slips: "unbuilt " + file + ":18"},
		"with a slip for a path":   {text: strings.Replace(branches, "rooms/maps", "rooms/map", 1), slips: "names-nothing " + file + ":21"},
	} {
		r := library(t, edit{file, "", test.text}, edit{"rooms/maps/notes.yaml", "", "# Flux takes each file for manifests."})
		namespaces := lo.FlatMap(r.Deployments, func(d *Deployment, _ int) []string {
			if d.maker == nil || d.maker.declared.kind() != resourceSetKind {
				return nil
			}
			return lo.Map(d.objects, func(o *object, _ int) string { return o.Namespace() })
		})
		set := r.named(t, "ResourceSet")
		if got, slips := strings.Join(namespaces, " "), strings.Join(r.slips(), "; "); got != test.namespaces || slips != test.slips || len(set.unchecked) > 0 != test.unchecked {
			t.Errorf("%s: deploys to %q, with the slips %q, and leaves %v", name, got, slips, set.unchecked)
		}
	}
}
