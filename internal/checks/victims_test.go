package checks_test

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/checks/encoding"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/install"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/roundtrip"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/switches"
)

func TestAFaultOfTheDefaultsNamesTheInputThatItMangles(t *testing.T) {
	runTwins(t, install.Check, map[string]twin{
		"two bare numbers, and a quoted one of the same value": {
			values: "{port: 8080, threads: 4, workers: 4}",
			manifests: list{barePod + `    env:
    - {name: A, value: {{ .Values.port HERE }} }
    - {name: B, value: {{ .Values.threads HERE }} }
    - {name: C, value: {{ .Values.workers | quote }} }`},
			want: "high type-changed Pod", victims: list{"port", "threads"}, sound: list{"| quote"},
		},
		"a bare number behind a switch": {
			values:    "{debug: false, port: 8080}",
			manifests: list{barePod + "{{ if .Values.debug }}    env: [{name: A, value: {{ .Values.port HERE }} }]{{ end }}"},
			want:      "high type-changed Pod debug", victims: list{"port"}, sound: list{"| quote"},
		},
		"one of the target's own words": {
			values:    `version: "3.11"`,
			manifests: list{`{{ if ne .Values.version "3.11" }}{{ fail "no" }}{{ end }}` + "\n" + barePod + "    env: [{name: A, value: {{ .Values.version HERE }} }]"},
			want:      "high type-changed Pod", victims: list{"version"}, sound: list{"| quote"},
		},
		"a bare number that is the template's own": {
			values:    "port: 8080",
			manifests: list{barePod + "    ports: [{containerPort: {{ .Values.port }} }]\n    env: [{name: A, value: HERE}]"},
			slip:      "8080", want: "high type-changed Pod", sound: list{`"8080"`},
		},
		"a number in a field that takes some texts": {
			values:    "key: 7",
			manifests: list{barePod + "    workingDir: {{ .Values.key HERE }}"},
			want:      "high type-changed Pod", victims: list{"key"}, sound: list{"| quote"},
		},
		"a label that is written twice": {
			values:    "{team: blue}",
			manifests: list{object("ConfigMap", "a, labels: {team: {{ quote .Values.team }}, HERE: {{ quote .Values.team }} }", "")},
			slip:      "team", want: "medium duplicate-key ConfigMap", victims: list{"team"}, sound: list{"owner"},
		},
		"a block in the wrong place": {
			values:    "probe: {port: 8080, path: /up}",
			manifests: list{barePod + "HERElivenessProbe: {httpGet: {port: {{ .Values.probe.port }}, path: {{ quote .Values.probe.path }} }}"},
			slip:      "  ", want: "high field-pruned Pod", victims: list{"probe"}, sound: list{"    "},
		},
		"a text that breaks its line behind a switch": {
			values:    "{jobs: false, schedule: '*/5 * * * *'}",
			manifests: list{barePod + "{{- if .Values.jobs }}\n    env:\n    - name: A\n      value: {{ .Values.schedule HERE }}{{ end }}"},
			want:      "high parse-error Pod jobs", victims: list{"schedule"}, sound: list{"| quote"},
		},
		"a list that breaks its lines": {
			values:    "tolerations: [{key: dedicated, operator: Exists}]",
			manifests: list{object("Secret", "a", ""), barePod + "  tolerations:\n  {{ toYaml .Values.tolerations | HERE 4 }}"},
			slip:      "indent", want: "high parse-error Pod", victims: list{"tolerations"}, sound: list{"nindent"},
		},
		"a word that YAML changes": {
			values:    "commit: 'off'",
			manifests: list{barePod + "    env:\n    - name: A\n      value: {{ .Values.commit HERE }}"},
			want:      "high type-changed Pod", victims: list{"commit"}, sound: list{"| quote"},
		},
		"the fallback of an input that has no default": {
			values:    "{}",
			manifests: list{barePod + "    env:\n    - name: A\n      value: {{ .Values.threads | default 4 HERE }}"},
			want:      "high type-changed Pod", victims: list{"threads"}, sound: list{"| quote"},
		},
		"an empty list below an item": {
			values:    "env: []",
			manifests: list{object("Secret", "a", ""), barePod + "    env:\n    - name: A\n    {{ HERE }}"},
			slip:      "toYaml .Values.env | nindent 4", want: "high parse-error Pod", victims: list{"env"},
			sound: list{"with .Values.env }}{{ toYaml . | nindent 4 }}{{ end"},
		},
		"a list that breaks its line whatever it holds": {
			values:    "{pull: false, imagePullSecrets: [{name: registry}]}",
			manifests: list{barePod + "{{- if .Values.pull }}\n  imagePullSecrets:\n  {{- toYaml .Values.imagePullSecrets | nindent HERE }}{{ end }}"},
			slip:      "0", want: "high parse-error Pod pull", victims: list{"imagePullSecrets"}, sound: list{"2"},
		},
		"an unset input in a field that does not exist": {
			values:    "runtime: ~",
			manifests: list{barePod + "HEREruntimeClassName: {{ .Values.runtime }}"},
			slip:      "    ", want: "high field-pruned Pod", victims: list{"runtime"}, sound: list{"  "},
		},
		"a block in the wrong place that holds little of its component": {
			values:    "web: {port: 8080, path: /up, image: a, tag: b, user: c}",
			manifests: list{barePod + "HERElivenessProbe: {httpGet: {port: {{ .Values.web.port }}, path: {{ quote .Values.web.path }} }}"},
			slip:      "  ", want: "high field-pruned Pod", sound: list{"    "},
		},
		"a number that a comparison fails on": {
			values:    "{scaled: false, replicas: 2}",
			manifests: list{barePod + "{{- if .Values.scaled }}{{ if gt HERE 1 }}\n    stdin: true{{ end }}{{ end }}"},
			slip:      ".Values.replicas", want: "high render-error  scaled", victims: list{"replicas"}, sound: list{"(int .Values.replicas)"},
		},
		"a comparison that fails on the template's own operands": {
			values:    "{scaled: false, replicas: 2}",
			manifests: list{barePod + "{{- if .Values.scaled }}{{ if and .Values.replicas (gt 2 HERE) }}\n    stdin: true{{ end }}{{ end }}"},
			slip:      "1.5", want: "high render-error  scaled", sound: list{"1"},
		},
		"a quote that is never closed": {
			values:    "{db: false, host: pg, user: pg}",
			manifests: list{barePod + "{{- if .Values.db }}\n    env:\n    - name: A\n      value: \"{{ .Values.host }}HERE\n    - name: B\n      value: \"{{ .Values.user }}\"{{ end }}"},
			want:      "high parse-error Pod db", victims: list{"host"}, sound: list{`"`},
		},
		"a line that a block has run into": {
			values:    "{labels: {}, team: blue}",
			manifests: list{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    {{ with .Values.labels }}{{ toYaml . | nindent 4 }}HERE{{ end }}team: {{ quote .Values.team }}"},
			want:      "high parse-error ConfigMap labels", sound: list{"\n    "},
		},
		"quotes inside quotes": {
			values:    "host: pg",
			manifests: list{object("Secret", "a", ""), barePod + "    workingDir: \"{{ .Values.host HERE }}\""},
			slip:      "| quote", want: "high parse-error Pod", victims: list{"host"}, sound: list{""},
		},
		"a number that is piped into a function of text": {
			values:    "{db: false, user: shop, port: 5432}",
			manifests: list{object("Secret", "a", "{{ if .Values.db }}data: {a: {{ .Values.user | b64enc }}, b: {{ .Values.port HERE | b64enc }} }{{ end }}")},
			want:      "high render-error  db", victims: list{"port"}, sound: list{"| toString"},
		},
		"a block that is not there": {
			values:    "{metrics: false}",
			manifests: list{barePod + "{{- if .Values.metrics }}{{ if HERE.enabled }}\n    stdin: true{{ end }}{{ end }}"},
			slip:      ".Values.monitor", want: "high render-error  metrics", victims: list{"monitor"}, sound: list{"(.Values.monitor)"},
		},
		"a root that is lost on the way to an unset input": {
			values:    "{metrics: false, web: {a: b}}",
			manifests: list{barePod + "{{- if .Values.metrics }}{{ with .Values.web }}{{ if HERE.Values.stdin }}\n    stdin: true{{ end }}{{ end }}{{ end }}"},
			want:      "high render-error  metrics", sound: list{"$"},
		},
		"a helper that is not there": {
			values:    "{metrics: false, port: 80}",
			manifests: list{`{{ define "port" }}{{ . }}{{ end }}` + barePod + "{{- if .Values.metrics }}\n    workingDir: {{ include \"HERE\" .Values.port | quote }}{{ end }}"},
			slip:      "prot", want: "high render-error  metrics", sound: list{"port"},
		},
		"a number in quotes where text is a name": {
			values:    "port: 8080",
			manifests: list{object("Service", "a", "spec: {ports: [{port: 80, targetPort: {{ .Values.port HERE }} }]}")},
			slip:      "| quote", want: "high server-rejected Service", victims: list{"port"}, sound: list{""},
		},
		"JSON without quotes": {
			values:    "auth: {realm: shop}",
			manifests: list{barePod + "    env:\n    - name: A\n      value: {{ toJson .Values.auth HERE }}"},
			want:      "high type-changed Pod", victims: list{"auth"}, sound: list{"| quote"},
		},
		"a broken line that only holds an input": {
			values:    "{team: blue}",
			manifests: list{object("Secret", "a", ""), object("ConfigMap", "a", "data:\n  a: b\nHEREteam: {{ quote .Values.team }}")},
			slip:      "    ", want: "high parse-error ConfigMap", sound: list{"  "},
		},
	})
}

func TestContentIsSureWhereNameAndDefaultAgree(t *testing.T) {
	runTwins(t, install.Check, map[string]twin{
		"a block that has joined the map above": {
			values:    "podAnnotations: {}",
			manifests: list{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    a: b\n{{- with .Values.podAnnotations }}\nHEREannotations:\n{{- toYaml . | nindent 6 }}{{ end }}"},
			slip:      "    ", want: "high type-changed ConfigMap podAnnotations", sound: list{"  "},
		},
		"a loop that writes labels beside their key": {
			values:    "labels: {}",
			manifests: list{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n{{- range $key, $value := .Values.labels }}\nHERE{{ $key }}: {{ quote $value }}{{ end }}"},
			slip:      "  ", want: "high field-pruned ConfigMap labels", sound: list{"    "},
		},
		"a list, offered as a map, that breaks as either": {
			values:    "relabelings: {}",
			manifests: list{object("ServiceMonitor", "a", "spec:\n  endpoints:\n  - port: web\n{{- with .Values.relabelings }}\n    relabelings:\nHERE{{ end }}")},
			slip:      "      {{ toYaml . | indent 6 }}", want: "high parse-error ServiceMonitor relabelings",
			sound: list{"{{ toYaml . | indent 6 }}", "      a: b\n{{ toYaml . | indent 6 }}"},
		},
		"a map without toYaml": {
			values:    "nodeSelector: {}",
			manifests: list{barePod + "{{- with .Values.nodeSelector }}\n  nodeSelector: {{ HERE . }}{{ end }}"},
			want:      "high type-changed Pod nodeSelector", sound: list{"toJson"},
		},
		"a map that tpl is given, or a text that is not set": {
			values:    "# HERE\nnodeSelector: {}",
			manifests: list{barePod + "{{- with .Values.nodeSelector }}\n  nodeSelector:\n{{- tpl . $ | nindent 4 }}{{ end }}"},
			slip:      "Where to run.", want: "high render-error  nodeSelector", sound: list{"A multi-line string."}, unmended: true,
		},
		"an unset input that counts": {
			values:    "HERE: ''",
			manifests: list{barePod + "{{- with .Values.HERE }}\n    env:\n    - name: A\n      value: {{ . }}{{ end }}"},
			slip:      "maxConnections", want: "high type-changed Pod maxConnections", sound: list{"maxLevel"}, unmended: true,
		},
	})
}

func TestASwitchCanBeTurnedOff(t *testing.T) {
	const guarded = "{{ if $on }}\n    stdin: true{{ end }}"
	runTwins(t, switches.Check, map[string]twin{
		"a variable with a default": {
			values:    "stdin: true",
			manifests: list{barePod + "{{- $on := HERE }}" + guarded},
			slip:      ".Values.stdin | default true", want: "high value-dropped  stdin",
			sound: list{".Values.stdin", `and (default true .Values.stdin) (ne (toString .Values.stdin) "false")`},
		},
		"a variable that is assigned only a true": {
			values:    "{}",
			manifests: list{barePod + "{{- $on := true }}{{ if HERE }}{{ $on = .Values.stdin }}{{ end }}" + guarded},
			slip:      ".Values.stdin", want: "high value-dropped  stdin", sound: list{`hasKey .Values "stdin"`, `kindIs "bool" .Values.stdin`},
		},
		"a field of each entry": {
			values: "routes: {main: {path: /}}",
			manifests: list{object("Secret", "a", ""),
				"{{ range $name, $_ := .Values.routes }}{{ if HERE }}\n---\n" + object("ConfigMap", "{{ $name }} ", "data: {a: {{ quote .path }} }") + "{{ end }}{{ end }}"},
			slip: "default true .enabled", want: "high value-dropped  routes.main.enabled", sound: list{`dig "enabled" true .`},
		},
	})
}

func TestValuesThatOnlyTheTargetTellsOf(t *testing.T) {
	runTwins(t, roundtrip.Check, map[string]twin{
		"a choice that the author lists": {
			values:    "# HERE\nbuffering: auto",
			manifests: list{barePod + "    env:\n    - name: A\n      value: {{ .Values.buffering }}"},
			slip:      "One of auto, on or off.", want: "medium type-changed Pod buffering", unmended: true,
			sound: list{"One of auto, always or never.", "How to buffer, if the proxy is on or off."},
		},
		"a choice that the field has": {
			values:    "scaling: Auto",
			manifests: list{object("Backup", "a", "spec:\n  updatePolicy:\n    updateMode: {{ .Values.scaling HERE }}")},
			want:      "medium type-changed Backup scaling", sound: list{"| quote"},
		},
		"a channel": {
			values:    "HERE: {channel: ''}",
			manifests: list{barePod + "{{- with .Values.HERE.channel }}\n    env:\n    - name: A\n      value: {{ . }}{{ end }}"},
			slip:      "slack", want: "medium type-changed Pod slack.channel", sound: list{"release"}, unmended: true,
		},
		"a flag that is false": {
			values:    "extraArgs: {}",
			manifests: list{barePod + `    args: [{{ range $flag, $value := .Values.extraArgs }}{{ if HERE }}{{ printf "--%s=%v" $flag $value | quote }}{{ else }}--{{ $flag }}{{ end }}, {{ end }}]`},
			slip:      "$value", want: "high value-dropped Pod extraArgs.extra-args-a", sound: list{`ne (toString $value) ""`},
		},
		"a count where the default is a share": {
			values:    "surge: 25%",
			manifests: list{object("PodDisruptionBudget", "a", "spec: \n  maxUnavailable: {{ .Values.surge HERE }}")},
			slip:      "| quote", want: "medium type-changed PodDisruptionBudget surge", sound: list{""},
		},
		"a text that toYaml writes before it is encoded": {
			values:    "credentials: \"[default]\\nkey = a\"",
			manifests: list{object("Secret", "a", "data:\n  credentials: {{ .Values.credentials | HERE | b64enc }}")},
			slip:      "toYaml", want: "medium value-changed Secret credentials", sound: list{"toString | trim"},
		},
		"the user root": {
			values:    "user: 1000",
			manifests: list{barePod + "    securityContext:\n      privileged: false\n{{- if HERE }}\n      runAsUser: {{ int .Values.user }}{{ end }}"},
			slip:      ".Values.user", want: "high value-dropped Pod user", sound: list{`hasKey .Values "user"`},
		},
		"an input whose path is spelt in a text": {
			values: "db: {}",
			manifests: list{`{{ define "get" }}{{ $at := .root.Values }}{{ range splitList "." .path }}{{ $at = index $at . }}{{ end }}{{ $at }}{{ end }}` +
				barePod + "    env:\n    - name: A\n      value: {{ include \"get\" (dict \"root\" . \"path\" \"db.note\") HERE }}"},
			want: "medium parse-error Pod db.note", sound: list{"| quote"},
		},
	})
}

func TestASecretHoldsThePasswordOnceItIsDecoded(t *testing.T) {
	runTwins(t, encoding.Check, map[string]twin{
		"quotes inside the encoding": {
			values:    "apiToken: ''",
			manifests: list{object("Secret", "a", "data:\n  token: {{ .Values.apiToken | HERE }}")},
			slip:      "quote | b64enc", want: "high value-changed Secret apiToken", sound: list{"b64enc | quote"},
		},
		"a plain default that is not encoded": {
			values:    "password: HERE",
			manifests: list{object("Secret", "a", "data:\n  password: {{ .Values.password | quote }}")},
			slip:      "password", want: "high server-rejected Secret password", unmended: true,
			sound: list{"cGFzc3dvcmQ=", "''", "password # In base64."},
		},
		"the one entry that is not encoded": {
			values:    "{user: shop, licenseKey: ''}",
			manifests: list{object("Secret", "a", "data:\n  user: {{ b64enc .Values.user }}\n  key: {{ .Values.licenseKey HERE | quote }}")},
			want:      "high server-rejected Secret licenseKey", sound: list{"| b64enc"},
		},
	})
}
