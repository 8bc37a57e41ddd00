package helm_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

func inputsOf(t *testing.T, chart files) map[string]pipelines.Input {
	inputs := map[string]pipelines.Input{}
	for _, in := range describe(t, helm.Chart(chart.write(t))).Inputs {
		inputs[in.Name] = in
	}
	return inputs
}

func TestSubcharts(t *testing.T) {
	inputs := inputsOf(t, family)
	for name, want := range map[string]any{"main.size": int64(2), "spare.size": int64(1), "global.tier": "low", "imported.port": int64(5)} {
		if got := inputs[name].Default; got != want {
			t.Errorf("%s defaults to %#v, want %#v", name, got, want)
		}
	}
	if _, ok := inputs["main.global.region"]; ok || inputs["tags.extra"].Uses&model.Tested == 0 {
		t.Errorf("a global is listed twice, or a tag is not tested: %+v", inputs["tags.extra"])
	}
	p := helm.Chart(family.write(t))
	d := describe(t, p)
	var switches []string
	for _, b := range d.Branches {
		if b.File == "charts/db/templates/a.yaml" {
			switches = append(switches, b.Ways[0][0].Input)
		}
	}
	if slices.Sort(switches); !slices.Equal(switches, []string{"main.enabled", "tags.extra"}) {
		t.Errorf("the subchart's branches need %v", switches)
	}
	want := []pipelines.Values{{"image.tag": "two", "ports": []any{map[string]any{"name": "api", "port": int64(80)}}}}
	if diff := cmp.Diff(want, d.Starts); diff != "" {
		t.Error(diff)
	}
	output, err := p.Render(t.Context(), pipelines.Request{})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range output.Files {
		if strings.HasPrefix(file.Name, "charts/") != (file.Dependency != "") || file.Dependency == "spare" && file.Text != "" {
			t.Errorf("file %+v", file)
		}
	}
}

func TestSchemaInputs(t *testing.T) {
	inputs := inputsOf(t, files{"values.yaml": "mode: a\n", "values.schema.json": `{
		"properties": {
			"mode": {"enum": ["a", "b"], "description": "How."},
			"hosts": {"type": "array", "items": {"$ref": "#/$defs/host"}}},
		"$defs": {"host": {"properties": {
			"port": {"oneOf": [{"type": "integer"}, {"type": "string"}], "examples": [80]},
			"next": {"$ref": "#/$defs/host"}}}}}`})
	for _, want := range []pipelines.Input{
		{Name: "mode", Default: "a", Enum: []any{"a", "b"}, Doc: "How.", Origin: pipelines.Origin{File: "values.yaml", Line: 1, Text: "mode: a"}},
		{Name: "hosts", Types: pipelines.List},
		{Name: "hosts[*].port", Types: pipelines.Integer | pipelines.String, Examples: []any{int64(80)}},
	} {
		if diff := cmp.Diff(want, inputs[want.Name]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestExamplesInComments(t *testing.T) {
	for name, c := range map[string]struct{ values, want string }{
		"indented below":           {"x: {}\n  # We advise:\n  # limits:\n  #   cpu: 1\n\ny: 1", `[{"limits":{"cpu":1}}]`},
		"flush below":              {"x: []\n# - name: a\n#   port: 1\n# -- The next\ny: 1", `[[{"name":"a","port":1}]]`},
		"under its key above":      {"w: {}\n# Like so:\n# x:\n#   a: b\nx: {}", `[{"a":"b"}]`},
		"announced above":          {"w: 1\n\n# For example:\n#  - a b\nx: []", `[["a b"]]`},
		"absent sibling":           {"w: {}\n# x: 30s\ny: 1", `["30s"]`},
		"in prose":                 {"# A period, e.g. `30s`\nx: ''", `["30s"]`},
		"a list under {}":          {"x: {}\n# - name: a\n\ny: 1", `[[{"name":"a"}]]`},
		"before the next key's --": {"w: []\n# Example:\n# - name: a\n# -- The hosts\nx: []", `null`},
		"link":                     {"x: {}\n# Ref: https://example.com\n\ny: 1", `null`},
		"points":                   {"# It can:\n# - do one thing\nx: []", `null`},
		"the next key's":           {"x: []\n# Hosts to serve.\n# - a.example.com\nz: []", `null`},
		"the last key's":           {"w: {}\n# - name: a\nx: []", `null`},
		"after a filled key":       {"w: 1\n# - name: a\nx: []", `[[{"name":"a"}]]`},
		"in the block above":       {"w:\n  a: 1\n  # Or from a Secret:\n  # a:\n  #   name: b\n  # c:\n  #   name: d\nx: {}", `null`},
		"after a block":            {"w:\n  a: 1\n# For example:\n# - name: a\nx: []", `[[{"name":"a"}]]`},
		"annotation":               {"w: 1\n# @schema\n# type: object\n# @schema\nx: {}", `null`},
		"inside a text":            {"w: |\n  # x: 1\nx:", `null`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, values := range []string{c.values, "\ufeff" + strings.ReplaceAll(c.values, "\n", "\r\n")} {
				got, err := json.Marshal(inputsOf(t, files{"values.yaml": values, "templates/a.yaml": "{{ toYaml .Values.x }}"})["x"].Examples)
				if err != nil || string(got) != c.want {
					t.Errorf("%q: got %s, want %s", values, got, c.want)
				}
			}
		})
	}
}

func TestInputsInFiles(t *testing.T) {
	if _, ok := inputsOf(t, family)["app"]; !ok {
		t.Error("the input that only conf/app.conf reads is not listed")
	}
}

func TestDoc(t *testing.T) {
	inputs := inputsOf(t, files{"values.yaml": "# Stray.\n\n# -- The port\n# to serve.\nport: 1 # Above zero.\n"})
	if got := inputs["port"].Doc; got != "The port to serve. Above zero." {
		t.Errorf("got %q", got)
	}
}

func TestALibrarysCopyOfAnInputIsBorrowed(t *testing.T) {
	for chartType, want := range map[string][]string{"library": {"base.port"}, "application": nil} {
		p := helm.Chart(files{
			"Chart.yaml":              chartYAML + "dependencies: [{name: base, version: 1.0.0}]\n",
			"templates/all.yaml":      `port: {{ with (mergeOverwrite (deepCopy .Values.base) .Values).port }}{{ . }}{{ end }} {{ .Values.base.own }}`,
			"charts/base/Chart.yaml":  "{apiVersion: v2, name: base, version: 1.0.0, type: " + chartType + "}",
			"charts/base/values.yaml": "port: 80\nown: a\n",
		}.write(t))
		var got []string
		for _, input := range describe(t, p).Inputs {
			if input.Borrowed {
				got = append(got, input.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", chartType, got, want)
		}
		if first := describe(t, p).Branches[0].Ways[0][0].Input; (first == "port") != (want != nil) {
			t.Errorf("%s: the first way to the branch is by %s", chartType, first)
		}
	}
}
