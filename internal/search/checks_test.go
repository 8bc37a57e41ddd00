package search_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	checking "github.com/manifestfuzz/manifestfuzz/internal/check"
	known "github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
	"github.com/manifestfuzz/manifestfuzz/pipelines/gosource"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func chart(t *testing.T, values, template string) pipelines.Pipeline {
	t.Helper()
	return helm.Chart(folder(t, map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "values.yaml": values, "templates/all.yaml": template,
	}))
}

// ofOneInstall leaves out the checks that would rightly fire on these small charts, with
// their spare values, fixed names and bare pods. Those have tests of their own.
var ofOneInstall = slices.DeleteFunc(slices.Clone(known.All), func(c *checking.Check) bool {
	return c.Name == "ignored" || c.Name == "releases" || c.Name == "upgrade"
})

// check returns the findings that a user is shown: those at medium or above.
func check(t *testing.T, pipeline pipelines.Pipeline, options search.Options) []properties.Finding {
	t.Helper()
	if options.Server = envtest.Shared(t); options.Checks == nil {
		options.Checks = ofOneInstall
	}
	result, err := search.Check(t.Context(), pipeline, options)
	if err != nil {
		t.Fatal(err)
	}
	if result.Stats.ServerRequests == 0 {
		t.Fatal("the server was never asked")
	}
	return slices.DeleteFunc(result.Findings, func(f properties.Finding) bool { return f.Severity == properties.Low })
}

const (
	configMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\n"
	account   = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n"
	pod       = "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: shop\nspec:\n  containers:\n    - name: shop\n      image: shop\n"
	job       = "apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    metadata:\n      labels: {release: {{ quote .Release.Name }}}\n" +
		"    spec:\n      restartPolicy: Never\n      containers: [{name: shop, image: shop}]\nmetadata:\n"
	override = "  namespace: {{ .Values.namespaceOverride | default .Release.Namespace | quote }}\n"
)

// In each template, HERE is replaced: once by the fault, and once by its look-alike.
var checks = []struct {
	name             string
	kind             properties.Kind
	severity         properties.Severity
	input            string
	values, template string
	broken, sound    string
	expect           []properties.Expectation
}{
	{"a number for a function of text", properties.RenderError, properties.Medium, "image.tag",
		"image: {tag: v1}", configMap + "data:\n  tag: {{ HERE | quote }}\n",
		`.Values.image.tag | trunc 63`, `.Values.image.tag | toJson | trimAll "\"" | trunc 63`, nil},
	{"an accident, and a refusal", properties.RenderError, properties.High, "extra",
		"extra: false", configMap + "{{ if .Values.extra }}{{ HERE }}{{ end }}\n",
		`div 1 0`, `fail "extra is gone"`, nil},
	{"a wrong indent behind a switch", properties.ParseError, properties.High, "debug",
		"debug: false", pod + "      args:\n        - serve\n        - now\n{{- if .Values.debug }}\nHERE- --debug\n{{- end }}\n",
		"      ", "        ", nil},
	{"a bare namespace", properties.TypeChanged, properties.Medium, "Release.Namespace",
		"", configMap + "  namespace: {{ HERE }}\n",
		`.Release.Namespace`, `.Release.Namespace | quote`, nil},
	{"a switch as an environment value", properties.TypeChanged, properties.High, "debug",
		"debug: false", pod + "{{ with .Values.debug }}      env: [{name: DEBUG, value: {{ HERE }}}]{{ end }}\n",
		".", "quote .", nil},
	{"a million", properties.ValueChanged, properties.Medium, "maxBytes",
		"maxBytes: 4096", configMap + "data:\n  limit: {{ HERE | quote }}\n",
		`.Values.maxBytes`, `.Values.maxBytes | int64`, nil},
	{"a swallowed zero", properties.ValueDropped, properties.High, "terminationGracePeriodSeconds",
		"terminationGracePeriodSeconds: 5", pod + "  terminationGracePeriodSeconds: {{ HERE }}\n",
		`.Values.terminationGracePeriodSeconds | default 60`, `.Values.terminationGracePeriodSeconds`, nil},
	{"quotes written by hand", properties.ParseError, properties.Medium, "password",
		"password: secret", pod + "      args:\n        - HERE\n",
		`"--password={{ .Values.password }}"`, `{{ printf "--password=%v" (ternary (toJson .Values.password) .Values.password (kindIs "float64" .Values.password)) | quote }}`, nil},
	{"a label printed twice", properties.DuplicateKey, properties.Medium, "",
		"", configMap + "  labels:\n    app: shop\n    HERE: shop\n",
		"app", "tier", nil},
	{"a block on its parent", properties.FieldPruned, properties.High, "",
		"", pod + "HEREimagePullPolicy: Always\n",
		"  ", "      ", nil},
	{"the author's example on the wrong object", properties.FieldPruned, properties.High, "securityContext",
		"securityContext: {}\n  # readOnlyRootFilesystem: true\n", pod + "HEREsecurityContext: {{ toYaml .Values.securityContext | nindent 8 }}\n",
		"  ", "      ", nil},
	{"a Job's name that is too long for its label", properties.ServerRejected, properties.Medium, "Release.Name",
		"", job + "  name: {{ HERE | quote }}\n",
		`printf "%s-install-definitions" .Release.Name`, `printf "%s-install" .Release.Name`, nil},
	{"a suffix that is cut off", properties.NameCollision, properties.Medium, "Release.Name",
		"", `{{ range list "a" "b" }}` + "\n" + account + "  name: {{ HERE | quote }}\n{{ end }}",
		`printf "%s-storefront-%s" $.Release.Name . | trunc 63`, `printf "%s-%s" $.Release.Name . | trunc 63`, nil},
	{"an account that is named after the namespace", properties.DanglingReference, properties.High, "Release.Namespace",
		"", account + "  name: {{ quote .Release.Namespace }}\n" + pod + "  serviceAccountName: HERE\n",
		"apps", "{{ quote .Release.Namespace }}", nil},
	{"an object that ignores the override", properties.WrongNamespace, properties.High, "namespaceOverride",
		`namespaceOverride: ""`, account + "  name: a\n" + override + account + "  name: b\n" + override + configMap + "HERE",
		"  namespace: {{ quote .Release.Namespace }}\n", override, nil},
	{"a name that must stay", properties.NameDrift, properties.High, "Release.Name",
		"", account + "  name: HERE\n",
		"{{ quote .Release.Name }}", "rel", []properties.Expectation{{Kind: "ServiceAccount", Name: "rel"}}},
	{"objects that are sorted by the input", properties.TypeChanged, properties.Medium, "watchNamespace",
		"watchNamespace: team", `{{ range list "apps" .Values.watchNamespace | uniq | sortAlpha }}` + "\n" + configMap +
			"  namespace: {{ HERE }}\n{{ if eq . \"apps\" }}data: {home: here}{{ end }}\n{{ end }}",
		".", "quote .", nil},
	{"the release's own namespace in a list", properties.NameCollision, properties.High, "watchNamespaces[0]",
		"watchNamespaces: [team]", "{{ range $i, $_ := append .Values.watchNamespaces .Release.Namespace }}\n" + account + "  namespace: {{ quote . }}\n  name: shopHERE\n{{ end }}",
		"", "-{{ $i }}", nil},
	{"a wildcard in a list that may be empty", properties.ParseError, properties.Medium, "ingress.hosts[0]",
		"ingress: {hosts: [shop.example.com]}", "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: shop}\nspec:\n  rules:\n" +
			"{{ if .Values.ingress.hosts }}{{ range .Values.ingress.hosts }}\n    - host: {{ HERE }}{{ end }}\n{{ else }}\n    - host: example.com\n{{ end }}",
		"tpl . $", "tpl . $ | quote", nil},
	{"a malformed call", properties.RenderError, properties.High, "extras",
		"extras: {}", configMap + "{{ with .Values.extras }}data: {all: {{ toJson HERE | quote }}}{{ end }}", ". $", ".", nil},
	{"a name that is not under its key", properties.FieldPruned, properties.High, "envFromSecret",
		`envFromSecret: ""`, pod + "{{ with .Values.envFromSecret }}      envFrom:\n        - secretRef:\nHEREname: {{ quote . }}{{ end }}", "          ", "            ", nil},
	{"a block beside its key, in an unknown kind", properties.FieldPruned, properties.High, "tlsConfig",
		"tlsConfig: {}", configMap + "---\napiVersion: example.com/v1\nkind: Monitor\nmetadata: {name: shop}\nspec:\n{{ with .Values.tlsConfig }}  tlsConfig: {{ toYaml . | nindent HERE }}{{ end }}",
		"2", "4", nil},
	{"labels that run into the line above", properties.ParseError, properties.High, "deploymentLabels",
		"deploymentLabels: {}", configMap + "  labels:\n    app: shop\n    {{- with .Values.deploymentLabels }}\n    {{ toYaml . | HERE 4 }}\n    {{- end }}", "indent", "nindent", nil},
	{"containers that join the list above", properties.FieldPruned, properties.High, "sidecarContainers",
		"sidecarContainers: []", pod + "      env:\n        - {name: A, value: a}\n{{ with .Values.sidecarContainers }}{{ toYaml . | indent HERE }}{{ end }}", "8", "4", nil},
	{"a block that no content can fill", properties.ParseError, properties.High, "extraSpec",
		"extraSpec: {}", pod + "  hostname: shop\n{{- with .Values.extraSpec }}\n  {{ toYaml . | HERE 2 }}{{ end }}", "indent", "nindent", nil},
	{"a line that breaks beside guessed content", properties.ParseError, properties.High, "keystore",
		"keystore: []", pod + "{{ range .Values.keystore }}      workingDir: /keys/{{ .secretName | toString | sha256sum }}\n      command: HERE\n{{ break }}{{ end }}", "a: b", "[a]", nil},
	{"arguments as a map", properties.StructureChanged, properties.Medium, "extraArgs.extra-args-a",
		"extraArgs: {}", pod + "      args:\n{{- range $key, $value := .Values.extraArgs }}\n        - {{ print \"--\" $key \"=\" $value HERE }}{{ end }}", "", "| quote", nil},
	{"two features that each open the list", properties.DuplicateKey, properties.Medium, "trust",
		"scratch: false\ntrust: false", pod + "{{ if .Values.scratch }}  volumes:\n    - {name: scratch, emptyDir: {}}\n{{ end }}" +
			"{{ if .Values.trust }}HERE\n    - {name: trust, emptyDir: {}}\n{{ end }}",
		"  volumes:", "{{ if not .Values.scratch }}  volumes:{{ end }}", nil},
	{"annotations that have become a label", properties.TypeChanged, properties.High, "annotations",
		"annotations: {}", configMap + "  labels:\n    app: shop\nHEREannotations:\n{{- with .Values.annotations }}{{ toYaml . | nindent 8 }}{{ end }}\n", "    ", "  ", nil},
	{"a missing block, and one that the choice names", properties.RenderError, properties.High, "data.mode",
		"data: {mode: none}", configMap + "{{ if eq .Values.data.mode \"volume\" }}{{ $_ := omit .Values.data.HERE \"a\" }}{{ end }}data: {a: {{ eq .Values.data.mode \"x\" | quote }}}\n",
		"options", "volume", nil},
	{"an optional block that is read without a test", properties.RenderError, properties.Medium, "security",
		"security: {runAsUser: 1000}", pod + "{{ with .Values.security }}      securityContext: {{ toJson . }}{{ end }}\n      args: [{{ HERE | toJson | quote }}]\n",
		".Values.security.runAsUser", "(.Values.security).runAsUser", nil},
}

func TestEachCheckFiresAndSparesItsLookAlike(t *testing.T) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			options := search.Options{Seed: 1, Expect: c.expect}
			findings := check(t, chart(t, c.values, strings.Replace(c.template, "HERE", c.broken, 1)), options)
			i := slices.IndexFunc(findings, func(f properties.Finding) bool { return f.Kind == c.kind && f.Input == c.input })
			if i < 0 {
				t.Fatalf("no %s on %q among %+v", c.kind, c.input, findings)
			}
			line := 1 + strings.Count(c.template[:strings.Index(c.template, "HERE")], "\n")
			f := findings[i]
			if f.Severity != c.severity || !f.Confirmed || c.expect == nil && f.Sites[0].Line != line {
				t.Errorf("want a confirmed %s finding on line %d, got %+v", c.severity, line, f)
			}
			if alarms := check(t, chart(t, c.values, strings.Replace(c.template, "HERE", c.sound, 1)), options); len(alarms) > 0 {
				t.Errorf("false alarm: %+v", alarms)
			}
		})
	}
}

func TestACopiedNameIsBlamedWhereItIsBuilt(t *testing.T) {
	name := `  name: "{{ printf "%s-definitions" .Release.Name | trunc 63 }}-install"`
	findings := check(t, chart(t, "", job+name), search.Options{Seed: 1})
	if len(findings) != 1 || findings[0].Sites[0].Field != "metadata.name" {
		t.Errorf("%+v", findings)
	}
}

func TestContentFitsItsField(t *testing.T) {
	template := pod + `      args:
      {{- range .Values.enableFeatures }}
        - {{ tpl . $ | quote }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec:
  selector:
    {{- with .Values.selector.matchExpressions }}
    matchExpressions:
    {{- toYaml . | nindent 4 }}
    {{- end }}
`
	for _, f := range check(t, chart(t, "enableFeatures: []\nselector: {}", template), search.Options{Seed: 1}) {
		t.Errorf("%s = %v: %s", f.Input, f.Value, f.Message)
	}
}

func TestAValueThatAddsKeys(t *testing.T) {
	const template = configMap + "data:\n  motd: {{ HERE }}\n"
	options := search.Options{Domains: map[string]properties.Domain{"motd": properties.OneOf("hello", "hello\n  extra: key")}}
	findings := check(t, chart(t, "motd: hello", strings.Replace(template, "HERE", ".Values.motd", 1)), options)
	if len(findings) != 1 || findings[0].Kind != properties.StructureChanged {
		t.Errorf("want one structure-changed, got %+v", findings)
	}
	if alarms := check(t, chart(t, "motd: hello", strings.Replace(template, "HERE", "quote .Values.motd", 1)), options); len(alarms) > 0 {
		t.Errorf("false alarm: %+v", alarms)
	}
}

func TestWhatIsMeantIsNoFinding(t *testing.T) {
	for name, c := range map[string]struct{ values, template string }{
		"a value that selects a branch": {"mode: fast", configMap + `data: {speed: {{ if eq .Values.mode "fast" }}"9"{{ else }}"1"{{ end }}}`},
		"content of another shape than a loop wants": {"groups: {}", configMap + "data: {all: {{ toYaml .Values.groups | quote }}}\n{{ range .Values.groups }}{{ include \"first\" (list .) }}{{ end }}" +
			`{{ define "first" }}{{ range . }}# {{ .members }}{{ end }}{{ end }}`},
		"a name that only looks like a number's": {"hostport: ''", configMap + "data: {address: {{ b64enc .Values.hostport | toString | quote }}}"},
		"a null that lets a fallback through": {"context: {web: {runAsUser: 1}, api: {runAsUser: 2}}", pod + "      args: [{{ toJson .Values.context.api | quote }}]\n" +
			"      securityContext: {{ if .Values.context.web }}{{ toJson .Values.context.web }}{{ else }}{{ toJson .Values.context }}{{ end }}"},
		"a switch that needs a value":      {"tls: false\ncert:", configMap + "{{ if .Values.tls }}data: {cert: {{ b64enc .Values.cert | quote }}}{{ end }}"},
		"a field that the template writes": {"spread: []", pod + "  topologySpreadConstraints:\n{{- range .Values.spread }}\n    - labelSelector: {matchLabels: {a: b}}\n{{- toYaml . | nindent 6 }}{{ end }}"},
		"a hash":                           {"password: secret", configMap + "data: {sum: {{ .Values.password | toString | sha256sum | quote }}}"},
		"a cut":                            {"", configMap + "data: {short: {{ .Release.Name | trunc 8 | quote }}}"},
		"a flag left out":                  {"verbose: true", pod + "      args: [serve{{ if .Values.verbose }}, --verbose{{ end }}]"},
		"zero for a port":                  {"port: 80", pod + "      ports: [{containerPort: {{ .Values.port | default 80 }}}]"},
		"a quantity as a number":           {"cpu: 100m", pod + "      resources:\n        limits:\n          cpu: {{ .Values.cpu }}"},
		"a small fraction":                 {"sampleRate: 0.5", pod + "      args: [\"--rate={{ .Values.sampleRate }}\"]"},
		"a block that is passed on":        {"resources: {}", pod + "      resources: {{ toYaml .Values.resources | nindent 8 }}"},
		"a random value":                   {"", configMap + "data: {token: {{ randAlphaNum 8 | quote }}}"},
		"a version in an unknown kind": {
			"version: v1.30.1", "apiVersion: example.com/v1\nkind: Cluster\nmetadata: {name: shop}\nspec:\n  version: {{ .Values.version | toString | trunc 63 }}",
		},
		"false for a number that is not set": {"priority: false", pod + "{{ with .Values.priority }}  priority: {{ . }}{{ end }}"},
		"a component with its own override": {
			"namespaceOverride: \"\"\ndashboards: {namespaceOverride: \"\"}",
			account + "  name: a\n" + override + account + "  name: b\n" + override + configMap + strings.Replace(override, "Values.", "Values.dashboards.", 1),
		},
		"the user's own objects": {
			"namespaceOverride: \"\"\nextraObjects: []",
			account + "  name: a\n" + override + account + "  name: b\n" + override + "{{ range .Values.extraObjects }}\n---\n{{ toYaml . }}\n{{ end }}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if alarms := check(t, chart(t, c.values, c.template), search.Options{Seed: 1}); len(alarms) > 0 {
				t.Errorf("false alarm: %+v", alarms)
			}
		})
	}
}

func TestAProgramMayCompleteItsTemplate(t *testing.T) {
	for tail, want := range map[string]int{
		"      volumeMounts: [{name: data, mountPath: /data}]\n": 0,
		"      imagePullPolicy: Sometimes\n":                     1,
	} {
		dir := folder(t, map[string]string{"app.go": "package app\n\nconst manifest = `\n" + pod + tail + "  priority: {{ .Priority }}\n`\n"})
		if findings := check(t, gosource.Dir(dir), search.Options{}); len(findings) != want {
			t.Errorf("with %q, got %+v, want %d", tail, findings, want)
		}
	}
}

func TestFilesThatAreNotMeantAsTheyStand(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: ca}\ndata:\n  ca.crt: "
	overlay := func(dir string) pipelines.Pipeline { return kustomize.Dir(dir) }
	for name, c := range map[string]struct {
		open  func(string) pipelines.Pipeline
		files map[string]string
		want  int
	}{
		"two samples with one name":  {crd.Dir, map[string]string{"a.yaml": configMap, "b.yaml": configMap}, 0},
		"one file with a name twice": {crd.Dir, map[string]string{"a.yaml": configMap + configMap}, 1},
		"a placeholder":              {overlay, map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": secret + `"{{ca}}"`}, 0},
		"text that is not base64":    {overlay, map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": secret + "plain text"}, 1},
		"a variable for base64":      {envsubst.Dir, map[string]string{"a.yaml": secret + "|\n    ${CA_CRT}\n"}, 0},
		"another tool's template":    {envsubst.Dir, map[string]string{"a.yaml": secret + "${CA_CRT}", "b.yaml": configMap + "  namespace: {{ns}}"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if findings := check(t, c.open(folder(t, c.files)), search.Options{}); len(findings) != c.want {
				t.Errorf("got %+v, want %d", findings, c.want)
			}
		})
	}
}

func TestTheRefusalOfAMadeUpDefault(t *testing.T) {
	const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: networks.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Network, plural: networks}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: "!has(self.zone) || self.zone.size() == 2"}]
              properties:
                id: {type: string, format: uuid}
                owner: {type: string, pattern: "^arn:[0-9]+$"}
                tier: {type: string, enum: [gold]}
                zone: {type: string}
                mtu: {type: integer}
---
apiVersion: example.com/v1
kind: Network
metadata: {name: shop}
spec:
  `
	for name, c := range map[string]struct {
		spec, vars string
		fails      bool
	}{
		"an id":                   {`id: "${NETWORK}"`, "", false},
		"a whole field":           {`tier: "${TIER}"`, "", false},
		"a part of a field":       {`owner: "arn:${OWNER}"`, "", false},
		"a field below a rule":    {`zone: "${ZONE}"`, "", false},
		"a field of another type": {`mtu: ${MTU}`, "", false},
		"a given value":           {`tier: "${TIER}"`, "TIER=tin", true},
		"the author's default":    {`tier: "${TIER:=tin}"`, "", true},
		"a constant next to one":  {"tier: tin\n  owner: \"${OWNER}\"", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			findings := check(t, envsubst.Dir(folder(t, map[string]string{"a.yaml": definition + c.spec, "vars.env": c.vars})), search.Options{})
			if fails := slices.ContainsFunc(findings, func(f properties.Finding) bool { return f.Input == "" }); fails != c.fails {
				t.Errorf("got %+v", findings)
			}
		})
	}
}

func TestASwitchMayNeedTextBesideIt(t *testing.T) {
	for node, fails := range map[string]bool{
		"nodeName: {{ .Values.prefix }}-0.{{ .Values.domain }}": false,
		"nodeName: -0.{{ .Values.domain | default 5 }}":         true,
		"dnsConfig:\n    options:\n      - name: a\n        value: {{ quote .Values.prefix }}\n      - name: b\n        value: {{ .Values.pinned }}": true,
	} {
		pipeline := chart(t, `{pinned: false, prefix: "", domain: ""}`, pod+"{{- if .Values.pinned }}\n  "+node+"\n{{ end }}")
		findings := check(t, pipeline, search.Options{})
		if slices.ContainsFunc(findings, func(f properties.Finding) bool { return f.Input == "pinned" }) != fails {
			t.Errorf("%s: got %+v", node, findings)
		}
	}
}

func TestATextThatOnlyLeavesABranchOutIsSet(t *testing.T) {
	const secret = configMap + "---\n{{ if eq .Values.existingSecret \"\" }}\napiVersion: v1\nkind: Secret\nmetadata: {name: shop}\n"
	for end, want := range map[string]int{"{{ end }}...\n": 1, "...\n{{ end }}": 0} {
		findings := check(t, chart(t, `existingSecret: ""`, secret+end), search.Options{})
		if len(findings) != want || want > 0 && (findings[0].Kind != properties.ParseError || findings[0].Input != "existingSecret") {
			t.Errorf("ending in %q: got %+v", end, findings)
		}
	}
}
