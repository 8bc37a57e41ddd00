package gitops

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

func TestGeneratedArtifactsLeadToTheCheckout(t *testing.T) {
	for _, c := range []struct{ kind, from, to, path string }{
		{"GitRepository", "settings/**", "", "."},
		{"GitRepository", "settings/", "all/", "all/settings"},
		{"OCIRepository", "settings/", "settings/", "settings"},
	} {
		r := library(t, edit{"clusters/west/argo.yaml", "path: settings, sourceRef: {kind: GitRepository, name: flux-system}}", fmt.Sprintf(`path: %s, sourceRef: {kind: ExternalArtifact, name: part}}
---
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: parts, namespace: flux-system}
spec:
  sources: [{alias: all, kind: %s, name: flux-system}]
  artifacts: [{name: part, copy: [{from: "@all/%s", to: "@artifact/%s"}]}]`, c.path, c.kind, c.from, c.to)})
		r.named(t, "Kustomization flux-system/settings in clusters/west").made(t, "Namespace")
	}
}

func TestABuildGoesOnWithoutWhatIsRemote(t *testing.T) {
	const base = "apps/base/kustomization.yaml"
	remote := []edit{
		{base, "  - loans.yaml", "  - https://example.org/more.yaml?token=hunter2\n  - loans.yaml"},
		{base, "configMapGenerator:", "configMapGenerator:\n  - {name: board, files: [https://example.org/board.json]}"},
		{"apps/east/kustomization.yaml", "patches:", "patches:\n  - {target: {kind: Job}, patch: '- {op: add, path: /spec/suspend, value: true}'}"},
	}
	r := library(t, remote...)
	d := r.named(t, "Kustomization flux-system/loans")
	d.made(t, "Deployment")
	listed := slices.ContainsFunc(d.unchecked, func(u model.Unchecked) bool { return u.What == "example.org/more.yaml" })
	if !listed || len(d.directives) > 0 || len(r.slips()) > 0 {
		t.Errorf("unchecked: %v; directives: %v; slips: %v", d.unchecked, d.directives, r.slips())
	}
	if got := library(t, append(remote, edit{base, "- token.yaml", "- tokn.yaml"})...).slips(); !slices.Equal(got, []string{"names-nothing " + base + ":5"}) {
		t.Errorf("got %v", got)
	}
}

func TestABuildGoesOnWithoutAResourceThatIsNotThere(t *testing.T) {
	const base = "apps/base/kustomization.yaml"
	r := library(t, edit{base, "- token.yaml", "- tokn.yaml"})
	r.named(t, "HelmRelease desk/reminders in clusters/east").made(t, "ConfigMap")
	if got := r.slips(); !slices.Equal(got, []string{"names-nothing " + base + ":4"}) {
		t.Errorf("got %v", got)
	}
}

func TestAChartThatUnknownApplicationsGiveValuesIsDeployed(t *testing.T) {
	for helm, want := range map[string]bool{", helm: {values: 'host: {{ .name }}'}": true, "": false} {
		r := library(t, edit{"charts/board/Chart.yaml", "", "{apiVersion: v2, name: board, version: 1.0.0}"}, edit{"argo/boards.yaml", "", `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: boards}
spec:
  generators: [{clusters: {}}]
  template: {spec: {source: {repoURL: 'https://git.example.org/library/fleet.git', path: charts/board/` + helm + `}}}`})
		if got := r.Deploys(r.Path("charts/board/Chart.yaml")); got != want {
			t.Errorf("with %q it is deployed: %t", helm, got)
		}
	}
}

func TestThePatchesOfTheBetaVersions(t *testing.T) {
	r := library(t, edit{reminders, "    - kustomize:\n", `    - kustomize:
        patchesJson6902: [{target: {kind: ConfigMap}, patch: [{op: add, path: /data/weight, value: light}]}]
        patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: post-reminders}, data: {seal: wax}}]
`})
	made := r.named(t, "HelmRelease desk/reminders").made(t, "ConfigMap")
	if made.text("data", "weight") != "light" || made.text("data", "seal") != "wax" {
		t.Errorf("got %v", made.Content)
	}
}

func TestWhatNoClusterDeploysAmongItsAppsIsSwitchedOff(t *testing.T) {
	declaration := func(name, source string) string {
		return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
			"spec: {path: wings/%s/app, sourceRef: %s}\n", name, name, source)
	}
	const own = "{kind: GitRepository, name: flux-system}"
	edits := []edit{{"wings/loft/ks.yaml", "", declaration("loft", own)}}
	for _, name := range []string{"hall", "study", "cellar", "loft"} {
		edits = append(edits, edit{"wings/" + name + "/app/room.yaml", "", "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"})
		if name != "loft" {
			edits = append(edits, edit{"clusters/east/" + name + ".yaml", "", declaration(name, own)})
		}
	}
	r := library(t, edits...)
	for path, want := range map[string]bool{"wings/loft": true, ".old/porch": true, "wings": false, "wings/hall": false, "by-hand": false, "clusters/west": false} {
		if r.IsSwitchedOff(r.Path(path)) != want {
			t.Errorf("%s is switched off: %t", path, !want)
		}
	}
	for _, d := range r.Deployments {
		if d.IsSwitchedOff() != strings.Contains(d.Name(), "loft") {
			t.Errorf("%s is switched off: %t", d.Name(), d.IsSwitchedOff())
		}
	}
	// A source that cannot be followed may lead to any folder.
	r = library(t, append(edits, edit{"clusters/east/more.yaml", "", declaration("more", "{kind: Bucket, name: more}") +
		"---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket, metadata: {name: more, namespace: flux-system}}"})...)
	if r.IsSwitchedOff(r.Path("wings/loft")) {
		t.Error("a chain with a gap switches nothing off")
	}
}

func waiting(name, dependency string) string {
	return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {path: rooms/maps, dependsOn: [%s], targetNamespace: %s, sourceRef: {kind: GitRepository, name: flux-system}}\n", name, dependency, name)
}

func TestFoldersThatWaitForEachOtherAreOneCluster(t *testing.T) {
	north := func(other string) []edit {
		return []edit{
			{"rooms/maps/notes.yaml", "", "# none"},
			{"north/apps/kustomization.yaml", "", "resources: [a.yaml]"}, {"north/apps/a.yaml", "", waiting("shop", "{name: network}")},
			{"north/infra/kustomization.yaml", "", "resources: [a.yaml]"}, {"north/infra/a.yaml", "", waiting("network", "") + other},
		}
	}
	r := library(t, north("")...)
	if r.named(t, "Kustomization flux-system/shop").cluster != r.named(t, "Kustomization flux-system/network").cluster || len(r.slips()) > 0 {
		t.Errorf("they are judged apart, or have %v", r.slips())
	}
	// Two folders that both have the shop are two clusters.
	if got := library(t, north("---\n"+waiting("shop", ""))...).slips(); !slices.Equal(got, []string{"names-nothing north/apps/a.yaml:4"}) {
		t.Errorf("got %v", got)
	}
}

func TestAFileThatItsKustomizationLeavesOutIsSwitchedOff(t *testing.T) {
	r := library(t, edit{"apps/base/spare.yaml", "", waiting("spare", "")}, edit{"by-hand/extra.yaml", "", waiting("extra", "")})
	if !r.named(t, "Kustomization flux-system/spare").IsSwitchedOff() || r.named(t, "Kustomization flux-system/extra").IsSwitchedOff() {
		t.Error("only the file beside a deployed kustomization is switched off")
	}
}

func TestOnlyFluxLetsAChartLookThingsUp(t *testing.T) {
	r := library(t, edit{"charts/letter/templates/guard.yaml", "", `{{ if not (lookup "v1" "Namespace" "" "post") }}{{ fail "no post office" }}{{ end }}`})
	if d := r.named(t, "HelmRelease desk/reminders"); !d.release.partial || len(d.unchecked) == 0 {
		t.Errorf("the release is not listed as unchecked: %v", d.unchecked)
	}
	if r.named(t, "Application argocd/notices").release.partial {
		t.Error("Argo CD fails on it, and that is excused")
	}
}
