package helm_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

const chartYAML = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	all := files{"Chart.yaml": chartYAML}
	maps.Copy(all, f)
	dir := t.TempDir()
	for name, text := range all {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func describe(t *testing.T, p pipelines.Pipeline) *pipelines.Description {
	t.Helper()
	d, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// outcome returns the text of a rendering, or its error.
func outcome(t *testing.T, p pipelines.Pipeline, req pipelines.Request) string {
	return outcomeIn(t.Context(), p, req)
}

func outcomeIn(ctx context.Context, p pipelines.Pipeline, req pipelines.Request) string {
	output, err := p.Render(ctx, req)
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, file := range output.Files {
		text.WriteString(file.Text)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func TestRender(t *testing.T) {
	const (
		values = "n: 1\nbig: 5\nm: {a: 1, b: 2}\nhosts: [{name: a, port: 1}, {name: b}]\nword: w\n"
		schema = `{"properties": {"word": {"$ref": "#/$defs/text"}, "m": {"additionalProperties": false, "properties": {"a": {}, "b": {}, "c": {}}}},
			"$defs": {"text": {"type": "string"}}}`
	)
	type set = pipelines.Values
	for name, c := range map[string]struct {
		template string
		req      pipelines.Request
		want     string
	}{
		"release":        {"{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }}", pipelines.Request{}, "rel apps v1.34.3"},
		"number by file": {"{{ .Values.big }}", pipelines.Request{Values: set{"big": int64(1000000)}}, "1e+06"},
		"number by set":  {"{{ .Values.big }}", pipelines.Request{Values: set{"big": int64(1000000)}, Via: "set"}, "1000000"},
		"maps merge":     {"{{ .Values.m }}", pipelines.Request{Values: set{"m": map[string]any{"c": "x"}}}, "map[a:1 b:2 c:x]"},
		"nil deletes":    {"{{ .Values.m }}", pipelines.Request{Values: set{"m.a": nil}}, "map[b:2]"},
		"list item":      {"{{ .Values.hosts }}", pipelines.Request{Values: set{"hosts[0].name": "z"}}, "[map[name:z port:1] map[name:b]]"},
		"surroundings": {
			`{{ .Release.IsInstall }} {{ .Capabilities.APIVersions.Has "x/v1" }} {{ .Capabilities.KubeVersion.Minor }}`,
			pipelines.Request{Values: set{"Release.IsUpgrade": true, "Capabilities.APIVersions": []any{"x/v1"}, "Capabilities.KubeVersion": "1.29.0"}},
			"false true 29",
		},
		"documents lose their lead": {"\n  a: 1\n---\n\t b: 2\n--- c: 3", pipelines.Request{}, "\na: 1\n---\nb: 2\n--- c: 3"},
		"functions of the engine":   {`{{ toToml .Values.m | fromToml | toYamlPretty }}`, pipelines.Request{}, "a: 1\nb: 2"},
		"define in tpl": {
			`{{ define "x" }}old{{ end }}{{ include "x" . }} {{ tpl .Values.word . }} {{ include "x" . }}`,
			pipelines.Request{Values: set{"word": `{{ define "x" }}new{{ end }}{{ include "x" . }}`}}, "old new old",
		},
		"certificates": {
			`{{ $c := genSignedCert "a" nil (list "a.b") 1 (genCA "ca" 1) }}{{ trunc 15 $c.Cert | quote }}`, pipelines.Request{}, `"-----BEGIN CERT"`,
		},
		"required": {"\n{{ required `give x` .Values.x }}", pipelines.Request{}, "input refused: templates/a.yaml:2: give x"},
		"error in a helper": {
			"{{ define `h` }}\n\n{{ .Values.x.y }}{{ end }}\n{{ include `h` . }}", pipelines.Request{},
			"render: templates/a.yaml:3: at <.Values.x.y>: nil pointer evaluating interface {}.y",
		},
		"schema":       {"", pipelines.Request{Values: set{"word": true}}, "input refused: values.schema.json: word: got boolean, want string"},
		"unknown key":  {"", pipelines.Request{Values: set{"m.d": true}}, "input refused: values.schema.json: m: additional properties 'd' not allowed"},
		"loose":        {"{{ .Values.word }}", pipelines.Request{Values: set{"word": true}, Loose: true}, "true"},
		"release name": {"", pipelines.Request{Values: set{"Release.Name": ""}}, `input refused: the release name "": no name provided`},
		"endless include": {
			`{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`, pipelines.Request{},
			"input refused: templates/a.yaml: the render passed a limit: templates are nested more than 1000 deep",
		},
		"map in itself": {
			`{{ $d := dict }}{{ set $d "x" (list $d) }}`, pipelines.Request{},
			"input refused: templates/a.yaml: the render passed a limit: it puts a map inside itself",
		},
		"scope in itself": {`{{ $_ := set . "root" . }}{{ .root.Values.word }}`, pipelines.Request{}, "w"},
		"huge list": {
			`{{ range until 2000000000 }}{{ end }}`, pipelines.Request{},
			"input refused: templates/a.yaml: the render passed a limit: it makes a value above 67108864 bytes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := helm.Chart(files{"values.yaml": values, "values.schema.json": schema, "templates/a.yaml": c.template}.write(t))
			for _, c.req.Exact = range []bool{false, true} {
				if got := outcome(t, p, c.req); got != c.want {
					t.Errorf("exact %v: got %q, want %q", c.req.Exact, got, c.want)
				}
			}
		})
	}
}

func TestBadCharts(t *testing.T) {
	for want, chart := range map[string]files{
		"templates/a.yaml:2: ":          {"templates/a.yaml": "\n{{ if }}"},
		`function "env" not defined`:    {"templates/a.yaml": `{{ env "HOME" }}`},
		"cannot load values.yaml":       {"values.yaml": "a: ["},
		"values.schema.json: ":          {"values.schema.json": "{"},
		"is a library chart":            {"Chart.yaml": chartYAML + "type: library\n"},
		"; run: helm dependency build ": {"Chart.yaml": chartYAML + "dependencies: [{name: db, version: 1.0.0}]\n"},
	} {
		if _, err := helm.Chart(chart.write(t)).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestRemoteSchemaIsNotFollowed(t *testing.T) {
	// The file would refuse every value if it were read.
	other := "file://" + filepath.ToSlash(filepath.Join(files{"no.json": "false"}.write(t), "no.json"))
	p := helm.Chart(files{
		"values.schema.json": fmt.Sprintf(`{"properties": {"a": {"$ref": %q}}}`, other+"#/definitions/a"),
		"templates/a.yaml":   "{{ .Values.a }}",
	}.write(t))
	if notes := describe(t, p).Notes; len(notes) != 1 || !strings.Contains(notes[0], other) {
		t.Errorf("notes = %q", notes)
	}
	if got := outcome(t, p, pipelines.Request{Values: pipelines.Values{"a": "x"}, Exact: true}); got != "x" {
		t.Errorf("got %q", got)
	}
}

func TestArchive(t *testing.T) {
	dir := family.write(t)
	loaded, err := loader.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := chartutil.Save(loaded, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(describe(t, helm.Chart(dir)), describe(t, helm.Chart(archive)), cmpopts.IgnoreFields(pipelines.Description{}, "Installer", "MayUse", "WaysTo")); diff != "" {
		t.Error(diff)
	}
}

func TestLocate(t *testing.T) {
	p := helm.Chart(files{
		"templates/_h.tpl": "{{ define `labels` -}}\napp: shop\nrelease: {{ .Release.Name }}\n{{- end }}",
		"templates/a.yaml": "{{ $_ := include `labels` . }}\nlabels:\n  {{- include `labels` . | nindent 2 }}\n",
	}.write(t))
	for _, exact := range []bool{false, true} {
		output, err := p.Render(t.Context(), pipelines.Request{Trace: true, Exact: exact})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, origin := range output.Files[0].Locate(4, "rel") {
			got = append(got, fmt.Sprintf("%s:%d", origin.File, origin.Line))
		}
		if want := []string{"templates/a.yaml:3", "templates/_h.tpl:3"}; !slices.Equal(got, want) {
			t.Errorf("exact %v: got %v, want %v", exact, got, want)
		}
	}
}

func TestGivenValuesAndReproduce(t *testing.T) {
	t.Chdir(files{"templates/a.yaml": "{{ .Values.a }} {{ .Values.b }}", "my values.yaml": "a: file\nb: file"}.write(t))
	p := helm.Chart(".", helm.ValuesFiles("my values.yaml"), helm.Set("b=set"), helm.Namespace("shop"), helm.ReleaseName("blue"))
	if got := outcome(t, p, pipelines.Request{}); got != "file set" {
		t.Errorf("got %q", got)
	}
	const command = "helm template blue . --namespace shop --kube-version 1.34.3 --include-crds -f 'my values.yaml'"
	values := pipelines.Values{`m["a.b"]`: int64(5), "b": "it's\u0085"}
	for via, want := range map[string]string{
		"file": `printf '%s\n' '{"b":"it'"'"'s\u0085","m":{"a.b":5}}' | ` + command + " -f -",
		"set":  `printf '%s\n' '{"b":"it'"'"'s\u0085"}' | ` + command + ` --set 'm.a\.b=5' -f -`,
	} {
		if got := p.(pipelines.Reproducer).Reproduce(pipelines.Request{Values: values, Via: via}); got != want {
			t.Errorf("by %s:\n got %s\nwant %s", via, got, want)
		}
	}
}
