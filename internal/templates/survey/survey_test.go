package survey_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template/parse"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

const entry = "shop/templates/a.yaml"

var defaults = map[string]any{
	"name":      "shop",
	"greeting":  "hello {{ .Values.name }}",
	"ports":     map[string]any{"web": map[string]any{"port": int64(80)}},
	"resources": map[string]any{"limits": map[string]any{"cpu": "1"}},
}

func roots(values string) map[string]string {
	return map[string]string{"Values": values, "Release": "Release", "Capabilities": "Capabilities"}
}

// run surveys a chart of one template, with a subchart db.
func run(t *testing.T, text string) (*survey.Result, map[string]*parse.Tree) {
	t.Helper()
	trees := map[string]*parse.Tree{}
	for name, text := range map[string]string{
		entry:                             text,
		"shop/templates/b.yaml":           "{{ .Values.fromB }}",
		"shop/charts/db/templates/c.yaml": `{{ define "db.port" }}{{ .Values.port }}{{ end }}{{ .Values.global.zone }}`,
	} {
		tree := parse.New(name)
		tree.Mode = parse.SkipFuncCheck
		if _, err := tree.Parse(text, "", "", trees); err != nil {
			t.Fatal(err)
		}
	}
	entries := []survey.Entry{{Name: entry, Roots: roots("")}, {Name: "shop/charts/db/templates/c.yaml", Roots: roots("db")}}
	return survey.Run(survey.Source{Trees: trees, Entries: entries, Defaults: defaults}), trees
}

// marked returns the body that starts with the text HERE.
func marked(nodes *parse.ListNode) *parse.ListNode {
	if nodes == nil {
		return nil
	}
	for _, node := range nodes.Nodes {
		var fork parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			if strings.HasPrefix(string(node.Text), "HERE") {
				return nodes
			}
		case *parse.IfNode:
			fork = node.BranchNode
		case *parse.WithNode:
			fork = node.BranchNode
		case *parse.RangeNode:
			fork = node.BranchNode
		}
		for _, body := range []*parse.ListNode{fork.List, fork.ElseList} {
			if found := marked(body); found != nil {
				return found
			}
		}
	}
	return nil
}

func spell(ways [][]model.Condition) string {
	if ways == nil {
		return "never called"
	}
	var alternatives []string
	for _, way := range ways {
		var parts []string
		for _, c := range way {
			part := c.Input + []string{"", " set", "=", ">", " has ", " is ", " in "}[c.Test]
			if c.Value != nil {
				part += fmt.Sprint(c.Value)
			}
			if c.Not {
				part = "!" + part
			}
			parts = append(parts, part)
		}
		alternatives = append(alternatives, strings.Join(parts, " & "))
	}
	return strings.Join(alternatives, " | ")
}

func TestWays(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`{{ if .Values.a }}{{ with .Values.b }}{{ if .c }}HERE{{ end }}{{ end }}{{ end }}`, "a & b & b.c"},
		{`{{ if and .Values.a (not .Values.b) }}{{ else }}HERE{{ end }}`, "!a | b"},
		{`{{ range .Values.env }}{{ if eq .kind "x" }}HERE{{ end }}{{ end }}`, "env & env[*].kind=x"},
		{`{{ range $k, $v := .Values.m }}{{ if and $.Values.a (eq $k "web") }}HERE{{ end }}{{ end }}`, "m & a & m.web set & which item is meant"},
		{`{{ if index (rest (concat (list .Values.a) (list .Values.b .Values.c))) 1 }}HERE{{ end }}`, "c"},
		{`{{ if index (append (initial (list .Values.a .Values.b)) .Values.c) 1 }}HERE{{ end }}`, "c"},
		{`{{ range list "a" "b" }}{{ if index $.Values . "on" }}HERE{{ end }}{{ end }}`, "a.on | b.on"},
		{`{{ $on := false }}{{ if .Values.a }}{{ $on = true }}{{ end }}{{ if $on }}HERE{{ end }}`, "a"},
		{`{{ if eq (default "x" .Values.a) "y" }}HERE{{ end }}`, "a & a=y"},
		{`{{ if dig "b" "c" false .Values.a }}HERE{{ end }}`, "a.b.c set & a.b.c"},
		{`{{ if hasKey .Values.a "b" }}HERE{{ end }}`, "a.b set"},
		{`{{ if has .Values.a (list "x" "y") }}HERE{{ end }}`, "a=x | a=y"},
		{`{{ if ge (int .Values.n) 2 }}HERE{{ end }}`, "n>1"},
		{`{{ if ne (toString .Values.a) "<nil>" }}HERE{{ end }}`, "a set"},
		{`{{ if (.Values.a | toYaml | fromYaml).b }}HERE{{ end }}`, "a.b"},
		{`{{ if (merge (dict) .Values.a .Values.b).c }}HERE{{ end }}`, "a.c | b.c"},
		{`{{ if (merge (or .Values.a .Values.b) .Values.d).c }}HERE{{ end }}`, "!a & b.c | !a & d.c | a & a.c | a & d.c"},
		{`{{ if .Capabilities.APIVersions.Has "x/v1" }}HERE{{ end }}`, "Capabilities.APIVersions has x/v1"},
		{`{{ if semverCompare "<1.20" .Capabilities.KubeVersion.GitVersion }}HERE{{ end }}`, "Capabilities.KubeVersion in <1.20"},
		{`{{ if .Release.IsInstall }}HERE{{ end }}`, "!Release.IsUpgrade"},
		{`{{ if lookup "v1" "Secret" "" "" }}HERE{{ end }}`, "lookup"},
		{`{{ if .Values.a }}HERE{{ fail "no a" }}{{ end }}`, "a & no a"},
		{`{{ if .Values.a }}{{ if not .Values.a }}HERE{{ end }}{{ end }}`, ""},
		{`x{{ define "h" }}{{ if .a }}HERE{{ end }}{{ end }}`, "never called"},
		{`{{ define "h" }}{{ if .x.on }}HERE{{ end }}{{ end }}{{ if .Values.a }}{{ include "h" (dict "x" .Values.b) }}{{ end }}`, "a & b.on"},
		{`{{ define "h" }}{{ if .Values.c }}HERE{{ end }}{{ end }}{{ if .Values.a }}{{ template "h" . }}{{ end }}{{ if .Values.b }}{{ template "h" . }}{{ end }}`, "a & c | b & c"},
		{`{{ define "h" }}{{ if .Values.a }}true{{ else }}false{{ end }}{{ end }}{{ if eq (include "h" .) "true" }}HERE{{ end }}`, "a"},
		{`{{ define "h" }}{{ if .Values.a }}x{{ end }}{{ with .Values.b }}y{{ end }}{{ end }}{{ if include "h" . }}HERE{{ end }}`, "a | b"},
	} {
		result, trees := run(t, c.text)
		body := marked(trees[entry].Root)
		if body == nil {
			body = marked(trees["h"].Root)
		}
		if got := spell(result.Ways(body)); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestReads(t *testing.T) {
	for _, c := range []struct {
		text, reads string
	}{
		{`{{ $v := .Values }}{{ $v.a.b }}{{ if false }}{{ .Values.c }}{{ end }}`, "a.b c"},
		{`{{ $unused := .Values.a.b }}`, `a.b[""]`},
		{`{{ range .Values.l }}{{ .x }}{{ end }}`, "l"},
		{`{{ index .Values.m .Values.k }}`, "k m"},
		{`{{ index .Values .Values.k }}`, "all"},
		{`{{ toYaml . }}`, "all"},
		{`{{ tpl .Values.greeting . }}`, "greeting name"},
		{`{{ tpl (.Files.Get "f") . }}{{ .Values.a }}`, "a open"},
		{`{{ range .Values.l }}{{ (merge (dict) $).Values.a }}{{ end }}`, "a l"},
		{`{{ $d := dict }}{{ range .Values.l }}{{ $d.k }}{{ $_ := merge $d $.Values.m }}{{ end }}`, "l m"},
		{`{{ define "a.b" }}{{ .Values.no }}{{ end }}{{ define "a.x.b" }}{{ .Values.yes }}{{ end }}{{ include (printf "a.%s.b" .Values.k) . }}`, "k yes"},
		{`{{ include "missing" . }}`, "open"},
		{`{{ include .Values.helper . }}`, "all"},
		{`{{ include (print $.Template.BasePath "/b.yaml") . | sha256sum }}`, "fromB"},
		{`{{ include "db.port" .Subcharts.db }}`, "db.port"},
		{`{{ .Values.global.zone }}`, "db.global.zone global.zone"},
		{`{{ define "r" }}{{ .x }}{{ include "r" .next }}{{ end }}{{ include "r" .Values.a }}`, "a.next.next a.next.x a.x"},
		{`{{ (index (append (list .Values.a .Values.b) .Values.c) 1).x }}`, `a[""] b.x c[""]`},
		{`{{ (first (prepend (list .Values.a) .Values.b)).x }}`, `a[""] b.x`},
		{`{{ (index (append .Values.l .Values.b) 0).x }}`, `b.x l`},
		{`{{ $d := dict }}{{ $_ := set $d "k" .Values.a }}{{ $d.k }}`, "a"},
		{`{{ $_ := set .Values.a "k" 1 }}`, `a[""]`},
		{`{{ $_ := set . "k" 1 }}`, ""},
		{`{{ toYaml (merge .Values.a .Values.b) }}`, "a b"},
		{`{{ toYaml (merge (dict) .Values.a .Values.b) }}`, "a b"},
		{`{{ toYaml (merge (deepCopy .Values.a) .Values.b) }}`, "a b"},
	} {
		result, _ := run(t, c.text)
		prefixes, all := result.Reads(entry)
		var names []string
		for _, path := range prefixes {
			names = append(names, path.String())
		}
		if all {
			names = []string{"all"}
		} else if result.IsOpen(entry) {
			names = append(names, "open")
		}
		if got := strings.Join(names, " "); got != c.reads {
			t.Errorf("%s\n got %q\nwant %q", c.text, got, c.reads)
		}
	}
}

const deployment = `
{{- define "labels" -}}
version: {{ .Values.tag | quote }}
{{- with .Values.labels }}
{{ toYaml . }}
{{- end }}
{{- end -}}
metadata:
  name: {{ required "a name is needed" .Values.name }}
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  {{- if eq .Values.mode "fast" }}
  tolerations:
{{ toYaml .Values.tolerations | indent 2 }}
  {{- end }}
  containers:
    - name: main
      resources: {{- toYaml .Values.resources | nindent 8 }}
      ports:
        {{- range $name, $port := .Values.ports }}
        - name: {{ $name }}
          containerPort: {{ int $port.port }}
        {{- end }}
    {{- tpl (toYaml .Values.sidecars) . | nindent 4 }}
`

func TestInputs(t *testing.T) {
	result, _ := run(t, deployment)
	got := result.Inputs([]model.Input{{Name: "name"}, {Name: "ports.web.port"}, {Name: "resources.limits.cpu"}, {Name: "unused"}})
	for _, want := range []model.Input{
		{Name: "name", Uses: model.Printed | model.Required, Keys: []string{"metadata.name"}, Demands: []string{"a name is needed"}},
		{Name: "tag", Uses: model.Printed, Keys: []string{"metadata.labels.version"}},
		{Name: "labels", Uses: model.Tested | model.Serialized, Keys: []string{"metadata.labels"}},
		{Name: "mode", Uses: model.Tested, Compared: []any{"fast"}},
		{Name: "tolerations", Uses: model.Serialized, Keys: []string{"spec.tolerations"}},
		{Name: "sidecars", Uses: model.Serialized | model.Templated, Keys: []string{"spec.containers"}},
		{Name: "resources.limits.cpu", Uses: model.Serialized, Keys: []string{"spec.containers.resources.limits.cpu"}},
		{Name: "ports.web.port", Uses: model.Printed | model.Counted, Keys: []string{"spec.containers.ports.containerPort"}},
		{Name: "ports", Default: defaults["ports"], Uses: model.Ranged | model.Keyed, Keys: []string{"spec.containers.ports.name"}},
		{Name: "global.zone", Uses: model.Printed},
		{Name: "unused"},
	} {
		at := slices.IndexFunc(got, func(in model.Input) bool { return in.Name == want.Name })
		if at < 0 {
			t.Errorf("%s is missing", want.Name)
			continue
		}
		if ways := spell(got[at].Ways); want.Name == "tolerations" && ways != "mode=fast" {
			t.Errorf("the way to the tolerations is %q", ways)
		}
		got[at].Ways = nil
		if diff := cmp.Diff(want, got[at]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.Name, diff)
		}
	}
}

func TestPlainTemplateReadsTheDot(t *testing.T) {
	trees, err := parse.Parse("t", `namespace: {{ .Release.Train }}`, "", "")
	if err != nil {
		t.Fatal(err)
	}
	inputs := survey.Run(survey.Source{Trees: trees, Entries: []survey.Entry{{Name: "t"}}}).Inputs(nil)
	if len(inputs) != 1 || inputs[0].Name != "Release.Train" || inputs[0].Ambient {
		t.Errorf("got %+v", inputs)
	}
}

// Each level doubles the ways to the first map, so this ends only if they are not all followed.
func TestMapsThatAreMergedInCountlessWays(t *testing.T) {
	text := `{{ $a0 := dict "a" .Values.first }}{{ $b0 := dict "b" .Values.second }}`
	for i := range 40 {
		text += strings.NewReplacer("N", fmt.Sprint(i+1), "M", fmt.Sprint(i)).Replace(`{{ $aN := merge dict $aM $bM }}{{ $bN := merge dict $bM $aM }}`)
	}
	result, _ := run(t, text+`{{ toYaml $a40 }}{{ range $b40 }}{{ . }}{{ end }}`)
	if first, third := (model.Path{}.Key("first")), (model.Path{}.Key("third")); !result.MayUse(first) || result.MayUse(third) {
		t.Errorf("may use first: %t, third: %t", result.MayUse(first), result.MayUse(third))
	}
}
