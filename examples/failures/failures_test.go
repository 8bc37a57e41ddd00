package failures

import (
	"errors"
	"strings"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// found fails the test unless the pipeline has a finding of this kind.
func found(t *testing.T, kind properties.Kind, broken pipelines.Pipeline, options ...fuzz.Option) {
	t.Helper()
	findings, err := fuzz.Find(t.Context(), broken, options...)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if f.Kind == kind && f.Confirmed && f.Severity != properties.Low {
			t.Logf("%s: %s", f.Kind, f.Message)
			return
		}
	}
	t.Errorf("no %s among %+v", kind, findings)
}

func sound(t *testing.T, mended pipelines.Pipeline, options ...fuzz.Option) {
	t.Helper()
	fuzz.Check(t, mended, append(options, fuzz.Corpus(t.TempDir()))...)
}

type install struct{ Namespace string }

func template(text string, edits ...string) pipelines.Pipeline {
	return pipelines.Template(strings.NewReplacer(edits...).Replace(text), install{Namespace: "shop"})
}

// https://github.com/karmada-io/karmada/issues/4332
func TestNumericNamespace(t *testing.T) {
	const account = `
apiVersion: v1
kind: ServiceAccount
metadata:
  name: store
  namespace: {{ .Namespace }}
`
	found(t, properties.TypeChanged, template(account))
	sound(t, template(account, `{{ .Namespace }}`, `"{{ .Namespace }}"`))
}

// https://github.com/openkruise/charts/pull/37
func TestNameBuiltFromTheNamespace(t *testing.T) {
	const manager = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: "{{ .Namespace }}-manager", namespace: "{{ .Namespace }}"}
---
apiVersion: v1
kind: Pod
metadata: {name: manager, namespace: "{{ .Namespace }}"}
spec:
  serviceAccountName: shop-manager
  containers: [{name: manager, image: registry.example.com/manager:1}]
`
	found(t, properties.DanglingReference, template(manager))
	sound(t, template(manager, `{{ .Namespace }}-manager`, `shop-manager`))
}

// https://github.com/karmada-io/karmada/pull/3750
func TestObjectLeavesTheSystemNamespace(t *testing.T) {
	const alias = `
apiVersion: v1
kind: Service
metadata:
  name: aggregator
  namespace: "{{ .Namespace }}"
spec:
  type: ExternalName
  externalName: "aggregator.{{ .Namespace }}.svc"
`
	// Only the author knows that the API server looks for the Service there.
	pinned := fuzz.Expect(properties.Expectation{Kind: "Service", Namespace: "shop"})
	found(t, properties.WrongNamespace, template(alias), pinned)
	sound(t, template(alias, `namespace: "{{ .Namespace }}"`, `namespace: shop`), pinned)
}

// https://github.com/karmada-io/karmada/issues/4507
func TestEmbeddedMetadataIsPruned(t *testing.T) {
	const workload = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: workloads.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Workload, plural: workloads}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            template:
              type: object
              properties:
                metadata: {type: object}
---
apiVersion: shop.example/v1
kind: Workload
metadata: {name: web, namespace: "{{ .Namespace }}"}
template:
  metadata:
    labels: {app: web}
`
	found(t, properties.FieldPruned, template(workload))
	sound(t, template(workload, `metadata: {type: object}`,
		`metadata: {type: object, properties: {labels: {type: object, additionalProperties: {type: string}}}}`))
}

// https://github.com/mayadata-io/d-operators/issues/186
func TestWholeNumberForAFloat(t *testing.T) {
	definition := pipelines.Template(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dials.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Dial, plural: dials}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            level: {type: number, minimum: {{ .Minimum }}}
`, struct{ Minimum float64 }{0.5})
	scheme := runtime.NewScheme()
	if err := apiextensions.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	found(t, properties.DecoderMismatch, definition, fuzz.Typed(&pipelines.Typed{Scheme: scheme, Convert: convertAsIn2020}))
	sound(t, definition, fuzz.Typed(&pipelines.Typed{Scheme: scheme}))
}

// convertAsIn2020 refuses a whole number for the float64 of a minimum, as
// apimachinery did before v0.20.0. Its error names no field either.
func convertAsIn2020(content map[string]any, into any) error {
	versions, _, _ := unstructured.NestedSlice(content, "spec", "versions")
	for _, version := range versions {
		version, _ := version.(map[string]any)
		if _, whole, _ := unstructured.NestedInt64(version, "schema", "openAPIV3Schema", "properties", "level", "minimum"); whole {
			return errors.New("cannot convert int64 to float64")
		}
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}
