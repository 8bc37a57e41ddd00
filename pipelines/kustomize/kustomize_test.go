package kustomize_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

const shop = `
-- my shop/kustomization.yaml --
namespace: shop
namePrefix: eu-
commonLabels: {tier: front}
resources: [../base]
components: [../extra]
images: [{name: web, newName: example.com/web, newTag: "1.0"}]
configMapGenerator: [{name: settings, literals: [MODE="fast"], options: {disableNameSuffixHash: true}}]
-- base/kustomization.yml --
resources: [web.yaml, crd.yaml]
-- base/web.yaml --
# Only a comment.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: main
          image: web
        - name: proxy
          image: proxy:3
-- base/crd.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: carts.example.com
spec:
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          description: |
            A cart.

            # Not a comment.
          type: object
      served: true
-- extra/kustomization.yaml --
kind: Component
resources: [account.json]
-- extra/account.json --
{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "web"}}
`

func unpack(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func render(t *testing.T, p pipelines.Pipeline, req pipelines.Request) *pipelines.Output {
	t.Helper()
	output, err := p.Render(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func texts(output *pipelines.Output) []string {
	var texts []string
	for _, file := range output.Files {
		texts = append(texts, file.Text)
	}
	return texts
}

func TestDefaultsAreThoseOfAPlainBuild(t *testing.T) {
	for name, archive := range map[string]string{"LF": shop, "CRLF": strings.ReplaceAll(strings.ReplaceAll(shop, "\n", "\r\n"), " --\r\n", " --\n")} {
		dir := filepath.Join(unpack(t, archive), "my shop")
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
		if err != nil {
			t.Fatal(err)
		}
		want, err := built.AsYaml()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), strings.Join(texts(render(t, kustomize.Dir(dir), pipelines.Request{})), "---\n")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestEveryInputReachesTheOutput(t *testing.T) {
	dir := filepath.Join(unpack(t, shop), "my shop")
	p := kustomize.Dir(dir)
	description, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	// The copy in memory outlives the files.
	if err := os.RemoveAll(filepath.Dir(dir)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, in := range description.Inputs {
		got = append(got, fmt.Sprintf("%s=%v %s", in.Name, in.Default, in.Domain))
		var value any = "marker"
		if in.Types == pipelines.Integer {
			value = int64(7351)
		}
		req := pipelines.Request{Values: pipelines.Values{in.Name: value}}
		quick := texts(render(t, p, req))
		if !strings.Contains(strings.Join(quick, ""), fmt.Sprint(value)) {
			t.Errorf("%s does not show", in.Name)
		}
		req.Exact = true
		if diff := cmp.Diff(texts(render(t, p, req)), quick); diff != "" {
			t.Errorf("%s: a quick build differs:\n%s", in.Name, diff)
		}
	}
	want := []string{
		"namespace=shop namespace", "namePrefix=eu- name-prefix", "nameSuffix= name-suffix", "commonLabels.tier=front label-value",
		`commonAnnotations["example.com/note"]= annotation`, "configMapGenerator.settings.MODE=fast env-value",
		"images.web.newName=example.com/web repository", "images.web.newTag=1.0 image-tag",
		"images.proxy.newName=proxy repository", "images.proxy.newTag=3 image-tag", "replicas.web=2 count",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnInputThatReachesIntoASchemaIsNotLost(t *testing.T) {
	p := kustomize.Dir(filepath.Join(unpack(t, strings.Replace(shop, "components: [../extra]", `replacements:
  - source: {kind: Deployment, fieldPath: metadata.namespace}
    targets: [{select: {kind: CustomResourceDefinition}, options: {create: true}, fieldPaths: [spec.versions.0.schema.openAPIV3Schema.title]}]`, 1)), "my shop"))
	if got := strings.Join(texts(render(t, p, pipelines.Request{Values: pipelines.Values{"namespace": "blue"}})), ""); !strings.Contains(got, "title: blue") {
		t.Errorf("got:\n%s", got)
	}
}

func TestALiteralKeepsItsQuotes(t *testing.T) {
	p := kustomize.Dir(filepath.Join(unpack(t, shop), "my shop"))
	if got := texts(render(t, p, pipelines.Request{Values: pipelines.Values{"configMapGenerator.settings.MODE": `"a"`}})); !strings.Contains(strings.Join(got, ""), `MODE: '"a"'`) {
		t.Errorf("got %v", got)
	}
}

func TestSitesNameTheResourcesOwnFile(t *testing.T) {
	root := unpack(t, shop)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(filepath.Join(root, "my shop"), link); err != nil {
		t.Fatal(err)
	}
	output := render(t, kustomize.Dir(link), pipelines.Request{Trace: true, Values: pipelines.Values{"namePrefix": "z-"}})
	var names []string
	for _, file := range output.Files {
		names = append(names, file.Name)
	}
	if diff := cmp.Diff([]string{"../base/web.yaml", "../base/crd.yaml", "kustomization.yaml", "../extra/account.json"}, names); diff != "" {
		t.Error(diff)
	}
	line := 1 + slices.IndexFunc(strings.Split(output.Files[0].Text, "\n"), func(line string) bool { return strings.Contains(line, "proxy:3") })
	want := []pipelines.Origin{{File: "../base/web.yaml", Line: 15, Text: "          image: proxy:3"}}
	if diff := cmp.Diff(want, output.Files[0].Locate(line, "")); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCannotBeBuiltIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const patcher = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: URL/p.yaml}"
	for archive, want := range map[string]string{
		"resources: [URL/a.yaml]":                                                "a.yaml is remote",
		"bases: ['file:///no/such/repo//base']":                                  "base is remote",
		"components: [c]\n-- c/kustomization.yaml --\ncrds: [URL/c]":             "/c is remote",
		"patches: [{path: URL/p.yaml}]":                                          "p.yaml is remote",
		"secretGenerator: [{name: s, files: [k=URL/k]}]":                         "/k is remote",
		"transformers: ['" + patcher + "']":                                      "p.yaml is remote",
		"transformers: [t.yaml]\n-- t.yaml --\n" + patcher:                       "p.yaml is remote",
		"generators: ['{apiVersion: a.b/v1, kind: Maker, metadata: {name: m}}']": "Maker m is a plugin",
		"helmCharts: [{name: web}]":                                              "helmCharts needs the option Charts",
		"resources: [gone.yaml]":                                                 "gone.yaml",
		"resources: [.]":                                                         "cycle detected",
		"resourcez: []":                                                          `kustomization.yaml: invalid Kustomization: json: unknown field "resourcez"`,
		"":                                                                       "is empty",

		"transformers: [t]\n-- t/kustomization.yaml --\nresources: [t.yaml]\n-- t/t.yaml --\n" + patcher: "p.yaml is remote",
	} {
		dir := unpack(t, "-- kustomization.yaml --\n"+strings.ReplaceAll(archive, "URL", server.URL))
		if _, err := kustomize.Dir(dir).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", archive, err, want)
		}
	}
}

func TestErrorsAndRefusals(t *testing.T) {
	p := kustomize.Dir(unpack(t, `
-- kustomization.yaml --
resources: [a.yaml]
transformers: ['{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: n1}}']
configMapGenerator: [{name: sizes, literals: [N=1]}]
replacements: [{source: {name: sizes, fieldPath: data.N}, targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]
-- a.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: one}, spec: {replicas: 1}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: two}, spec: {replicas: 1}}
`))
	var failure *pipelines.Error
	if _, err := p.Render(t.Context(), pipelines.Request{Values: pipelines.Values{"configMapGenerator.sizes.N": "many"}}); !errors.As(err, &failure) || failure.Stage != pipelines.StageRender {
		t.Errorf("a word for a number gives %v", err)
	}
	for _, values := range []pipelines.Values{{"namespace": "both"}, {"namespace": int64(1)}, {"unknown": "a"}} {
		if _, err := p.Render(t.Context(), pipelines.Request{Values: values}); !errors.Is(err, pipelines.ErrRefused) {
			t.Errorf("%v gives %v", values, err)
		}
	}
}

func TestUnrestricted(t *testing.T) {
	dir := filepath.Join(unpack(t, shop+"-- loose/kustomization.yaml --\nresources: [../base/web.yaml]"), "loose")
	if _, err := kustomize.Dir(dir).Describe(); err == nil {
		t.Error("a file outside the folder was read")
	}
	if _, err := kustomize.Dir(dir, kustomize.Unrestricted()).Describe(); err != nil {
		t.Error(err)
	}
}

func TestReproduce(t *testing.T) {
	t.Chdir(unpack(t, shop))
	p := kustomize.Dir("my shop").(pipelines.Reproducer)
	const start = `(copy=$(mktemp -d) && cp -R 'my shop/../.' "$copy" && cd "$copy"/'my shop' && `
	for want, values := range map[string]pipelines.Values{
		"kustomize build 'my shop'":                                         nil,
		start + "kustomize edit set namespace -- 111 && kustomize build .)": {"namespace": "111"},
		start + `rm kustomization.yaml && printf %s '{"kind"`:               {"images.web.newTag": "1e3"},
	} {
		if got := p.Reproduce(pipelines.Request{Values: values}); !strings.HasPrefix(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
