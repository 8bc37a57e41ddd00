package helm_test

import (
	"math/rand"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

// family has what a cache can get wrong: subcharts, globals, tpl, and files
// that change the values or the scope for those that run after them.
var family = files{
	"Chart.yaml": chartYAML + `dependencies:
- {name: db, version: 1.0.0, alias: main, condition: main.enabled, import-values: [{child: shared, parent: imported}]}
- {name: db, version: 1.0.0, alias: spare, tags: [extra]}
`,
	"values.yaml": `
global: {region: north, image: {registry: hub}, audit: {last: {at: noon}}}
tags: {extra: false}
main: {enabled: true, size: 2}
image: {name: shop, tag: one}
note: "{{ .Values.image.tag }}"
stamp: false
share: false
ports: [{name: web}]
labels: {team: a}
`,
	"ci/a-values.yaml": "image: {name: shop, tag: two}\nports: [{name: api, port: 80}]\n",
	"crds/thing.yaml":  "kind: CustomResourceDefinition\n",
	"templates/_h.tpl": `{{ define "labels" }}{{ toJson .Values.labels }}{{ end }}{{ define "me" }}{{ .Template.Name }}{{ end }}`,
	"templates/z.yaml": `z: {{ include "labels" . }} {{ include "me" . }} {{ with merge .Values.image .Values.global.image }}{{ .registry }}{{ end }}
{{ if .Values.stamp }}{{ $_ := set .Values.labels "stamp" .Values.image.tag }}{{ $_ := unset .Values.labels "team" }}{{ end }}
{{ include "labels" . }}`,
	"templates/y.yaml": `{{ range .Values.ports }}{{ $_ := set . "seen" $.Release.Name }}{{ end }}
{{ if .Values.share }}{{ $_ := set . "Shared" .Values.note }}{{ end }}`,
	"templates/c.yaml":    `c: {{ include "labels" . }} {{ include "me" . }} {{ .Values.image.registry }} {{ toYaml .Values.ports }}`,
	"templates/b.yaml":    `b: {{ tpl .Values.note . }} {{ .Values.imported }} {{ .Files.Get "crds/thing.yaml" | len }}`,
	"templates/a.yaml":    `a: {{ .Shared }} {{ .Chart.Name }} {{ with .Subcharts.main }}{{ .Values.size }}{{ end }}`,
	"templates/e.yaml":    `{{ $all := deepCopy . }}{{ $_ := set $all.Values.labels "copy" "x" }}e: {{ include "labels" $all }} {{ $all.Capabilities.KubeVersion.Major }} {{ $all.Files.Get "conf/app.conf" | len }}`,
	"templates/long.yaml": strings.Repeat("# above\n", 100) + `long: {{ .Values.image.tag }}{{ if .Values.stamp }} stamped{{ end }}` + strings.Repeat("\n# below", 100),
	"templates/files.yaml": `{{ .Files.Lines "conf/app.conf" }} {{ (.Files.Glob "conf/*").AsConfig }} {{ (.Files.Glob "crds/*").AsSecrets }} {{ .Files.GetBytes "none" }}
{{ range $name, $_ := .Files.Glob "**" }}{{ $name }} {{ end }}{{ .Files.Get "none" | quote }}`,
	"conf/app.conf":         `{{ .Values.app }} {{ .Values.image.tag }}`,
	"templates/conf.yaml":   `conf: {{ tpl (.Files.Get "conf/app.conf") . | quote }}`,
	"templates/NOTES.txt":   `{{ if eq (print .Values.image.name) "no" }}{{ fail "not that" }}{{ end }}`,
	"charts/db/Chart.yaml":  "apiVersion: v2\nname: db\nversion: 1.0.0\n",
	"charts/db/values.yaml": "size: 1\nshared: {port: 5}\nmark: false\nglobal: {tier: low}\n",
	"charts/db/templates/b.yaml": `{{ if .Values.mark }}{{ $_ := set .Values.global.audit.last "by" .Values.size }}{{ end }}
{{ $_ := set .Values.shared "size" .Values.size }}`,
	"templates/d.yaml":           `d: {{ .Values.global.audit.last.by }} {{ with .Values.main.shared }}{{ .size }}{{ end }}`,
	"charts/db/templates/a.yaml": `{{ .Chart.Name }}: {{ if .Values.size }}{{ .Values.size }}{{ end }} {{ .Values.global }} {{ .Release.Namespace }}`,
}

func TestFastPathAgreesWithHelm(t *testing.T) {
	p := helm.Chart(family.write(t))
	inputs := slices.DeleteFunc(slices.Clone(describe(t, p).Inputs), func(in pipelines.Input) bool { return in.Ambient })
	words := []any{"no", "x", "", "{{ .Values.labels }}", int64(1000000), nil}
	var group sync.WaitGroup
	for seed := range int64(3) {
		group.Go(func() {
			random, rendered := rand.New(rand.NewSource(seed)), 0
			trails := []*memo.Trail{nil}
			for range 200 {
				req := pipelines.Request{Values: pipelines.Values{}, Via: []string{"file", "set"}[random.Intn(2)]}
				for range 1 + random.Intn(4) {
					in := inputs[random.Intn(len(inputs))]
					if on, ok := in.Default.(bool); ok {
						req.Values[in.Name] = !on
					} else if (pipelines.Map | pipelines.List).Allows(in.Default) || strings.Contains(in.Name, "*") {
						continue
					} else {
						req.Values[in.Name] = words[random.Intn(len(words))]
					}
				}
				// However unlike the request that it follows, the output must be its own.
				following, trail := memo.Follow(t.Context(), trails[random.Intn(len(trails))])
				trails = append(trails, trail)
				fast := outcomeIn(following, p, req)
				req.Exact = true
				if exact := outcome(t, p, req); fast != exact {
					t.Errorf("%v:\nfast  %s\nexact %s", req.Values, fast, exact)
				}
				if strings.Contains(fast, "\nz: ") {
					rendered++
				}
			}
			if rendered < 100 {
				t.Errorf("only %d requests rendered", rendered)
			}
		})
	}
	group.Wait()
}

func TestCoverageSurvivesTheCaches(t *testing.T) {
	p := helm.Chart(files{
		"values.yaml":      "up: true\nword: a\n",
		"templates/_h.tpl": `{{ define "h" }}{{ if .Values.up }}1{{ else }}0{{ end }}{{ end }}`,
		"templates/a.yaml": `{{ include "h" . }}`,
		"templates/b.yaml": `{{ if .Values.word }}{{ include "h" . }}{{ end }}`,
	}.write(t))
	for _, c := range []struct {
		values pipelines.Values
		want   []int
	}{{nil, []int{0, 2}}, {pipelines.Values{"word": ""}, []int{0}}, {pipelines.Values{"up": false}, []int{1, 2}}} {
		output, err := p.Render(t.Context(), pipelines.Request{Values: c.values})
		if err != nil || !slices.Equal(output.Covered, c.want) {
			t.Errorf("%v: got %+v, error %v; want %v covered", c.values, output, err, c.want)
		}
	}
}

func TestRandomFunctionsRepeat(t *testing.T) {
	dir := files{"templates/a.yaml": `{{ randAlphaNum 8 }} {{ randAlphaNum 8 }} {{ uuidv4 }} {{ now }} {{ htpasswd "a" "b" }} {{ genCA "a" 1 }}`}.write(t)
	first, second := outcome(t, helm.Chart(dir), pipelines.Request{}), outcome(t, helm.Chart(dir), pipelines.Request{})
	if words := strings.Fields(first); first != second || len(words[0]) != 8 || words[0] == words[1] {
		t.Errorf("got %q, then %q", first, second)
	}
}

// Each change follows renderings whose output the caches hold.
func TestCodeInAValueSeesEveryChange(t *testing.T) {
	p := helm.Chart(files{
		"Chart.yaml":  chartYAML + "dependencies: [{name: db, version: 1.0.0}]\n",
		"values.yaml": "code: plain\nword: a\nblock: {word: a}\nglobal: {word: a}\n",
		"templates/_h.tpl": `{{ define "word" }}{{ .Values.word }}{{ end }}{{ define "unsurveyed" }}{{ .Values.block.word }}{{ end }}` +
			`{{ define "code" }}{{ tpl .Values.code . }}{{ end }}`,
		"templates/a.yaml":           `a: {{ tpl .Values.code . }}`,
		"templates/b.yaml":           `b: {{ include "code" . }}`,
		"templates/d.yaml":           `d: {{ range list "conf" }}{{ tpl ($.Files.Get .) $ }}{{ end }} {{ tpl (print "{{ .Values." "block.word }}") . }}`,
		"conf":                       `{{ .Values.word }} {{ include "unsurveyed" . }}`,
		"templates/c.yaml":           `c: {{ include "word" . }} {{ tpl .Values.code (dict "Values" .Values.block "Release" .Release) | len }}`,
		"charts/db/Chart.yaml":       "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"charts/db/values.yaml":      "word: a\nname: word\n",
		"charts/db/templates/a.yaml": `db: {{ include .Values.name . }} {{ .Values.global.word }} {{ .Release.Name }}`,
	}.write(t))
	for _, code := range []string{
		"plain", "{{ .Values.word }}", "{{ $.Values.word }}", "{{ with .Values.block }}{{ .word }}{{ end }}", "{{ .Values.extra }}", "{{ .Release.Name }}",
		`{{ include "word" . }}`, `{{ template "word" $ }}`, `{{ index .Values "word" }}`, `{{ $all := . }}{{ $all.Values.word }}`,
		`{{ if .Values.block }}{{ include "unsurveyed" . }}{{ end }}`, `{{ tpl "{{ .Values.word }}" . }}`, "{{ with .Subcharts }}{{ .db.Values.word }}{{ end }}",
	} {
		for _, changed := range []string{"code", "word", "block.word", "extra", "db.word", "global.word", "Release.Name"} {
			req := pipelines.Request{Values: pipelines.Values{changed: "other"}.With("code", code)}
			fast := outcome(t, p, req)
			req.Exact = true
			if exact := outcome(t, p, req); fast != exact || !strings.Contains(fast, "db: ") {
				t.Errorf("%v:\nfast  %s\nexact %s", req.Values, fast, exact)
			}
		}
	}
}

func TestNoChangeToALargeDocumentLasts(t *testing.T) {
	const read = `(.Files.Get "big.yaml" | fromYaml)`
	for _, change := range []string{
		"",
		`{{ $_ := set $doc.a "word" .Values.word }}`,
		`{{ $_ := unset $doc.a "word" }}`,
		`{{ $_ := mergeOverwrite (dict) $doc (dict "a" (dict "word" .Values.word)) }}`,
		`{{ $_ := set .Values "kept" $doc }}`,
	} {
		p := helm.Chart(files{
			"big.yaml":    "a: {word: old}\nb: {word: old}\nfiller: " + strings.Repeat("x", 40<<10),
			"values.yaml": "word: one\ncount: 0\n",
			"templates/b.yaml": `{{ $_ := set .Values "count" (add1 .Values.count) }}{{ $doc := ` + read + ` }}` + change +
				`b: {{ $doc.a }} {{ $doc.b }} {{ .Values.count }} {{ ` + read + `.a }}`,
			"templates/a.yaml": `{{ with .Values.kept }}{{ $_ := set .a "word" "late" }}{{ end }}a: {{ ` + read + `.a }} {{ .Values.word }}`,
		}.write(t))
		for _, word := range []string{"one", "two"} {
			req := pipelines.Request{Values: pipelines.Values{"word": word}}
			fast := outcome(t, p, req)
			req.Exact = true
			if exact := outcome(t, p, req); fast != exact || !strings.Contains(fast, "a: map[word:old] "+word) {
				t.Errorf("%s:\nfast  %s\nexact %s", change, fast, exact)
			}
		}
	}
}

// Each change follows renderings whose calls the cache holds.
func TestACallWithArgumentsSeesEveryChange(t *testing.T) {
	for name, helper := range map[string]string{
		"an argument":           `{{ .value }}`,
		"the scope":             `{{ .value }} {{ .context.Values.word }} {{ .context.Release.Name }}`,
		"a key that it is told": `{{ index .context.Values .key }}`,
		"another helper":        `{{ include "word" .context }}`,
		"a helper by its name":  `{{ include .key .context }}`,
		"code in an argument":   `{{ tpl .code .context }}`,
		"a changed argument":    `{{ $_ := set .result "word" .context.Values.word }}`,
		"changed values":        `{{ $_ := set .context.Values.block "word" .value }}`,
		"a changed copy":        `{{ $copy := omit .context.Values.block "x" }}{{ $_ := set $copy "word" .value }}{{ $copy }}`,
		"the running file":      `{{ .context.Template.Name }}`,
	} {
		const call = `{{ $result := dict }}{{ if .Values.early }}{{ $_ := set .Values "word" "early" }}{{ end }}a: {{ .Values.own }} ` +
			`{{ include "h" (dict "value" .Values.value "key" "word" "code" .Values.code "result" $result "context" $) }} {{ $result }} {{ .Values.block }}`
		p := helm.Chart(files{
			"values.yaml":      "own: a\nvalue: a\nword: a\nblock: {word: a}\nearly: false\ncode: '{{ .Values.word }}'\n",
			"templates/_h.tpl": `{{ define "word" }}{{ .Values.word }}{{ end }}{{ define "h" }}` + helper + `{{ end }}`,
			"templates/a.yaml": call, "templates/b.yaml": call,
		}.write(t))
		for _, changed := range []string{"own", "value", "word", "block.word", "early", "Release.Name"} {
			for _, own := range []string{"b", "c"} {
				req := pipelines.Request{Values: pipelines.Values{changed: "other"}.With("own", own)}
				fast := outcome(t, p, req)
				req.Exact = true
				if exact := outcome(t, p, req); fast != exact || !strings.Contains(fast, "a: "+own) {
					t.Errorf("%s, with %v:\nfast  %s\nexact %s", name, req.Values, fast, exact)
				}
			}
		}
	}
}

func TestALongListIsWrittenAsHelmWritesIt(t *testing.T) {
	p := helm.Chart(files{"Chart.yaml": chartYAML, "values.yaml": "list: []", "templates/a.yaml": `a: {{ toYaml .Values.list | quote }}`}.write(t))
	items := []any{
		"a", "", nil, 1.5, "wait...", "two\nlines\n", "kept\n\n", "\n", " led\nby a space", strings.Repeat("long words ", 20), []any{}, []any{"a", []any{"b"}},
		map[string]any{}, map[string]any{"name": "a", "value": "kept\n\n"}, map[string]any{"a": map[string]any{"b": strings.Repeat("long words ", 20)}},
	}
	random := rand.New(rand.NewSource(1))
	for range 200 {
		list := lo.Times(6+random.Intn(6), func(int) any { return items[random.Intn(len(items))] })
		req := pipelines.Request{Values: pipelines.Values{"list": list}}
		fast := outcome(t, p, req)
		if req.Exact = true; fast != outcome(t, p, req) || !strings.Contains(fast, `a: "- `) {
			t.Fatalf("fast  %s\nexact %s", fast, outcome(t, p, req))
		}
	}
}
