package typed

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Gauge has a field that is read and never written, and so is lost on a trip through unstructured.
type Gauge struct {
	metav1.TypeMeta `json:",inline"`
	Level           level `json:"level"`
}

// A level is read in whole units, and written in hundredths.
type level struct{ hundredths int }

func (l *level) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &l.hundredths)
	l.hundredths *= 100
	return err
}

func (l level) MarshalJSON() ([]byte, error) { return json.Marshal(l.hundredths) }

func (g *Gauge) DeepCopyObject() runtime.Object { return new(*g) }

func coreScheme(t *testing.T) *runtime.Scheme {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &Gauge{})
	return scheme
}

func TestTyped(t *testing.T) {
	sigs := func(data []byte, into runtime.Object) error { return yaml.Unmarshal(data, into) }
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	const pod = "kind: Pod\nspec: {containers: [{name: a}, {name: b, %s}]}"
	for name, c := range map[string]struct {
		text  string
		typed pipelines.Typed
		want  []string
	}{
		"sound": {text: fmt.Sprintf(pod, "resources: {limits: {cpu: 0.5}}, args: []"), typed: pipelines.Typed{Decode: sigs}},
		"wrong types in a map and a list": {
			text: fmt.Sprintf(pod, "args: [a, 1]") + "\nmetadata: {labels: {a: b, example.com/c: true}}",
			want: []string{"wrong type metadata.labels[example.com/c]", "wrong type spec.containers[1].args[1]"},
		},
		"a bad quantity": {text: fmt.Sprintf(pod, "resources: {limits: {cpu: much}}"), want: []string{"wrong type spec.containers[1].resources.limits.cpu"}},
		"unknown field":  {text: fmt.Sprintf(pod, "Image: a"), want: []string{"unknown field spec.containers[1].Image"}},
		"a number that the converter wraps": {
			text: "kind: ReplicationController\nspec: {replicas: 2147483648}",
			want: []string{"wrong type spec.replicas", "mismatch spec.replicas"},
		},
		"nothing to lose":  {text: "kind: Gauge\nlevel: 0"},
		"lost on the trip": {text: "kind: Gauge\nlevel: 3", want: []string{"mismatch level"}},
		"a decoder that reads another value": {
			text: "kind: ConfigMap\ndata: {a: b}",
			typed: pipelines.Typed{Decode: func(data []byte, into runtime.Object) error {
				return sigs([]byte(strings.ReplaceAll(string(data), "b", "c")), into)
			}},
			want: []string{"mismatch data.a"},
		},
		"a decoder that fails on a spelling": {
			text: "kind: Secret\ntype: a\nimmutable: yes",
			typed: pipelines.Typed{Decode: func(data []byte, into runtime.Object) error {
				if strings.Contains(string(data), "yes") {
					return errors.New("not a boolean")
				}
				return sigs(data, into)
			}},
			// No part fails alone, since parts are handed over as JSON.
			want: []string{"mismatch "},
		},
		"a converter that panics, and names no field": {
			text: fmt.Sprintf(pod, "tty: true"),
			typed: pipelines.Typed{Convert: func(content map[string]any, into any) error {
				if strings.Contains(fmt.Sprint(content), "true") {
					panic("no booleans")
				}
				return convert(content, into)
			}},
			want: []string{"mismatch spec.containers[1].tty"},
		},
	} {
		c.typed.Scheme = coreScheme(t)
		result := Check(&c.typed, pipelines.DecodeDocument("apiVersion: v1\n" + c.text).Objects("")[0])
		var got []string
		for _, fault := range result.Faults {
			got = append(got, string(fault.Reason)+" "+fault.Field.Field())
			if len(fault.Field) > 0 && !strings.HasPrefix(fault.Message, fault.Field.Field()+": ") {
				t.Errorf("%s: %q does not start with its field", name, fault.Message)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" || !result.Known {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTypedLeavesOtherKindsAlone(t *testing.T) {
	object := pipelines.DecodeDocument("{apiVersion: example.com/v1, kind: Pod, spec: 1}").Objects("")[0]
	for _, stage := range []*pipelines.Typed{nil, {}, {Scheme: coreScheme(t)}} {
		if result := Check(stage, object); result.Known || result.Faults != nil {
			t.Errorf("got %+v", result)
		}
	}
}
