package recorder_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/recorder"
)

type params struct{ Namespace string }

var shop = params{Namespace: "shop"}

func parse(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Error(err)
	}
	return object
}

// expect renders twice, since each call must start with an empty store.
func expect(t *testing.T, pipeline pipelines.Pipeline, texts ...string) {
	t.Helper()
	for range 2 {
		output, err := pipeline.Render(t.Context(), pipelines.Request{Values: pipelines.Values{"Namespace": "111"}})
		if err != nil {
			t.Fatal(err)
		}
		var want, got []map[string]any
		for _, text := range texts {
			want = append(want, parse(t, text))
		}
		for _, part := range pipelines.Split(output.Files[0].Text) {
			got = append(got, parse(t, part.Text))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func configMap(name string, data ...string) *corev1.ConfigMap {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}, Data: map[string]string{}}
	for _, key := range data {
		object.Data[key] = "1"
	}
	return object
}

func errorOf[T any](_ T, err error) error { return err }

func TestEveryWayToWrite(t *testing.T) {
	ctx := t.Context()
	expect(t, recorder.Clientset(shop, func(c kubernetes.Interface, p params) error {
		maps := c.CoreV1().ConfigMaps(p.Namespace)
		patch := func(kind types.PatchType, text string) error {
			return errorOf(maps.Patch(ctx, "a", kind, []byte(text), metav1.PatchOptions{}))
		}
		apply := func(name string) error {
			return errorOf(maps.Apply(ctx, applycorev1.ConfigMap(name, p.Namespace).WithData(map[string]string{"applied": "1"}), metav1.ApplyOptions{FieldManager: "m"}))
		}
		return errors.Join(
			errorOf(maps.Create(ctx, configMap("gone"), metav1.CreateOptions{})),
			errorOf(maps.Create(ctx, configMap("dry"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})),
			errorOf(maps.Create(ctx, configMap("a", "created"), metav1.CreateOptions{})),
			errorOf(maps.Update(ctx, configMap("a", "updated"), metav1.UpdateOptions{})),
			patch(types.MergePatchType, `{"data": {"merged": "1"}}`),
			patch(types.StrategicMergePatchType, `{"data": {"strategic": "1"}}`),
			patch(types.JSONPatchType, `[{"op": "add", "path": "/data/added", "value": "1"}]`),
			apply("a"), apply("b"),
			maps.Delete(ctx, "gone", metav1.DeleteOptions{}),
		)
	}),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: "111", labels: {name: a}},
		  data: {updated: "1", merged: "1", strategic: "1", added: "1", applied: "1"}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: "111"}, data: {applied: "1"}}`)
}

func TestReadsSeeWhatWasWritten(t *testing.T) {
	ctx := t.Context()
	expect(t, recorder.Clientset(shop, func(c kubernetes.Interface, p params) error {
		maps := c.CoreV1().ConfigMaps(p.Namespace)
		if err := errorOf(maps.Get(ctx, "a", metav1.GetOptions{})); !apierrors.IsNotFound(err) {
			t.Errorf("get before create: %v", err)
		}
		if err := errorOf(maps.Create(ctx, configMap("a"), metav1.CreateOptions{})); err != nil {
			return err
		}
		if err := errorOf(maps.Create(ctx, configMap("a"), metav1.CreateOptions{})); !apierrors.IsAlreadyExists(err) {
			t.Errorf("second create: %v", err)
		}
		for _, test := range []struct {
			namespace, selector string
			want                int
		}{{p.Namespace, "name=a", 1}, {"", "", 1}, {p.Namespace, "name=b", 0}, {"other", "", 0}} {
			if list, err := c.CoreV1().ConfigMaps(test.namespace).List(ctx, metav1.ListOptions{LabelSelector: test.selector}); err != nil || len(list.Items) != test.want {
				t.Errorf("list %v: %v, %v", test, list, err)
			}
		}
		got, err := maps.Get(ctx, "a", metav1.GetOptions{})
		if err != nil || got.UID == "" {
			return fmt.Errorf("got %v: %w", got, err)
		}
		return errorOf(maps.Update(ctx, got, metav1.UpdateOptions{}))
	}), `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: "111", labels: {name: a}}}`)
}

func TestClientsThatUseDiscoveryAndProtobuf(t *testing.T) {
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.shop.example},
	  spec: {group: shop.example, scope: Namespaced, names: {kind: Mouse, plural: mice}, versions: [{name: v1}]}}`
	const mouse = `{apiVersion: shop.example/v1, kind: Mouse, metadata: {generateName: m-, namespace: "111"}}`
	expect(t, recorder.Config(shop, func(config *rest.Config, p params) error {
		config.ContentType = runtime.ContentTypeProtobuf
		c, err := client.New(config, client.Options{})
		if err != nil {
			return err
		}
		return errors.Join(
			c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}),
			c.Create(t.Context(), &unstructured.Unstructured{Object: parse(t, definition)}),
			c.Create(t.Context(), &unstructured.Unstructured{Object: parse(t, mouse)}),
		)
	}), `{apiVersion: v1, kind: Namespace, metadata: {name: "111"}, spec: {}, status: {}}`, definition, mouse)
}

func TestRefusalsFailTheRendering(t *testing.T) {
	ctx := t.Context()
	elsewhere := configMap("a")
	elsewhere.Namespace = "other"
	for want, write := range map[string]func(kubernetes.Interface) error{
		"not that of the request": func(c kubernetes.Interface) error {
			return errorOf(c.CoreV1().ConfigMaps("shop").Create(ctx, elsewhere, metav1.CreateOptions{}))
		},
		"namespace": func(c kubernetes.Interface) error {
			return errorOf(c.CoreV1().ConfigMaps("").Create(ctx, configMap("a"), metav1.CreateOptions{}))
		},
		"not found": func(c kubernetes.Interface) error {
			return errorOf(c.CoreV1().ConfigMaps("shop").Update(ctx, configMap("a"), metav1.UpdateOptions{}))
		},
		"no watches": func(c kubernetes.Interface) error {
			return errorOf(c.CoreV1().Pods("shop").Watch(ctx, metav1.ListOptions{}))
		},
	} {
		_, err := recorder.Clientset(shop, func(c kubernetes.Interface, _ params) error { return write(c) }).Render(ctx, pipelines.Request{})
		if failure, ok := errors.AsType[*pipelines.Error](err); !ok || !strings.Contains(failure.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
