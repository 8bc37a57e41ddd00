package helm

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func chartWith(t *testing.T, template string) pipelines.Pipeline {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0, appVersion: v3}")},
		"templates/a.yaml": {Data: []byte(template)},
	}); err != nil {
		t.Fatal(err)
	}
	return Chart(dir)
}

func textOf(t *testing.T, chart pipelines.Pipeline, request pipelines.Request) string {
	t.Helper()
	output, err := chart.Render(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(output.Files[0].Text)
}

func TestTemplatesSeeTheirHistory(t *testing.T) {
	chart := chartWith(t, `a: {{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Chart.Version }} {{ .Chart.AppVersion }}`+
		` {{ lookup "v1" "Secret" "apps" "a" | dig "data" "k" "none" }} {{ lookup "v1" "Secret" "other" "a" | len }}`+
		` {{ lookup "v1" "Secret" "" "" | dig "items" list | len }}`)
	holding := func(value string) *pipelines.History {
		return &pipelines.History{Installs: 1, Stored: []map[string]any{{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "a", "namespace": "apps"}, "data": map[string]any{"k": value},
		}}}
	}
	for _, test := range []struct {
		request pipelines.Request
		want    string
	}{
		{pipelines.Request{}, "a: 1 false 1.0.0 v3 none 0 0"},
		{pipelines.Request{History: &pipelines.History{Installs: 1}}, "a: 2 true 1.0.0 v3 none 0 0"},
		{pipelines.Request{History: holding("x")}, "a: 2 true 1.0.0 v3 x 0 1"},
		{pipelines.Request{History: holding("y")}, "a: 2 true 1.0.0 v3 y 0 1"},
		{pipelines.Request{Values: pipelines.Values{"Chart.Version": "1.0.1", "Chart.AppVersion": "v4"}}, "a: 1 false 1.0.1 v4 none 0 0"},
		{pipelines.Request{}, "a: 1 false 1.0.0 v3 none 0 0"},
	} {
		for _, test.request.Exact = range []bool{false, true} {
			if got := textOf(t, chart, test.request); got != test.want {
				t.Errorf("%+v: got %q, want %q", test.request, got, test.want)
			}
		}
	}
}

func TestLuckChangesWhatIsGenerated(t *testing.T) {
	for _, call := range []string{`randAlphaNum 9`, `uuidv4`, `genPrivateKey "rsa"`, `(genCA "a" 1).Cert`, `(genSelfSignedCert "a" nil nil 1).Key`} {
		chart := chartWith(t, `a: {{ `+call+` | quote }}`)
		first := textOf(t, chart, pipelines.Request{})
		if textOf(t, chart, pipelines.Request{History: &pipelines.History{Luck: 1}}) == first {
			t.Errorf("%s gives the same with another luck", call)
		}
		if textOf(t, chart, pipelines.Request{History: &pipelines.History{}}) != first {
			t.Errorf("%s gives another value with the same luck", call)
		}
	}
}
