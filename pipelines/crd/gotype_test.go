package crd_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/manifestfuzz/manifestfuzz/fuzz/offline"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
)

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size     uint64               `json:"size"`
		Paused   bool                 `json:"paused,omitempty"`
		Mode     string               `json:"mode"`
		Memory   resource.Quantity    `json:"memory"`
		Port     *intstr.IntOrString  `json:"port"`
		Since    metav1.Time          `json:"since"`
		Extra    runtime.RawExtension `json:"extra"`
		Rule     rule                 `json:"rule"`
		Template struct {
			metav1.ObjectMeta `json:"metadata"`
		} `json:"template"`
	} `json:"spec"`
}

type rule struct {
	All, Any []rule
	Value    any
}

const widgetSpec = `properties: {size: {type: integer, format: int32}, paused: {type: boolean}, mode: {type: string, enum: [fast]},
memory: {x-kubernetes-int-or-string: true}, port: {x-kubernetes-int-or-string: true}, since: {type: string, format: date-time},
extra: {type: object, x-kubernetes-preserve-unknown-fields: true}, rule: {x-kubernetes-preserve-unknown-fields: true},
template: {type: object, properties: {metadata: {type: object, properties: {
labels: {type: object, additionalProperties: {type: string}}, annotations: {type: object, additionalProperties: {type: string}}}}}}}`

func TestTypeSurvivesItsDefinition(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"", "", ""},
		{"paused: {type: boolean}, ", "", "high field-pruned crd.yaml:16 spec.paused"},
		{"labels:", "tags:", "high field-pruned crd.yaml:20 spec.template.metadata.labels"},
		{"object, x-kubernetes-preserve-unknown-fields: true", "object", "high field-pruned crd.yaml:19 spec.extra.example"},
		{"integer, format: int32", "string", "high type-changed crd.yaml:17 spec.size"},
	} {
		dir := folder(t, files{"crd.yaml": widgets(strings.Replace(widgetSpec, test.old, test.new, 1))})
		if got := summary(find(t, crd.Type[Widget](dir, 1))); got != test.want {
			t.Errorf("without %q: got %q, want %q", test.old, got, test.want)
		}
	}
}

func TestTypeWithoutAServerIsNoPass(t *testing.T) {
	dir := folder(t, files{"crd.yaml": widgets(widgetSpec)})
	if _, err := offline.Find(t.Context(), crd.Type[Widget](dir, 1)); err == nil || !strings.Contains(err.Error(), "nothing was checked") {
		t.Errorf("got %v", err)
	}
}

func TestSeedChoosesTheValues(t *testing.T) {
	dir := folder(t, files{"crd.yaml": widgets(widgetSpec)})
	values := func(seed int64) (texts []string) {
		output, err := crd.Type[Widget](dir, seed).Render(t.Context(), pipelines.Request{})
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range output.Files {
			texts = append(texts, file.Text)
		}
		return texts
	}
	if first := values(1); !cmp.Equal(first, values(1)) || cmp.Equal(first, values(2)) {
		t.Error("the values do not follow the seed")
	}
}

func TestTypeNeedsItsDefinition(t *testing.T) {
	dir := folder(t, files{"crd.yaml": widgets(""), "other.yaml": strings.ReplaceAll(widgets(""), "shop.", "other.")})
	for want, pipeline := range map[string]pipelines.Pipeline{
		"no definition serves the kind rule": crd.Type[rule](dir, 1),
		"is not a struct":                    crd.Type[*Widget](dir, 1),
		"several versions":                   crd.Type[Widget](dir, 1),
	} {
		if _, err := pipeline.Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
