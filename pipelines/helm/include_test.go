package helm_test

import (
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

func TestOnlyEndlessRecursionIsRefused(t *testing.T) {
	const tooDeep = "the render passed a limit: templates are nested more than "
	for body, want := range map[string]string{
		`{{ template "r" . }}`: tooDeep + "10000 deep",
		`{{ range list . }}{{ range list . }}{{ template "r" . }}{{ end }}{{ end }}`:                                     tooDeep + "1000 ranges deep",
		`{{ if mod . 100 }}{{ template "r" (add1 .) }}{{ else }}{{ include "r" (add1 .) }}{{ end }}`:                     "nested more than 10000 deep",
		`{{ if lt . 5000 }}{{ template "r" (add1 .) }}{{ else }}done{{ end }}`:                                           "done",
		`{{ range list . }}{{ if lt . 900 }}{{ template "r" (add1 .) }}{{ break }}{{ end }}done{{ end }}`:                "done",
		`{{ if . }}{{ range list }}{{ end }}{{ else }}{{ range until 20000 }}{{ template "r" 1 }}{{ end }}done{{ end }}`: "done",
	} {
		text := `{{ define "r" }}` + body + `{{ end }}{{ template "r" 0 }}`
		for name, pipeline := range map[string]pipelines.Pipeline{
			"a chart":       helm.Chart(files{"templates/a.yaml": text}.write(t)),
			"tpl":           helm.Chart(files{"templates/a.yaml": `{{ tpl (.Files.Get "a") . }}`, "a": text}.write(t)),
			"a Go template": pipelines.Template(text, nil, pipelines.WithSprig()),
		} {
			for _, exact := range []bool{false, true} {
				if got := outcome(t, pipeline, pipelines.Request{Exact: exact}); !strings.HasSuffix(got, want) {
					t.Errorf("%s in %s: got %.300q, want %q", body, name, got, want)
				}
			}
		}
	}
}
