package upgrade_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/upgrade"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func open(path string) (pipelines.Pipeline, error) {
	if _, err := os.Stat(filepath.Join(path, "kustomization.yaml")); err == nil {
		return kustomize.Dir(path), nil
	}
	return helm.Chart(path), nil
}

func options(t *testing.T, from string) search.Options {
	return search.Options{Server: envtest.Shared(t), Checks: []*check.Check{upgrade.Check}, UpgradeFrom: from, Open: open}
}

func find(t *testing.T, target string, options search.Options) *search.Result {
	t.Helper()
	pipeline, _ := open(target)
	result, err := search.Check(t.Context(), pipeline, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func replay(t *testing.T, target string, options search.Options, f properties.Finding) search.Replayed {
	t.Helper()
	replayed, err := search.Replay(t.Context(), helm.Chart(target), options, []corpus.Entry{search.Entry("", "helm", f)})
	if err != nil {
		t.Fatal(err)
	}
	return replayed[0]
}

// Each case is a fault from a public report, and its mended twin.
func TestReportedFaults(t *testing.T) {
	folders, _ := filepath.Glob("testdata/*")
	if len(folders) == 0 {
		t.Fatal("no cases")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var want struct{ Kind, Input, Object, Field string }
			data, err := os.ReadFile(filepath.Join(folder, "case.json"))
			if err != nil || json.Unmarshal(data, &want) != nil {
				t.Fatal("cannot read case.json", err)
			}
			broken, fixed, old := filepath.Join(folder, "broken"), filepath.Join(folder, "fixed"), filepath.Join(folder, "old")
			if _, err := os.Stat(old); err != nil {
				old = ""
			}
			found := find(t, broken, options(t, old)).Findings
			if len(found) != 1 {
				t.Fatalf("got %+v", found)
			}
			f, site := found[0], found[0].Sites[0]
			if string(f.Kind) != want.Kind || f.Input != want.Input || f.Severity != properties.High || !f.Confirmed || f.UpgradeFrom != old ||
				site.Object != want.Object || !strings.HasPrefix(site.Field, want.Field) || site.Line == 0 || (site.Was != nil && site.Was.Line > 0) != (old != "") {
				t.Errorf("got %+v, want %+v", f, want)
			}
			if !strings.Contains(f.Reproduce, "helm install rel ") || !strings.Contains(f.Reproduce, "helm upgrade rel ") || !strings.Contains(f.Reproduce, old) {
				t.Errorf("the command is %s", f.Reproduce)
			}
			exhaustive := options(t, old)
			exhaustive.Exhaustive = true
			if diff := cmp.Diff(found, find(t, broken, exhaustive).Findings); diff != "" {
				t.Errorf("without short cuts:\n%s", diff)
			}
			if found := find(t, fixed, options(t, old)).Findings; len(found) > 0 {
				t.Errorf("the mended twin has %+v", found)
			}
			if again := replay(t, broken, options(t, ""), f); again.Status != search.Fails || again.Finding.ID != f.ID {
				t.Errorf("the replay gave %+v", again)
			}
			if again := replay(t, fixed, options(t, ""), f); again.Status != search.Passes {
				t.Errorf("the mended twin's replay gave %+v", again)
			}
			if again := replay(t, fixed, options(t, "gone"), f); old != "" && (again.Status != search.Stale || again.Doubt == "") {
				t.Errorf("without the earlier version, the replay gave %+v", again)
			}
		})
	}
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

// chart has the given manifests. One that starts with "crds:" goes to crds/.
func chart(t *testing.T, version string, manifests []string) string {
	files := map[string]string{
		"Chart.yaml":  "{apiVersion: v2, name: shop, version: " + version + "}",
		"values.yaml": "{tag: v1, extra: false, podLabels: {}, selectorLabels: {}, dataLabels: {}, old: a, new: a, recreate: true, keepSecret: true}",
	}
	for i, manifest := range append(manifests, `{apiVersion: v1, kind: ConfigMap, metadata: {name: always}, data: {a: "{{ .Values.tag }}"}}`) {
		text, isDefinition := strings.CutPrefix(manifest, "crds:")
		files[fmt.Sprintf("%s/%d.yaml", map[bool]string{true: "crds", false: "templates"}[isDefinition], i)] = text
	}
	return folder(t, files)
}

func object(kind, name, annotations, rest string) string {
	group := map[string]string{"Job": "batch/", "Deployment": "apps/", "StatefulSet": "apps/", "CustomResourceDefinition": "apiextensions.k8s.io/"}[kind]
	return fmt.Sprintf("apiVersion: %sv1\nkind: %s\nmetadata: {name: %q, annotations: { %s }}\n%s\n", group, kind, name, annotations, rest)
}

func job(name, annotations, more string) string {
	return object("Job", name, annotations, `spec: { `+more+` template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:{{ .Values.tag }}"}]}}}`)
}

func workload(kind, name, labels, more string) string {
	return object(kind, name, "", `spec: { `+more+` selector: {matchLabels: `+labels+` }, template: {metadata: {labels: `+labels+` }, spec: {containers: [{name: a, image: a}]}}}`)
}

func withLabels(input string) string {
	return `{{ merge (dict "a" "b") .Values.` + input + ` | toJson }}`
}

func claimSpec(size string) string {
	return `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}`
}

func database(name, labels string) string {
	return workload("StatefulSet", name, `{a: b}`, `volumeClaimTemplates: [{metadata: {name: data, labels: `+labels+` }, `+claimSpec("1Gi")+`}],`)
}

func claim(name, annotations string) string {
	return object("PersistentVolumeClaim", name, annotations, claimSpec("1Gi"))
}

func secret(name, annotations, value string) string {
	return object("Secret", name, annotations, `stringData: {password: {{ `+value+` | quote }} }`)
}

func service(name string) string {
	return object("Service", name, "", `spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}`)
}

func TestSteps(t *testing.T) {
	const (
		random = `randAlphaNum 9`
		stored = `(lookup "v1" "Secret" .Release.Namespace "s")`
		keep   = `helm.sh/resource-policy: keep`
	)
	definition := object("CustomResourceDefinition", "things.example.com", "", `spec: {group: example.com, scope: Cluster, names: {kind: Thing, plural: things},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`)
	onInstall := func(manifest string) string { return "{{ if .Release.IsInstall }}\n" + manifest + "{{ end }}" }
	reads := func(input string) string { return object("ConfigMap", "c", "", `data: {a: "{{ .Values.`+input+` }}"}`) }
	trust := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}, webhooks: [{name: a.example.com,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: a}, caBundle: {{ (genCA "a" 1).Cert | b64enc }} }}]}`
	restarts := object("Deployment", "d", "", `spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}, annotations: {a: {{ `+random+` | quote }} }}, spec: {containers: [{name: a, image: a}]}}}`)
	type list = []string
	for name, test := range map[string]struct {
		old, new, want list
		major          bool
		note           string
	}{
		"a Job":                      {new: list{job("j", "", "")}, want: list{"high not-upgradable tag"}},
		"a Job that expires":         {new: list{job("j", "", "ttlSecondsAfterFinished: 9,")}, want: list{"low not-upgradable tag"}},
		"a Job for each revision":    {new: list{job("j{{ .Release.Revision }}", "", "")}},
		"a hook":                     {new: list{job("j", `helm.sh/hook: "pre-install,post-upgrade"`, "")}},
		"a hook that goes when done": {new: list{job("j", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded`, "")}},
		"a hook that stays": {
			new: list{job("j", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed`, "")}, want: list{"high not-upgradable tag"},
		},
		"pod labels in a selector":     {new: list{workload("Deployment", "d", withLabels("podLabels"), "")}, want: list{"high not-upgradable podLabels"}},
		"labels for the selector":      {new: list{workload("Deployment", "d", withLabels("selectorLabels"), "")}},
		"a switch named after labels":  {new: list{workload("Deployment", "d", `{a: {{ if .Values.legacyLabels }}b{{ else }}c{{ end }} }`, "")}},
		"labels for a claim alone":     {new: list{database("d", withLabels("dataLabels"))}},
		"a secret behind a switch":     {new: list{"{{ if .Values.extra }}\n" + secret("s", "", random) + "{{ end }}"}, want: list{"high regenerated extra"}},
		"a secret that a switch draws": {new: list{secret("s", "", `ternary (`+random+`) "a" .Values.extra`)}, want: list{"high regenerated extra"}},
		"a secret of the install":      {new: list{secret("s", "helm.sh/hook: pre-install", random)}},
		"a secret that is no draw":     {new: list{secret("s", "", ".Release.Revision")}},
		"a salted hash":                {new: list{secret("s", "", `htpasswd "a" "b"`)}},
		"a secret that is kept":        {new: list{secret("s", "", stored+` | dig "data" "password" (`+random+` | b64enc) | b64dec`)}},
		"a secret encoded twice":       {new: list{secret("s", "", stored+` | dig "data" "password" (`+random+`)`)}, want: list{"high regenerated "}},
		"a lookup that fails":          {new: list{"{{ with " + stored + " }}{{ .data.nothing | b64dec }}{{ end }}\n" + secret("s", "", `"a"`)}, want: list{"high not-upgradable "}},
		"a certificate":                {new: list{secret("s", "", `(genCA "a" 1).Key`), trust}, want: list{"medium regenerated "}},
		"a certificate that turns":     {new: list{secret("s", "", `(genCA "a" 1).Key`), trust, restarts}, want: list{"low regenerated "}},
		"a secret renewed on request": {
			new: list{secret("s", "", `ternary dict `+stored+` .Values.recreate | dig "data" "password" (`+random+` | b64enc) | b64dec`)}, want: list{"low regenerated "},
		},
		"a secret that a switch keeps": {
			new: list{secret("s", "", `ternary `+stored+` dict .Values.keepSecret | dig "data" "password" (`+random+` | b64enc) | b64dec`)}, want: list{"low regenerated keepSecret"},
		},
		"a claim of the install":    {new: list{onInstall(claim("c", "")), mounts("c")}, want: list{"high abandoned "}},
		"a claim that is kept":      {new: list{onInstall(claim("c", keep)), mounts("c")}},
		"a claim that is a hook":    {new: list{claim("c", `helm.sh/hook: "pre-install,pre-upgrade"`), mounts("c")}, want: list{"high abandoned "}},
		"a claim left behind":       {old: list{claim("a", keep)}, new: list{claim("b", keep)}, want: list{"high abandoned "}},
		"a claim that grows":        {old: list{claim("a", "")}, new: list{object("PersistentVolumeClaim", "a", "", claimSpec("2Gi"))}, want: list{"low not-upgradable "}},
		"a claim no longer mounted": {old: list{claim("a", ""), mounts("a")}, new: list{workload("Deployment", "d", `{a: b}`, "")}, want: list{"high abandoned "}},
		"a component that goes":     {old: list{database("a", "{}")}, want: list{"low abandoned "}},
		"a StatefulSet renamed":     {old: list{database("a", "{}")}, new: list{database("b", "{}")}, want: list{"high abandoned "}},
		"across a major version":    {old: list{database("a", "{}")}, new: list{database("b", "{}")}, major: true, want: list{"medium abandoned "}},
		"a Deployment renamed":      {old: list{workload("Deployment", "a", `{a: b}`, "")}, new: list{workload("Deployment", "b", `{a: c}`, "")}},
		"a node port still held":    {old: list{service("a")}, new: list{service("b")}, want: list{"high not-upgradable "}},
		"a hook joins the release":  {old: list{secret("s", "helm.sh/hook: pre-install", `"a"`)}, new: list{secret("s", "", `"a"`)}, want: list{"high not-upgradable "}},
		"out of crds/":              {old: list{"crds:" + definition}, new: list{definition}, want: list{"high not-upgradable "}},
		"into crds/":                {old: list{definition}, new: list{"crds:" + definition}, want: list{"high abandoned "}},
		"another default password":  {old: list{secret("s", "", `"a"`)}, new: list{secret("s", "", `"b"`)}, want: list{"high regenerated "}},
		"a secret renamed": {
			old: list{secret("t", "", random)}, want: list{"high regenerated "},
			new: list{secret("s", "", stored+` | dig "data" "password" (`+random+` | b64enc) | b64dec`)},
		},
		"a value renamed":          {old: list{reads("old")}, new: list{reads("new")}, want: list{"medium retired old"}},
		"a value renamed aloud":    {old: list{reads("old")}, new: list{`{{ if ne .Values.old "a" }}{{ fail "use new" }}{{ end }}` + "\n" + reads("new")}},
		"an old one that is wrong": {old: list{service("A"), claim("a", "")}, new: list{claim("b", "")}, note: "does not install"},
		"an old one of a lost API": {old: list{`{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {name: a}}`}, note: "Deployment (extensions/v1beta1)"},
	} {
		t.Run(name, func(t *testing.T) {
			from := ""
			if test.old != nil {
				from = chart(t, map[bool]string{true: "1.0.0", false: "2.0.0"}[test.major], test.old)
			}
			target := chart(t, "2.1.0", test.new)
			result := find(t, target, options(t, from))
			var got list
			for _, f := range result.Findings {
				got = append(got, fmt.Sprintf("%s %s %s", f.Severity, f.Cause, f.Input))
				if again := replay(t, target, options(t, ""), f); again.Status != search.Fails || again.Finding.ID != f.ID {
					t.Errorf("the replay gave %+v", again)
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q: %+v", got, test.want, result.Findings)
			}
			if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, test.note) || test.note == "" && strings.Contains(notes, "upgrade") {
				t.Errorf("the notes are %q", notes)
			}
		})
	}
}

func mounts(claim string) string {
	return object("Deployment", "d", "", `spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: a, image: a}], volumes: [{name: a, persistentVolumeClaim: {claimName: `+claim+`}}]}}}`)
}

func TestAChangeTakesNothingAway(t *testing.T) {
	target := folder(t, map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: shop, version: 1.0.0}",
		"values.yaml":      "annotations: {}\n  # helm.sh/hook: pre-install,pre-upgrade\n",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  {{- with .Values.annotations }}\n  annotations: {{ toJson . }}\n  {{- end }}",
	})
	if found := find(t, target, options(t, "")).Findings; len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestAChangeIsNotBlamedForWhatTheSameValuesDo(t *testing.T) {
	target := folder(t, map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: shop, version: 1.0.0}",
		"values.yaml":      "replicas: 1",
		"templates/a.yaml": secret("s", "", "randAlphaNum 9"),
		"templates/b.yaml": "{{ if gt (int .Values.replicas) 1 }}\n" + object("ServiceAccount", "a", "", "") + "{{ end }}",
	})
	options := options(t, "")
	options.Exhaustive = true
	if found := find(t, target, options).Findings; len(found) != 1 || found[0].Input != "" {
		t.Errorf("got %+v", found)
	}
}

func TestKustomizationsAreApplied(t *testing.T) {
	of := func(labels, manifest string) string {
		return folder(t, map[string]string{"a.yaml": manifest, "kustomization.yaml": "resources: [a.yaml]\nlabels: [{includeSelectors: true, pairs: " + labels + "}]"})
	}
	deployment := workload("Deployment", "d", `{a: b}`, "")
	old := of("{tier: web}", deployment)
	if found := find(t, of("{tier: web}", deployment), options(t, old)).Findings; len(found) > 0 {
		t.Errorf("the same again has %+v", found)
	}
	found := find(t, of("{tier: shop}", deployment), options(t, old)).Findings
	if len(found) != 1 || found[0].Kind != properties.UpgradeRejected || strings.Count(found[0].Reproduce, "kubectl apply --server-side") != 2 {
		t.Errorf("another selector has %+v", found)
	}
	found = find(t, of("{tier: web}", strings.Replace(job("j", "", ""), "{{ .Values.tag }}", "v1", 1)), options(t, "")).Findings
	if len(found) != 1 || found[0].Input != "images.a.newTag" {
		t.Errorf("a Job has %+v", found)
	}
}

func TestYourOwnValuesAcrossABump(t *testing.T) {
	of := func(reads string) string {
		return chart(t, "1.0.0", []string{job("j", "", ""), object("ConfigMap", "c", "", `data: {a: "`+reads+`"}`)})
	}
	old, target := of("{{ .Values.old }}{{ .Values.extra }}"), of("{{ .Values.new }}")
	for given, want := range map[string][]string{"old: hunter2hunter2": {"old"}, "tag: v2": nil} {
		mine := helm.ValuesFiles(filepath.Join(folder(t, map[string]string{"mine.yaml": given}), "mine.yaml"))
		options := options(t, old)
		options.AsGiven, options.Open = true, func(path string) (pipelines.Pipeline, error) { return helm.Chart(path, mine), nil }
		result, err := search.Check(t.Context(), helm.Chart(target, mine), options)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range result.Findings {
			got = append(got, f.Input)
		}
		if !slices.Equal(got, want) || strings.Contains(fmt.Sprintf("%+v", result.Findings), "hunter2") {
			t.Errorf("with %s, got %+v", given, result.Findings)
		}
	}
}

func TestOnlyARuleFreezesACustomField(t *testing.T) {
	for rule, want := range map[string]int{"self == oldSelf": 1, "self == self": 0} {
		definition := "crds:" + object("CustomResourceDefinition", "things.example.com", "", `spec: {group: example.com, scope: Namespaced, names: {kind: Thing, plural: things},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
    properties: {chart: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: `+rule+`}]}}}}}}}]}`)
		thing := `{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {chart: "{{ .Chart.Version }}"}}`
		if found := find(t, chart(t, "1.0.0", []string{definition, thing}), options(t, "")).Findings; len(found) != want {
			t.Errorf("%s: got %+v", rule, found)
		}
	}
}
