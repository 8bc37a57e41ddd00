package pipelines_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestFuncOutcomes(t *testing.T) {
	p := pipelines.Func(&store{}, func(s *store) ([]byte, error) {
		switch s.Name {
		case "refuse":
			return nil, pipelines.Refuse("no %s", s.Name)
		case "fail":
			return nil, errors.New("broken")
		case "panic":
			panic("broken")
		case "exit":
			runtime.Goexit()
		case "huge":
			return make([]byte, userfile.MaxOutput+1), nil
		}
		return nil, nil
	})
	for name, want := range map[string]string{"db": "output", "refuse": "refusal", "fail": "failure", "panic": "failure", "exit": "failure", "huge": "refusal"} {
		if got := outcome(p.Render(t.Context(), setting("Name", name))); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestFuncMayChangeItsData(t *testing.T) {
	p := pipelines.Func(store{Labels: map[string]string{"a": "x"}}, func(s store) ([]byte, error) {
		s.Labels["a"] += "y"
		return []byte(s.Labels["a"]), nil
	})
	for range 2 {
		if got := printed(t, p, pipelines.Request{}); got != "xy" {
			t.Errorf("got %q", got)
		}
	}
}

func TestFuncThatHangsIsLeftBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := pipelines.Func(store{}, func(store) ([]byte, error) {
		cancel()
		<-t.Context().Done()
		return nil, nil
	}).Render(ctx, pipelines.Request{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func objectsOf[O any](scheme *kruntime.Scheme, objects ...O) pipelines.Pipeline {
	return pipelines.Objects(store{}, func(store) ([]O, error) { return objects, nil }, pipelines.WithScheme(scheme))
}

func TestObjects(t *testing.T) {
	// YAML refuses or folds some characters that JSON leaves as they are.
	const text = "<a>\u007f\u0085\u2028\ufffe\U0001F600"
	typed := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Data: map[string]string{"key": text}}
	plain := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"key": text}}
	scheme := kruntime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	for name, p := range map[string]pipelines.Pipeline{
		"values":       objectsOf(scheme, typed, typed),
		"pointers":     objectsOf(scheme, &typed, nil, &typed),
		"interfaces":   objectsOf[kruntime.Object](scheme, &typed, &unstructured.Unstructured{Object: plain}),
		"unstructured": objectsOf(nil, unstructured.Unstructured{Object: plain}, unstructured.Unstructured{Object: plain}),
		"maps":         objectsOf(nil, plain, plain),
		"mixed":        objectsOf[any](scheme, typed, unstructured.Unstructured{Object: plain}),
	} {
		objects, err := pipelines.Decode(&pipelines.Output{Files: []pipelines.File{{Text: printed(t, p, pipelines.Request{})}}})
		if err != nil || len(objects) != 2 {
			t.Errorf("%s: %d objects, %v", name, len(objects), err)
		}
		for _, object := range objects {
			if got, _ := (pipelines.Path{}).Key("data").Key("key").Get(object.Content); object.Kind() != "ConfigMap" || got != text {
				t.Errorf("%s: %+q", name, object.Content)
			}
		}
	}
	if got := outcome(objectsOf(nil, typed).Render(t.Context(), pipelines.Request{})); got != "harness" || typed.Kind != "" {
		t.Errorf("an object with no kind and no scheme gives: %s", got)
	}
}
