package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

// chartWith writes a chart of one template.
func chartWith(t *testing.T, values, template string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "templates"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 0.1.0}", "values.yaml": values, "templates/a.yaml": template} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// fixOffline runs fix --write, and returns its diff and its reasons.
func fixOffline(t *testing.T, args ...string) (diff, reasons string) {
	t.Helper()
	var said bytes.Buffer
	command := exec.CommandContext(t.Context(), "manifestfuzz", append([]string{"fix", "--write", "--server", "off"}, args...)...)
	command.Stderr = &said
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &said)
	}
	return string(printed), said.String()
}

func helmObjects(t *testing.T, chart string, inputs []pipelines.Values) (all []any) {
	t.Helper()
	pipeline := helm.Chart(chart)
	for _, values := range inputs {
		output, err := pipeline.Render(t.Context(), pipelines.Request{Values: values, Exact: true})
		if err != nil {
			t.Fatal(err)
		}
		objects, err := pipelines.Decode(output)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, objects[0].Content)
	}
	return all
}

const podHead = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: c\n    image: nginx\n"

func TestFixKeepsWhatAnInputMeans(t *testing.T) {
	const password = podHead + "    env:\n    - name: PASSWORD\n      value: {{ .Values.password }}\n"
	for name, row := range map[string]struct {
		values, template string
		flags            []string
		worked           []pipelines.Values
		// edit is part of the diff, which is empty if no edit can pass.
		edit string
	}{
		"null inside text": {
			values: "password: changeme", template: podHead + "    args:\n    - \"--password={{ .Values.password }}\"\n",
			worked: []pipelines.Values{{"password": nil}, {"password": false}, {"password": int64(0)}}, edit: `join ""`,
		},
		"null in another input of the line": {
			values: "password: changeme\nport: 80", template: podHead + "    args:\n    - \"{{ required \"a password\" .Values.password }}@db:{{ .Values.port }}\"\n",
			flags: []string{"--only", "parse-error"}, worked: []pipelines.Values{{"port": nil}}, edit: `join ""`,
		},
		"a word for a number": {
			values: "maxBytes: 4096", template: podHead + "    env:\n    - name: MAX\n      value: {{ .Values.maxBytes | quote }}\n",
			worked: []pipelines.Values{{"maxBytes": "unlimited"}, {"maxBytes": nil}, {"maxBytes": true}}, edit: "float64",
		},
		"a line that would be too wide": {
			values:   "maxBytesFromOneClientCall: 100",
			template: podHead + "    env:\n    - name: MAX\n      value: {{ .Values.maxBytesFromOneClientCall | quote }}\n",
		},
		"empty for the default": {
			values: "replicas: 1", template: "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: a\nspec:\n  replicas: {{ .Values.replicas | default 2 }}\n",
			worked: []pipelines.Values{{"replicas": ""}, {"replicas": nil}, {"replicas": false}}, edit: "ternary",
		},
		"zero in a block": {
			values: "config: 'port: 80'", template: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  app.conf: |\n    {{ .Values.config }}\n",
			worked: []pipelines.Values{{"config": int64(0)}, {"config": false}, {"config": nil}}, edit: "nindent",
		},
		"the chart's own default": {values: `password: "'12345'"`, template: password, flags: []string{"--set", "password=hunter"}},
		"the own default of a chart that needs the user's values": {
			values: `password: "'12345'"`, template: password + "  hostname: {{ required \"a host\" .Values.host | quote }}\n",
			flags: []string{"--set", "password=hunter,host=db"},
		},
		"the own default where the user's value is refused": {
			values: `password: "'12345'"`, template: password + "  hostname: {{ required \"a host\" .Values.host | quote }}\n",
			flags: []string{"--set", "password=111,host=db"},
		},
		"an own default that the edit leaves alone": {
			values: "password: changeme", template: password, flags: []string{"--set", "password=hunter"},
			worked: []pipelines.Values{{}, {"password": strings.Repeat("a long phrase ", 9) + "ends"}}, edit: "| toJson",
		},
	} {
		t.Run(name, func(t *testing.T) {
			chart := chartWith(t, row.values, row.template)
			before := helmObjects(t, chart, row.worked)
			diff, reasons := fixOffline(t, append(row.flags, chart)...)
			if changes := cmp.Diff(before, helmObjects(t, chart, row.worked)); changes != "" {
				t.Errorf("%s\n%s", diff, changes)
			}
			if !strings.Contains(diff, row.edit) || row.edit == "" && (diff != "" || !strings.Contains(reasons, "left out")) {
				t.Errorf("want an edit with %q, got\n%s\n%s", row.edit, diff, reasons)
			}
		})
	}
}

func TestFixPrintsNoneOfTheUsersValues(t *testing.T) {
	// The user's quotes are part of the value, so the edit fails for inputs that the search made from the user's list.
	chart := chartWith(t, "users: []\nlogin: false", podHead+`    env:
    {{- range .Values.users }}
    {{- if .login }}
    - name: PASSWORD
      value: {{ .password }}
    {{- end }}
    {{- end }}
`)
	file := filepath.Join(t.TempDir(), "prod.yaml")
	if err := os.WriteFile(file, []byte(`users: [{password: "'Canary1'"}]`), 0o666); err != nil {
		t.Fatal(err)
	}
	diff, reasons := fixOffline(t, chart, "-f", file, "--set", "token=Canary2")
	if !strings.Contains(reasons, "left out") || strings.Contains(fmt.Sprint(diff, reasons), "Canary") {
		t.Errorf("got\n%s\n%s", diff, reasons)
	}
}
