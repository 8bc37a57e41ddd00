package explore_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const header = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\ndata:\n  fixed: here\n"

type data = map[string]any

func tryOf(p pipelines.Pipeline) func(pipelines.Values) (explore.Outcome, error) {
	return func(values pipelines.Values) (explore.Outcome, error) {
		output, err := p.Render(context.Background(), pipelines.Request{Values: values})
		if err != nil {
			return explore.Outcome{Err: err}, nil
		}
		objects, err := pipelines.Decode(output)
		return explore.Outcome{Covered: model.BranchSetOf(output.Covered...), Objects: objects, Err: err}, nil
	}
}

func describe(t *testing.T, text string, defaults data) (pipelines.Pipeline, pipelines.Description) {
	t.Helper()
	p := pipelines.Template(text, defaults, pipelines.WithSprig())
	d, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	return p, *d
}

func search(t *testing.T, text string, defaults data) *explore.Result {
	t.Helper()
	p, d := describe(t, text, defaults)
	var results []*explore.Result
	for _, workers := range []int{1, 5} {
		result, err := explore.Run(t.Context(), &d, tryOf(p), explore.Options{Workers: workers})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	if diff := cmp.Diff(results[0], results[1]); diff != "" {
		t.Errorf("the number of workers changes the result:\n%s", diff)
	}
	return results[0]
}

func about(scenes []explore.Scene, name string) []explore.Scene {
	return slices.DeleteFunc(slices.Clone(scenes), func(s explore.Scene) bool { return s.Last != name })
}

func names(s explore.Scene) string { return strings.Join(slices.Sorted(maps.Keys(s.Values)), " ") }

func TestReachesEveryBranchWithSmallScenes(t *testing.T) {
	result := search(t, header+`
{{- if .metrics.enabled }}
  {{- if eq .metrics.mode "push" }}
  push: {{ required "push needs a url" .metrics.url | quote }}
  {{- else if gt (int .replicas) 2 }}
  many: "yes"
  {{- end }}
{{- end }}
{{- range .hosts }}
  {{- if .tls }}
  {{ .name }}: tls
  {{- else }}
  {{ .name }}: plain
  {{- end }}
{{- end }}
{{- if not .title }}
  title: none
{{- end }}
{{- if and .debug (not .verbose) }}{{ fail "debug needs verbose" }}{{ end }}
`, data{
		"metrics": data{"enabled": false, "mode": "pull", "url": ""}, "replicas": 1,
		"hosts": []any{}, "title": "shop", "debug": false, "verbose": false,
	})
	if len(result.Why) > 0 || slices.Contains(result.Covered, false) || len(result.Failed) > 0 {
		t.Errorf("not reached: %v; failed: %v", result.Why, result.Failed)
	}
	for last, want := range map[string]string{
		"metrics.enabled": "metrics.enabled",
		"metrics.mode":    "metrics.enabled metrics.mode metrics.url",
		"replicas":        "metrics.enabled replicas",
		"debug":           "debug verbose",
	} {
		if scenes := about(result.Scenes, last); len(scenes) == 0 || names(scenes[0]) != want {
			t.Errorf("the scenes about %s are %v, want one with %s", last, scenes, want)
		}
	}
	if emptied := about(result.Scenes, "title"); len(emptied) != 1 || !slices.Equal(emptied[0].Guessed, []string{"title"}) {
		t.Errorf("emptying a default is a guess, but the scenes are %v", emptied)
	}
	if flipped := about(result.Scenes, "metrics.enabled"); len(flipped) != 1 || len(flipped[0].Guessed) > 0 {
		t.Errorf("flipping a switch is no guess, but the scenes are %v", flipped)
	}
}

func TestSeveralItemsShowAWrongIndent(t *testing.T) {
	for indent, wantFailure := range map[string]bool{"    {{ toYaml .annotations | indent 4 }}": true, "{{ toYaml .annotations | indent 4 }}": false} {
		result := search(t, "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\n{{- if .on }}\n  annotations:\n"+indent+"\n{{- end }}\n",
			data{"on": false, "annotations": data{}})
		failed := about(result.Failed, "annotations")
		if len(failed) > 0 != wantFailure || len(about(result.Scenes, "annotations")) == 0 {
			t.Errorf("%q: failed %v, rendered %v", indent, result.Failed, result.Scenes)
		}
		for _, s := range failed {
			if names(s) != "annotations on" {
				t.Errorf("%q: the failed scene is %v", indent, s)
			}
		}
	}
}

func TestNamedEntryGetsASibling(t *testing.T) {
	result := search(t, header+`{{ range $name, $r := .route }}{{ if $r.enabled }}  {{ $name }}: x{{ "\n" }}{{ end }}{{ end }}`,
		data{"route": data{"main": data{"enabled": false}}})
	for _, s := range about(result.Scenes, "route") {
		on := 0
		for _, entry := range s.Values["route"].(data) {
			if entry.(data)["enabled"] == true {
				on++
			}
		}
		if on == 2 && len(s.Guessed) == 0 {
			return
		}
	}
	t.Errorf("no sure scene has two routes on: %v", result.Scenes)
}

func TestBaseMeetsDemands(t *testing.T) {
	result := search(t, header+`
  user: {{ required "who?" .user }}
{{- if not (or .password .secret) }}{{ fail "give a password or a secret" }}{{ end }}
  note: {{ .note | quote }}
`, data{"user": "", "password": "", "secret": "", "note": ""})
	if got := names(result.Base); got != "secret user" {
		t.Errorf("the base sets %s", got)
	}
	if filled := about(result.Scenes, "note"); len(filled) != 1 || names(filled[0]) != "note secret user" {
		t.Errorf("the scenes about an empty input are %v", filled)
	}
}

func TestBaseTakesAChoiceThatRenders(t *testing.T) {
	result := search(t, header+`
  mode: {{ required "which mode?" .mode }}
{{- if eq .mode "share" }}{{ div 1 0 }}{{ else if eq .mode "own" }}
  own: yes
{{- end }}
`, data{"mode": ""})
	if got := result.Base.Values["mode"]; got != "own" {
		t.Errorf("the base chooses %v", got)
	}
	if len(result.Failed) != 1 || result.Failed[0].Values["mode"] != "share" {
		t.Errorf("the failed scenes are %v", result.Failed)
	}
}

func TestBaseFillsTheBlockThatARefusalNames(t *testing.T) {
	result := search(t, header+`
{{- if not (sha256sum .app.salt.value | ne (sha256sum "")) }}{{ fail "no value for app.salt" }}{{ end }}
  salt: {{ .app.salt.value | quote }}
  pepper: {{ .app.pepper.value | quote }}
`, data{"app": data{"pepper": data{"value": ""}, "salt": data{"value": ""}}})
	if got := names(result.Base); got != "app.salt.value" {
		t.Errorf("the base sets %s", got)
	}
}

func TestDefaultsThatStayRefusedNameTheInput(t *testing.T) {
	p, d := describe(t, header+`{{ if ne (sha256sum (required "a token, please" .token)) "0" }}{{ fail "wrong" }}{{ end }}`, data{"token": ""})
	_, err := explore.Run(t.Context(), &d, tryOf(p), explore.Options{})
	if !errors.Is(err, pipelines.ErrRefused) || !strings.Contains(err.Error(), "give values for token") {
		t.Errorf("got %v", err)
	}
}

func TestBrokenDefaultsFailOnce(t *testing.T) {
	result := search(t, header+"  a: b: c\n{{ if .x }}  x: y\n{{ end }}{{ if .z }}  z: y\n{{ end }}", data{"x": false, "z": false})
	if len(result.Failed) != 1 || len(result.Failed[0].Values) != 0 || len(result.Scenes) != 0 || len(result.Why) != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestStartIsCutDown(t *testing.T) {
	p, d := describe(t, header+`{{ if regexMatch "^z+$" .word }}  z: x{{ end }}`, data{"word": "a", "other": "b"})
	without, err := explore.Run(t.Context(), &d, tryOf(p), explore.Options{})
	if err != nil || without.Covered[0] {
		t.Fatalf("without a start: %+v, %v", without, err)
	}
	d.Starts = []pipelines.Values{{"word": "zz", "other": "c"}}
	with, err := explore.Run(t.Context(), &d, tryOf(p), explore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if scenes := about(with.Scenes, "word"); !with.Covered[0] || len(scenes) != 1 || names(scenes[0]) != "word" {
		t.Errorf("with a start: %+v", with)
	}
}

func TestWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{{ define "h" }}{{ if .on }}{{ end }}{{ end }}`:            "no template calls",
		`{{ if and .on (not .on) }}{{ end }}`:                       "never hold together",
		`{{ if kindIs "map" .word }}{{ end }}`:                      "makes word of another type",
		`{{ if .on }}{{ fail "no" }}{{ end }}{{ if .on }}{{ end }}`: "fail or required refuses",
	} {
		why := slices.Collect(maps.Values(search(t, header+text, data{"on": false, "word": "a"}).Why))
		if len(why) != 1 || !strings.Contains(why[0], want) {
			t.Errorf("%s: got %q, want %q", text, why, want)
		}
	}
}

func TestBrokenHarnessEndsTheSearch(t *testing.T) {
	p, d := describe(t, header+`{{ if .on }}{{ end }}`, data{"on": false})
	broken := errors.New("disk full")
	_, err := explore.Run(t.Context(), &d, func(values pipelines.Values) (explore.Outcome, error) {
		if len(values) > 0 {
			return explore.Outcome{}, broken
		}
		return tryOf(p)(values)
	}, explore.Options{})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
