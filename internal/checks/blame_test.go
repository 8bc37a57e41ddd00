package checks_test

import (
	"fmt"
	"github.com/samber/lo"
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/absence"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/install"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/roundtrip"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const barePod = `apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
  - name: web
    image: web
`

func TestWhoseFaultASceneShows(t *testing.T) {
	runTwins(t, install.Check, map[string]twin{
		"a switch that waits for a name": {
			values: "{existing: {enabled: false, name: ''}}",
			manifests: list{barePod + `{{- if .Values.existing.enabled }}
    volumeMounts: [{name: config, mountPath: /a}]
  volumes: [{name: HERE, secret: {secretName: "{{ .Values.existing.name }}"}}]
{{- end }}`},
			slip: "other", want: "high server-rejected Pod existing.enabled", sound: list{"config"}, unmended: true,
		},
		"a switch that waits for a port which others test": {
			values: "tls: false\ntlsPort: ~\n",
			manifests: list{barePod + "{{- if .Values.tlsPort }}\n    stdin: true{{ end }}\n{{- if .Values.tls }}\n    env:\n    - name: A\n" +
				"      value: rediss://localhost:HERE\n{{- end }}"},
			slip: "", want: "high parse-error Pod tls", sound: list{"{{ .Values.tlsPort }}"}, unmended: true,
		},
		"text with the name of a number's field": {
			values: "{sink: {hostport: '', nodePort: ''}}",
			manifests: list{
				when(".Values.sink.hostport", object("Secret", "a", "data:\n  SINK_HOSTPORT: {{ b64enc .Values.sink.hostport }}")),
				object("Service", "a", "spec:\n  type: NodePort\n  ports:\n  - port: 80\n{{- with .Values.sink.nodePort }}\n    nodePort: {{ . HERE }}{{ end }}"),
			},
			slip: "| quote", want: "high type-changed Service sink.nodePort", sound: list{""},
		},
		"a list that is only joined": {
			values:    "{plugins: [], debug: ~}",
			manifests: list{barePod + "    env:\n{{- if .Values.plugins }}\n    - name: A\n      value: {{ join \",\" .Values.plugins }}{{ end }}\n{{- if .Values.debug }}\n    - name: B\n      value: HERE{{ end }}"},
			slip:      "1", want: "high type-changed Pod debug", sound: list{"one"},
		},
		"a number that only a comment offers": {
			values:    "redis: {}\n#  port: 6379\n",
			manifests: list{barePod + "{{- if .Values.redis.port }}\n    env:\n    - name: PORT\n      value: {{ .Values.redis.port HERE }}\n{{- end }}"},
			slip:      "", want: "high type-changed Pod redis.port", sound: list{"| quote"},
		},
		"a block behind a word that is our guess": {
			values: "{eula: 'FALSE', sidecarContainers: []}",
			manifests: list{object("ConfigMap", "a", ""), when(`ne .Values.eula "FALSE"`, barePod+
				"{{- with .Values.sidecarContainers }}{{ toYaml . | nindent HERE }}{{ end }}\n")},
			slip: "3", want: "high parse-error Pod sidecarContainers", sound: list{"2"},
		},
		"items that slip into their neighbour": {
			values: "{persistence: false, initContainers: []}",
			manifests: list{barePod + `  initContainers:
{{- if .Values.persistence }}
  - name: prepare
    image: prepare
    env:
    - name: A
{{- end }}
{{- with .Values.initContainers }}{{ toYaml . | nindent HERE }}{{ end }}`},
			slip: "4", want: "high field-pruned Pod initContainers", sound: list{"2"},
		},
		"an item that runs into the one above": {
			values:    "verbose: false",
			manifests: list{barePod + "    args:\n    - serve\n{{- if .Values.verbose }}\nHERE- --verbose\n{{- end }}"},
			slip:      "     ", want: "high value-changed Pod verbose", sound: list{"    ", "    - |\n      - a\n        "},
		},
		"a block that runs into a comment": {
			values:    "extraEnv: []",
			manifests: list{object("Secret", "REL", ""), barePod + "    env:\n    - name: A\n    # more HERE"},
			slip:      "{{- with .Values.extraEnv }}{{ toYaml . | indent 4 }}{{ end }}", want: "high structure-changed Pod extraEnv",
			sound: list{"{{- with .Values.extraEnv }}{{ toYaml . | nindent 4 }}{{ end }}", "        see: there", "\n    args:\n    - |\n      # a      b: c\n      d"},
		},
		"a number for text in a pod that a custom resource holds": {
			values:    "a: b",
			manifests: list{object("Backup", "REL", "spec:\n  HERE")},
			slip:      "containers: [{name: a, env: [{name: A, value: 80}]}]", want: "high type-changed Backup",
			sound: list{"containers: [{name: a, env: [{name: A, value: '80'}], ports: [{containerPort: 80}]}]", "values: {containers: [{env: [{name: A, value: 80}]}]}"},
		},
		"a map for text in a familiar kind": {
			values:    "a: b",
			manifests: list{object("ServiceMonitor", "REL", "spec:\n  namespaceSelector:\n    matchNames:\n    - HERE")},
			slip:      "namespace: shop", want: "high type-changed ServiceMonitor", sound: list{"shop"},
		},
		"the author's own example, which the template cannot print": {
			values:    "flows: []\n# - name: a\n#   spec: {to: b}",
			manifests: list{object("Secret", "a", ""), "{{ range .Values.flows }}\n---\n" + object("Backup", "{{ .name }}", "spec:\n{{ HERE .spec | indent 2 }}") + "{{ end }}"},
			slip:      "", want: "high render-error  flows", sound: list{"toYaml"},
		},
		"an item of our own making in a familiar kind": {
			values:    "{path: /a, more: []}",
			manifests: list{object("ServiceMonitor", "a", "spec:\n  endpoints:\n  - HERE: {{ .Values.path }}\n{{- with .Values.more }}{{ toYaml . | nindent 2 }}{{ end }}")},
			slip:      "honorLabels", want: "high type-changed ServiceMonitor", victims: list{"path"}, sound: list{"path"},
		},
		"a key that has slipped in a familiar kind": {
			values:    "a: b",
			manifests: list{object("ServiceMonitor", "REL", "spec:\n  endpoints:\n  - port: web\n  HERE: 30s")},
			slip:      "interval", want: "high field-pruned ServiceMonitor", sound: list{"  interval", "keyOfALaterVersion"},
		},
		"a separator that runs into the last value": {
			values:    "{extra: false, other: false}",
			manifests: list{object("ConfigMap", "a", "data:\n  a: b\n{{- if .Values.extra }}\n  c: d{{ else }}\n{{ end HERE\n---\n")},
			slip:      "-}}", want: "high value-changed ConfigMap extra", sound: list{"}}", "}}\n  e: |\n    f---\n    g", "}}\n  e: f---\n  g: h", "}}\n  e: END-----"},
		},
		"a separator that runs two documents into one": {
			values: "extra: false",
			manifests: list{"{{ if .Values.extra }}" + object("Secret", "a", "stringData:\n  a: b") + "{{- end HERE\n---\n" +
				object("ConfigMap", "b", "")},
			slip: "-}}", want: "high structure-changed ConfigMap extra", sound: list{"}}"},
		},
		"a list of no known shape whose key runs into the item above": {
			values: "allowed: []",
			manifests: list{object("ClusterRole", "a", "rules:\n- apiGroups: ['']\n  verbs: [get]\n  resources:\n  - secrets\n"+
				"{{- if .Values.allowed HERE}}\n  resourceNames: {{ toYaml .Values.allowed | nindent 4 }}{{ end }}")},
			slip: "-", want: "high type-changed ClusterRole allowed", sound: list{""},
		},
		"a list that is given as text": {
			values:    "extraContainers: ''",
			manifests: list{barePod + "{{- with .Values.extraContainers }}\n{{ tpl . $ | indent HERE }}{{ end }}"},
			slip:      "6", want: "high parse-error Pod extraContainers", sound: list{"2"},
		},
		"a path that starts a line, where all else fails too": {
			values: "store: {enabled: false, HERE: ''}",
			manifests: list{"{{ define `at` }}{{ if .HERE }}\n{{ .HERE }}{{ else }}{{ upper .root }}{{ end }}{{ end }}" + barePod +
				"{{- if .Values.store.enabled }}\n    workingDir: {{ include `at` .Values.store }}\n    stdin: true{{ end }}"},
			slip: "mountPath", want: "high parse-error Pod store.mountPath", sound: list{"snippet"}, unmended: true,
		},
		"a list that only its key tells of": {
			values:    "{}",
			manifests: list{object("Backup", "a", "spec:\n{{- with .Values.rewrites }}\n  relabelings:\n  {{- toYaml . | HERE 2 }}\n{{- end }}")},
			slip:      "indent", want: "high parse-error Backup rewrites", sound: list{"nindent"},
		},
		"text that seems to be only tested": {
			values: "{image: {tag: v1}, pinned: false}",
			manifests: list{`{{ define "image" }}{{ $name := "web" }}{{ if .override }}{{ $name = printf "web:%s" (get . (print "over" (lower "RIDE"))) }}{{ end }}{{ $name }}{{ end }}` +
				object("Pod", "a", `spec: {containers: [{name: a, image: "{{ include "image" .Values.image }}{{ if .Values.pinned }}{{ printf "-%s" HERE }}{{ end }}"}]}`)},
			slip: "true", want: "high value-changed Pod pinned", sound: list{"`a`"},
		},
		"text or a list, told by printf": {
			values: "extraContainers: []",
			manifests: list{barePod + `{{- with .Values.extraContainers }}
{{ if eq "string" (printf "%T" .) }}{{ tpl . $ | indent 2 }}{{ else }}{{ toYaml . | indent HERE }}{{ end }}{{ end }}`},
			slip: "3", want: "high parse-error Pod extraContainers", sound: list{"2"},
		},
		"objects from our items or our entries": {
			values:    "routes: HERE",
			manifests: list{object("Secret", "a", ""), "{{ range .Values.routes }}\n---\n" + object("ConfigMap", "a", "data: {path: {{ quote .path }} }") + "{{ end }}"},
			slip:      "{main: {path: /}}", want: "high name-collision ConfigMap routes", sound: list{"[]"}, unmended: true,
		},
		"a block without a default, glued to the line above": {
			values: "extraVolumeMounts:",
			manifests: list{`{{ define "mounts" }}- name: a
  subPath: b{{ with .Values.extraVolumeMounts }}
{{HERE toYaml . }}{{ end }}{{ end }}` + object("Backup", "a", `spec:
  mounts: {{ include "mounts" . | nindent 2 }}`)},
			slip: "-", want: "high parse-error Backup extraVolumeMounts", sound: list{""},
		},
		"entries whose values are encoded": {
			values:    "secrets: {}",
			manifests: list{object("Secret", "a", "data:\n{{- range $k, $v := .Values.secrets }}\n  {{ $k }}: {{- toString $v | b64enc | HERE 2 }}\n{{- end }}")},
			slip:      "nindent", want: "high parse-error Secret secrets", sound: list{"indent"},
		},
		"a switch that is compared as text": {
			values:    "{}",
			manifests: list{object("ConfigMap", "a", `data: { {{ if eq "true" (HERE .Values.keep) }}a: b{{ end }} }`)},
			slip:      "", want: "high render-error  keep", sound: list{"toString"},
		},
		"a block that a comment shows": {
			values:    "proxy:\n  enabled: false\n  # secrets:\n  #   keystore: a\n",
			manifests: list{object("ConfigMap", "a", `data: { {{ if .Values.proxy.enabled }}a: {{ .Values.HERE.keystore | quote }}{{ end }} }`)},
			slip:      "secrets", want: "high render-error  proxy.enabled", victims: list{"secrets"}, sound: list{"proxy.secrets"}, unmended: true,
		},
		"an amount that is false until it is set": {
			values:    "sampleLimit: false",
			manifests: list{object("Backup", "a", "spec:\n  a: b\n{{- with .Values.sampleLimit }}\nHEREsampleLimit: {{ add1 . | quote }}{{ end }}")},
			slip:      "    ", want: "high parse-error Backup sampleLimit", sound: list{"  "},
		},
		"a name that our copy of an entry repeats": {
			values:    "teams: {main: {home: shop}}",
			manifests: list{"{{ range .Values.teams }}\n---\n" + object("ConfigMap", "HERE", "data: {a: {{ quote .home }} }") + "{{ end }}"},
			slip:      "a", want: "high name-collision ConfigMap teams", sound: list{`"{{ .home }}"`}, unmended: true,
		},
		"a switch that only its description tells of": {
			values:    "# HERE\nevict:\n",
			manifests: list{object("ConfigMap", `a, annotations: {{ with .Values.evict }}{{ merge (dict "safe-to-evict" .) (dict) | toJson }}{{ end }}`, "")},
			slip:      "Whether the pod may be evicted.", want: "high type-changed ConfigMap evict", sound: list{"When the pod may be evicted."}, unmended: true,
		},
		"a name that is false until it is set": {
			values:    "HERE: false",
			manifests: list{barePod + "{{- with .Values.HERE }}\n    env: [{name: SECRET, value: {{ printf `%s` . | quote }} }]{{ end }}"},
			slip:      "withSecret", want: "high value-changed Pod withSecret", sound: list{"existingSecret"}, unmended: true,
		},
		"a number that only the server tells of": {
			values: "floor: ~",
			crd: `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Backup, plural: backups}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {least: {type: integer}}}}}}}]}`,
			manifests: list{object("Backup", "a", "spec: { {{ with .Values.floor }}least: {{ . HERE }}{{ end }} }")},
			slip:      "| quote", want: "high type-changed Backup floor", sound: list{""},
		},
		"a list that may hold actions": {
			values:    "args: []",
			manifests: list{barePod + "    args: {{ if contains `{{` (toJson .Values.args) }}{{ tpl (toJson .Values.args) $ }}{{ else if .Values.args }}{{ HERE .Values.args }}{{ end }}"},
			slip:      "toYaml", want: "high parse-error Pod args", sound: list{"toJson"},
		},
		"a level from a short range": {
			values: "level: 0", schema: `{"properties": {"level": {"type": "integer", "minimum": 0, "maximum": 2}}}`,
			manifests: list{barePod + "    {{ with .Values.level }}args: [-{{ repeat (HERE .) `v` }}]{{ end }}"},
			slip:      "", want: "high render-error  level", sound: list{"int"},
		},
		"a number that only its field tells of": {
			values:    "floor: ~",
			manifests: list{barePod + "  {{ with .Values.floor }}activeDeadlineSeconds: {{ . HERE }}{{ end }}"},
			slip:      "| quote", want: "high type-changed Pod floor", sound: list{""},
		},
		"a block that only a comment shows": {
			values:    "pod: ~\n  # HERE\n",
			manifests: list{object("Backup", "a", "spec:\n  a: b\n{{- with .Values.pod }}\n  pod: {{ toYaml . }}{{ end }}")},
			slip:      "metadata: {labels: {a: b}}", want: "high parse-error Backup pod", sound: list{"level: debug"}, unmended: true,
		},
		"a switch that waits for a key": {
			values:    "cert: {override: false, name: ''}",
			manifests: list{object("ConfigMap", "a", "data:\n  a: b\n{{- if .Values.cert.override }}\nHERE{{ .Values.cert.name }}: c{{ end }}")},
			slip:      "   ", want: "high parse-error ConfigMap cert.override", sound: list{"  "}, unmended: true,
		},
		"a list of names that we took for one of records": {
			values:    "imagePullSecrets: []",
			manifests: list{barePod + "{{- with .Values.imagePullSecrets }}\n  imagePullSecrets:HERE{{ end }}"},
			slip:      " {{ . }}", want: "high parse-error Pod imagePullSecrets", unmended: true,
			sound: list{"{{ $all := list }}{{ range . }}{{ $all = append $all (toYaml .) }}{{ end }}{{ range $all }}\n  - name: {{ . }}{{ end }}"},
		},
		"a block of no known shape that never parses": {
			values:    "settings:",
			manifests: list{object("Backup", "a", "spec:\n  a: [b]\n{{- with .Values.settings }}\n{{- toYaml . | HERE 2 }}{{ end }}")},
			slip:      "indent", want: "high parse-error Backup settings", sound: list{"nindent"}, unmended: true,
		},
		"a list that only a comment shows": {
			values:    "options: ~\n# - name: <name>\n#   value: <value>\n",
			manifests: list{object("Backup", "a", "spec:\n  a: b\n{{- with .Values.options }}\n  options: {{ toYaml . HERE }}{{ end }}")},
			slip:      "", want: "high parse-error Backup options", sound: list{"| nindent 4"},
		},
		"two ways to one block": {
			values:    "{lifecycle: {}, webLifecycle: {}}",
			manifests: list{barePod + "{{- with .Values.lifecycle }}\n    lifecycle: {{ toJson . }}{{ end }}\nHERE"},
			slip:      "    lifecycle: {}", want: "medium duplicate-key Pod lifecycle", unmended: true,
			sound: list{"{{- with .Values.webLifecycle }}\n    lifecycle: {{ toJson . }}{{ end }}"},
		},
		"a switch and a value that wait for a key": {
			values: "{secret: {create: false, key: '', value: ''}}",
			manifests: list{object("ConfigMap", "a", ""), when(".Values.secret.create",
				object("Secret", "a", "data:\n  HERE: {{ required \"a value\" .Values.secret.value | b64enc | quote }}"))},
			slip: "", want: "high parse-error Secret secret.create", sound: list{"{{ .Values.secret.key }}"}, unmended: true,
		},
		"two ways to one field": {
			values:    "{github: {secret: ''}, app: {secret: ''}}",
			manifests: list{object("ConfigMap", "a", "data:\n  a: b\n{{- with .Values.github.secret }}\n  secret: {{ quote . }}{{ end }}\nHERE")},
			slip:      "  secret: fixed", want: "medium duplicate-key ConfigMap github.secret", sound: list{"{{- with .Values.app.secret }}\n  secret: {{ quote . }}{{ end }}"},
		},
	})
}

func TestDefaultsThatFailHideNothing(t *testing.T) {
	const blocks = "{{- with .Values.extraEnv }}{{ toYaml . | nindent HERE }}{{ end }}"
	for name, row := range map[string]struct{ values, manifest, ofDefaults, hidden string }{
		"two values that they do not render without": {
			"{user: ~, password: ~, extraEnv: []}", barePod + "    env:\n    - name: A\n      value: {{ b64enc .Values.user }}{{ b64enc .Values.password }}\n" + blocks,
			"render-error ", "parse-error extraEnv",
		},
		"a value that they do not parse without": {
			"{port: '', extraEnv: []}", barePod + "    env:\n    - name: A\n      value: db:{{ .Values.port }}\n" + blocks,
			"parse-error ", "parse-error extraEnv",
		},
		"a number that the server stops at": {
			"{}", barePod + "    env: [{name: A, value: 80}]\n    securityContext:\n{{ indent HERE `tty: true` }}",
			"type-changed ", "field-pruned ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := search.Options{Server: envtest.Shared(t), Checks: []*check.Check{install.Check}}
			for here, want := range map[string][]string{"4": {row.ofDefaults}, "6": {row.ofDefaults, row.hidden}} {
				found := shown(t, twin{values: row.values, manifests: list{row.manifest}}.chart(t, here), options)
				if got := lo.Map(found, func(f properties.Finding, _ int) string { return fmt.Sprint(f.Kind, " ", f.Input) }); !lo.ElementsMatch(got, want) {
					t.Errorf("indented by %s: got %q, want %q", here, got, want)
				}
			}
		})
	}
}

func TestNobodyTakesAwayWhatIsNeeded(t *testing.T) {
	runTwins(t, absence.Check, map[string]twin{
		"a list": {
			values:    "items: [HERE]",
			manifests: list{"{{ $key := ternary `accessModes` `args` (eq `HERE` `ReadWriteOnce`) }}" + itemsHolder},
			slip:      "serve", want: "medium parse-error Pod items", sound: list{"ReadWriteOnce"}, unmended: true,
		},
		"ports that a probe refers to": {
			values:    "ports: [{name: http, containerPort: 80}]",
			manifests: list{barePod + "    ports:\n{{ toYaml .Values.ports | indent 4 }}\n    livenessProbe: {HERE}"},
			slip:      "exec: {command: [a]}", want: "medium parse-error Pod ports", sound: list{"httpGet: {port: http}"}, unmended: true,
		},
		"ports that a loop prints": {
			values:    "ports: [{number: 80}]",
			manifests: list{object("Service", "a", "spec:\n  clusterIP: HERE\n  ports:{{ range .Values.ports }}\n  - port: {{ .number }}\n{{ end }}  sessionAffinity: None")},
			slip:      "None", want: "medium parse-error Service ports", sound: list{"''"}, unmended: true,
		},
		"a program's configuration": {
			values:    "context: {strict: true}",
			manifests: list{object("Backup", "a", `spec: { {{ if .Values.context.strict }}b: c,{{ end }} {{ with .Values.context }}a: {{ toJson . HERE }}{{ end }} }`)},
			slip:      "", want: "medium render-error  context", sound: list{"| quote"}, unmended: true,
		},
		"a block with a switch": {
			values:    "context: {HERE: true}",
			manifests: list{object("Backup", "a", `spec: { {{ if .Values.context.HERE }}b: c,{{ end }} {{ with .Values.context }}a: {{ toJson . }}{{ end }} }`)},
			slip:      "strict", want: "medium render-error  context", sound: list{"enabled"}, unmended: true,
		},
	})
}

const itemsHolder = `{{ if eq $key "args" }}` + barePod + `    args:
{{ toYaml .Values.items | indent 4 }}
    tty: true
{{ else }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop}
spec:
  accessModes:
{{ toYaml .Values.items | indent 2 }}
  resources: {requests: {storage: 1Gi}}
{{ end }}`

func TestWhoseFaultAValueShows(t *testing.T) {
	runTwins(t, roundtrip.Check, map[string]twin{
		"an entry of the user's, or one that the author names": {
			values:    "env: {}",
			manifests: list{barePod + "    env:\nHERE"},
			slip:      "{{- range $k, $v := .Values.env }}\n    - name: {{ $k }}\n      value: {{ $v }}\n{{- end }}", want: "medium type-changed Pod env.ENV_A",
			sound: list{"{{- with .Values.env.pgpassfile }}\n    - name: A\n      value: {{ . }}\n{{- end }}"}, unmended: true,
		},
		"entries that are files, or the lines of one": {
			values:    "lists: {}",
			manifests: list{object("ConfigMap", "a", "data:\n  a.conf: |\n    a\n{{- range $k, $v := .Values.lists }}HERE\n    {{ $v }}\n{{- end }}")},
			slip:      "\n  {{ $k }}.conf: |", want: "medium parse-error ConfigMap lists.lists-a", sound: list{""}, unmended: true,
		},
		"a name, or a block that waits for its content": {
			values:    "existingSecret: ''",
			manifests: list{barePod + "{{- with .Values.existingSecret }}\nHERE{{ end }}"},
			slip:      `  volumes: [{name: {{ quote . }}, secret: {secretName: {{ quote . }} }}]`, want: "medium server-rejected Pod existingSecret",
			sound: list{"    envFrom:\n    {{- toYaml . | nindent 4 }}\n    tty: true"}, unmended: true,
		},
		"a number among flags that go through tpl": {
			values:    "extraArgs: {}",
			manifests: list{barePod + "    args:\n{{- range $k, $v := .Values.extraArgs }}\n    - {{ printf `--%s=%s` $k (tpl (HERE $v) $) | quote }}\n{{- end }}"},
			slip:      "", want: "medium render-error  extraArgs.extra-args-a", sound: list{"toString"},
		},
		"a password whose default is an empty list": {
			values:    "password: []",
			manifests: list{object("Secret", "a", "stringData:\n{{- with .Values.password }}\n  a: {{ HERE }}{{ end }}")},
			slip:      ".", want: "medium value-changed Secret password", sound: list{`kindIs "float64" . | ternary (int64 .) . | quote`},
		},
		"a private key, or a key of another sort": {
			values:    "HERE: ''",
			manifests: list{object("Secret", "a", "stringData:\n  a: {{ .Values.HERE }}")},
			slip:      "privateKey", want: "medium parse-error Secret privateKey", sound: list{"sortKey"}, unmended: true,
		},
		"a tag beside a default that lacks its quotes": {
			values:    "image: {tag: v1}",
			manifests: list{barePod + "    env:\n    - {name: A, value: 80}\n    - name: B\n      value: {{ HERE }}"},
			slip:      `toJson .Values.image.tag | trimAll "\""`, want: "medium type-changed Pod image.tag", sound: list{`toJson .Values.image.tag | trimAll "\"" | quote`},
		},
		"a share that the author shows": {
			values:    "debug: false\n\n# sampleRatio: HERE\n",
			manifests: list{barePod + "{{- with .Values.sampleRatio }}\n    env: [{name: RATIO, value: {{ quote . }} }]{{ end }}"},
			slip:      "0.5", want: "high value-dropped Pod sampleRatio", sound: list{"0.0"}, unmended: true,
		},
		"an annotation that a script reads": {
			values:    "notes: {annotations: {}}",
			manifests: list{object("ConfigMap", "a, annotations: {{ toJson .Values.notes.annotations }}", "data:\n  a: |\n    echo HERE")},
			slip:      "{{ range .Values.notes.annotations }}{{ . }}{{ end }}", want: "medium parse-error ConfigMap notes.annotations.notes-annotations-a",
			sound: list{`{{ index .Values.notes.annotations "example.com/hostname" }}`}, unmended: true,
		},
		"tags in an argument": {
			values:    "tags: {}",
			manifests: list{barePod + "    args:\n{{- range $k, $v := .Values.tags }}\n    - {{ printf `--tag=%s=%v` $k $v HERE }}\n{{- end }}"},
			slip:      "", want: "medium structure-changed Pod tags.tags-a", sound: list{"| quote"},
		},
		"an entry of a map of any name": {
			values:    "data: {}",
			manifests: list{object("ConfigMap", "a", "data:\n{{- range $k, $v := .Values.data }}\n  {{ $k }}: {{ $v HERE }}\n{{- end }}")},
			slip:      "", want: "medium type-changed ConfigMap data.data-a", sound: list{"| quote"},
		},
		"a list of pairs whose default is a map": {
			values:    "extraEnv: {}",
			manifests: list{barePod + "    env:\n{{- range .Values.extraEnv }}\n    - name: {{ .name | quote }}\n      value: {{ .value HERE }}\n{{- end }}"},
			slip:      "", want: "medium type-changed Pod extraEnv.EXTRA_ENV_A.value", sound: list{"| quote"},
		},
		"a size among a file's settings": {
			values:    "tuning: {}",
			manifests: list{object("ConfigMap", "a", "data:\n  app.ini: |\n    [main]\n{{- range $k, $v := .Values.tuning }}\n    {{ $k }} = {{ HERE $v }}\n{{- end }}")},
			slip:      "", want: "medium value-changed ConfigMap tuning.tuning-a", sound: list{"toJson"},
		},
		"a tag in the label of a pod": {
			values: "image: {tag: v1}",
			manifests: list{`{{ $tag := printf "%v" (kindIs "string" .Values.image.tag | ternary .Values.image.tag (int64 .Values.image.tag)) }}` +
				object("Deployment", "web", `spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b, version: {{ HERE | quote }} }}, spec: {containers: [{name: a, image: "web:{{ $tag }}"}]}}}`)},
			slip: "$tag", want: "medium server-rejected Deployment image.tag", sound: list{`(split "@" $tag)._0 | trunc 63 | trimAll "_-."`},
		},
		"a tag in an object that is refused anyway": {
			values:    "image: {tag: v1}",
			manifests: list{object("Pod", "a", `spec: {containers: [{name: Refused, image: "web:{{ HERE }}"}]}`)},
			slip:      ".Values.image.tag", want: "medium value-changed Pod image.tag", sound: list{`toJson .Values.image.tag | trimAll "\""`},
		},
		"a choice that goes with another": {
			values: "policy: ''", schema: `{"properties": {"policy": {"enum": ["", "HERE"]}}}`,
			manifests: list{object("Service", "a", `spec: {ports: [{port: 80}], {{ with .Values.policy }}externalTrafficPolicy: {{ . }}, {{ if eq "HERE" "Near" }}type: NodePort{{ end }}{{ end }} }`)},
			slip:      "Near", want: "medium server-rejected Service policy", sound: list{"Local"},
		},
		"a share that the server takes only without a surge": {
			values: "maxUnavailable: 0",
			manifests: list{"{{ if HERE }}{{ end }}" + object("DaemonSet", "web", `spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: {{ toJson .Values.maxUnavailable }} }},
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: { `+serving+` }}}`)},
			slip: "lt (ternary .Values.maxUnavailable 0.0 (kindIs `string` .Values.maxUnavailable)) 1.0", want: "medium render-error  maxUnavailable", sound: list{"true"},
		},
	})
}

func TestARequiredValueThatWeGuessExplainsNoOtherField(t *testing.T) {
	t.Parallel()
	w := twin{values: "{port: 25, flavour: null, colour: null}", manifests: list{
		object("Secret", "a", "data: {a: {{ b64enc .Values.flavour }}, b: {{ b64enc .Values.colour }} }"), barePod + "    env: [{name: A, value: {{ .Values.port }} }]",
	}}
	found := shown(t, w.chart(t, ""), search.Options{Server: envtest.Shared(t), Checks: []*check.Check{install.Check}})
	if !slices.ContainsFunc(found, func(f properties.Finding) bool { return f.Input == "port" && f.Severity == properties.High }) {
		t.Errorf("the bare port is not among %+v", found)
	}
}

func TestAWrongTypeInAFamiliarKindHidesNothing(t *testing.T) {
	t.Parallel()
	w := twin{values: "{monitor: false, monitorNamespace: shop}", manifests: list{
		object("Secret", "a", ""),
		when(".Values.monitor", object("ServiceMonitor", "a, namespace: {{ .Values.monitorNamespace }}", "spec: {endpoints: [web]}")),
	}}
	found := shown(t, w.chart(t, ""), search.Options{Server: envtest.Shared(t), Checks: []*check.Check{roundtrip.Check}})
	if !slices.ContainsFunc(found, func(f properties.Finding) bool { return f.Input == "monitorNamespace" }) {
		t.Errorf("the bare namespace is not among %+v", found)
	}
}

func TestARefusedNameIsNoAnswerAboutASpec(t *testing.T) {
	t.Parallel()
	w := twin{values: "size: 1", manifests: list{object("Secret", "REL", ""), object("Backup", "Not_A_Name", "spec: {size: {{ .Values.size }} }")}}
	entry := corpus.Entry{Pipeline: "helm", Check: "install", Kind: "type-changed", Stage: "server", Cause: "wrong-type", Object: "Backup", Field: "spec.size"}
	again, err := search.Replay(t.Context(), w.chart(t, ""), search.Options{Server: envtest.Shared(t)}, []corpus.Entry{entry})
	if err != nil || again[0].Status == search.Passes {
		t.Errorf("no definition was asked, and the replay gives %+v, %v", again, err)
	}
}
