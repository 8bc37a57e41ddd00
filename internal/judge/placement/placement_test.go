package placement_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// rendering decodes one object a line, written as "[file:]Kind name[@namespace] [fields]".
func rendering(t *testing.T, lines string) placement.Rendering {
	t.Helper()
	var r placement.Rendering
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		words := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3)
		file, kind, ok := strings.Cut(words[0], ":")
		if !ok {
			file, kind = "all.yaml", words[0]
		}
		name, namespace, _ := strings.Cut(words[1], "@")
		metadata, fields, ok := strings.Cut(words[2], " | ")
		if !ok {
			metadata, fields = "", words[2]
		}
		document := pipelines.DecodeDocument(fmt.Sprintf("{apiVersion: example.com/v1, kind: %s, metadata: {name: %q, namespace: %q, %s}, %s}",
			kind, name, namespace, metadata, fields))
		if document.Err != nil {
			t.Fatalf("%s: %v", line, document.Err)
		}
		r.Objects = append(r.Objects, document.Objects(file)...)
	}
	return r
}

func summary(faults []placement.Fault) []string {
	var lines []string
	for _, f := range faults {
		line := fmt.Sprintf("%s %s %s", f.Kind, f.ObjectKind, f.Field.Field())
		if len(f.Evidence) > 0 {
			line += "?"
		}
		lines = append(lines, line)
	}
	return lines
}

// compare renders with $V as "old" and then "new". $F is "old" in both.
func compare(t *testing.T, lines string) []placement.Fault {
	t.Helper()
	with := func(value string) placement.Rendering {
		return rendering(t, os.Expand(lines, func(name string) string {
			if name == "F" {
				return "old"
			}
			return value
		}))
	}
	return placement.Compare(with("old"), with("new"), "new", false)
}

func pod(spec string) string {
	return "spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{}], " + spec + "}}}"
}

func container(fields string) string {
	return "spec: {template: {spec: {containers: [{" + fields + "}]}}}"
}

// Each row renames the target with the application. The reference, $R, must
// fire when it stays as it was, and be silent when it follows.
func TestEveryKindOfReference(t *testing.T) {
	const podSpec, first = "spec.template.spec.", "spec.template.spec.containers[0]."
	for _, row := range []struct{ holder, target, field string }{
		{"Job j " + pod("serviceAccountName: $R"), "ServiceAccount $V", podSpec + "serviceAccountName"},
		{"Job j " + pod("priorityClassName: $R"), "PriorityClass $V", podSpec + "priorityClassName"},
		{"Job j " + pod("imagePullSecrets: [{name: $R}]"), "Secret $V", podSpec + "imagePullSecrets[0].name"},
		{"Job j " + pod("volumes: [{secret: {secretName: $R}}]"), "Certificate c spec: {secretName: $V}", podSpec + "volumes[0].secret.secretName"},
		{"Job j " + pod("volumes: [{configMap: {name: $R, optional: true}}]"), "ConfigMap $V", podSpec + "volumes[0].configMap.name?"},
		{"Job j " + pod("volumes: [{persistentVolumeClaim: {claimName: $R}}]"), "PersistentVolumeClaim $V", podSpec + "volumes[0].persistentVolumeClaim.claimName"},
		{"Job j " + pod("volumes: [{projected: {sources: [{secret: {name: $R}}]}}]"), "Secret $V", podSpec + "volumes[0].projected.sources[0].secret.name"},
		{"Job j " + container("env: [{valueFrom: {secretKeyRef: {name: $R}}}]"), "Secret $V", first + "env[0].valueFrom.secretKeyRef.name"},
		{"Job j " + container("envFrom: [{configMapRef: {name: $R}}]"), "ConfigMap $V", first + "envFrom[0].configMapRef.name"},
		{"Job j " + container("args: ['--url=http://$R.default.svc:80']"), "Service $V", first + "args[0]"},
		{"Job j " + container("args: ['--publish-service=default/$R']"), "Service $V", first + "args[0]"},
		{"CronJob j spec: {jobTemplate: {" + pod("serviceAccountName: $R") + "}}", "ServiceAccount $V", "spec.jobTemplate." + podSpec + "serviceAccountName"},
		{"Pod p spec: {serviceAccountName: $R}", "ServiceAccount $V", "spec.serviceAccountName"},
		{"StatefulSet s spec: {serviceName: $R}", "Service $V", "spec.serviceName"},
		{"RoleBinding b roleRef: {kind: ClusterRole, name: $R}", "ClusterRole $V", "roleRef.name"},
		{"RoleBinding b subjects: [{kind: ServiceAccount, name: $R}]", "ServiceAccount $V", "subjects[0].name"},
		{"RoleBinding b subjects: [{kind: User, name: 'system:serviceaccount:default:$R'}]", "ServiceAccount $V", "subjects[0].name"},
		{"Service s spec: {selector: {app: $R}}", "Pod p labels: {app: $V} | ", "spec.selector.app"},
		{"PodDisruptionBudget b spec: {selector: {matchLabels: {app: $R}}}", "Pod p labels: {app: $V} | ", "spec.selector.matchLabels.app"},
		{"NetworkPolicy n spec: {podSelector: {matchLabels: {app: $R}}}", "Pod p labels: {app: $V} | ", "spec.podSelector.matchLabels.app"},
		{"ServiceMonitor m@watch spec: {namespaceSelector: {any: true}, selector: {matchLabels: {app: $R}}}", "Service s labels: {app: $V} | ", "spec.selector.matchLabels.app"},
		{"Service s spec: {selector: {app: a}, ports: [{targetPort: $R}]}", "Pod p labels: {app: a} | spec: {containers: [{ports: [{name: $V}]}]}", "spec.ports[0].targetPort?"},
		{"Ingress i spec: {tls: [{secretName: $R}]}", "Secret $V", "spec.tls[0].secretName"},
		{"Ingress i spec: {rules: [{http: {paths: [{backend: {service: {name: $R, port: {number: 80}}}}]}}]}", "Service $V spec: {ports: [{port: 80}]}", "spec.rules[0].http.paths[0].backend.service.name"},
		{"Ingress i spec: {defaultBackend: {service: {name: s, port: {name: $R}}}}", "Service s spec: {ports: [{name: $V}]}", "spec.defaultBackend.service.port.name?"},
		{"HTTPRoute r spec: {rules: [{backendRefs: [{name: $R}]}]}", "Service $V", "spec.rules[0].backendRefs[0].name"},
		{"MutatingWebhookConfiguration w webhooks: [{clientConfig: {service: {name: $R, namespace: default}}}]", "Service $V", "webhooks[0].clientConfig.service.name"},
		{"APIService a spec: {service: {name: $R, namespace: default}}", "Service $V", "spec.service.name"},
		{"CustomResourceDefinition d spec: {conversion: {webhook: {clientConfig: {service: {name: $R, namespace: default}}}}}", "Service $V", "spec.conversion.webhook.clientConfig.service.name"},
		{"HorizontalPodAutoscaler h spec: {scaleTargetRef: {kind: StatefulSet, name: $R}}", "StatefulSet $V", "spec.scaleTargetRef.name"},
		{"VerticalPodAutoscaler v spec: {targetRef: {kind: DaemonSet, name: $R}}", "DaemonSet $V", "spec.targetRef.name"},
		{"Certificate c spec: {issuerRef: {name: $R}}", "Issuer $V", "spec.issuerRef.name"},
		{"APIService a annotations: {cert-manager.io/inject-ca-from: default/$R} | ", "Certificate $V", "metadata.annotations[cert-manager.io/inject-ca-from]"},
	} {
		lines := "Deployment $V " + pod("") + "\n" + row.holder + " \n" + row.target + " "
		lines = strings.ReplaceAll(lines, "|  ", "| x: 1")
		want := []string{"dangling-reference " + strings.Fields(row.holder)[0] + " " + row.field}
		if diff := cmp.Diff(want, summary(compare(t, strings.ReplaceAll(lines, "$R", "$F")))); diff != "" {
			t.Errorf("%s:\n%s", row.holder, diff)
		}
		if got := compare(t, strings.ReplaceAll(lines, "$R", "$V")); got != nil {
			t.Errorf("%s follows, but gives %v", row.holder, got)
		}
	}
}

func TestCompare(t *testing.T) {
	moving := "Deployment web@$V " + pod("") + "\nService web@$V\nServiceAccount web@$V\n"
	mounts := func(name string) string { return pod("volumes: [{secret: {secretName: " + name + "}}]") }
	for name, row := range map[string]struct{ lines, want string }{
		"an object stays":            {moving + "ConfigMap c@$F", "wrong-namespace ConfigMap metadata.namespace"},
		"it is the only one to name": {"Deployment web@$V " + mounts("s") + "\nSecret s@$F", "wrong-namespace Secret metadata.namespace"},
		"a role may be meant to":     {moving + "Role r@$F", "wrong-namespace Role metadata.namespace?"},
		"so may a hook":              {moving + "Pod p@$F annotations: {helm.sh/hook: test} | spec: {}", "wrong-namespace Pod metadata.namespace?"},
		"it was elsewhere":           {moving + "ConfigMap c@dashboards\nRoleBinding b@kube-system", ""},
		"it has no namespace":        {moving + "ClusterRole r@$F\nClusterIssuer i@$F\nStorageClass s@$F", ""},
		"its definition says so": {moving + "Tenant t@$F\n" +
			"CustomResourceDefinition d spec: {group: example.com, scope: Cluster, names: {kind: Tenant}}", ""},
		"it is a subchart's":         {moving + "charts/db/templates/a.yaml:ConfigMap c@$F", ""},
		"it is in both namespaces":   {moving + "Secret pull@$F\nSecret pull@$V", ""},
		"only a side object moves":   {"Deployment web@$F " + pod("") + "\nService web@$F\nConfigMap dashboard@$V", ""},
		"a subject stays":            {"ServiceAccount a@$V\nClusterRoleBinding b subjects: [{kind: ServiceAccount, name: a, namespace: $F}]", "dangling-reference ClusterRoleBinding subjects[0].namespace"},
		"an image is like a service": {"Deployment web@$V " + container("args: ['--image=$F/web']") + "\nService web@$V", ""},
		"the user supplies a secret": {"Deployment web " + mounts("$V") + "\nSecret $F", ""},
		"and a side object follows":  {"Deployment web " + mounts("$V") + "\nSecret $F\nRole $V-reader", ""},
		"the application is renamed": {"Deployment $V " + mounts("$V-tls") + "\nSecret $F-tls", "dangling-reference Deployment spec.template.spec.volumes[0].secret.secretName"},
		"it never resolved":          {"Deployment $V " + mounts("outside") + "\nSecret $V", ""},
		"only the target is renamed": {"Deployment web " + mounts("$F") + "\nSecret $V", "dangling-reference Deployment spec.template.spec.volumes[0].secret.secretName?"},
		"but another follows it": {"Deployment web " + mounts("$F") + "\nSecret $V\nIngress i spec: {tls: [{secretName: $V}]}",
			"dangling-reference Deployment spec.template.spec.volumes[0].secret.secretName"},
		"a monitor moves away": {"Service s@$F labels: {app: a} | spec: {}\nServiceMonitor m@$V spec: {selector: {matchLabels: {app: a}}}",
			"dangling-reference ServiceMonitor spec.namespaceSelector?"},
	} {
		if got := strings.Join(summary(compare(t, row.lines)), "\n"); got != row.want {
			t.Errorf("%s: got %q, want %q", name, got, row.want)
		}
	}
}

func TestFaultSaysWhatIsMissing(t *testing.T) {
	got := compare(t, "ServiceAccount $V-runner@$V\nDeployment web@$V "+pod("serviceAccountName: $F-runner"))
	const want = `Deployment web refers to ServiceAccount "old-runner", but the one that is rendered is named "new-runner"`
	if len(got) != 1 || got[0].Message != want || got[0].Object != 1 || got[0].Want != "new-runner" || got[0].Got != "old-runner" {
		t.Errorf("got %+v", got)
	}
}

func TestObjectWithoutNamespaceFollowsTheRendering(t *testing.T) {
	lines := "Deployment web@%s " + pod("") + "\nConfigMap c"
	before, after := rendering(t, fmt.Sprintf(lines, "default")), rendering(t, fmt.Sprintf(lines, "blue"))
	if got := summary(placement.Compare(before, after, "blue", false)); !slices.Equal(got, []string{"wrong-namespace ConfigMap metadata.namespace"}) {
		t.Errorf("got %v", got)
	}
	after.Namespace = "blue"
	if got := placement.Compare(before, after, "blue", false); got != nil {
		t.Errorf("got %v, though the whole rendering moves", got)
	}
}

func TestWhatComesAndGoesIsNoFault(t *testing.T) {
	before := rendering(t, "Deployment old "+pod("volumes: [{secret: {secretName: a}}]")+"\nSecret a\nSecret b")
	for _, lines := range []string{
		"Deployment new " + pod("volumes: [{secret: {secretName: a}}]") + "\nSecret b",
		"Deployment new " + pod("volumes: [{secret: {secretName: outside}}, {secret: {secretName: a}}]") + "\nSecret a\nSecret b",
	} {
		if got := placement.Compare(before, rendering(t, lines), "new", false); got != nil {
			t.Errorf("%s: got %v", lines, got)
		}
	}
}

func TestCollisions(t *testing.T) {
	hook := func(phases string) string { return "Job a annotations: {helm.sh/hook: '" + phases + "'} | spec: {}\n" }
	for lines, want := range map[string]string{
		"Secret a\nSecret a@default":                           "name-collision Secret metadata.name",
		"ClusterRole a@x\nClusterRole a@y":                     "name-collision ClusterRole metadata.name",
		"Secret a@x\nSecret a@y\nConfigMap a@x":                "",
		"Job @x\nJob @x":                                       "",
		hook("pre-install") + hook("post-install") + "Job a":   "",
		hook("pre-install, pre-upgrade") + hook("pre-upgrade"): "name-collision Job metadata.name?",
	} {
		if got := strings.Join(summary(placement.Collisions(rendering(t, lines))), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", lines, got, want)
		}
	}
	r := rendering(t, "Gateway a\nGateway a")
	r.Objects[1].Content = pipelines.Path{}.Key("apiVersion").With(r.Objects[1].Content, "other.example.com/v1").(map[string]any)
	if got := placement.Collisions(r); got != nil {
		t.Errorf("two groups give %v", got)
	}
}

func TestUnmet(t *testing.T) {
	r := rendering(t, "Service other@hub\nService blue-hooks@blue")
	for _, row := range []struct {
		expect properties.Expectation
		want   string
		object int
	}{
		{properties.Expectation{Kind: "Service", Name: "other", Namespace: "hub"}, "", 0},
		{properties.Expectation{Kind: "Service", Name: "stamper-hooks"}, "name-drift Service metadata.name", 1},
		{properties.Expectation{Kind: "Service", Namespace: "hub"}, "wrong-namespace Service metadata.namespace", 1},
		{properties.Expectation{Kind: "Secret", Namespace: "hub"}, "name-drift Secret metadata.name", -1},
	} {
		faults := placement.Unmet(r, []properties.Expectation{row.expect})
		if got := strings.Join(summary(faults), "\n"); got != row.want || got != "" && faults[0].Object != row.object {
			t.Errorf("%+v: got %+v", row.expect, faults)
		}
	}
}
