package crd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type files map[string]string

func folder(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// widgets returns a definition in which the schema of spec starts on line 17.
func widgets(spec string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            {type: object, ` + strings.ReplaceAll(spec, "\n", "\n            ") + "}\n"
}

func widget(spec string) string {
	return "apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n  " + spec + "\n"
}

func manifest(kind, rest string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: a}\n" + rest + "\n"
}

func find(t *testing.T, pipeline pipelines.Pipeline) []properties.Finding {
	t.Helper()
	findings, err := fuzz.Find(t.Context(), pipeline)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func summary(findings []properties.Finding) string {
	var lines []string
	for _, f := range findings {
		for _, site := range f.Sites {
			lines = append(lines, fmt.Sprintf("%s %s %s:%d %s", f.Severity, f.Kind, site.File, site.Line, site.Field))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestDefinitionsWithoutSamples(t *testing.T) {
	template := func(metadata string) string {
		return "properties: {template: {type: object, properties: {\nmetadata: {type: object, " + metadata + "}}}}"
	}
	for name, test := range map[string]struct{ spec, want string }{
		"bare metadata":     {template(""), "high field-pruned crd.yaml:18 spec.template.metadata.labels"},
		"declared metadata": {template("properties: {name: {type: string}}"), ""},
		"open metadata":     {template("x-kubernetes-preserve-unknown-fields: true"), ""},
		"embedded resource": {"properties: {template: {type: object, x-kubernetes-embedded-resource: true, properties: {metadata: {type: object}}}}", ""},
		"forbidden by a rule": {
			template("") + `, x-kubernetes-validations: [{rule: "!has(self.template)"}]`,
			"low field-pruned crd.yaml:18 spec.template.metadata.labels",
		},
		"in a list": {
			"properties: {claimTemplates: {type: array, items: {type: object, properties: {metadata: {type: object}}}}}",
			"high field-pruned crd.yaml:17 spec.claimTemplates[0].metadata.labels",
		},
		"bare options":         {"properties: {options: {type: object}}", "low field-pruned crd.yaml:17 spec.options.example"},
		"marker":               {"properties: {selfSigned: {type: object}}", ""},
		"required, undeclared": {"required: [size], properties: {sise: {type: integer}}", "high field-pruned crd.yaml:16 spec.size"},
		"refused by a rule":    {`properties: {size: {type: integer, x-kubernetes-validations: [{rule: "self == 77"}]}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summary(find(t, crd.Dir(folder(t, files{"crd.yaml": widgets(test.spec)})))); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestSamples(t *testing.T) {
	definition := widgets("properties: {size: {type: integer}, limit: {type: string, default: 1Gi}, cap: {type: string, default: 1Gi, nullable: true}}")
	for spec, want := range map[string]string{
		"size: 1":     "",
		"sise: 1":     "high field-pruned samples/w.yaml:5 spec.sise",
		`size: "1"`:   "high type-changed samples/w.yaml:5 spec.size",
		"limit: null": "high value-dropped samples/w.yaml:5 spec.limit",
		"cap: null":   "",
		"size: null":  "",
	} {
		findings := find(t, crd.Dir(folder(t, files{"crd.yaml": definition, "samples/w.yaml": widget(spec)})))
		if got := summary(findings); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
		for _, f := range findings {
			if f.Kind == properties.FieldPruned && !strings.Contains(f.Server, "Warn: accepted, and the field dropped; server-side apply: refused") {
				t.Errorf("the modes are not told apart: %s", f.Server)
			}
		}
	}
}

func TestUnfinishedManifestsRankLow(t *testing.T) {
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: 2}\n"
	for _, test := range []struct {
		name, text string
		want       properties.Severity
	}{
		{"a.yaml", manifest("Secret", "data: {key: <base64 of the key>}"), properties.Low},
		{"a.yaml", manifest("Secret", "data: {key: not!base64, other: aGk=}\nstringData: {url: '${HOST}'}"), properties.High},
		{"a.yaml", manifest("Service", "spec: {ports: [{port: __PORT__}]}"), properties.Low},
		{"a.yaml", manifest("Service", "spec: {ports: [{port: {PORT}}]}"), properties.Low},
		{"a.yaml", manifest("Service", "spec: {ports: [{port: http}]}"), properties.High},
		{"invalid-port.yaml", manifest("Service", "spec: {ports: [{port: http}]}"), properties.Low},
		{"a.yaml", manifest("ResourceQuota", "spec: {hard: {memory: $MEMORY}}"), properties.Low},
		{"a.yaml", manifest("ResourceQuota", "spec: {hard: {memory: 1GB}}"), properties.High},
		{"a.yaml", deployment, properties.Low},
		{"a.yaml", "apiVersion: tool.example/v1\nkind: Component\nmetadata: {name: a, title: A}\n---\n" + manifest("Secret", ""), properties.Low},
		{"a.yaml", "apiVersion: tool.example/v1\nkind: Component\nmetadata: {name: a, namespace: 111}", properties.High},
		{"a.yaml", manifest("ConfigMap", "data:\n\ta: b"), properties.High},
		{"a.yaml", strings.Replace(manifest("ConfigMap", ""), "apiVersion", "apiversion", 1) + "---\n" + manifest("Secret", ""), properties.High},
	} {
		if findings := find(t, crd.Dir(folder(t, files{test.name: test.text}))); len(findings) == 0 || findings[0].Severity != test.want {
			t.Errorf("%s: want %s for\n%s\ngot %s", test.name, test.want, test.text, summary(findings))
		}
	}
}

func TestWhatIsRead(t *testing.T) {
	plain := manifest("ConfigMap", "")
	pipeline := crd.Dir(folder(t, files{
		"a.yaml":                    "\ufeff# a comment\r\n---\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"b/c.json":                  `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}}]}`,
		"dispatcher.yml":            plain + "data: {rule: '{{ $value }}'}",
		"mixed.yaml":                plain + "data: {ca: {{ca}}}\n---\n" + plain,
		"notes.txt":                 plain,
		"values.yaml":               "apiVersion: v1\nreplicas: 1",
		"kind.yaml":                 "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster",
		"plugin.yaml":               "apiVersion: a/v1\nkind: B\nmetadata: {name: c, annotations: {config.kubernetes.io/local-config: 'true'}}",
		"patches/a.yaml":            plain,
		"remove.yaml":               plain + "$patch: delete",
		".hidden/a.yaml":            plain,
		"chart/Chart.yaml":          "",
		"chart/a.yaml":              plain,
		"overlay/kustomization.yml": "",
		"overlay/a.yaml":            plain,
	}))
	output, err := pipeline.Render(t.Context(), pipelines.Request{})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range output.Files {
		names = append(names, file.Name)
	}
	if diff := cmp.Diff([]string{"a.yaml", "b/c.json", "dispatcher.yml", "mixed.yaml"}, names); diff != "" {
		t.Error(diff)
	}
	description, err := pipeline.Describe()
	if err != nil {
		t.Fatal(err)
	}
	if notes := description.Notes; len(notes) != 2 || !strings.HasSuffix(notes[0], "patches/a.yaml, remove.yaml") || !strings.HasSuffix(notes[1], "mixed.yaml") {
		t.Errorf("notes: %q", notes)
	}
}

func TestNothingToCheck(t *testing.T) {
	dir := folder(t, files{"values.yaml": "replicas: 1", "patch.yaml": manifest("ConfigMap", "")})
	for path, want := range map[string]string{dir: "patches went unchecked", dir + "/values.yaml": "no Kubernetes manifest", dir + "/gone": "gone"} {
		if _, err := crd.Dir(path).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	content := files{
		"a/conversion.yaml":       "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.shop.example}\nspec: {conversion: {}}",
		"base/kustomization.yaml": "resources: [crd.yaml]",
		"base/crd.yaml":           widget("size: 1") + "---\n" + widgets(""),
		"broken-sample.yaml":      widget("size: ["),
	}
	definitions, err := crd.Definitions(folder(t, content))
	if err != nil || len(definitions) != 1 || definitions[0]["spec"].(map[string]any)["group"] != "shop.example" {
		t.Errorf("got %v, %v", definitions, err)
	}
	content["damaged.yaml"] = widgets("") + "\t- a"
	if _, err := crd.Definitions(folder(t, content)); err == nil || !strings.Contains(err.Error(), "damaged.yaml:1") {
		t.Errorf("a damaged definition: got %v", err)
	}
}

func TestGeneratedResourcesAreLegal(t *testing.T) {
	dir := folder(t, files{"crd.yaml": widgets(`required: [code, ports, source, mode], properties: {
  code: {type: string, pattern: '^[A-Z]{2}-\d+$', minLength: 6, maxLength: 9},
  name: {type: string, minLength: 7, maxLength: 20}, at: {type: string, format: date-time},
  mode: {type: string, enum: [fast, "no"], default: "no"}, note: {type: string, nullable: true},
  size: {type: integer, minimum: 3, maximum: 20, exclusiveMaximum: true, multipleOf: 5},
  ratio: {type: number, minimum: 0, maximum: 0.2, exclusiveMinimum: true}, debt: {type: integer, maximum: -4},
  memory: {x-kubernetes-int-or-string: true, pattern: '^[0-9]+[MG]i$'},
  ports: {type: array, minItems: 2, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port],
    items: {type: object, required: [port], properties: {port: {type: integer, minimum: 1}}}},
  tags: {type: object, minProperties: 2, additionalProperties: {type: boolean}},
  object: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true},
  source: {type: object, oneOf: [{required: [git]}, {required: [options]}], properties: {git: {type: string}, options: {type: object}}}}`)})
	output, err := crd.Dir(dir).Render(t.Context(), pipelines.Request{})
	if err != nil {
		t.Fatal(err)
	}
	objects, err := pipelines.Decode(output)
	if err != nil || len(objects) != 4 {
		t.Fatalf("got %d objects, want the definition, two bounds and a probe: %v", len(objects), err)
	}
	server, release, err := envtest.Shared(t).Define(t.Context(), []map[string]any{objects[0].Content})
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	var got []string
	for _, object := range objects[1:] {
		if verdict, err := server.Submit(t.Context(), object.Content, properties.Warn); err != nil || !verdict.Accepted() || verdict.Unserved {
			t.Errorf("%s: %+v, %v", object.Document.Text, verdict, err)
		}
		spec := object.Content["spec"].(map[string]any)
		got = append(got, fmt.Sprintln(len(spec), spec["size"], spec["mode"], spec["note"], spec["source"]))
	}
	want := []string{"13 5 fast aaaa map[git:aaaa]\n", "13 15 no <nil> map[git:aaaa]\n", "4 <nil> fast <nil> map[options:map[example:value]]\n"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
