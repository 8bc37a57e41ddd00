package pipelines_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func folder(t *testing.T, texts map[string]string) string {
	t.Helper()
	dir, files := t.TempDir(), fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTemplateDir(t *testing.T) {
	p := pipelines.TemplateDir(folder(t, map[string]string{
		"values.yaml":           "name: db\n---\nsize: 1000000\n",
		"_names.tmpl":           `{{ define "name" }}{{ .name }}-0{{ end }}not an entry`,
		"a.yaml.tmpl":           "\ufeff" + `{{ template "name" . }} {{ .size }}`,
		"nginx.conf.tmpl":       "listen {{ .port }}",
		"more/b.tmpl":           `{{ include "nginx.conf.tmpl" . }}`,
		"other/values.yaml":     "",
		"other/c.yaml.tmpl":     "another target",
		".hidden/d.yaml.tmpl":   "hidden",
		"not-a-template.yaml":   "plain",
		"more/.swap.yaml.tmpl":  "{{",
		"more/empty.yaml.tmpl":  "",
		"more/inner.json.tmpl":  `{"apiVersion": "v1"}`,
		"more/readme.text.tmpl": "prose",
	}))
	if got := printed(t, p, setting("port", int64(80))); got != `db-0 1000000|listen 80||{"apiVersion": "v1"}` {
		t.Errorf("got %q", got)
	}
	if got := strings.Join(inputNames(t, p), " "); got != "name size port" {
		t.Errorf("the inputs are %s", got)
	}
}

func TestTemplateDirThatCannotBeRead(t *testing.T) {
	for want, dir := range map[string]string{
		"missing":                     filepath.Join(t.TempDir(), "missing"),
		"no *.tmpl file makes":        folder(t, map[string]string{"_a.tmpl": ""}),
		"a.tmpl:2: unclosed action":   folder(t, map[string]string{"a.tmpl": "\n{{ .a"}),
		"values.yaml: yaml: line 3":   folder(t, map[string]string{"a.tmpl": "", "values.yaml": "a: 1\n---\nb: c: d\n"}),
		"values.yaml: the values are": folder(t, map[string]string{"a.tmpl": "", "values.yaml": "- a"}),
	} {
		if _, err := pipelines.TemplateDir(dir).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
