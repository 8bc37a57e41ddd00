package search_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	chartFile = "{apiVersion: v2, name: shop, version: 1.0.0}"
	// reached gives a chart an input that shows.
	reached    = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: {{ quote .Values.a }}}\n"
	definition = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: shops.example.com}\n" +
		"spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Shop, plural: shops}\n" +
		"  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]\n"
	shop        = "---\napiVersion: example.com/v1\nkind: Shop\nmetadata: {name: shop}\n"
	doubledEnv  = pod + "      env: [{name: A, value: a}, {name: A, value: b}]\n"
	oldSchedule = "---\napiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: shop}\n"
	policy      = "---\napiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: shop}\n"
)

func onNodePort(name, port string) string {
	return "---\napiVersion: v1\nkind: Service\nmetadata: {name: " + name + "}\nspec:\n  type: NodePort\n  ports:\n    - port: 80\n      nodePort: " + port + "\n"
}

func hook(event string) string { return "  annotations: {helm.sh/hook: '" + event + "'}\n" }

func behindSwitch(text string) string { return "{{ if .Values.extra }}\n" + text + "{{ end }}\n" }

// noise returns text that no compression makes smaller than size.
func noise(size int) string {
	data := make([]byte, size)
	rand.New(rand.NewSource(1)).Read(data)
	return hex.EncodeToString(data)
}

func chartWith(t *testing.T, template string, more map[string]string) pipelines.Pipeline {
	t.Helper()
	files := map[string]string{"Chart.yaml": chartFile, "values.yaml": "a: b\nextra: false\n", "templates/all.yaml": reached + template}
	maps.Copy(files, more)
	return helm.Chart(folder(t, files))
}

func all(t *testing.T, pipeline pipelines.Pipeline) []properties.Finding {
	t.Helper()
	result, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t), Checks: ofOneInstall})
	if err != nil {
		t.Fatal(err)
	}
	return result.Findings
}

// Each row was also tried with helm install, which fails exactly where blocks is set.
func TestVerdictIsHelms(t *testing.T) {
	const none, high, low = properties.Severity(""), properties.High, properties.Low
	for _, test := range []struct {
		name, template string
		files          map[string]string
		severity       properties.Severity
		cause          properties.Cause
		blocks         bool
	}{
		{"a removed version", oldSchedule, nil, high, properties.CauseUnknownAPI, true},
		{"a removed version behind a switch", behindSwitch(oldSchedule), nil, high, properties.CauseUnknownAPI, false},
		{"a removed version for the clusters that have it", `{{ if .Capabilities.APIVersions.Has "batch/v1beta1" }}` + "\n" + oldSchedule + "{{ end }}", nil, none, "", false},
		{"a removed version for old clusters", `{{ if semverCompare "<1.21-0" .Capabilities.KubeVersion.Version }}` + "\n" + oldSchedule + "{{ end }}", nil, none, "", false},
		{"a retired kind", policy, nil, high, properties.CauseUnknownAPI, true},
		{"a switch for a retired kind", behindSwitch(policy), nil, low, properties.CauseUnknownAPI, false},
		{"a misspelt kind", strings.Replace(configMap, "ConfigMap", "Configmap", 1), nil, high, properties.CauseUnknownAPI, true},
		{"a kind that no server has", strings.Replace(configMap, "ConfigMap", "Settings", 1), nil, high, properties.CauseUnknownAPI, true},
		{"a kind from elsewhere", shop, nil, none, "", false},
		{"a deprecated kind", strings.Replace(configMap, "ConfigMap", "Endpoints", 1), nil, low, properties.CauseWarned, false},
		{"a doubled variable", doubledEnv, nil, high, properties.CauseInvalid, true},
		{"a doubled variable behind a switch", behindSwitch(doubledEnv), nil, high, properties.CauseInvalid, false},
		{"a definition beside its resource", definition + shop, nil, high, properties.CauseInstaller, true},
		{"a definition in crds/", shop, map[string]string{"crds/shop.yaml": definition}, none, "", false},
		{"a definition alone", definition, nil, none, "", false},
		{"a file in crds/ without an object", "", map[string]string{"crds/shop.yaml": "# none\n"}, high, properties.CauseInstaller, true},
		{"an empty mapping", "---\n{}\n", nil, high, properties.CauseInstaller, true},
		{"a comment and a null", "---\n# none\n---\nnull\n", nil, none, "", false},
		{"a list of null", "---\napiVersion: v1\nkind: List\nitems:\n", nil, high, properties.CauseInstaller, true},
		{"an empty list", "---\napiVersion: v1\nkind: List\nitems: []\n", nil, none, "", false},
		{"a hook with only generateName", account + "  generateName: a-\n" + hook("pre-install"), nil, high, properties.CauseInvalid, true},
		{"both names", configMap + "  generateName: a-\n", nil, high, properties.CauseInstaller, true},
		{"a hook with both names", configMap + "  generateName: a-\n" + hook("pre-install"), nil, none, "", false},
		{"a uid", configMap + "  uid: 7d1c0c3a-1111-2222-3333-444444444444\n", nil, high, properties.CauseInvalid, true},
		{"a resource version", configMap + "  resourceVersion: '12'\n", nil, none, "", false},
		{"a misspelt hook", configMap + hook("pre-instal"), nil, high, properties.CauseInstaller, false},
		{"hooks in any case", configMap + hook("Pre-Install, test-success"), nil, none, "", false},
		{"a hook of Helm 2", configMap + hook("crd-install"), nil, low, properties.CauseInstaller, false},
		{"a broken test", account + "  name: Bad_Name\n" + hook("test"), nil, high, properties.CauseInvalid, false},
		{"a node port out of range", onNodePort("a", "80"), nil, high, properties.CauseInvalid, true},
		{"a node port out of range behind a switch", behindSwitch(onNodePort("a", "80")), nil, high, properties.CauseInvalid, false},
		{"one node port twice", onNodePort("a", "30080") + onNodePort("b", "30080"), nil, high, properties.CauseInvalid, true},
		{"two node ports", onNodePort("a", "30080") + onNodePort("b", "30081"), nil, none, "", false},
		{"a release too large to keep", "", map[string]string{"files/data": noise(700_000)}, high, properties.CauseInstaller, true},
		{"a large release that packs well", "", map[string]string{"files/data": strings.Repeat("shop\n", 600_000)}, none, "", false},
		{"a kind that the cluster has", `{{ if not (.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget") }}oops{{ end }}`, nil, none, "", false},
		{"a kind that crds/ brings", `{{ if not (.Capabilities.APIVersions.Has "example.com/v1/Shop") }}oops{{ end }}`,
			map[string]string{"crds/shop.yaml": definition}, none, "", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			pipeline := chartWith(t, test.template, test.files)
			findings := slices.DeleteFunc(all(t, pipeline), func(f properties.Finding) bool { return f.Input == "a" })
			if test.severity == none && len(findings) > 0 ||
				test.severity != none && (len(findings) != 1 || findings[0].Severity != test.severity || findings[0].Cause != test.cause || !findings[0].Confirmed) {
				t.Errorf("got %+v, want %s %s", findings, test.severity, test.cause)
			}
			obstacles, _, err := search.Obstacles(t.Context(), pipeline, search.Options{Server: envtest.Shared(t)}, pipelines.Request{Exact: true})
			if err != nil || len(obstacles) > 0 != test.blocks {
				t.Errorf("%d faults block the install: %v", len(obstacles), err)
			}
		})
	}
}

func TestEachInstallerIsAskedItsOwnWay(t *testing.T) {
	const flux = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n"
	variable := account + "  name: shop-${SUFFIX:=a}\n"
	onNode := func(name, node string) string {
		return "---\napiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec: {nodeName: " + node + ", containers: [{name: a, image: a}]}\n"
	}
	for name, test := range map[string]struct {
		pipeline pipelines.Pipeline
		want     properties.Severity
	}{
		"a script fills in more":           {envsubst.Dir(folder(t, map[string]string{"a.yaml": variable + onNode("wipe-HOSTNAME", "HOSTNAME")})), properties.Low},
		"but not a slip beside it":         {envsubst.Dir(folder(t, map[string]string{"a.yaml": variable + onNode("wipe-HOSTNAME", "Node1")})), properties.High},
		"Flux does not":                    {envsubst.Dir(folder(t, map[string]string{"a.yaml": flux + variable + onNode("wipe-HOSTNAME", "a")})), properties.High},
		"Flux applies":                     {envsubst.Dir(folder(t, map[string]string{"a.yaml": flux + variable + doubledEnv})), properties.High},
		"a create only warns":              {crd.Dir(folder(t, map[string]string{"a.yaml": doubledEnv})), properties.Low},
		"a removed version in plain YAML":  {crd.Dir(folder(t, map[string]string{"a.yaml": oldSchedule})), properties.High},
		"a kubeconfig is no object":        {crd.Dir(folder(t, map[string]string{"a.yaml": configMap + "---\napiVersion: v1\nkind: Config\n"})), ""},
		"samples may share a node port":    {crd.Dir(folder(t, map[string]string{"a.yaml": onNodePort("a", "30080"), "b.yaml": onNodePort("b", "30080")})), ""},
		"the Services of one file may not": {crd.Dir(folder(t, map[string]string{"a.yaml": onNodePort("a", "30080") + onNodePort("b", "30080")})), properties.High},
	} {
		findings := slices.DeleteFunc(all(t, test.pipeline), func(f properties.Finding) bool { return f.Input != "" })
		if len(findings) > 1 || (len(findings) == 1) != (test.want != "") || len(findings) == 1 && findings[0].Severity != test.want {
			t.Errorf("%s: got %+v, want %q", name, findings, test.want)
		}
	}
}

func TestASubchartThatStopsTheInstallIsTheTargetsFault(t *testing.T) {
	for template, dependency := range map[string]string{
		account + "  name: Bad_Name\n":                        "",
		account + "  name: {{ .Values.no.such }}\n":           "",
		account + "  name: a: b\n":                            "",
		account + "  name: Bad_Name\n" + hook("test"):         "sub",
		configMap + "  namespace: {{ .Release.Namespace }}\n": "sub",
	} {
		findings := all(t, chartWith(t, "", map[string]string{
			"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/templates/a.yaml": template,
		}))
		if len(findings) == 0 || findings[0].Severity == properties.Low || findings[0].Dependency != dependency {
			t.Errorf("%s: got %+v, want the dependency %q", template, findings, dependency)
		}
	}
}

func TestSilenceMustBeEarned(t *testing.T) {
	type data struct{ Name string }
	deaf := pipelines.Func(data{"shop"}, func(data) ([]byte, error) { return []byte(configMap), nil })
	plain := func(text string) pipelines.Pipeline { return crd.Dir(folder(t, map[string]string{"a.yaml": text})) }
	online, offline := search.Options{Server: envtest.Shared(t), Checks: ofOneInstall}, search.Options{Typed: &pipelines.Typed{Scheme: scheme.Scheme}}
	for name, test := range map[string]struct {
		pipeline pipelines.Pipeline
		options  search.Options
		earned   bool
	}{
		"inputs that change nothing":   {deaf, online, false},
		"values that change nothing":   {chart(t, "a: b", configMap), online, false},
		"only a low finding":           {chart(t, "", configMap), offline, false},
		"a chart without values":       {chart(t, "", configMap), online, true},
		"plain YAML":                   {plain(configMap), online, true},
		"plain YAML without a server":  {plain(configMap), offline, false},
		"a fault that needs no server": {plain(configMap + "dta: {}\n"), offline, true},
		"kinds that the server lacks":  {plain(shop), online, false},
		"a chart without a server":     {chart(t, "a: b", reached), offline, true},
	} {
		if _, err := search.Check(t.Context(), test.pipeline, test.options); errors.Is(err, search.ErrNothingChecked) == test.earned {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReproduceWorksOnAnEmptyCluster(t *testing.T) {
	const inApps = "  namespace: {{ quote .Release.Namespace }}\n"
	for _, test := range []struct {
		template      string
		files         map[string]string
		starts, holds string
	}{
		{account + "  name: Bad_Name\n" + inApps, nil, "kubectl create namespace apps 2>/dev/null; helm template ", " | kubectl apply --server-side --dry-run=server -f -"},
		{onNodePort("a", "80"), nil, "helm install rel ", " --create-namespace"},
		{shop + "spec: 1\n", map[string]string{"crds/shop.yaml": definition}, "helm template ", "kubectl wait --for=condition=Established"},
		{`{{ if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}oops{{ end }}`, nil, "helm template ", " --api-versions apps/v1/Deployment "},
		{`{{ if not (.Capabilities.APIVersions.Has "policy/v1beta1") }}oops{{ end }}`, nil, "helm template ", " --dry-run=server | "},
	} {
		findings := all(t, chartWith(t, test.template, test.files))
		if len(findings) == 0 || !strings.HasPrefix(findings[0].Reproduce, test.starts) || !strings.Contains(findings[0].Reproduce, test.holds) {
			t.Errorf("%s: got %+v", test.template, findings)
		}
	}
}

func TestAnObjectOfARemovedAPIIsStillRead(t *testing.T) {
	const schedule = oldSchedule + "spec:\n  schedule: '@daily'\n{{ if .Values.extra }}  HERE\n{{ end }}"
	for field, want := range map[string][]properties.Kind{
		"suspend: true":     {properties.ServerRejected},
		"backoffLimit: 3":   {properties.FieldPruned, properties.ServerRejected},
		"suspend: not true": {properties.ServerRejected, properties.TypeChanged},
	} {
		var got []properties.Kind
		for _, finding := range check(t, chartWith(t, strings.Replace(schedule, "HERE", field, 1), nil), search.Options{}) {
			got = append(got, finding.Kind)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", field, got, want)
		}
	}
}

func TestAChartForOlderClustersIsToldOfOne(t *testing.T) {
	const template = reached + `{{ if semverCompare "<1.21" .Capabilities.KubeVersion.Version }}` + oldSchedule + "{{ end }}" + account + "  name: Bad_Name\n"
	chart := func(needs string, options ...helm.Option) pipelines.Pipeline {
		return helm.Chart(folder(t, map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '" + needs + "'}", "values.yaml": "a: b", "templates/a.yaml": template,
		}), options...)
	}
	result, err := search.Check(t.Context(), chart("< 1.21"), search.Options{Server: envtest.Shared(t), Checks: ofOneInstall})
	if err != nil {
		t.Fatal(err)
	}
	severities := map[string]properties.Severity{}
	for _, f := range result.Findings {
		if f.Input == "" {
			severities[f.Sites[0].Object] = f.Severity
		}
	}
	if want := (map[string]properties.Severity{"ServiceAccount": properties.High, "CronJob": properties.Low}); !maps.Equal(severities, want) ||
		!strings.Contains(fmt.Sprint(result.Notes), "told of 1.20.0") {
		t.Errorf("got %v, and the notes %q", severities, result.Notes)
	}
	for name, pipeline := range map[string]pipelines.Pipeline{"a newer one": chart("> 1.99"), "the user's own": chart("< 1.21", helm.KubeVersion(envtest.DefaultVersion))} {
		if _, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t)}); err == nil || !strings.Contains(err.Error(), "--kube-version") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
