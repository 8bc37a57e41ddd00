package fuzz_test

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var encrypted = fuzz.Holds("encrypted", func(a app, deployments []*appsv1.Deployment) error {
	if a.Spec.TLS && len(deployments[0].Spec.Template.Spec.Containers[0].Args) == 0 {
		return errors.New("the server has no flag for TLS")
	}
	return nil
})

func TestABrokenPropertyIsShrunkSavedAndReplayed(t *testing.T) {
	broken := builder(func(a app, c children) {
		if len(a.Spec.Env) > 0 {
			c.container().Args = nil
		}
	})
	p := project{T: t, dir: t.TempDir()}
	options := []fuzz.Option{encrypted, fuzz.Corpus(p.corpus()), fuzz.Cases(0)}
	if got := check(t, broken, options...).failures; len(got) != 1 || !strings.Contains(got[0], "encrypted does not hold: the server has no flag for TLS") {
		t.Fatalf("got %q", got)
	}
	if stored := p.entries(p.corpus()); len(stored) != 1 || stored[0].Kind != string(properties.PropertyFailed) || len(stored[0].Needs) != 1 {
		t.Errorf("got %+v, want one entry with two inputs", stored)
	}
	for pipeline, fails := range map[pipelines.Pipeline]bool{broken: true, builder(func(app, children) {}): false} {
		w := &witness{TB: t}
		if fuzz.Replay(w, pipeline, options...); strings.Contains(strings.Join(w.failures, ""), stillFails) != fails || !fails && len(w.failures) > 0 {
			t.Errorf("got %q", w.failures)
		}
	}
}

func TestWhatAPropertySees(t *testing.T) {
	service := pipelines.Template("apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: {{ .Port }}}]}", map[string]any{"Port": 8080})
	holdsIf := func(holds bool) error { return map[bool]error{false: errors.New("no")}[holds] }
	for name, c := range map[string]struct {
		property fuzz.Option
		want     string
	}{
		"the server's defaults": {fuzz.Holds("p", func(_ map[string]any, s []corev1.Service) error {
			return holdsIf(s[0].Spec.Ports[0].Protocol == corev1.ProtocolTCP)
		}), ""},
		"each value": {fuzz.Holds("p", func(in map[string]any, _ []*unstructured.Unstructured) error {
			return holdsIf(in["Port"].(int) > 1024)
		}), "p does not hold: no"},
		"its own panic":       {fuzz.Holds("p", func(map[string]any, []map[string]any) error { panic("oops") }), "p does not hold: panic: oops"},
		"no object":           {fuzz.Holds("p", func(map[string]any, []*appsv1.Deployment) error { return nil }), "never applied to any object"},
		"another input type":  {fuzz.Holds("p", func(app, []*corev1.Service) error { return nil }), "it takes a fuzz_test.app"},
		"a name that is none": {fuzz.Holds("", func(map[string]any, []*corev1.Service) error { return nil }), "needs a name"},
	} {
		if got := strings.Join(check(t, service, c.property).failures, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGopterFindsAndShrinksWhatNoListedValueShows(t *testing.T) {
	type params struct {
		Note string `fuzz:"text"`
	}
	notes := pipelines.Template(configMap+`data: {note: {{ toJson .Note }}}`, params{"hello"}, pipelines.WithSprig())
	noX := fuzz.Holds("no-x", func(p params, _ []*corev1.ConfigMap) error {
		return map[bool]error{true: errors.New("it has an X")}[strings.Contains(p.Note, "X")]
	})
	for cases, want := range map[int]int{0: 0, 200: 1} {
		findings, err := fuzz.Find(t.Context(), notes, noX, fuzz.Cases(cases))
		if err != nil || len(findings) != want || want == 1 && (findings[0].Value != "X" || findings[0].Severity == properties.Low) {
			t.Errorf("%d random cases: got %+v, %v", cases, findings, err)
		}
	}
}
