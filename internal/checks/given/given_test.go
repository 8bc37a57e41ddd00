package given_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const shop = `
-- Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- values.yaml --
replicaCount: 1
debug: false
image: {tag: v1, pullPolicy: Always}
maxBytes: 4096
podAnnotations: {}
ports: {admin: {enabled: false}}
ingress: {enabled: false, tls: false, host: shop.example.com}
monitor: {interval: 30s}
probes: {enabled: false, target: null}
workers: {memory: 1Gi, fast: {memory: ""}, slow: {enabled: false}}
-- templates/all.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels: {app: shop}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers:
        - name: shop
          image: "shop:{{ .Values.image.tag }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: ["--max={{ .Values.maxBytes }}"{{ if .Values.debug }}, --debug{{ end }}]
{{- if .Values.ingress.enabled }}
          env: [{name: HOST, value: {{ quote .Values.ingress.host }}}]
{{- end }}
{{- if and .Values.ingress.enabled .Values.ingress.tls }}
          workingDir: /tls
{{- end }}
{{- range .Values.ports }}{{ if .enabled }}
          ports: [{containerPort: 80}]
{{- end }}{{ end }}
{{- if .Values.probes.enabled }}{{ with .Values.probes.target }}
          livenessProbe: {exec: {command: [{{ quote . }}]}}
{{- end }}{{ end }}
          resources: {limits: {memory: {{ .Values.workers.fast.memory | default .Values.workers.memory }}}}
{{- if .Values.workers.slow.enabled }}
          terminationMessagePath: /{{ .Values.workers.memory }}
{{- end }}
{{- if .Capabilities.APIVersions.Has "monitoring.example.com/v1" }}
          command: [shop, {{ quote .Values.monitor.interval }}]
{{- end }}
`

// findings checks the chart with the user's files, which are named 0.yaml and so on.
func findings(t *testing.T, files ...string) []properties.Finding {
	t.Helper()
	return checked(t, shop, false, files...).Findings
}

func checked(t *testing.T, chart string, exhaustive bool, files ...string) *search.Result {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(chart)), filepath.Join(dir, "shop")); err != nil {
		t.Fatal(err)
	}
	var names []string
	for i, text := range files {
		names = append(names, filepath.Join(dir, string(rune('0'+i))+".yaml"))
		if err := os.WriteFile(names[i], []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	pipeline := helm.Chart(filepath.Join(dir, "shop"), helm.ValuesFiles(names...), helm.AsGiven(true))
	result, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t), AsGiven: true, Exhaustive: exhaustive})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Each slip is on the last line of the first file.
func TestASlipIsReportedOnItsLine(t *testing.T) {
	for name, c := range map[string]struct {
		slip, sound, says string
		severity          properties.Severity
	}{
		"a misspelt key":                   {"replicaCuont: 3", "replicaCount: 3", "Did you mean replicaCount?", properties.Medium},
		"a key in another case":            {"image:\n  pullpolicy: Never", "image:\n  pullPolicy: Never", "Did you mean image.pullPolicy?", properties.Medium},
		"a misplaced key":                  {"tag: v2", "image:\n  tag: v2", "Did you mean image.tag?", properties.Medium},
		"a switch that is off":             {"ingress:\n  host: a.example.com", "ingress:\n  enabled: true\n  host: a.example.com", "until ingress.enabled is true", properties.Medium},
		"an API that is missing":           {"monitor:\n  interval: 1m", "replicaCount: 3", "the cluster has monitoring.example.com/v1", properties.Low},
		"a switch with nothing to work on": {"probes:\n  enabled: true", "probes: {enabled: true, target: a}", "until probes.target is set", properties.Low},
		"a fallback that none needs":       {"workers:\n  fast: {memory: 2Gi}\n  memory: 3Gi", "workers: {memory: 3Gi}", "no effect", properties.Low},
		"a misspelt block":                 {"imaeg:\n  pullPolicy: Never", "image:\n  pullPolicy: Never", "Did you mean image?", properties.Medium},
		"the default again":                {"replicaCount: 1", "replicaCount: 3", "repeats the default", properties.Low},
		"a tag that is a number":           {"image:\n  tag: 1.10", "image:\n  tag: '1.10'", "before any template sees it", properties.High},
		"a switch under a switch":          {"ingress:\n  tls: true", "ingress:\n  enabled: true\n  tls: true", "until ingress.enabled is true", properties.Medium},
		"a mapping for text":               {"image:\n  tag: {name: v2}", "image:\n  tag: v2", "Go's notation", properties.High},
		"a key where items belong":         {"debug: true\nports:\n  enabled: true", "ports:\n  web: {enabled: true}", "evaluate field", properties.High},
		"false in quotes":                  {`debug: "false"`, "debug: true", "without quotes", properties.High},
		"a number that mangles":            {"maxBytes: 20000000", "maxBytes: 20000", "arrives as", properties.High},
		"what the server refuses": {
			"replicaCount: 3\nimage:\n  pullPolicy: Sometimes", "replicaCount: 3\nimage:\n  pullPolicy: Never", "refuse", properties.High,
		},
		"a number for an annotation": {"podAnnotations:\n  team: a\n  port: 9090", "podAnnotations:\n  team: a\n  port: '9090'", "", properties.High},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found := findings(t, c.slip)
			if len(found) != 1 {
				t.Fatalf("got %+v", found)
			}
			f, site := found[0], found[0].Sites[0]
			if f.Severity != c.severity || !strings.Contains(f.Message+f.Advice, c.says) || filepath.Base(site.File) != "0.yaml" || site.Line != 1+strings.Count(c.slip, "\n") {
				t.Errorf("want a %s finding that says %q on the last line, got %+v", c.severity, c.says, f)
			}
			if alarms := findings(t, c.sound); len(alarms) > 0 {
				t.Errorf("false alarm: %+v", alarms)
			}
		})
	}
}

func TestAKeyThatALaterFileOverrides(t *testing.T) {
	found := findings(t, "debug: true\nreplicaCount: 2", "replicaCount: 3")
	if len(found) != 1 || found[0].Severity != properties.Low || found[0].Sites[0].Line != 2 || !strings.Contains(found[0].Message, "1.yaml:1") {
		t.Errorf("got %+v", found)
	}
}

func TestNoFindingQuotesTheUsersValue(t *testing.T) {
	const secret = "hunter2-of-the-night"
	found := findings(t, "pasword: "+secret+"\nimage:\n  pullPolicy: "+secret)
	if len(found) != 2 || slices.ContainsFunc(found, func(f properties.Finding) bool {
		return strings.Contains(f.Message+f.Advice+f.Server+f.Reproduce+f.Sites[0].Source+f.Sites[len(f.Sites)-1].Rendered, secret)
	}) {
		t.Errorf("got %+v", found)
	}
}

func TestABlockThatAFreeChartLacksIsOneFinding(t *testing.T) {
	free := strings.Replace(shop, "kind: Deployment", `kind: Deployment{{ tpl (.Files.Get "none") . }}{{ include (.Files.Get "name") . }}`, 1) +
		"-- name --\nnothing\n-- templates/_nothing.tpl --\n{{ define \"nothing\\n\" }}{{ end }}"
	found := checked(t, free, false, "imaeg: {tag: v2, pullPolicy: Never}\nforOthers: {colour: red, size: 3}").Findings
	found = slices.DeleteFunc(found, func(f properties.Finding) bool { return f.Severity == properties.Low })
	if len(found) != 1 || found[0].Message != "imaeg changes nothing, and the target does not offer it" {
		t.Errorf("got %+v", found)
	}
}

func TestSharedRenderingsFindWhatSingleOnesFind(t *testing.T) {
	values := "maxBytes: 20000000\nreplicaCount: 3\ndebug: true\nimage: {tag: 'a: b', pullPolicy: Never}\ningress: {host: a.example.com}\npodAnnotations:\n"
	for i := range 20 {
		values += fmt.Sprintf("  word%d: w%d\n  text%d: 'a, b %d'\n", i, i, i, i)
	}
	shared, single := checked(t, shop, false, values), checked(t, shop, true, values)
	ids := func(r *search.Result) []string {
		return lo.Map(r.Findings, func(f properties.Finding, _ int) string { return f.ID })
	}
	if len(shared.Findings) != 2 || !slices.Equal(ids(shared), ids(single)) || 2*shared.Stats.Renders > single.Stats.Renders {
		t.Errorf("%d renderings find %q, and %d find %q", shared.Stats.Renders, ids(shared), single.Stats.Renders, ids(single))
	}
}

func TestAnObjectFromElsewhereIsNoFinding(t *testing.T) {
	chart := strings.Replace(shop, "          resources:", "          envFrom: [{secretRef: {name: '{{ .Release.Name }}-keys'}}]\n          resources:", 1)
	if found := checked(t, chart, false, "replicaCount: 3").Findings; len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestARefusalAfterALookupIsNoVerdict(t *testing.T) {
	const guard = "-- templates/guard.yaml --\n{{ if not (%s) }}{{ fail \"install the operator first\" }}{{ end }}"
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(shop+fmt.Sprintf(guard, `lookup "v1" "Namespace" "" "operator"`))), dir); err != nil {
		t.Fatal(err)
	}
	_, err := search.Check(t.Context(), helm.Chart(dir, helm.AsGiven(true)), search.Options{Server: envtest.Shared(t), AsGiven: true})
	if !errors.Is(err, search.ErrNothingChecked) || !strings.Contains(err.Error(), "install the operator first") {
		t.Errorf("got %v", err)
	}
	if found := checked(t, shop+fmt.Sprintf(guard, ".Values.operator"), false).Findings; len(found) != 1 || found[0].Kind != properties.RenderError {
		t.Errorf("got %+v", found)
	}
}

func TestAMarkerThatTheChartRefusesHidesNoDeadKey(t *testing.T) {
	chart := shop + "-- templates/policy.yaml --\n" + `{{ if not (has .Values.image.pullPolicy (list "Never" "Always")) }}{{ fail (print "no " .Values.image.pullPolicy) }}{{ end }}`
	found := checked(t, chart, false, "image: {pullPolicy: Never, tag: v2}\npodAnnotations: {a: b, c: d}\ningress: {host: nowhere}").Findings
	if len(found) != 1 || found[0].Input != "ingress.host" {
		t.Errorf("got %+v", found)
	}
}

func TestAKeyBelowTheUsersOwnIsRespelt(t *testing.T) {
	const free = `
-- Chart.yaml --
{apiVersion: v2, name: maps, version: 1.0.0}
-- templates/all.yaml --
{{- range $name, $map := .Values | toYaml | fromYaml | dig "maps" dict }}{{ if $map.enabled }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $name }}, annotations: {{ toJson $map.annotations }}}}
{{- end }}{{ end }}
`
	shown := func(values string) []properties.Finding {
		return slices.DeleteFunc(checked(t, free, false, values).Findings, func(f properties.Finding) bool { return f.Severity == properties.Low })
	}
	if found := shown("maps: {main: {enabled: true, annotatoins: {a: b}}}"); len(found) != 1 || found[0].Advice != "Did you mean maps.main.annotations?" {
		t.Errorf("got %+v", found)
	}
	if found := shown("maps: {main: {enabled: true, colour: red}, nane: {enabled: false, annotations: {a: b}}}"); len(found) > 0 {
		t.Errorf("false alarm: %+v", found)
	}
}

func TestChanceInTheEngineHidesNoDeadKey(t *testing.T) {
	chart := shop + "-- templates/chance.yaml --\n" + `{apiVersion: v1, kind: ConfigMap, metadata: {name: chance}, data: {first: {{ keys (dict "a" 1 "b" 1) | first }}}}`
	var values string
	for i := range 40 {
		values += fmt.Sprintf("spare%d: 1\n", i)
	}
	found := slices.DeleteFunc(checked(t, chart, false, values).Findings, func(f properties.Finding) bool { return f.Kind != properties.ValueIgnored })
	if len(found) != 40 {
		t.Errorf("got %d findings", len(found))
	}
}

func TestAMisspeltKeyThatBreaksTheRenderingIsFound(t *testing.T) {
	const chart = `
-- Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- templates/all.yaml --
{{- $all := fromYaml (toYaml .Values) }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ required "no name" ($all.workers).name }} }}
`
	for values, want := range map[string]bool{"wrkers: {name: a}": true, "wrkers: {size: a}": false} {
		found := slices.ContainsFunc(checked(t, chart, false, values).Findings, func(f properties.Finding) bool {
			return f.Kind == properties.ValueIgnored && f.Advice == "Did you mean workers?" && filepath.Base(f.Sites[0].File) == "0.yaml"
		})
		if found != want {
			t.Errorf("%s: found: %t", values, found)
		}
	}
}
