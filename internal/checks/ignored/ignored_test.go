package ignored_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/ignored"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\n"
	pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: shop}\nspec:\n  containers: [{name: shop, image: shop}]\n"
	workload  = "apiVersion: apps/v1\nmetadata: {name: shop}\nspec:\n  selector: {matchLabels: {app: shop}}\n  template:\n" +
		"    metadata: {labels: {app: shop}}\n    spec:\n      containers: [{name: shop, image: shop}]\n"
	scheduler = "{{ with .Values.schedulerName }}      schedulerName: {{ quote . }}{{ end }}\n"
)

func chart(values, template string) string {
	return "-- Chart.yaml --\n{apiVersion: v2, name: shop, version: 1.0.0}\n-- values.yaml --\n" + values + "\n-- templates/all.yaml --\n" + template + "\n"
}

func overlay(directives string) string {
	return "-- kustomization.yaml --\nresources: [pod.yaml]\n" + directives + "\n-- pod.yaml --\n" + pod
}

func shown(t *testing.T, archive string) (findings []properties.Finding) {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	var pipeline pipelines.Pipeline
	switch {
	case strings.Contains(archive, "Chart.yaml"):
		pipeline = helm.Chart(dir)
	case strings.Contains(archive, "vars.env"):
		pipeline = envsubst.Dir(dir)
	default:
		pipeline = kustomize.Dir(dir)
	}
	s, err := search.Open(t.Context(), pipeline, search.Options{Checks: []*check.Check{ignored.Check}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, f := range s.Result().Findings {
		if f.Severity != properties.Low {
			findings = append(findings, f)
		}
	}
	return findings
}

// In each, HERE is replaced: once by the fault, and once by its look-alike.
func TestWhatHasNoEffectIsFound(t *testing.T) {
	for name, c := range map[string]struct{ archive, broken, sound, says string }{
		"another spelling": {chart("logLevel: info", configMap+"data: {level: {{ quote .Values.HERE }}}"), "loglevel", "logLevel", "The templates read loglevel"},
		"another component's block": {chart("web: {port: 80}\napi: {port: 81}", configMap+"data: {web: {{ quote .Values.web.port }}, api: {{ quote .Values.HERE.port }}}"),
			"web", "api", "api is offered"},
		"under an unrelated value": {chart("nodeSelector: {}\ntolerations: []", pod+"{{ with .Values.nodeSelector }}  nodeSelector: {{ toJson . }}\nHERE"),
			"{{ with $.Values.tolerations }}  tolerations: {{ toJson . }}{{ end }}{{ end }}", "{{ end }}{{ with $.Values.tolerations }}  tolerations: {{ toJson . }}{{ end }}",
			"only while nodeSelector is set"},
		"one of two alternatives": {chart("mode: deployment\nschedulerName: ''", `{{ if eq .Values.mode "daemonset" }}`+"\nkind: DaemonSet\n"+workload+"HERE{{ else }}\nkind: Deployment\n"+workload+scheduler+"{{ end }}"),
			"", scheduler, "misses the DaemonSet"},
		"a patch":               {overlay("patches: [{target: {kind: HERE}, patch: '- {op: add, path: /spec/hostname, value: a}'}]"), "Job", "Pod", "the patch for"},
		"a named patch's label": {overlay("patches: [{target: {name: '.*', labelSelector: 'HERE'}, patch: '- {op: add, path: /spec/hostname, value: a}'}]"), "tier=cold", "tier!=cold", "the patch for"},
		"an image":              {overlay("images: [{name: HERE, newTag: v2}]"), "store", "shop", "the entry for the image store"},
		"a replacement":         {overlay("replacements: [{source: {kind: Pod}, targets: [{select: {kind: HERE}, fieldPaths: [spec.containers.0.name]}]}]"), "Job", "Pod", "the replacement in"},
		"a variable":            {"-- vars.env --\nZONE=north\nREGION=eu\n-- a.yaml --\n" + configMap + `data: {a: "${ZONE}", b: "${HERE:=us}"}`, "REGIONS", "REGION", "the variable REGION"},
	} {
		t.Run(name, func(t *testing.T) {
			found := shown(t, strings.Replace(c.archive, "HERE", c.broken, 1))
			if len(found) != 1 || !strings.Contains(found[0].Message+found[0].Advice, c.says) || found[0].Sites[0].Line == 0 {
				t.Errorf("want one finding that says %q, got %+v", c.says, found)
			}
			if alarms := shown(t, strings.Replace(c.archive, "HERE", c.sound, 1)); len(alarms) > 0 {
				t.Errorf("false alarm: %+v", alarms)
			}
		})
	}
}

func TestAValueWithAnyEffectIsNoFinding(t *testing.T) {
	for name, archive := range map[string]string{
		"through tpl":                    chart("zone: north\ntext: '{{ .Values.zone }}'", configMap+"data: {a: {{ tpl .Values.text . | quote }}}"),
		"through its parent":             chart("db: {zone: north}", configMap+"data: {a: {{ toYaml .Values.db | quote }}}"),
		"through index":                  chart("zone: north", configMap+`data: {a: {{ index .Values (print "zo" "ne") | quote }}}`),
		"in a checksum":                  chart("zone: north", configMap+"data: {a: {{ toJson .Values | sha256sum | quote }}}"),
		"in the notes":                   chart("zone: north", configMap) + "-- templates/NOTES.txt --\n{{ .Values.zone }}\n",
		"as an anchor":                   chart("zone: &zone north\nhome: *zone", configMap+"data: {a: {{ quote .Values.home }}}"),
		"said to be obsolete":            chart("# Deprecated, and no longer read.\nzone: north", configMap),
		"for whichever takes up a label": overlay("patches: [{target: {labelSelector: tier=cold}, patch: '- {op: add, path: /spec/hostname, value: a}'}]"),
		"in another variable":            "-- vars.env --\nZONE=north\nHOST=db.${ZONE}\n-- a.yaml --\n" + configMap + `data: {a: "${HOST}"}`,
	} {
		if alarms := shown(t, archive); len(alarms) > 0 {
			t.Errorf("%s: false alarm: %+v", name, alarms)
		}
	}
}
