package pipelines_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

type store struct {
	Name     string
	Replicas int32
	Labels   map[string]string
	Token    string `fuzz:"-"`
}

func (s store) Host() string { return s.Name + ".example.com" }

func printed(t *testing.T, p pipelines.Pipeline, req pipelines.Request) string {
	t.Helper()
	output, err := p.Render(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, file := range output.Files {
		texts = append(texts, file.Text)
	}
	return strings.Join(texts, "|")
}

func inputNames(t *testing.T, p pipelines.Pipeline) (names []string) {
	t.Helper()
	d, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range d.Inputs {
		names = append(names, input.Name)
	}
	return names
}

// outcome names what the contract of Render makes of an error.
func outcome(_ *pipelines.Output, err error) string {
	_, failed := errors.AsType[*pipelines.Error](err)
	switch {
	case err == nil:
		return "output"
	case errors.Is(err, pipelines.ErrRefused):
		return "refusal"
	case failed:
		return "failure"
	}
	return "harness"
}

func setting(name string, value any) pipelines.Request {
	return pipelines.Request{Values: pipelines.Values{name: value}}
}

func TestTemplateSetsInputsInACopy(t *testing.T) {
	data := store{Name: "db", Labels: map[string]string{"team": "a"}, Token: "secret"}
	p := pipelines.Template("{{ .Host }} {{ .Labels.team }} {{ .Token }}", data)
	for _, exact := range []bool{false, true} {
		req := pipelines.Request{Values: pipelines.Values{"Name": "x", "Labels.team": "b"}, Exact: exact}
		if got := printed(t, p, req); got != "x.example.com b secret" {
			t.Errorf("got %q", got)
		}
	}
	if got := printed(t, p, pipelines.Request{}); got != "db.example.com a secret" || data.Labels["team"] != "a" {
		t.Errorf("the defaults now give %q", got)
	}
	if diff := cmp.Diff([]string{"Name", "Replicas", "Labels.team"}, inputNames(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestTemplateOptions(t *testing.T) {
	for _, c := range []struct {
		text, want string
		option     pipelines.Option
	}{
		{"{{ .Name }}", "a&#43;b", pipelines.WithHTML()},
		{"{{ x }} << .Name >>", "{{ x }} a+b", pipelines.WithDelims("<<", ">>")},
		{"{{ loud .Name }}", "A+B", pipelines.WithFuncs(map[string]any{"loud": strings.ToUpper})},
		{`{{ define "n" }}{{ .Name }}{{ end }}{{ include "n" . | list | toYaml }}`, "- a+b", pipelines.WithSprig()},
	} {
		for _, req := range []pipelines.Request{{}, {Exact: true}, {Trace: true}} {
			if got := printed(t, pipelines.Template(c.text, store{Name: "a+b"}, c.option), req); got != c.want {
				t.Errorf("%s prints %q for %+v", c.text, got, req)
			}
		}
	}
}

func TestTemplateOutcomes(t *testing.T) {
	const endless = `{{ define "r" }}{{ include "r" . }}{{ end }}`
	for _, c := range []struct {
		text string
		req  pipelines.Request
		want string
	}{
		{"{{ .Name }}", setting("Name", int64(1)), "refusal"},
		{"{{ .Name }}", pipelines.Request{Values: pipelines.Values{"Name": int64(1)}, Loose: true}, "output"},
		{"{{ .Name }}", setting("Token", "x"), "refusal"},
		{"{{ .Name }}", setting("Name[", "x"), "harness"},
		{`{{ required "name it" .Name }}`, setting("Name", ""), "refusal"},
		{`{{ define "f" }}{{ fail "no" }}{{ end }}{{ include "f" . }}`, pipelines.Request{}, "refusal"},
		{"{{ div 1 .Replicas }}", pipelines.Request{}, "failure"},
		{"{{ div 1 .Replicas }}", setting("Replicas", int64(1)), "output"},
		// A limit is our own, and so no finding.
		{endless + `{{ include "r" . }}`, pipelines.Request{}, "harness"},
		{"{{ repeat (int .Replicas) .Name }}", setting("Replicas", int64(1<<30)), "refusal"},
		{"{{ range until (int .Replicas) }}{{ end }}", setting("Replicas", int64(1<<30)), "refusal"},
	} {
		if got := outcome(pipelines.Template(c.text, store{Name: "db"}, pipelines.WithSprig()).Render(t.Context(), c.req)); got != c.want {
			t.Errorf("%s with %v: %s, want %s", c.text, c.req.Values, got, c.want)
		}
	}
}

func TestTemplateStopsWithItsContext(t *testing.T) {
	for _, exact := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		stop := pipelines.WithFuncs(map[string]any{"stop": func() string { cancel(); return "" }})
		_, err := pipelines.Template("{{ stop }}{{ range 1000000000000 }}{{ end }}", nil, stop).Render(ctx, pipelines.Request{Exact: exact})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestTemplateFailureHasItsLine(t *testing.T) {
	_, err := pipelines.Template("a\n{{ .Missing }}", store{}, pipelines.WithName("store.yaml")).Render(t.Context(), pipelines.Request{})
	if failure, ok := errors.AsType[*pipelines.Error](err); !ok || failure.Stage != pipelines.StageRender || failure.File != "store.yaml" || failure.Line != 2 {
		t.Errorf("got %#v", err)
	}
}

func TestTemplateCountsBranchesAndLocatesActions(t *testing.T) {
	const text = "{{ if .Replicas }}\nname: {{ .Name }}\n{{ else }}none{{ end }}"
	output, err := pipelines.Template(text, store{Name: "db"}).Render(t.Context(), pipelines.Request{Values: pipelines.Values{"Replicas": int64(1)}, Trace: true})
	if err != nil {
		t.Fatal(err)
	}
	at := output.Files[0].Locate(2, "db")[0]
	if !slices.Equal(output.Covered, []int{0}) || at.Line != 2 || text[at.Start:at.End] != "{{ .Name }}" {
		t.Errorf("covered %v, origin %+v", output.Covered, at)
	}
}

func TestTemplateThatCannotBeRead(t *testing.T) {
	for want, p := range map[string]pipelines.Pipeline{
		"template:2: unexpected EOF": pipelines.Template("\n{{ if .Name }}", store{}),
		"must be a struct or a map":  pipelines.Template("", []string{}),
		"not a function":             pipelines.Template("", nil, pipelines.WithFuncs(map[string]any{"f": 1})),
		`"env" not defined`:          pipelines.Template(`{{ env "HOME" }}`, nil, pipelines.WithSprig()),
	} {
		if _, err := p.Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
