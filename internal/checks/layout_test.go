package checks_test

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/checks/nesting"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/quotes"
)

func TestABlockArrivesInItsPlace(t *testing.T) {
	embedded := func(text string) list { return list{object("ConfigMap", "a", "data:\n  app.yaml: |\n"+text)} }
	runTwins(t, nesting.Check, map[string]twin{
		"beside its key": {
			values:    "limits: {}",
			manifests: list{object("Backup", "a", "spec:\n  limits: {{ toYaml .Values.limits | nindent HERE }}")},
			slip:      "2", want: "high field-pruned Backup limits", sound: list{"4"},
		},
		"beside a key that ends its name": {
			values:    "secretAnnotations: {}",
			manifests: list{object("Backup", "a", "spec:\n  annotations: {{ toYaml .Values.secretAnnotations | nindent HERE }}")},
			slip:      "2", want: "high field-pruned Backup secretAnnotations", sound: list{"4"},
		},
		"beside its key in a file": {
			values:    "push: {}",
			manifests: embedded("    a: b\n{{- with .Values.push }}\n    push: {{ toYaml . | nindent HERE }}{{ end }}"),
			slip:      "4", want: "high structure-changed ConfigMap push", sound: list{"6"},
		},
		"in a file whose template counts on one entry": {
			values:    "volume: {}",
			manifests: embedded("    a: b\n{{- with .Values.volume }}\nHERE{{ end }}"),
			slip:      "    volume: c{{ toYaml . | nindent 6 }}", want: "high structure-changed ConfigMap volume",
			sound: list{"    {{ .type }}:{{ range $key, $value := . }}\n      {{ $key }}: {{ $value }}{{ end }}"}, unmended: true,
		},
		"in a file that no longer parses": {
			values:    "more: {}",
			manifests: embedded("    a: HERE{{ with .Values.more }}{{ toYaml . | nindent 6 }}{{ end }}"),
			slip:      "b", want: "high structure-changed ConfigMap more", sound: list{"", "%b%"},
		},
		"beside its key, unless the author shows a list": {
			values:    "extraParts: {}\n# HERE",
			manifests: list{object("Backup", "a", "spec:\n  parts: {{ toYaml .Values.extraParts | nindent 2 }}")},
			slip:      "", want: "high field-pruned Backup extraParts", sound: list{"- name: a"}, unmended: true,
		},
		"a branch that breaks a file": {
			values:    "audit: false",
			manifests: embedded("    a: b\n{{- if .Values.audit }}\n    HERE{{ end }}"),
			slip:      " c: d", want: "high structure-changed ConfigMap audit", sound: list{"c: d", "c: %d%"},
		},
		"a filled list in Go's notation": {
			values:    "mountOpt: [discard]",
			manifests: list{barePod + "    env: [{name: A, value: '{{ HERE .Values.mountOpt }}'}]\n    args: [{{ range .Values.mountOpt }}{{ quote . }},{{ end }}]"},
			slip:      "", want: "high structure-changed Pod mountOpt", sound: list{"join `,`"},
		},
		"a list that has joined the one above": {
			values:    "relabelings: []",
			manifests: list{object("ServiceMonitor", "a", "spec:\n  endpoints:\n  - port: web\n{{- with .Values.relabelings }}\n    relabelings: {{ toYaml . | nindent HERE }}{{ end }}")},
			slip:      "2", want: "high field-pruned ServiceMonitor relabelings", sound: list{"4", "6"},
		},
		"a list whose second line breaks a file": {
			values:    "receivers: []",
			manifests: embedded("    a: b\n    receivers:\n      {{ toYaml .Values.receivers | HERE 4 }}\n    z: b"),
			slip:      "indent", want: "high structure-changed ConfigMap receivers", sound: list{"nindent"},
		},
		"a list in Go's notation in a file": {
			values:    "scopes: [openid, email]",
			manifests: embedded("    a: b\n    scopes: {{ HERE .Values.scopes }}"),
			slip:      "", want: "high structure-changed ConfigMap scopes", sound: list{"toJson"},
		},
		"an item of the author's example in Go's notation": {
			values:    "pullSecrets: []\n# - HERE",
			manifests: list{barePod + "  imagePullSecrets:\n{{- range .Values.pullSecrets }}\n  - name: {{ . }}{{ end }}"},
			slip:      "name: registry", want: "high structure-changed Pod pullSecrets", sound: list{"registry"}, unmended: true,
		},
		"labels beside their matchLabels": {
			values:    "monitor: false",
			manifests: list{object("Secret", "a", ""), when(".Values.monitor", object("ServiceMonitor", "a", "spec:\n  selector:\n    matchLabels:\n    HERE"))},
			slip:      "app: shop", want: "high field-pruned ServiceMonitor monitor", sound: list{"  app: shop", "matchExpressions: []"},
		},
		"a key beside the one that holds it in the values": {
			values: "sensor: {nodeSelector: {}}",
			manifests: list{object("Cluster", "a", "spec:\n  sensor: \n{{- with .Values.sensor.nodeSelector }}\n"+
				"  HERE: {{ toJson . }}{{ end }}")},
			slip: "nodeSelector", want: "high field-pruned Cluster sensor.nodeSelector", sound: list{"  nodeSelector", "sensorNodes"},
		},
		"a list in Go's notation": {
			values:    "args: []",
			manifests: list{barePod + "{{ if len .Values.args }}    args: {{ HERE .Values.args }}{{ end }}"},
			slip:      "", want: "high structure-changed Pod args", sound: list{"toJson"},
		},
		"a map in Go's notation, or a scalar that is not set": {
			values:    "HERE: {}",
			manifests: list{object("Backup", "a", "spec: \n  a: {{ .Values.HERE }}")},
			slip:      "podLabels", want: "high structure-changed Backup podLabels", sound: list{"bucket"}, unmended: true,
		},
	})
}

func TestQuotesStayOutOfValues(t *testing.T) {
	runTwins(t, quotes.Check, map[string]twin{
		"in a flag": {
			values:    "{name: shop, own: '--name=\"a\"'}",
			manifests: list{barePod + "    args:\n    - HERE"},
			slip:      `--name={{ quote .Values.name }}`, want: "medium value-changed Pod", victims: list{"name"},
			sound: list{`"--name={{ .Values.name }}"`, `{{ .Values.own }}`, `'--name="{{ .Values.name }}"'`, "--name={{ quote .Values.name }}\n    command: [/run.sh]"},
		},
		"in a flag that has quotes of its own": {
			values:    "name: shop",
			manifests: list{barePod + "    args:\n    - '--name={{ .Values.name HERE }}'"},
			slip:      "| quote", want: "medium value-changed Pod", victims: list{"name"}, sound: list{"", "| toJson"},
		},
		"in a variable and again where it is printed": {
			values:    "{name: shop, own: '\"a\"'}",
			manifests: list{"{{ $name := .Values.HERE }}" + barePod + "    env:\n    - name: A\n      value: {{ $name | quote }}"},
			slip:      "name | quote", want: "medium value-changed Pod", victims: list{"name"}, sound: list{"name", "own"},
		},
		"in a flag, by a helper": {
			values:    "{hour: 4, own: '\"a\"'}",
			manifests: list{"{{ define `cron` }}{{ HERE }}{{ end }}\n" + barePod + "    args:\n    - --cron={{ template `cron` . }}"},
			slip:      "printf `0 %v * * *` .Values.hour | quote", want: "medium value-changed Pod", victims: list{"hour"},
			sound: list{"printf `0 %v * * *` .Values.hour", ".Values.own"},
		},
		"by hand and by function": {
			values:    "{name: shop, own: '\"a\"'}",
			manifests: list{barePod + "    env:\n    - name: A\n      value: HERE"},
			slip:      `'{{ quote .Values.name }}'`, want: "medium value-changed Pod", victims: list{"name"},
			sound: list{`{{ quote .Values.name }}`, `{{ quote .Values.own }}`, `'"{{ .Values.name }}"'`, `{{ .Values.name | quote | squote }}`, `{{ toJson .Values.name | quote }}`},
		},
		"in a helper and again in its caller": {
			values:    "{name: shop, own: '\"a\"'}",
			manifests: list{"{{ define `name` }}{{ .Values.HERE }}{{ end }}\n" + object("ConfigMap", "a", "data:\n  NAME: {{ include `name` . | quote }}")},
			slip:      "name | quote", want: "medium value-changed ConfigMap", victims: list{"name"}, sound: list{"name", "own"},
		},
		"one that was never opened": {
			values:    "{name: shop, size: '5\"'}",
			manifests: list{barePod + "    env:\n    - name: A\n      value: HERE"},
			slip:      `{{ .Values.name }}"`, want: "medium value-changed Pod", victims: list{"name"}, sound: list{`"{{ .Values.name }}"`, `{{ .Values.size }}`},
		},
		"in an image": {
			values:    "tag: v1",
			manifests: list{barePod + "  - name: b\n    image: web:{{ .Values.tag HERE }}"},
			slip:      "| quote", want: "high value-changed Pod", victims: list{"tag"}, sound: list{""},
		},
		"around a line break": {
			manifests: list{"{{ define `url` HERE}}\nhttp://{{ .Values.host }}{{ end }}" + barePod + "    env:\n    - name: A\n      value: {{ include `url` . | quote }}"},
			values:    "host: db",
			slip:      "", want: "high value-changed Pod", victims: list{"host"}, sound: list{"-"},
		},
	})
}
