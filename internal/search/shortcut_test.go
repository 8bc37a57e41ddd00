package search_test

import (
	"flag"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var generatedCharts = flag.Int("charts", 20, "the number of charts on which the short cuts are compared")

// A chartWriter makes charts in which switches choose how a field is written.
type chartWriter struct {
	*rand.Rand
	helpers []string
}

const generatedValues = `
a: false
b: true
c: false
tag: v1
password: secret
namespaceOverride: ""
maxBytes: 4096
`

func (w *chartWriter) pick(choices ...string) string { return choices[w.Intn(len(choices))] }

// spelling prints a value, and is mostly right, so that a fault often has one place only.
func (w *chartWriter) spelling(value string) string {
	if value == ".Values.maxBytes" {
		return "{{ " + value + w.pick(" | int64", " | int64", " | int64", "") + " | quote }}"
	}
	right := w.pick("{{ VALUE | quote }}", "{{ quote VALUE }}", "{{ VALUE | toString | toJson }}")
	return strings.Replace(w.pick(right, right, right, right, "{{ VALUE }}", `"{{ VALUE }}"`), "VALUE", value, 1)
}

// field writes one key, in one way or in several.
func (w *chartWriter) field(key, value string, depth int) string {
	condition := w.pick(".Values.a", ".Values.b", ".Values.c", "not .Values.a", "not .Values.b", "and .Values.a .Values.c")
	switch n := w.Intn(6); {
	case depth == 0 || n == 0:
		return "\n" + key + w.spelling(value)
	case n == 1:
		name := fmt.Sprint("helper", len(w.helpers))
		w.helpers = append(w.helpers, fmt.Sprintf(`{{ define %q }}{{ if %s }}%s{{ else }}%s{{ end }}{{ end }}`, name, condition, w.spelling(value), w.spelling(value)))
		return fmt.Sprintf("\n%s{{ include %q . }}", key, name)
	case n == 2:
		return fmt.Sprintf("{{ $v := quote %[1]s }}{{ if %[2]s }}{{ $v = %[3]s %[1]s }}{{ end }}\n%[4]s{{ $v }}", value, condition, w.pick("quote", "toString"), key)
	case n == 3:
		return "{{ if " + condition + " }}" + w.field(key, value, depth-1) + "{{ end }}"
	}
	return "{{ if " + condition + " }}" + w.field(key, value, depth-1) + "{{ else }}" + w.field(key, value, depth-1) + "{{ end }}"
}

func (w *chartWriter) files() map[string]string {
	files := map[string]string{"Chart.yaml": chartFile, "values.yaml": generatedValues}
	for i := range 1 + w.Intn(2) {
		text := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop%d", i) +
			w.field("  namespace: ", w.pick(".Release.Namespace", "(.Values.namespaceOverride | default .Release.Namespace)"), 2) + "\ndata:\n  shop: shop"
		for _, key := range []string{"tag", "password", "maxBytes"} {
			text += w.field("  "+key+": ", ".Values."+key, w.Intn(3))
		}
		files[fmt.Sprintf("templates/%d.yaml", i)] = text + "\n"
	}
	files["templates/_helpers.tpl"] = strings.Join(w.helpers, "\n")
	return files
}

func TestNoShortCutLosesAFinding(t *testing.T) {
	outline := func(findings []properties.Finding) (lines []string) {
		for _, f := range findings {
			lines = append(lines, fmt.Sprint(f.Input, " ", f.Cause, " ", f.Severity))
		}
		slices.Sort(lines)
		return lines
	}
	found := 0
	for seed := range int64(*generatedCharts) {
		files := (&chartWriter{Rand: rand.New(rand.NewSource(seed))}).files()
		pipeline := chartWith(t, "", files)
		want := outline(check(t, pipeline, search.Options{Seed: 1, Exhaustive: true}))
		if diff := cmp.Diff(want, outline(check(t, pipeline, search.Options{Seed: 1}))); diff != "" {
			t.Errorf("seed %d (-exhaustive +short):\n%s\n%s", seed, diff, files)
		}
		found += len(want)
	}
	if found < *generatedCharts {
		t.Errorf("the charts hold only %d faults", found)
	}
}

// Both searches would miss these alike, if the stages did not keep each branch that prints.
func TestEachWayOfWritingAFieldIsTried(t *testing.T) {
	const bare, quoted = "  namespace: {{ .Release.Namespace }}\n", "  namespace: {{ quote .Release.Namespace }}\n"
	either := func(condition, a, b string) string {
		return "{{ if " + condition + " }}\n" + a + "{{ else }}\n" + b + "{{ end }}\n"
	}
	for _, text := range []string{
		either(".Values.a", bare, quoted),
		either(".Values.b", quoted, bare),
		either(".Values.a", either(".Values.c", quoted, bare), quoted),
		either(".Values.b", quoted+"  labels: {a: b}\n", bare),
	} {
		findings := check(t, chart(t, generatedValues, configMap+text), search.Options{Seed: 1})
		if len(findings) != 1 || findings[0].Input != "Release.Namespace" || len(findings[0].Needs) != 1 {
			t.Errorf("%s: got %+v", text, findings)
		}
	}
}

func TestAQuotedDefaultHidesNoZero(t *testing.T) {
	for spelling, want := range map[string]int{".Values.terminationGracePeriodSeconds | default 60": 1, ".Values.terminationGracePeriodSeconds": 0} {
		findings := check(t, chart(t, `terminationGracePeriodSeconds: "2"`, pod+"  terminationGracePeriodSeconds: {{ "+spelling+" }}\n"), search.Options{Seed: 1})
		if len(findings) != want || want == 1 && findings[0].Kind != properties.ValueDropped {
			t.Errorf("%s: got %+v", spelling, findings)
		}
	}
}

func TestAHugeChartSparesOnlyWhatItBorrows(t *testing.T) {
	const remote = "https://charts.example.com"
	for _, c := range []struct {
		repository string
		keys       int
		spare      bool
		want       []string
	}{
		{remote, 2000, true, []string{"db.offeredPassword", "db.readPassword"}},
		{remote, 2000, false, []string{"db.offeredPassword", "db.password", "db.readPassword"}},
		{remote, 10, true, []string{"db.offeredPassword", "db.password", "db.readPassword"}},
		{"", 2000, true, []string{"db.offeredPassword", "db.password", "db.readPassword"}},
	} {
		values := "password: secret\nreadPassword: secret\nofferedPassword: secret\nsettings:\n"
		for i := range c.keys {
			values += fmt.Sprintf("  key%d: a\n", i)
		}
		pipeline := helm.Chart(folder(t, map[string]string{
			"Chart.yaml":            fmt.Sprintf("{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: %q}]}", c.repository),
			"values.yaml":           "db: {offeredPassword: other}",
			"templates/all.yaml":    configMap + "data:\n  read: {{ .Values.db.readPassword }}\n",
			"charts/db/Chart.yaml":  "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/values.yaml": values,
			"charts/db/templates/all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata:\n" +
				"  own: {{ .Values.password }}\n  offered: {{ .Values.offeredPassword }}\n",
		}))
		result, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t), Checks: ofOneInstall, SpareLow: true, SpareBorrowed: c.spare})
		if err != nil {
			t.Fatal(err)
		}
		got := lo.Uniq(lo.Map(result.Findings, func(f properties.Finding, _ int) string { return f.Input }))
		says := strings.Contains(fmt.Sprint(result.Notes), "only dependencies have")
		if slices.Sort(got); !slices.Equal(got, c.want) || says != (len(c.want) == 2) {
			t.Errorf("%+v: got %v, and the notes %q", c, got, result.Notes)
		}
	}
}

// In mode b the namespace shows anew, and fails only where it has failed before.
func TestEveryStageAddsItsSites(t *testing.T) {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  namespace: {{ .Release.Namespace }}\n"
	files := map[string]string{
		"Chart.yaml": chartFile, "values.yaml": "mode: none\n",
		"templates/base.yaml": fmt.Sprintf(object, "base") + `{{ if eq .Values.mode "b" }}  labels: {mode: {{ quote .Values.mode }}, in: x{{ .Release.Namespace | trunc 9 }}x}{{ end }}`,
	}
	for _, mode := range []string{"a", "c"} {
		files["templates/"+mode+".yaml"] = fmt.Sprintf("{{ if eq .Values.mode %q }}\n"+object+"{{ end }}", mode, mode)
	}
	var sites []string
	for _, f := range check(t, chartWith(t, "", files), search.Options{Seed: 1}) {
		for _, site := range lo.Ternary(f.Input == "Release.Namespace" && f.Cause == properties.CauseUnquoted, f.Sites, nil) {
			sites = append(sites, fmt.Sprint(site.File, ":", site.Line))
		}
	}
	slices.Sort(sites)
	if want := []string{"templates/a.yaml:6", "templates/base.yaml:5", "templates/c.yaml:6"}; !slices.Equal(sites, want) {
		t.Errorf("got %v, want %v", sites, want)
	}
}

func TestAFewObjectsStandForACrowd(t *testing.T) {
	const crowd = `{{ range until 12 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-{{ . }}}
{{ if $.Values.extra }}immutable: {{ if eq . 11 }}HERE{{ else }}true{{ end }}{{ end }}
{{ end }}`
	requests := map[string]int{}
	for last, findings := range map[string]int{"true": 0, "false": 0, "never": 1} {
		result, err := search.Check(t.Context(), chartWith(t, strings.Replace(crowd, "HERE", last, 1), nil), search.Options{Server: envtest.Shared(t), Checks: ofOneInstall})
		if err != nil {
			t.Fatal(err)
		}
		if requests[last] = result.Stats.ServerRequests; len(result.Findings) != findings {
			t.Errorf("with %s in the last object: got %+v", last, result.Findings)
		}
	}
	if requests["true"] >= requests["false"] {
		t.Errorf("an object that changes as all others do was sent: %v", requests)
	}
}

func TestAFewNamesStandForTheirForm(t *testing.T) {
	const crowd = `{{ range list "a" "b" "c" "d" "e" "HERE" }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: "x{{ $.Release.Name | replace "." "-" }}-{{ . }}"}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
{{ end }}`
	for last, findings := range map[string]int{"f": 0, "a-name-that-is-too-long": 1} {
		options := search.Options{Server: envtest.Shared(t), Checks: ofOneInstall}
		if result, err := search.Check(t.Context(), chartWith(t, strings.Replace(crowd, "HERE", last, 1), nil), options); err != nil || len(result.Findings) != findings {
			t.Errorf("with %s in the last name: got %+v, %v", last, result, err)
		}
	}
}

func TestAHugeChartSparesTheKeysThatItRepeats(t *testing.T) {
	for keys, want := range map[int][]string{2000: {"a.password", "b.password", "d.password", "e.password"}, 10: {"a.password", "b.password", "c.password", "d.password", "e.password"}} {
		values := "a: {password: secret}\nb: {password: secret}\nc: {}\nd: {password: secret}\ne: {}\nsettings:\n"
		for i := range keys {
			values += fmt.Sprintf("  key%d: a\n", i)
		}
		template := "{{ define `line` }}{{ with .password }}{{ . }}{{ else }}none{{ end }}{{ end }}" + configMap + "data:\n  e: {{ with .Values.e.password }}{{ . }}{{ else }}none{{ end }}\n"
		for _, part := range []string{"a", "b", "c", "d"} {
			template += fmt.Sprintf("  %s: {{ include `line` .Values.%[1]s }}\n", part)
		}
		pipeline := helm.Chart(folder(t, map[string]string{"Chart.yaml": chartFile, "values.yaml": values, "templates/all.yaml": template}))
		result, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t), Checks: ofOneInstall, SpareLow: true})
		if err != nil {
			t.Fatal(err)
		}
		got := lo.Uniq(lo.Map(result.Findings, func(f properties.Finding, _ int) string { return f.Input }))
		if slices.Sort(got); !slices.Equal(got, want) || strings.Contains(fmt.Sprint(result.Notes), "1 that repeat") != (keys == 2000) {
			t.Errorf("with %d keys: got %v, and the notes %q", keys, got, result.Notes)
		}
	}
}
