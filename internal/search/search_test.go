package search_test

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	manyValues = "password: secret\nmaxBytes: 4096\nuser: shop\nmetrics: {enabled: false, namespace: ops}\ndebug: false\nunused: 1\n"
	manyFaults = pod + `      args:
        - "--password={{ .Values.password }}"
        - "--max-bytes={{ .Values.maxBytes }}"
        - {{ printf "--user=%v" .Values.user | quote }}
        {{- if .Values.debug }}
        - --debug
        {{- end }}
{{- if .Values.metrics.enabled }}
` + configMap + `  namespace: {{ .Values.metrics.namespace }}
{{- end }}
{{- if lookup "v1" "Secret" "a" "b" }}
# kept
{{- end }}
`
)

func ids(findings []properties.Finding) []string {
	var all []string
	for _, f := range findings {
		all = append(all, f.ID)
	}
	slices.Sort(all)
	return all
}

func TestShortCutsAndWorkersChangeNoFinding(t *testing.T) {
	pipeline := chart(t, manyValues, manyFaults)
	want := check(t, pipeline, search.Options{Seed: 1, Workers: 1})
	if len(want) < 3 {
		t.Fatalf("one fault hides another: %+v", want)
	}
	if got := check(t, pipeline, search.Options{Seed: 1, Workers: 8}); !reflect.DeepEqual(got, want) {
		t.Errorf("eight workers find %+v, and one finds %+v", got, want)
	}
	for _, options := range []search.Options{{Seed: 1, Exhaustive: true}, {Seed: 2}} {
		if got := ids(check(t, pipeline, options)); !slices.Equal(got, ids(want)) {
			t.Errorf("%+v finds %v, want %v", options, got, ids(want))
		}
	}
}

func TestNeedsAreTheFewest(t *testing.T) {
	got := map[string]pipelines.Values{}
	for _, f := range check(t, chart(t, manyValues, manyFaults), search.Options{Seed: 1}) {
		got[f.Input] = f.Needs
	}
	if want := (map[string]pipelines.Values{"password": {}, "maxBytes": {}, "metrics.namespace": {"metrics.enabled": true}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNeedsShrinkInsideMaps(t *testing.T) {
	const template = configMap + "{{ with .Values.podLabels }}  labels: {{ toJson . }}\n  namespace: {{ $.Release.Namespace }}{{ end }}"
	found := check(t, chart(t, "podLabels: {}\n  # team: shop\n  # tier: web", template), search.Options{Seed: 1})
	if len(found) != 1 || len(found[0].Needs) != 1 || len(found[0].Needs["podLabels"].(map[string]any)) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestShortCutsMissNothingBehindOtherFeatures(t *testing.T) {
	for input, c := range map[string]struct{ values, template string }{
		// The server refuses the merged scene, and so cannot say what it would store.
		"proxy.tag": {"proxy: {enabled: false, tag: v1}\nhostUsers: true\nhostPID: false", pod + `
{{- if .Values.proxy.enabled }}
    - {name: proxy, image: {{ printf "proxy:%s" .Values.proxy.tag | quote }}}
{{- end }}
{{- if not .Values.hostUsers }}
  hostUsers: false
{{- end }}
{{- if .Values.hostPID }}
  hostPID: true
{{- end }}`},
		// Nothing shows where the empty input would go.
		"watchNamespace": {"watchNamespace: ''\nscoped: false", pod + "      args: [{{ quote .Values.watchNamespace }}]\n" +
			"{{ if .Values.scoped }}\n" + configMap + "  namespace: {{ .Values.watchNamespace }}\n{{ end }}"},
	} {
		findings := check(t, chart(t, c.values, c.template), search.Options{Seed: 1})
		if !slices.ContainsFunc(findings, func(f properties.Finding) bool { return f.Input == input }) {
			t.Errorf("nothing for %s among %+v", input, findings)
		}
	}
}

func TestOrOfTwoSwitchesIsNoFallback(t *testing.T) {
	for function, want := range map[string]int{"or .Values.privileged .Values.chroot": 0, "default .Values.chroot .Values.privileged": 0, "default true .Values.privileged": 1} {
		pipeline := chart(t, "privileged: false\nchroot: false", pod+"      securityContext: {privileged: {{ "+function+" }}}\n"+
			"{{ if .Values.chroot }}      workingDir: /chroot{{ end }}")
		if findings := check(t, pipeline, search.Options{Seed: 1, Exhaustive: true}); len(findings) != want {
			t.Errorf("%s: %+v", function, findings)
		}
	}
}

func TestOnlyALargePipelineSparesLowValues(t *testing.T) {
	for inputs, wantsLow := range map[int]bool{1: true, 101: false} {
		data := map[string]any{"Namespace": "shop", "LogLevel": "info"}
		for i := range inputs {
			data[fmt.Sprint("Unused", i)] = "a"
		}
		pipeline := pipelines.Template(configMap+"  namespace: {{ .Namespace }}\ndata:\n  level: {{ .LogLevel }}\n", data)
		result, err := search.Check(t.Context(), pipeline, search.Options{Seed: 1, SpareLow: true, Server: envtest.Shared(t)})
		if err != nil {
			t.Fatal(err)
		}
		has := func(severity properties.Severity) bool {
			return slices.ContainsFunc(result.Findings, func(f properties.Finding) bool { return f.Severity == severity })
		}
		noted := strings.Contains(fmt.Sprint(result.Notes), "--show low")
		if !has(properties.Medium) || has(properties.Low) != wantsLow || noted == wantsLow {
			t.Errorf("%d inputs: %+v, %q", inputs, result.Findings, result.Notes)
		}
	}
}

func TestOnlyALowFindingOfALargePipelineGoesUnconfirmed(t *testing.T) {
	dir, values := t.TempDir(), "level: info\nhost: a\n"
	for i := range 101 {
		values += fmt.Sprintf("unused%d: a\n", i)
	}
	err := os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")}, "values.yaml": {Data: []byte(values)},
		"templates/a.yaml": {Data: []byte(configMap + "data: {level: {{ quote .Values.level }}, host: {{ quote .Values.host }} }")},
		"own.yaml":         {Data: []byte("level: info\nhots: b\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	pipeline := helm.Chart(dir, helm.ValuesFiles(filepath.Join(dir, "own.yaml")), helm.AsGiven(true))
	for _, spare := range []bool{true, false} {
		result, err := search.Check(t.Context(), pipeline, search.Options{AsGiven: true, SpareLow: spare, Server: envtest.Shared(t)})
		if err != nil || len(result.Findings) != 2 {
			t.Fatalf("want a misspelt key and a repeated default: %+v, %v", result, err)
		}
		for _, f := range result.Findings {
			if f.Confirmed == (spare && f.Severity == properties.Low) {
				t.Errorf("spared: %t; %+v", spare, f)
			}
		}
	}
}

func TestALargeBlockThatIsPassedThroughIsSampled(t *testing.T) {
	var renders []int
	for _, keys := range []int{50, 500} {
		values := "settings:\n  zoneNamespace: ops\n"
		for i := range keys {
			values += fmt.Sprintf("  key%d: a\n", i)
		}
		template := configMap + "  namespace: {{ .Values.settings.zoneNamespace }}\ndata: {{ toYaml .Values.settings | nindent 2 }}"
		result, err := search.Check(t.Context(), chart(t, values, template), search.Options{Server: envtest.Shared(t), Checks: ofOneInstall})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Findings) == 0 || result.Findings[0].Input != "settings.zoneNamespace" || result.Stats.InputsReached < keys {
			t.Errorf("%d keys: got %+v, %+v", keys, result.Stats, result.Findings)
		}
		renders = append(renders, result.Stats.Renders)
	}
	if renders[1] > 2*renders[0] {
		t.Errorf("the renderings grow with the block: %v", renders)
	}
}

func TestASiteQuotesWhatWasRendered(t *testing.T) {
	pipeline := chart(t, "maxBytes: 4096\ngrace: 5\n", pod+`      args:
        - "--max-bytes={{ .Values.maxBytes }}"
  terminationGracePeriodSeconds: {{ .Values.grace | default 9 }}
`)
	got := map[string]string{}
	for _, f := range check(t, pipeline, search.Options{Seed: 1}) {
		if f.Severity != properties.Low {
			got[f.Input] = strings.TrimSpace(f.Sites[0].Rendered)
		}
	}
	want := map[string]string{"maxBytes": `- "--max-bytes=1e+06"`, "grace": "terminationGracePeriodSeconds: 9"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGapsAreReported(t *testing.T) {
	result, err := search.Check(t.Context(), chart(t, manyValues, manyFaults), search.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(result.Unreached, search.Gap{Input: "unused", Why: "no template reads it"}) {
		t.Errorf("the unused input is not among %+v", result.Unreached)
	}
	if stats := result.Stats; stats.Branches != 3 || stats.BranchesCovered != 2 {
		t.Errorf("want all branches but that of lookup, got %+v", stats)
	}
}

func TestNoObjectIsNoPass(t *testing.T) {
	if _, err := search.Check(t.Context(), chart(t, "a: 1", "# {{ .Values.a }}"), search.Options{}); !errors.Is(err, search.ErrNothingChecked) {
		t.Errorf("got %v", err)
	}
}

func TestDefaultsThatPassALimitEndTheSearch(t *testing.T) {
	_, err := search.Check(t.Context(), chart(t, "", configMap+`{{ repeat 2000000000 "ab" }}`), search.Options{})
	if !errors.Is(err, instrument.ErrLimit) || strings.Contains(err.Error(), "give the values") {
		t.Errorf("got %v", err)
	}
}

func TestSplicedValuesAreLegalAndDiffer(t *testing.T) {
	s, err := search.Open(t.Context(), pipelines.Template(configMap+"  namespace: {{ .Namespace }}", map[string]any{"Namespace": "shop"}), search.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	traces, err := s.Traces(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	random, seen := rand.New(rand.NewSource(1)), map[any]bool{}
	for range 100 {
		value := traces[0].Spliced(random, "team-a")
		if seen[value] = true; !properties.Namespaces.Legal(value) {
			t.Errorf("%q is no namespace", value)
		}
	}
	if len(seen) < 50 {
		t.Errorf("only %d of 100 values differ", len(seen))
	}
}
