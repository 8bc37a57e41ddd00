package export_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/command/export"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tagEntry() corpus.Entry {
	return corpus.Entry{
		Version: 1, Target: "shop", Pipeline: "helm", ID: "3f9a1c07", Kind: "type-changed", Severity: "medium", Cause: "unquoted",
		Input: "image.tag", Value: "1.10", Domain: "image-tag", Needs: map[string]any{"Release.Namespace": "blue", "maxItems": int64(1000000)},
		Object: "Deployment", Field: "metadata.labels[app.kubernetes.io/version]", Want: "1.10", Got: 1.1,
	}
}

func edited(edit func(*corpus.Entry)) corpus.Entry {
	e := tagEntry()
	edit(&e)
	return e
}

func onlyFile(t *testing.T, bundle export.Bundle) (name, text string) {
	t.Helper()
	if len(bundle.Files) != 1 {
		t.Fatalf("got %d files; skipped %q", len(bundle.Files), bundle.Skipped)
	}
	name = slices.Collect(maps.Keys(bundle.Files))[0]
	return name, string(bundle.Files[name])
}

func TestJSONMatchesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("corpus.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(export.Schema)))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("corpus.json"))
	validate := func(entries ...corpus.Entry) error {
		return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(export.JSON(entries))))))
	}
	if err := errors.Join(validate(), validate(tagEntry())); err != nil {
		t.Error(err)
	}
	if validate(edited(func(e *corpus.Entry) { e.Severity = "dire" })) == nil {
		t.Error("the schema takes an unknown severity")
	}
}

func TestHelmValues(t *testing.T) {
	name, got := onlyFile(t, export.HelmValues([]corpus.Entry{tagEntry()}, nil))
	want := "# shop: type-changed of image.tag (3f9a1c07)\n# helm template rel CHART --namespace blue -f " + name +
		"\nimage:\n  tag: \"1.10\"\nmaxItems: 1000000\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHelmValuesKeepTheRestOfAList(t *testing.T) {
	entries := []corpus.Entry{edited(func(e *corpus.Entry) { e.Input, e.Needs = "hosts[0].name", nil })}
	if bundle := export.HelmValues(entries, nil); len(bundle.Files) != 0 || len(bundle.Skipped) != 1 {
		t.Errorf("without the chart, got %+v", bundle)
	}
	defaults := model.Defaults([]pipelines.Input{
		{Name: "hosts[0].name", Default: "a"}, {Name: "hosts[0].path", Default: "/"}, {Name: "password", Default: "secret"},
	})
	if _, got := onlyFile(t, export.HelmValues(entries, defaults)); !strings.HasSuffix(got, "yaml\nhosts:\n- name: \"1.10\"\n  path: /\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestNamesStayText(t *testing.T) {
	e := edited(func(e *corpus.Entry) { e.Target, e.ID = "../up\nadded: true", "../../id" })
	name, text := onlyFile(t, export.HelmValues([]corpus.Entry{e}, nil))
	if filepath.Base(name) != name || strings.Contains(text, "\nadded") {
		t.Errorf("got %s:\n%s", name, text)
	}
}

func TestHelmUnittest(t *testing.T) {
	unseen := []corpus.Entry{
		edited(func(e *corpus.Entry) { e.Value, e.Want, e.Got = "no", "no", false }),
		edited(func(e *corpus.Entry) { e.Want, e.Got = nil, nil }),
		edited(func(e *corpus.Entry) { e.Kind = "server-rejected" }),
		edited(func(e *corpus.Entry) { e.Via = "set" }),
		edited(func(e *corpus.Entry) { e.Object, e.Field = "ConfigMap", "data[config.yaml]" }),
		edited(func(e *corpus.Entry) { e.Field = "data[a,b]" }),
		edited(func(e *corpus.Entry) { e.Pipeline = "kustomize" }),
	}
	loud := corpus.Entry{Target: "shop", ID: "77", Kind: "parse-error", Input: `["a.b"]`, Value: "a: b"}
	bundle := must(export.HelmUnittest(t.Context(), append(unseen, tagEntry(), loud), nil))
	name, got := onlyFile(t, bundle)
	if !strings.HasSuffix(name, "_test.yaml") || len(bundle.Skipped) != len(unseen) {
		t.Errorf("got %s, and skipped %q", name, bundle.Skipped)
	}
	cluster, got, _ := strings.Cut(got, "suite:")
	for _, line := range []string{"- networking.k8s.io/v1\n", "- policy/v1/PodDisruptionBudget\n", "minorVersion: "} {
		if !strings.Contains(cluster, line) || strings.Contains(cluster, "v1beta1") {
			t.Errorf("want %q and no beta API in:\n%s", line, cluster)
		}
	}
	want := ` manifestfuzz findings in shop
tests:
- asserts:
  - documentSelector:
      matchMany: true
      path: $..[?(@.kind=="Deployment")].metadata.labels["app.kubernetes.io/version"]
      value: "1.10"
    exists:
      path: $..[?(@.kind=="Deployment")].metadata.labels["app.kubernetes.io/version"]
  - notEqual:
      path: $..[?(@.kind=="Deployment")].metadata.labels["app.kubernetes.io/version"]
      value: 1.1
  it: 'has no shop: type-changed of image.tag (3f9a1c07)'
  release:
    name: rel
    namespace: blue
    upgrade: false
  set:
    image:
      tag: "1.10"
    maxItems: 1000000
- asserts:
  - notFailedTemplate: {}
  it: 'has no shop: parse-error of [\"a.b\"] (77)'
  release:
    name: rel
    namespace: apps
    upgrade: false
  set:
    '[a.b]': 'a: b'
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHelmUnittestTriesEachTestOnTheChart(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {field: %s}}\n"
	typed := corpus.Entry{Target: "shop", Kind: "type-changed", Input: "x", Value: "111", Object: "Service", Field: "spec.field", Want: "111", Got: int64(111)}
	dropped := corpus.Entry{Target: "shop", Kind: "value-dropped", Input: "x", Value: int64(0), Object: "Service", Field: "spec.field", Want: int64(0), Got: int64(2)}
	loud := corpus.Entry{Target: "shop", Kind: "parse-error", Input: "x", Value: "a}"}
	bare, quoted := fmt.Sprintf(service, "{{ .Values.x }} "), fmt.Sprintf(service, "{{ quote .Values.x }} ")
	swallowing, switchedOff := fmt.Sprintf(service, "{{ default 2 .Values.x }} "), "{{ if .Values.on }}"+bare+"{{ end }}"
	for name, row := range map[string]struct {
		entry    corpus.Entry
		template string
		// assertions is 0 for an entry that is skipped.
		assertions int
	}{
		"broken":                         {typed, bare, 2},
		"mended":                         {typed, quoted, 2},
		"in a List":                      {typed, "apiVersion: v1\nkind: List\nitems:\n- " + bare, 2},
		"behind a switch of the user's":  {typed, switchedOff, 0},
		"another object has the default": {dropped, swallowing + "---\n" + fmt.Sprintf(service, "2"), 1},
		"another object has the value":   {dropped, swallowing + "---\n" + bare, 0},
		"loud and broken":                {loud, bare, 1},
		"loud and mended":                {loud, quoted, 1},
		"loud behind a switch":           {loud, switchedOff, 0},
		"loud, and refused by the chart": {loud, `{{ fail "no" }}`, 0},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{
			"Chart.yaml": {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")}, "templates/a.yaml": {Data: []byte(row.template)},
		}); err != nil {
			t.Fatal(err)
		}
		bundle := must(export.HelmUnittest(t.Context(), []corpus.Entry{row.entry}, helm.Chart(dir)))
		suite := fmt.Sprintf("%s", bundle.Files)
		if got := strings.Count(suite, "exists:") + strings.Count(suite, "- not"); got != row.assertions || (got == 0) != (len(bundle.Skipped) == 1) {
			t.Errorf("%s: got %d assertions, want %d; skipped %q", name, got, row.assertions, bundle.Skipped)
		}
	}
}

func TestGoFuzz(t *testing.T) {
	bundle := export.GoFuzz([]corpus.Entry{
		edited(func(e *corpus.Entry) { e.Value = int64(20240101) }),
		edited(func(e *corpus.Entry) { e.Value = map[string]any{"a": "b"} }),
	})
	name, got := onlyFile(t, bundle)
	if len(name) != 16 || got != "go test fuzz v1\nstring(\"image.tag\")\nstring(\"20240101\")\n" || len(bundle.Skipped) != 1 {
		t.Errorf("got %s: %q, and skipped %q", name, got, bundle.Skipped)
	}
}

func TestAppliedGivesAFileForEachShippedValue(t *testing.T) {
	bundle := export.HelmValues(must(export.Applied("image-tag", "image.tag")), nil)
	dir := filepath.Join(t.TempDir(), "new")
	if err := bundle.Write(dir); err != nil || len(must(os.ReadDir(dir))) != len(corpus.Values("image-tag")) {
		t.Errorf("wrote %d files: %v", len(bundle.Files), err)
	}
	if _, err := export.Applied("tags", "image.tag"); err == nil {
		t.Error("an unknown domain gives no error")
	}
}

func TestPromote(t *testing.T) {
	server, checkout := envtest.Shared(t), t.TempDir()
	original := must(os.ReadFile(export.CatalogFile("../../..")))
	file := export.CatalogFile(checkout)
	if _, err := export.Promote(t.Context(), server, checkout, tagEntry()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("outside a checkout, got %v", err)
	}
	if err := (export.Bundle{Files: map[string][]byte{filepath.Base(file): original}}).Write(filepath.Dir(file)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		value any
		want  error
	}{
		{"9.870", nil},
		{"9.870", export.ErrShipped},
		{"plain", export.ErrNotGeneral},
		{"not: a tag", export.ErrNotGeneral},
		{[]any{"1.10"}, export.ErrNotGeneral},
	} {
		e := edited(func(e *corpus.Entry) { e.Value = step.value })
		if _, err := export.Promote(t.Context(), server, checkout, e); !errors.Is(err, step.want) {
			t.Errorf("%#v: got %v, want %v", step.value, err, step.want)
		}
	}
	var added []string
	for line := range strings.Lines(string(must(os.ReadFile(file)))) {
		if strings.Contains(line, `"domain"`) && !bytes.Contains(original, []byte(strings.TrimRight(line, ",\n"))) {
			added = append(added, strings.TrimSpace(line))
		}
	}
	want := []string{`{"domain":"image-tag","value":"9.870","kind":"type-changed","want":"9.870","got":9.87,"silent":false}`}
	if diff := cmp.Diff(want, added); diff != "" {
		t.Error(diff)
	}
}
