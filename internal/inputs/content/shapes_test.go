package content

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

func subjectNamed(t *testing.T, name string) subject {
	t.Helper()
	path, err := model.ParsePath(name)
	if err != nil {
		t.Fatal(err)
	}
	return subject{path: path}
}

func TestShapesFitTheirTypes(t *testing.T) {
	s := subjectNamed(t, "server.extra")
	seen := map[string]bool{}
	for _, sh := range shapes().all {
		if item, _ := sh.Type.element(); sh.Type.json() == model.Map && item == "" && structs()[sh.Type] == nil {
			t.Errorf("the schema has no type %s", sh.Type)
		}
		if both := join(sh.first(s), sh.second(s)); sh.Type.misfits(both) > 0 || model.TypeOf(both) != sh.kind() {
			t.Errorf("%v is no %s", both, sh.Type)
		}
		for name := range strings.FieldsSeq(strings.ToLower(sh.Names + " " + sh.Keys)) {
			if seen[name] {
				t.Errorf("two shapes are called %s", name)
			}
			seen[name] = true
		}
	}
}

func TestMisfits(t *testing.T) {
	for text, want := range map[string]int{
		"{name: a, ports: [{containerPort: 80}]}":   0,
		"{name: a, ports: [{containerPort: '80'}]}": 1,
		"{name: a, limits: {cpu: 1}, env: {}}":      2,
		"{resources: {limits: {cpu: 1}}, env: ~}":   0,
	} {
		if got := fieldType("Container").misfits(parseShape(text)); got != want {
			t.Errorf("%s has %d misfits, want %d", text, got, want)
		}
	}
}

func TestNamesAreLegalAndDistinct(t *testing.T) {
	seen := map[string]string{}
	for _, name := range []string{
		"podLabels", "server.podLabels", "externalIPs", "3scale.labels", `["größe"]`, `["日本"]`,
		"controller.admissionWebhooks.patch.podLabels", "backend.admissionWebhooks.patch.podLabels",
	} {
		for serial := range 2 {
			st := subjectNamed(t, name).stem(serial)
			if problems := append(validation.IsDNS1035Label(st.name()), validation.IsValidPortName(st.label(portNameLength))...); len(problems) > 0 {
				t.Errorf("%s gives %s: %v", name, st.name(), problems)
			}
			if other, ok := seen[st.name()]; ok {
				t.Errorf("%s and %s both give %s", name, other, st.name())
			}
			seen[st.name()] = name
		}
	}
	if seen["pod-labels-a"] != "podLabels" {
		t.Errorf("podLabels does not give pod-labels-a: %v", seen)
	}
}
