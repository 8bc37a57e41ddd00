package godata

import (
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

type common struct {
	Namespace string `fuzz:"namespace"`
}

type port struct {
	Name   string
	Number uint16
}

type params struct {
	common
	Replicas *int32
	Ratio    float32
	Ports    []port
	Pair     [2]string
	Labels   map[string]string
	Extra    any
	Timeout  time.Duration
	Memory   resource.Quantity
	Target   intstr.IntOrString
	Address  net.IP
	Bundle   []byte
	Hidden   *int `fuzz:"-"`
	Callback func()
}

func pathOf(t *testing.T, name string) model.Path {
	t.Helper()
	path, err := model.ParsePath(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDescribe(t *testing.T) {
	got, _ := Describe(reflect.ValueOf(params{
		common: common{"shop"}, Ratio: 0.1, Labels: map[string]string{"example.com/team": "a"}, Extra: 3,
		Timeout: time.Minute, Memory: resource.MustParse("1Gi"), Target: intstr.FromInt32(80), Address: net.IPv4(192, 0, 2, 1), Bundle: []byte("pem"),
	}))
	want := []model.Input{
		{Name: "Namespace", Default: "shop", Types: model.String, Domain: "namespace"},
		{Name: "Replicas", Types: model.Integer},
		{Name: "Ratio", Default: 0.1, Types: model.Integer | model.Float},
		{Name: "Ports", Default: []any{}, Types: model.List},
		{Name: "Ports[*]", Types: model.Map},
		{Name: "Ports[*].Name", Types: model.String},
		{Name: "Ports[*].Number", Types: model.Integer},
		{Name: "Pair[0]", Default: "", Types: model.String},
		{Name: "Pair[1]", Default: "", Types: model.String},
		{Name: `Labels["example.com/team"]`, Default: "a", Types: model.String},
		{Name: "Extra", Default: int64(3)},
		{Name: "Timeout", Default: "1m0s", Types: model.String},
		{Name: "Memory", Default: "1Gi", Types: model.String},
		{Name: "Target", Default: int64(80), Types: model.String | model.Integer},
		{Name: "Address", Default: "192.0.2.1"},
		{Name: "Bundle", Default: "pem", Types: model.String},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSetIsReadBack(t *testing.T) {
	for name, value := range map[string]any{
		"Namespace": "111", "Replicas": int64(0), "Ratio": 0.5, "Ports[1].Number": int64(65535), "Pair[1]": "b",
		"Labels.team": "no", "Extra.deep[0]": true, "Timeout": "1h0m0s", "Memory": "100m", "Target": "http",
		"Address": "192.0.2.7", "Bundle": "a\nb", "Labels": map[string]any{"a": "b"},
		"Ports": []any{map[string]any{"Name": "web", "Number": int64(80)}},
	} {
		data, path := Clone(reflect.ValueOf(params{})), pathOf(t, name)
		if err := Set(data, path, value); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		_, document := Describe(data)
		if got, _ := path.Get(document); !cmp.Equal(got, value) {
			t.Errorf("%s = %#v, want %#v", name, got, value)
		}
	}
}

func TestSetRefusesWhatDoesNotFit(t *testing.T) {
	for name, values := range map[string][]any{
		"Namespace":       {int64(111), true, nil, []any{}},
		"Namespace.below": {"a"},
		"Replicas":        {int64(1) << 31, 1.5, "1"},
		"Ratio":           {1e300},
		"Ports[0].Number": {int64(-1), int64(65536)},
		"Ports.web":       {"a"},
		"Pair[2]":         {"c"},
		"Labels.a":        {int64(1)},
		"Timeout":         {"soon", int64(5)},
		"Memory":          {"much"},
		"Hidden":          {int64(1)},
		"Callback":        {nil},
		"Missing":         {"a"},
	} {
		for _, value := range values {
			if Set(Clone(reflect.ValueOf(params{})), pathOf(t, name), value) == nil {
				t.Errorf("%s takes %#v", name, value)
			}
		}
	}
}

func TestAnOpenValueKeepsItsGoType(t *testing.T) {
	data := Clone(reflect.ValueOf(map[string]any{"count": 1, "tag": 1, "port": port{Name: "web"}}))
	for name, value := range map[string]any{"count": int64(2), "tag": "v2", "port.Number": int64(80)} {
		if err := Set(data, pathOf(t, name), value); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(map[string]any{"count": 2, "tag": "v2", "port": port{"web", 80}}, data.Interface()); diff != "" {
		t.Error(diff)
	}
}

func TestCloneSharesOnlyHiddenFields(t *testing.T) {
	original := func() params {
		return params{Replicas: new(int32(1)), Ports: []port{{Name: "web"}}, Labels: map[string]string{"a": "b"}, Extra: map[string]any{"a": "b"}, Hidden: new(1)}
	}
	kept := original()
	clone := Clone(reflect.ValueOf(kept)).Interface().(params)
	*clone.Replicas, clone.Ports[0].Name, clone.Labels["a"], clone.Extra.(map[string]any)["a"] = 2, "x", "x", "x"
	if !reflect.DeepEqual(kept, original()) || clone.Hidden != kept.Hidden {
		t.Errorf("the original is now %+v", kept)
	}
}

func TestCyclesEnd(t *testing.T) {
	type node struct {
		Name string
		Next *node
	}
	ring := &node{Name: "a"}
	ring.Next = ring
	if clone := Clone(reflect.ValueOf(ring)).Interface().(*node); clone == ring || clone.Next != clone {
		t.Errorf("the copy of a ring is %+v", clone)
	}
	root := map[string]any{"Name": "a"}
	root["Root"] = root
	for _, data := range []any{ring, root} {
		if inputs, _ := Describe(Clone(reflect.ValueOf(data))); len(inputs) != 1 || inputs[0].Name != "Name" {
			t.Errorf("a %T has %d inputs", data, len(inputs))
		}
	}
}

func TestResolve(t *testing.T) {
	for name, want := range map[string]bool{
		"Ports[*].Name": true, "Labels.any": true, "Extra.a.b": true,
		"Ports[*].Other": false, "Hidden": false, "Callback": false, "Memory.Format": false,
	} {
		if _, got := Resolve(reflect.ValueOf(params{}), pathOf(t, name)); got != want {
			t.Errorf("Resolve(%s) = %v", name, got)
		}
	}
}
