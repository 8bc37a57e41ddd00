package checks_test

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/install"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/roundtrip"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Defaults that do not install always fail the run. They are high unless only the user's own value is lacking.
func TestDefaultsThatWaitForAValue(t *testing.T) {
	for name, w := range map[string]twin{
		"a name that the defaults leave empty": {
			values:    "secretName: ''",
			manifests: list{barePod + "    envFrom: [{secretRef: {name: \"{{ .Values.HERE }}\"}}]"},
			slip:      "secretname", sound: list{"secretName"},
		},
		"a placeholder in capitals": {
			values:    "team: HERE",
			manifests: list{object("ConfigMap", `"a.{{ .Values.team }}"`, "")},
			slip:      "Shop.Team", sound: list{"TEAM.NAME"},
		},
		"a placeholder in a label": {
			values:    "build: HERE",
			manifests: list{object("ConfigMap", `a, labels: {build: "{{ .Values.build }}"}`, "")},
			slip:      "a+b", sound: list{"${BUILD}"},
		},
		"a list that the defaults leave empty": {
			values:    "{ports: [], type: ClusterIP}",
			manifests: list{object("Service", "a", "spec:\n  type: {{ .Values.type }}\n{{- if HERE }}\n  ports: {{ toJson .Values.ports }}{{ end }}")},
			slip:      "and .Values.ports false", sound: list{".Values.ports"},
		},
	} {
		for here, want := range map[string]properties.Severity{w.slip: properties.High, w.sound[0]: properties.Medium} {
			found := shown(t, w.chart(t, here), search.Options{Server: envtest.Shared(t), Checks: []*check.Check{install.Check}, Seed: 1})
			if len(found) != 1 || found[0].Severity != want || found[0].Input != "" {
				t.Errorf("%s, with %s: want one %s finding of the defaults, got %+v", name, here, want, found)
			}
		}
	}
}

func TestWhatTheUserMustBring(t *testing.T) {
	runTwins(t, install.Check, map[string]twin{
		"a token that brings the volume": {
			values: "pulse: {enabled: false, HERE: ''}",
			manifests: list{barePod + `{{- if .Values.pulse.enabled }}
    volumeMounts: [{name: pulse, mountPath: /a}]
{{- with .Values.pulse.HERE }}
  volumes: [{name: pulse, secret: {secretName: {{ quote . }} }}]
{{- end }}{{ end }}`},
			slip: "existingSecret", want: "high server-rejected Pod pulse.enabled", sound: list{"token"}, unmended: true,
		},
		"the block that a choice names": {
			values:    "store: {type: disk}",
			manifests: list{object("ConfigMap", "a", `{{ if eq .Values.store.type "nfs" }}data: {a: "{{ if .Values.HERE.server }}b{{ end }}"}{{ end }}`)},
			slip:      "storage", want: "high render-error  store.type", victims: list{"storage"}, sound: list{"store.nfs"}, unmended: true,
		},
		"a value from a map that is offered empty": {
			values:    "{claim: false, resources: {}}",
			manifests: list{object("ConfigMap", "a", `{{ if .Values.claim }}data: {a: "{{ .Values.HERE.storage }}"}{{ end }}`)},
			slip:      "requests", want: "high render-error  claim", victims: list{"requests"}, sound: list{"resources.requests"}, unmended: true,
		},
	})
}

func TestYourOwnValuesHaveToBringIt(t *testing.T) {
	chart := twin{values: "secretName: ''", manifests: list{barePod + `    envFrom: [{secretRef: {name: "{{ .Values.secretName }}"}}]`}}.chart(t, "")
	if found := shown(t, chart, search.Options{Server: envtest.Shared(t), Checks: []*check.Check{install.Check}, AsGiven: true}); len(found) != 1 || found[0].Severity != properties.High {
		t.Errorf("got %+v", found)
	}
}

func TestScenesThatNobodyWouldSet(t *testing.T) {
	runTwins(t, install.Check, map[string]twin{
		"two sorts of one thing at once": {
			values: "{s3gateway: {enabled: false}, nasgateway: {enabled: false}, metrics: {enabled: false}}",
			manifests: list{object("ConfigMap", "a", "data:\n  a: b\n"+
				"{{ if .Values.s3gateway.enabled }}  mode: s3{{ end }}\n{{ if .Values.HERE.enabled }}  mode: other{{ end }}")},
			slip: "metrics", want: "medium duplicate-key ConfigMap metrics.enabled", sound: list{"nasgateway"}, unmended: true,
		},
		"two features that bring one object": {
			values: "{istio: {enabled: false}, envoy: {enabled: false}}",
			manifests: list{
				when(".Values.istio.enabled", object("ConfigMap", "gateway", "data: {a: b}")),
				when(".Values.envoy.enabled", object("ConfigMap", "HERE", "data: {c: d}")),
			},
			slip: "gateway", want: "high name-collision ConfigMap envoy.enabled", sound: list{"proxy"},
		},
		"two sorts of one thing that bring one object": {
			values: "{internalIssuer: {enabled: false}, HERE: {enabled: false}}",
			manifests: list{
				when(".Values.internalIssuer.enabled", object("ConfigMap", "tls", "data: {a: b}")),
				when(".Values.HERE.enabled", object("ConfigMap", "tls", "data: {c: d}")),
			},
			slip: "proxy", want: "high name-collision ConfigMap proxy.enabled", sound: list{"publicIssuer"}, unmended: true,
		},
		"a tag that takes the helpers away": {
			values:    "HERE: {common: true}",
			manifests: list{object("ConfigMap", "a", `{{ if not .Values.HERE.common }}{{ include "common.name" . }}{{ end }}`)},
			slip:      "use", want: "high render-error  use.common", sound: list{"tags"}, unmended: true,
		},
		"a choice of another cluster's API": {
			values:    "HERE: ''",
			manifests: list{object("ConfigMap", "a", `{{ if eq .Values.HERE "v1beta1" }}entries: {a: b}{{ end }}`)},
			slip:      "layout", want: "high field-pruned ConfigMap layout", sound: list{"apiVersion"}, unmended: true,
		},
		"a key of ours in a map of fixed keys": {
			values: "probes: {liveness: {enabled: false, path: /a}}",
			manifests: list{barePod + `    HERE: true
{{- range $name, $probe := .Values.probes }}{{ if $probe.enabled }}
    {{ $name }}Probe: {httpGet: {path: {{ quote $probe.path }}, port: 80}}
{{- end }}{{ end }}`},
			slip: "stdout", want: "high field-pruned Pod", sound: list{"stdin"},
		},
	})
}

func TestAFalseBesideASwitchThatIsOn(t *testing.T) {
	runTwins(t, roundtrip.Check, map[string]twin{
		"or": {
			values:    "{web: {wide: true}, global: {wide: true}, allowAll: true}",
			manifests: list{"{{ if .Values.HERE }}" + object("ConfigMap", "a", `data: {a: "{{ or .Values.web.wide .Values.HERE }}"}`) + "{{ end }}"},
			slip:      "global.wide", want: "high value-dropped ConfigMap web.wide", sound: list{"allowAll"}, unmended: true,
		},
	})
}
