package checks_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/install"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/placement"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/pods"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/references"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/releases"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/roundtrip"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/selectors"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A twin is a chart in which HERE stands for a slip, or for a look-alike that shows nothing.
type twin struct {
	values, schema, crd string
	manifests           []string
	slip                string
	// want is the slip's one shown finding: its severity, kind, object and input.
	want string
	// victims are the inputs that have the same finding, as it mangles their defaults.
	victims, sound []string
	// unmended is true where the look-alikes are excused, and the slip's saved case still fails in them.
	unmended bool
}

func (w twin) chart(t *testing.T, here string) pipelines.Pipeline {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{
		"Chart.yaml":  {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"values.yaml": {Data: []byte(strings.ReplaceAll(w.values, "HERE", here))},
	}
	if w.schema != "" {
		tree["values.schema.json"] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(w.schema, "HERE", here))}
	}
	if w.crd != "" {
		tree["crds/a.yaml"] = &fstest.MapFile{Data: []byte(w.crd)}
	}
	for i, manifest := range w.manifests {
		text := strings.ReplaceAll(strings.ReplaceAll(manifest, "HERE", here), "REL", "{{ .Release.Name }}")
		tree[fmt.Sprintf("templates/%d.yaml", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return helm.Chart(dir)
}

func shown(t *testing.T, pipeline pipelines.Pipeline, options search.Options) []properties.Finding {
	t.Helper()
	result, err := search.Check(t.Context(), pipeline, options)
	if err != nil {
		t.Fatal(err)
	}
	return withoutLow(result.Findings)
}

func withoutLow(findings []properties.Finding) []properties.Finding {
	return slices.DeleteFunc(findings, func(f properties.Finding) bool { return f.Severity == properties.Low })
}

func runTwins(t *testing.T, c *check.Check, twins map[string]twin) {
	for name, w := range twins {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := search.Options{Server: envtest.Shared(t), Checks: []*check.Check{c}, Seed: 1}
			for _, here := range w.sound {
				if found := shown(t, w.chart(t, here), options); len(found) > 0 {
					t.Errorf("%s has %+v", here, found)
				}
			}
			broken := w.chart(t, w.slip)
			result, err := search.Check(t.Context(), broken, options)
			if err != nil {
				t.Fatal(err)
			}
			if gap, ok := lo.Find(result.Unreached, func(gap search.Gap) bool { return slices.Contains(w.victims, gap.Input) }); ok {
				t.Errorf("a victim counts as not reached: %+v", gap)
			}
			victims, found := lo.FilterReject(withoutLow(result.Findings), func(f properties.Finding, _ int) bool { return slices.Contains(w.victims, f.Input) })
			if len(found) != 1 || len(victims) != len(w.victims) {
				t.Fatalf("the slip has %+v, and of its victims %+v", found, victims)
			}
			f := found[0]
			if got := strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Sites[0].Object, " ", f.Input)); got != w.want || !f.Confirmed || f.Sites[0].Line == 0 {
				t.Errorf("got %s, want %s: %+v", got, w.want, f)
			}
			if f.Kind == properties.PodRejected && (!strings.Contains(f.Reproduce, "helm install ") || !strings.Contains(f.Reproduce, "FailedCreate")) {
				t.Errorf("no dry run shows it, but the command is %s", f.Reproduce)
			}
			replays := map[search.Status]pipelines.Pipeline{search.Fails: broken}
			if !w.unmended {
				replays[search.Passes] = w.chart(t, w.sound[0])
			}
			for status, pipeline := range replays {
				for _, f := range append(victims, f) {
					again, err := search.Replay(t.Context(), pipeline, options, []corpus.Entry{search.Entry("", "helm", f)})
					if err != nil || again[0].Status != status || status == search.Fails && again[0].Finding.ID != f.ID {
						t.Errorf("want a replay that %s, got %+v, %v", status, again, err)
					}
				}
			}
		})
	}
}

var groups = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1", "Ingress": "networking.k8s.io/v1",
	"HorizontalPodAutoscaler": "autoscaling/v2", "PodDisruptionBudget": "policy/v1", "ServiceMonitor": "monitoring.coreos.com/v1",
	"ClusterRole": "rbac.authorization.k8s.io/v1", "RoleBinding": "rbac.authorization.k8s.io/v1", "Certificate": "cert-manager.io/v1",
	"HTTPRoute": "gateway.networking.k8s.io/v1", "Backup": "example.com/v1", "IngressClass": "networking.k8s.io/v1",
	"ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
}

// object takes more metadata after a comma in the name.
func object(kind, name, rest string) string {
	version, ok := groups[kind]
	if !ok {
		version = "v1"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s }\n%s\n", version, kind, name, rest)
}

const (
	webLabels = `{app: web, release: REL }`
	serving   = `containers: [{name: web, image: web, ports: [{name: http, containerPort: 8080}]}]`
	hook      = `annotations: {helm.sh/hook: pre-install}`
)

func workload(kind, name, labels, pod string) string {
	return object(kind, name, `spec: {selector: {matchLabels: `+labels+` }, template: {metadata: {labels: `+labels+` }, spec: { `+pod+` }}}`)
}

func web(more string) string { return workload("Deployment", "REL-web", webLabels, serving+", "+more) }

func job(name, labels, args string) string {
	return object("Job", name, `spec: {template: {metadata: {labels: `+labels+` }, spec: {restartPolicy: Never, containers: [{name: a, image: a, args: [`+args+`]}]}}}`)
}

func service(selector, target string) string {
	return object("Service", "REL-web, labels: "+webLabels, `spec: {selector: `+selector+`, ports: [{name: web, port: 80, targetPort: `+target+` }]}`)
}

func ingress(name, port string) string {
	return object("Ingress", "REL", `spec: {defaultBackend: {service: {name: `+name+`, port: { `+port+` }}}}`)
}

func binding(name, account string) string {
	return object("RoleBinding", name, `roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: `+account+` }]`)
}

func when(condition, manifest string) string {
	return "{{ if " + condition + " }}\n" + manifest + "{{ end }}"
}

type list = []string

func TestReferences(t *testing.T) {
	front := service(webLabels, "http")
	mounting := func(secret string) string { return web(`volumes: [{name: a, secret: {secretName: ` + secret + ` }}]`) }
	runTwins(t, references.Check, map[string]twin{
		"an Ingress's port": {
			values: "ingress: false", manifests: list{web(""), front, when(".Values.ingress", ingress("REL-web", "HERE"))},
			slip: "name: http", want: "high dangling-reference Ingress ingress", sound: list{"name: web", "number: 80"},
		},
		"an Ingress's Service": {
			manifests: list{web(""), front, ingress("HERE", "number: 80")},
			slip:      "REL", want: "high dangling-reference Ingress", sound: list{"REL-web", "login-portal"},
		},
		"a route's port": {
			manifests: list{web(""), front, object("HTTPRoute", "REL", `spec: {rules: [{backendRefs: [{name: REL-web, port: HERE}]}]}`)},
			slip:      "8080", want: "high dangling-reference HTTPRoute", sound: list{"80"},
		},
		"a webhook's usual port": {
			manifests: list{web(""), front, object("ValidatingWebhookConfiguration", "REL", `webhooks: [{name: a.example.com, sideEffects: None,
  admissionReviewVersions: [v1], clientConfig: {service: {name: REL-web, namespace: {{ .Release.Namespace }}, HERE}}}]`)},
			slip: "path: /a", want: "high dangling-reference ValidatingWebhookConfiguration", sound: list{"port: 80"},
		},
		"a webhook's certificate": {
			values: "certManager: false",
			manifests: list{
				when(".Values.certManager", object("Certificate", "REL", "spec: {secretName: tls}")),
				object("ValidatingWebhookConfiguration", "REL, annotations: {cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/REL }",
					`webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://a.example.com", HERE}}]`),
			},
			slip: "", want: "high dangling-reference ValidatingWebhookConfiguration", sound: list{"caBundle: YQ=="}, unmended: true,
		},
		"a Service's named port": {
			manifests: list{web(""), service(webLabels, "HERE")},
			slip:      "web", want: "high dangling-reference Service", sound: list{"http", "9090"},
		},
		"a Service's labels, beside a custom resource": {
			manifests: list{web(""), service("HERE", "http"), object("Backup", "REL", "spec: {}")},
			slip:      "{app: web, release: REL-x }", want: "high dangling-reference Service", sound: list{webLabels, "{made-by: operator}"},
		},
		"an operand's Service": {
			manifests: list{web(""), service("{app: database, release: REL }", "sql"), "HERE"},
			want:      "high dangling-reference Service", sound: list{workload("StatefulSet", "REL", "{app: database, release: REL }",
				"containers: [{name: a, image: a, ports: [{name: sql, containerPort: 1}]}]"), object("Backup", "REL", "")},
		},
		"a budget's labels": {
			manifests: list{web(""), object("PodDisruptionBudget", "REL", `spec: {maxUnavailable: 1, selector: {matchLabels: HERE }}`)},
			slip:      "{app: shop, release: REL }", want: "high dangling-reference PodDisruptionBudget", sound: list{webLabels},
		},
		"an autoscaler's kind": {
			values: "stateful: false",
			manifests: list{
				when("not .Values.stateful", web("")), when(".Values.stateful", workload("StatefulSet", "REL-web", webLabels, serving)),
				object("HorizontalPodAutoscaler", "REL", `spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, name: REL-web, kind: HERE }}`),
			},
			slip: "Deployment", want: "high dangling-reference HorizontalPodAutoscaler stateful", sound: list{`{{ ternary "StatefulSet" "Deployment" .Values.stateful }}`},
		},
		"a probe of another container's port": {
			manifests: list{workload("Deployment", "REL", webLabels, `containers: [{name: a, image: a, ports: [{name: http, containerPort: 80}]},
  {name: b, image: b, readinessProbe: {httpGet: {port: HERE}}}]`)},
			slip: "http", want: "high dangling-reference Deployment", sound: list{"80"},
		},
		"a Secret's key": {
			manifests: list{object("Secret", "REL", "stringData: {password: a}"), workload("Deployment", "REL", webLabels,
				`containers: [{name: a, image: a, env: [{name: A, valueFrom: {secretKeyRef: {name: REL, key: HERE}}}]}]`)},
			slip: "db-password", want: "high dangling-reference Deployment", sound: list{"password", "db-password, optional: true"},
		},
		"a Secret from elsewhere": {
			values: "existingSecret: tls",
			manifests: list{
				mounting("HERE"), object("Secret", "REL-tls", "stringData: {a: b}"),
				object("Certificate", "REL", "spec: {secretName: REL-issued}"), job("REL-make, "+hook, "{}", "--secret=REL-tls-x"),
			},
			slip: "REL-tl", want: "high dangling-reference Deployment", sound: list{"REL-tls", "REL-issued", "REL-tls-x", "{{ .Values.existingSecret }}"},
		},
		"a Secret that is said to exist": {
			values: "HERE: false",
			manifests: list{
				when("not .Values.HERE", object("Secret", "REL", "stringData: {a: b, c: d}")),
				workload("Deployment", "REL", webLabels, `containers: [{name: a, image: a, envFrom: [{secretRef: {name: REL }}]
  {{- if not .Values.HERE }}, env: [{name: A, valueFrom: {secretKeyRef: {name: REL, key: a}}}]{{ end }} }]`),
			},
			slip: "anonymous", want: "high dangling-reference Deployment anonymous", sound: list{"useExistingSecret"}, unmended: true,
		},
		"a role": {
			manifests: list{object("ClusterRole", "REL-proxy-view", ""), object("RoleBinding", "REL", "roleRef: {kind: ClusterRole, name: HERE }")},
			slip:      "proxy-view", want: "high dangling-reference RoleBinding", sound: list{"REL-proxy-view", "view", `"system:auth-delegator"`},
		},
		"a claim that a switch takes away": {
			values: "persistence: true",
			manifests: list{
				when(".Values.persistence", object("PersistentVolumeClaim", "REL", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")),
				web(`{{ if HERE }} volumes: [{name: a, persistentVolumeClaim: {claimName: REL }}] {{ end }}`),
			},
			slip: "true", want: "high dangling-reference Deployment persistence", sound: list{".Values.persistence"},
		},
		"a monitor's port": {
			values: "{monitor: false, metrics: false}",
			manifests: list{
				web(""), strings.Replace(front, "ports: [", "ports: [ {{ if .Values.metrics }} {name: metrics, port: 90}, {{ end }}", 1),
				when(".Values.monitor", object("ServiceMonitor", "REL", `spec: {selector: {matchLabels: `+webLabels+` }, endpoints: [{port: HERE}]}`)),
			},
			slip: "http", want: "high dangling-reference ServiceMonitor monitor", sound: list{"web", "metrics"},
		},
	})
}

func TestAUsersOwnRowShowsBothEnds(t *testing.T) {
	chart := twin{manifests: list{object("Secret", "REL", "stringData: {token: a}"), object("Backup", "REL", "spec: {stores: [{secret: REL, key: HERE}]}")}}
	options := search.Options{Checks: []*check.Check{references.Check}}
	if found := shown(t, chart.chart(t, "password"), options); len(found) > 0 {
		t.Errorf("without the row, got %+v", found)
	}
	options.References = []properties.Reference{{From: "Backup", To: "Secret", At: "spec.stores.*", Name: "secret", Key: "key"}}
	if found := shown(t, chart.chart(t, "token"), options); len(found) > 0 {
		t.Errorf("the right key has %+v", found)
	}
	found := shown(t, chart.chart(t, "password"), options)
	if len(found) != 1 || !strings.HasSuffix(found[0].Message, "it has token") {
		t.Fatalf("got %+v", found)
	}
	if site := found[0].Sites[0]; site.File != "templates/1.yaml" || site.Line != 4 || site.Other == nil || site.Other.File != "templates/0.yaml" || site.Other.Line != 4 {
		t.Errorf("got %+v and %+v", site, site.Other)
	}
}

func TestPlacement(t *testing.T) {
	runTwins(t, placement.Check, map[string]twin{
		"a monitor that moves": {
			values: "namespace: ''\nnamespaceSelector: {}\n  # matchLabels:\n  #   team: a\n",
			manifests: list{web(""), service(webLabels, "http"), object("ServiceMonitor", "REL, namespace: {{ .Values.namespace | default .Release.Namespace }}",
				`spec: {selector: {matchLabels: `+webLabels+` }, HERE }`)},
			slip: "jobLabel: a", want: "high dangling-reference ServiceMonitor namespace",
			sound: list{
				`namespaceSelector: {{ with .Values.namespaceSelector }}{{ toJson . }}{{ else }}{matchNames: [{{ .Release.Namespace }}]}{{ end }}`,
				`namespaceSelector: {{ toJson .Values.namespaceSelector }}`,
			},
		},
		"a subject in default, where no template prints a namespace": {
			manifests: list{web("serviceAccountName: web"), object("ServiceAccount", "web", ""), binding("REL", "web, namespace: HERE")},
			slip:      "default", want: "high dangling-reference RoleBinding Release.Namespace", sound: list{"{{ .Release.Namespace }}", "kube-system"},
		},
		"a subject for an account that nobody renders": {
			manifests: list{web(""), binding("REL", "HERE")},
			slip:      "default, namespace: default", want: "high dangling-reference RoleBinding Release.Namespace",
			sound: list{
				"default, namespace: {{ .Release.Namespace }}", "monitor, namespace: default",
				"default, namespace: default}, {kind: ServiceAccount, name: default, namespace: {{ .Release.Namespace }}",
			},
		},
		"rights that are granted only in default": {
			values:    "watch: HERE",
			manifests: list{web("serviceAccountName: web"), object("ServiceAccount", "web", ""), binding("REL, namespace: default", "web, namespace: {{ .Release.Namespace }}")},
			slip:      "false", want: "high wrong-namespace RoleBinding Release.Namespace", sound: list{"default"}, unmended: true,
		},
		"a port's name, or that of an item in the author's list": {
			values: "{portName: http, ports: [{name: http}]}",
			manifests: list{workload("Deployment", "REL", webLabels,
				`containers: [{name: a, image: a, ports: [{name: {{ HERE }}, containerPort: 80}], livenessProbe: {httpGet: {port: http}}}]`)},
			slip: ".Values.portName", want: "high dangling-reference Deployment portName", sound: list{"(first .Values.ports).name"},
		},
		"a port that no input, among many, keeps up": {
			values: "{service: {port: 8081}, backend: {port: 8081}, replicas: 1, a: {name: ''}, b: {name: ''}, c: {port: ''}}",
			manifests: list{
				`{{ range until (int .Values.replicas) }}{{ end }}{{ if .Values.a.name }}{{ fail "no" }}{{ end }}` + web(""),
				object("Service", "REL", `spec: {selector: `+webLabels+`, ports: [{port: {{ .Values.service.port }}, targetPort: http}]}`),
				ingress("REL", "number: HERE "),
			},
			slip: "8081", want: "high dangling-reference Ingress service.port",
			sound: list{"{{ .Values.service.port }}", "{{ .Values.backend.port }}", "{{ .Values.c.port | default 8081 }}"}, unmended: true,
		},
	})
}

func TestNamesThatWeMadeEqualProveNothing(t *testing.T) {
	name := `{{ $name := printf "%s-%s" .Release.Name (.Values.nameOverride | default "web") }}` +
		`{{ if contains (.Values.nameOverride | default .Chart.Name) .Release.Name }}{{ $name = .Release.Name }}{{ end }}`
	chart := twin{values: "nameOverride: ''", manifests: list{
		name + object("Service", "{{ $name }}", "spec: {ports: [{port: 80}]}") + "---\n" + ingress("REL", "number: 80"),
	}}.chart(t, "")
	if found := shown(t, chart, search.Options{Server: envtest.Shared(t), Checks: []*check.Check{placement.Check}}); len(found) > 0 {
		t.Errorf("the Ingress may be for a Service of the user's, but got %+v", found)
	}
}

func TestSelectors(t *testing.T) {
	const release = "{release: REL }"
	worker := workload("Deployment", "REL-worker", "{app: worker, release: REL }", "containers: [{name: a, image: worker}]")
	runTwins(t, selectors.Check, map[string]twin{
		"a Service": {
			values: "worker: false", manifests: list{web(""), when(".Values.worker", worker), service("HERE", "8080")},
			slip: release, want: "high selector-overlap Service worker", sound: list{webLabels, release + ", clusterIP: None"},
		},
		"a budget": {
			manifests: list{web(""), worker, object("PodDisruptionBudget", "REL", `spec: {maxUnavailable: 1, selector: {matchLabels: HERE }}`)},
			slip:      release, want: "high selector-overlap PodDisruptionBudget", sound: list{webLabels},
		},
		"a workload": {
			manifests: list{worker, workload("DaemonSet", "HERE", release, serving)},
			slip:      "REL-agent", want: "high selector-overlap DaemonSet", sound: list{"REL-agent, namespace: other", "REL-worker"},
		},
		"a workload for other nodes": {
			manifests: list{workload("DaemonSet", "a", "{app: a, b: c}", serving+", nodeSelector: {os: linux}"), "HERE"},
			slip:      workload("DaemonSet", "b", "{app: a}", serving), want: "high selector-overlap DaemonSet",
			sound: list{workload("DaemonSet", "b", "{app: b}", serving), workload("DaemonSet", "b", "{app: a}", serving+", nodeSelector: {os: windows}")},
		},
		"a Job that gets traffic": {
			manifests: list{web(""), "HERE", job("REL-migrate, "+hook, webLabels, "")},
			slip:      service(webLabels, "8080"), want: "high selector-overlap Service", sound: list{"", service(webLabels, "http")},
		},
		"a test": {
			manifests: list{web(""), service(webLabels, "8080"), job("REL-migrate, HERE", webLabels, "")},
			slip:      hook, want: "high selector-overlap Service", sound: list{"namespace: other", "annotations: {helm.sh/hook: test}"},
		},
	})
}

func TestPods(t *testing.T) {
	const mount = `{name: b, image: b, volumeMounts: [{name: config, mountPath: /a}]}`
	runTwins(t, pods.Check, map[string]twin{
		"a long name": {
			manifests: list{workload("StatefulSet", "HERE", webLabels, serving)},
			slip:      `{{ printf "%s-database" .Release.Name | replace "." "-" | trunc 63 }}`, want: "medium pod-rejected StatefulSet Release.Name",
			sound: list{`db-{{ sha256sum .Release.Name | trunc 49 }}`},
		},
		"a long name that stops the install": {
			manifests: list{
				workload("StatefulSet", `{{ printf "%s-database" .Release.Name | replace "." "-" | trunc 63 }}`, webLabels, serving),
				object("ConfigMap", "a, labels: {of: HERE }", ""),
			},
			slip: "shop", want: "medium pod-rejected StatefulSet Release.Name", sound: list{"REL-with-the-settings-of-the-database-in-it"}, unmended: true,
		},
		"a mount that two switches leave without its volume": {
			values: "{config: {enabled: true}, reloader: false}",
			manifests: list{object("ConfigMap", "c", `data: {a: {{ toYaml .Values.config | quote }} }`), workload("StatefulSet", "db", webLabels, `containers: [{name: a, image: a}, {{ if HERE }} `+mount+` {{ end }}],
  {{ if .Values.config.enabled }} volumes: [{name: config, emptyDir: {}}] {{ end }}`)},
			slip: ".Values.reloader", want: "high server-rejected StatefulSet config.enabled", sound: list{"and .Values.reloader .Values.config.enabled"},
		},
		"a mount that one switch leaves without its volume": {
			values:    "{config: false, stdin: false}",
			manifests: list{workload("Deployment", "web", webLabels, `containers: [{name: a, image: HERE, stdin: {{ .Values.stdin }} }, {{ if .Values.config }} `+mount+` {{ end }}]`)},
			slip:      `"web "`, want: "high pod-rejected Deployment", sound: list{"web"},
		},
		"a label for a CronJob's Jobs": {
			manifests: list{object("CronJob", "backup", `spec: {schedule: "@daily", jobTemplate: {metadata: {labels: {chart: HERE}},
  spec: {template: {spec: {restartPolicy: Never, `+serving+` }}}}}`)},
			slip: "shop-1+b", want: "high pod-rejected CronJob", sound: list{"shop-1_b"},
		},
		"a name that leaves no room for a revision": {
			manifests: list{workload("DaemonSet", `{{ repeat HERE "a" }}`, webLabels, serving)},
			slip:      "243", want: "high pod-rejected DaemonSet", sound: list{"242"},
		},
		"a space after an image": {
			manifests: list{workload("Deployment", "web", webLabels, `containers: [{name: a, image: HERE}]`)},
			slip:      `"web "`, want: "high pod-rejected Deployment", sound: list{"web", `"web ", imagePullPolicy: Refused`},
		},
	})
}

func TestReleases(t *testing.T) {
	own := list{web(""), service(webLabels, "http"), object("ConfigMap", "REL", "")}
	runTwins(t, releases.Check, map[string]twin{
		"a fixed name": {
			values: "{role: reader, account: {name: shop}}", manifests: append(own, object("ClusterRole", "HERE", "")),
			slip: "shop-reader", want: "medium name-collision ClusterRole Release.Name", sound: list{"REL", "shop-{{ .Values.role }}"},
		},
		"a name that must be fixed": {
			manifests: append(own, object("HERE", "shop", "")),
			slip:      "ServiceAccount", want: "medium name-collision ServiceAccount Release.Name", sound: list{"Namespace", "IngressClass", "ConfigMap"},
		},
		"a selector without the release": {
			values: "static: false", manifests: list{web(""), service("HERE", "http")},
			slip: "{app: web}", want: "medium selector-overlap Service Release.Name",
			sound: list{webLabels, "{app: web, {{ if not .Values.static }} release: REL {{ end }} }"},
		},
	})
}

func TestYourOwnValuesGetNoOtherName(t *testing.T) {
	chart := twin{manifests: list{workload("StatefulSet", "REL-database", "{app: web}", serving)}}.chart(t, "")
	for asGiven, want := range map[bool]int{false: 2, true: 0} {
		if found := shown(t, chart, search.Options{Server: envtest.Shared(t), Checks: []*check.Check{pods.Check, releases.Check}, AsGiven: asGiven}); len(found) != want {
			t.Errorf("as given: %v; got %+v", asGiven, found)
		}
	}
}

// Each chart has features that all go into one stage, where one must not hide the fault of another.
func TestFeaturesThatShareAStage(t *testing.T) {
	runTwins(t, placement.Check, map[string]twin{
		"two others that are given one word": {
			values: "{job: {enabled: false, name: ''}, a: {pullPolicy: ''}, b: {pullPolicy: ''}}",
			manifests: list{
				barePod + "{{ with .Values.a.pullPolicy }}    imagePullPolicy: {{ . }}{{ end }}\n" +
					"  - name: b\n    image: b\n{{ with .Values.b.pullPolicy }}    imagePullPolicy: {{ . }}{{ end }}",
				when(".Values.job.enabled", object("ConfigMap", "{{ .Values.job.name | default `job` }}", "")),
				when(".Values.job.enabled", web("volumes: [{name: a, configMap: {name: HERE }}]")),
			},
			slip: "job", want: "high dangling-reference Deployment job.name", sound: list{"{{ .Values.job.name | default `job` }}"},
		},
	})
	runTwins(t, install.Check, map[string]twin{
		"one that the server refuses, and that breaks another": {
			values: "{secret: {enabled: false, key: ''}, limits: false}",
			manifests: list{barePod + "    env:\n{{- if .Values.secret.enabled }}\n      - name: A\n        valueFrom: {secretKeyRef: {name: a, key: '{{ .Values.secret.key }}'}}{{ end }}" +
				"{{- if .Values.limits }}\nHERE- {name: B}{{ end }}"},
			slip: "    ", want: "high parse-error Pod secret.enabled", sound: list{"      "},
		},
	})
	runTwins(t, roundtrip.Check, map[string]twin{
		"another that the server refuses": {
			values: "{web: {enabled: false, extra: false, grace: 5}}",
			manifests: list{object("Secret", "a", ""), when(".Values.web.enabled",
				web("{{ if .Values.web.extra }}hostname: Not_Legal, {{ end }}{{ HERE }}terminationGracePeriodSeconds: {{ int .Values.web.grace }}{{ end }}"))},
			slip: "if .Values.web.grace", want: "high value-dropped Deployment web.grace", sound: list{"if true"},
		},
	})
}

func TestFeaturesOfOneComponentShareAStage(t *testing.T) {
	var values, data string
	for i := range 40 {
		values += fmt.Sprintf(", f%d: false", i)
		data += fmt.Sprintf("\n  f%d: {{ if .Values.part.f%[1]d }}a{{ else }}b{{ end }}", i)
	}
	chart := twin{values: "part: {enabled: false" + values + "}", manifests: list{when(".Values.part.enabled", object("ConfigMap", "a", "data:"+data))}}.chart(t, "")
	s, err := search.Open(t.Context(), chart, search.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if len(s.Scenes) < 40 || len(s.Stages) > 2 {
		t.Errorf("%d scenes make %d stages, want one with the component's defaults and one with its features", len(s.Scenes), len(s.Stages))
	}
}

func TestEachFeatureThatBreaksWithAnotherIsNamed(t *testing.T) {
	chart := twin{values: "{cpu: false, memory: false, secret: false}", manifests: list{barePod + "    env:" +
		"{{ if .Values.cpu }}\n    - {name: A}{{ end }}{{ if .Values.memory }}\n    - {name: B}{{ end }}{{ if .Values.secret }}\n      - {name: C}{{ end }}"}}.chart(t, "")
	found := shown(t, chart, search.Options{Server: envtest.Shared(t), Checks: []*check.Check{install.Check}})
	named := lo.Uniq(lo.FlatMap(found, func(f properties.Finding, _ int) []string { return append(f.Needs.Names(), f.Input) }))
	if slices.Sort(named); !slices.Equal(named, list{"cpu", "memory", "secret"}) {
		t.Errorf("got %+v", found)
	}
}
