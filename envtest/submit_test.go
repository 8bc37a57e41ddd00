package envtest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

var modes = map[string]properties.Mode{"strict": properties.Strict, "warn": properties.Warn, "apply": properties.Apply}

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func submit(t testing.TB, server properties.Server, text string, mode properties.Mode) properties.Verdict {
	t.Helper()
	object := parse(t, text)
	before := runtime.DeepCopyJSON(object)
	verdict, err := server.Submit(t.Context(), object, mode)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, object); diff != "" {
		t.Errorf("Submit changed the object:\n%s", diff)
	}
	if verdict.Accepted() != (verdict.Stored != nil) {
		t.Errorf("the verdict is neither a yes nor a no: %+v", verdict)
	}
	return verdict
}

func summary(verdict properties.Verdict) string {
	var parts []string
	for _, complaint := range verdict.Complaints {
		parts = append(parts, strings.TrimSpace(string(complaint.Reason)+" "+complaint.Field))
	}
	return strings.Join(parts, ", ")
}

func configMap(metadata string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {` + metadata + `}}`
}

func service(spec string) string {
	return `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], ` + spec + `}}`
}

func pod(spec, container string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i, ` + container + `}], ` + spec + `}}`
}

func adminClaim(namespace, class string) string {
	return `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c, namespace: ` + namespace + `},
	  spec: {devices: {requests: [{name: r, exactly: {adminAccess: true, deviceClassName: ` + class + `}}]}}}`
}

const job = `{apiVersion: batch/v1, kind: Job, metadata: {generateName: run-},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}`

func TestComplaints(t *testing.T) {
	const same = "="
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "a:b", namespace: `
	for _, test := range []struct{ name, object, strict, apply string }{
		{"quoted number as namespace", configMap(`name: a, namespace: "111"`), "", same},
		{"number as namespace", configMap(`name: a, namespace: 111`), "wrong-type metadata.namespace", same},
		{"null as namespace", configMap(`name: a, namespace: null`), "", same},
		{"admin access where the namespace is there", adminClaim("kube-system", "gpu"), "cluster spec.devices.requests[0].adminAccess", same},
		{"admin access where it is not", adminClaim("shop", "gpu"), "cluster spec.devices.requests[0].adminAccess", same},
		{"admin access to an illegal class", adminClaim("default", "G U"), "cluster spec.devices.requests[0].adminAccess, invalid spec.devices.requests[0].exactly.deviceClassName", same},
		{"boolean as name", configMap(`name: no`), "wrong-type metadata.name", same},
		{"illegal namespace and name", configMap(`name: A, namespace: a/b`), "invalid metadata.name, invalid metadata.namespace", same},
		{"name that fits no URL", configMap(`name: a/b`), "invalid metadata.name", same},
		{"no name", configMap(``), "missing metadata.name", same},
		{"metadata as text", `{apiVersion: v1, kind: ConfigMap, metadata: a}`, "wrong-type metadata", same},
		{"exported object", configMap(`name: a, resourceVersion: "5", uid: abc`), "", "invalid metadata.uid"},
		{"generated name", configMap(`generateName: a-`), "", "invalid metadata.generateName"},
		{"number as label", configMap(`name: a, labels: {v: 1}`), "wrong-type metadata.labels", "wrong-type metadata.labels.v"},
		{"cluster-scoped with any namespace", role + `Not_Legal}}`, "", same},
		{"cluster-scoped with a number", role + `1}}`, "wrong-type metadata.namespace", same},
		{"unknown fields", service(`a: 1, b: 2`), "unknown-field spec.a, unknown-field spec.b", same},
		{"number under a key with dots", configMap(`name: a, labels: {a.b: c, a.b/c: 1}`), "wrong-type metadata.labels", `wrong-type metadata.labels["a.b/c"]`},
		{"item with a defaulted key", pod(``, `ports: [{containerPort: 1}, {containerPort: 2, name: 3}]`),
			"wrong-type spec.containers.ports.name", "wrong-type spec.containers[0].ports[1].name"},
		{"removed version", `{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}`, "unknown-api apiVersion", same},
		{"removed group", `{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: a}}`, "unknown-api apiVersion", same},
		{"misspelt kind", `{apiVersion: v1, kind: Configmap, metadata: {name: a}}`, "unknown-api kind", same},
		{"retired kind", `{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}`, "optional-api kind", same},
		{"built-in kind in a custom group", `{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: a}}`, "", same},
		{"kind that is never stored", `{apiVersion: v1, kind: Binding, metadata: {name: a}}`, "", same},
		{"embedded struct", pod(``, `livenessProbe: {httpGet: {path: 1, port: 80}}`),
			"wrong-type spec.containers.livenessProbe.httpGet.path", "wrong-type spec.containers[0].livenessProbe.httpGet.path"},
		{"bad quantity", pod(``, `resources: {limits: {cpu: lots}}`), "wrong-type", same},
		{"doubled variable", pod(``, `env: [{name: A}, {name: A}]`), "", "duplicate spec.containers[0].env[1]"},
		{"doubled volume", pod(`volumes: [{name: v}, {name: v}]`, ``), "duplicate spec.volumes[1].name", "duplicate spec.volumes[1]"},
		{"classes of the cluster", pod(`priorityClassName: high, runtimeClassName: kata, serviceAccountName: x`, ``), "", same},
		{"token of the default account", pod(`volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]`, ``), "", same},
		{"token without a path", pod(`volumes: [{name: v, projected: {sources: [{serviceAccountToken: {}}]}}]`, ``), "missing spec.volumes[0].projected.path", same},
		{"usual fixed address", service(`clusterIP: 10.96.0.10`), "", same},
		{"address out of range", service(`clusterIP: 172.20.0.10`), "cluster spec.clusterIPs", same},
		{"no address", service(`clusterIP: nowhere`), "invalid spec.clusterIPs[0]", same},
		{"both families", service(`ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv6, IPv4]`), "", same},
		{"token of a missing account", `{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
		  metadata: {name: t, annotations: {kubernetes.io/service-account.name: x}}}`, "", same},
		{"name that exists", `{apiVersion: v1, kind: Namespace, metadata: {name: default}}`, "", same},
		{"name that exists, bad label", `{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: "-"}}}`, "invalid metadata.labels", same},
		{"fixed name that exists", `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}, value: 2000001000}`, "", same},
		{"unserved", `{apiVersion: x.example/v1, kind: X, metadata: {name: a, finalizers: [plain]}, spec: 1}`, "", same},
		{"unserved, bad name", `{apiVersion: "../x", kind: X, metadata: {name: A}}`, "invalid metadata.name", same},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.apply == same {
				test.apply = test.strict
			}
			for _, server := range []*Server{Shared(t), Shared(t).RealCreate()} {
				if verdict := submit(t, server, test.object, properties.Strict); summary(verdict) != test.strict {
					t.Errorf("create: got %+v, want %q", verdict.Complaints, test.strict)
				}
				if verdict := submit(t, server, test.object, properties.Apply); summary(verdict) != test.apply {
					t.Errorf("apply: got %+v, want %q", verdict.Complaints, test.apply)
				}
			}
		})
	}
}

func TestWarnDropsUnknownFields(t *testing.T) {
	verdict := submit(t, Shared(t), service(`extra: 1`), properties.Warn)
	if at[any](verdict.Stored, "spec", "extra") != nil || !cmp.Equal(verdict.Warnings, []string{`unknown field "spec.extra"`}) {
		t.Errorf("got %+v", verdict)
	}
}

func TestUnservedKindKeepsOnlyMetadata(t *testing.T) {
	got := submit(t, Shared(t), `{apiVersion: x.example/v1, kind: X, metadata: {name: a}, spec: {}}`, properties.Strict)
	want := properties.Verdict{Unserved: true, Stored: parse(t, `metadata: {name: a, namespace: default}`)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStoredIsTheSameEachTime(t *testing.T) {
	for _, object := range []string{
		job,
		service(`type: LoadBalancer, externalTrafficPolicy: Local, ipFamilyPolicy: PreferDualStack`),
		service(`clusterIP: 10.96.0.11, ipFamilyPolicy: PreferDualStack`),
		configMap(`name: held, finalizers: [example.com/hold]`),
		pod(`nodeName: node`, ``),
		`{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: v},
		  spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /v}}}`,
	} {
		want := submit(t, Shared(t), object, properties.Strict)
		if !want.Accepted() {
			t.Fatalf("%s: %+v", object, want.Complaints)
		}
		for name, mode := range modes {
			if object == job && mode == properties.Apply {
				continue
			}
			if diff := cmp.Diff(want.Stored, submit(t, Shared(t).RealCreate(), object, mode).Stored); diff != "" {
				t.Errorf("%s, real %s:\n%s", object, name, diff)
			}
		}
	}
	p := Shared(t).host.latest().plane
	for _, path := range []string{"configmaps/held", "pods/p", "services/web"} {
		answer, err := p.do(t.Context(), request{method: http.MethodGet, path: "/api/v1/namespaces/default/" + path})
		if err != nil || answer.code != http.StatusNotFound {
			t.Errorf("%s is left behind: %d, %v", path, answer.code, err)
		}
	}
}

func TestStoredKeepsWhatWasChosen(t *testing.T) {
	stored := submit(t, Shared(t), `{apiVersion: v1, kind: Service, metadata: {name: kubernetes},
	  spec: {type: NodePort, clusterIP: 10.96.0.12, ports: [{port: 80, nodePort: 30080}]}}`, properties.Strict).Stored
	port := at[[]any](stored, "spec", "ports")[0].(map[string]any)
	if at[string](stored, "metadata", "name") != "kubernetes" || at[string](stored, "spec", "clusterIP") != "10.96.0.12" ||
		port["nodePort"] != int64(30080) || port["protocol"] != "TCP" {
		t.Errorf("got %v", stored)
	}
}

func TestRealCreateMeetsStorage(t *testing.T) {
	object := pod(``, `args: [`+strings.Repeat("x", 1700_000)+`]`)
	if verdict := submit(t, Shared(t), object, properties.Strict); !verdict.Accepted() {
		t.Errorf("dry run: %+v", verdict.Complaints)
	}
	if got := summary(submit(t, Shared(t).RealCreate(), object, properties.Strict)); got != "invalid" {
		t.Errorf("real create: got %q", got)
	}
}
