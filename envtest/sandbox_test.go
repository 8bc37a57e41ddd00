package envtest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

func openSandbox(t *testing.T, server properties.Server) properties.Sandbox {
	t.Helper()
	sandbox, err := server.Sandbox(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := sandbox.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return sandbox
}

func storeIn(t *testing.T, sandbox properties.Sandbox, text string, mode properties.Mode) properties.Verdict {
	t.Helper()
	verdict, err := sandbox.Store(t.Context(), parse(t, text), mode)
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}

func onPort(name string, port int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}}`, name, port)
}

func binding(role string) string {
	return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "a:b"},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ` + role + `}}`
}

func TestSandboxSeesWhatADryRunDoesNot(t *testing.T) {
	at := func(name, address string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {clusterIP: %q, ports: [{port: 80}]}}`, name, address)
	}
	frozen := func(namespace, value string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %s}, immutable: true, data: {k: %s}}`, namespace, value)
	}
	for name, test := range map[string]struct{ objects, want []string }{
		"a port out of range":     {[]string{onPort("a", 80)}, []string{"invalid spec.ports[0].nodePort"}},
		"one port twice":          {[]string{onPort("a", 30080), onPort("b", 30080)}, []string{"", "invalid spec.ports[0].nodePort"}},
		"one port again":          {[]string{onPort("a", 30080), onPort("a", 30080)}, []string{"", ""}},
		"a port that was let go":  {[]string{onPort("a", 30080), onPort("a", 30081), onPort("b", 30080)}, []string{"", "", ""}},
		"a port handed back":      {[]string{onPort("a", 30079), onPort("b", 30080), onPort("b", 30081), onPort("a", 30080), onPort("b", 30081)}, []string{"", "", "", "", ""}},
		"one address twice":       {[]string{at("a", "10.96.0.20"), at("b", "10.96.0.20")}, []string{"", "invalid spec.clusterIPs"}},
		"another cluster's range": {[]string{at("a", "172.20.0.10")}, []string{"cluster spec.clusterIPs"}},
		"a Service goes headless": {[]string{at("a", ""), at("a", "None")}, []string{"", "invalid spec.clusterIPs[0]"}},
		"too large for storage":   {[]string{pod(``, `args: [`+strings.Repeat("x", 1700_000)+`]`)}, []string{"invalid"}},
		"an immutable field":      {[]string{frozen("a", "p"), frozen("b", "q"), frozen("a", "q"), frozen("a", "p")}, []string{"", "", "invalid data", ""}},
		"of the whole cluster":    {[]string{binding("p"), binding("q")}, []string{"", "invalid roleRef"}},
	} {
		for _, mode := range []properties.Mode{properties.Strict, properties.Apply} {
			sandbox := openSandbox(t, Shared(t))
			var got []string
			for _, text := range test.objects {
				got = append(got, summary(storeIn(t, sandbox, text, mode)))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("%s, mode %d: got %q, want %q", name, mode, got, test.want)
			}
		}
	}
}

func TestSandboxesKeepApart(t *testing.T) {
	server := Shared(t)
	// This is what a process leaves that is killed in its turn.
	left := submission{object: with(parse(t, onPort("left", 30070)), serviceNamespace, "metadata", "namespace"), resource: services}
	if err := server.host.latest().plane.expect(t.Context(), left.request(false), nil); err != nil {
		t.Fatal(err)
	}
	for _, own := range []string{"first", "second"} {
		sandbox := openSandbox(t, server)
		for _, text := range []string{onPort(own, 30070), binding(own), configMap(`name: a, namespace: shop, finalizers: [a.b/c]`)} {
			dry, err := server.Submit(t.Context(), parse(t, text), properties.Apply)
			if err != nil || !dry.Accepted() {
				t.Fatalf("%s: the dry run gave %v, %v", text, dry, err)
			}
			if held, err := sandbox.Load(t.Context(), parse(t, text)); held != nil || err != nil {
				t.Errorf("%s: a new sandbox holds %v, %v", text, held, err)
			}
			verdict := storeIn(t, sandbox, text, properties.Apply)
			if held, err := sandbox.Load(t.Context(), parse(t, text)); err != nil || !reflect.DeepEqual(held, dry.Stored) {
				t.Errorf("%s: got %v, %v, %v, want %v", text, held, verdict.Complaints, err, dry.Stored)
			}
		}
	}
}

func TestSandboxForgetsWhatIsDeleted(t *testing.T) {
	sandbox := openSandbox(t, Shared(t))
	for first, second := range map[string]string{binding("p"): binding("q"), onPort("a", 30060): onPort("b", 30060)} {
		storeIn(t, sandbox, first, properties.Apply)
		if err := sandbox.Delete(t.Context(), parse(t, first)); err != nil {
			t.Fatal(err)
		}
		if verdict := storeIn(t, sandbox, second, properties.Apply); !verdict.Accepted() {
			t.Errorf("%s: %v", second, verdict.Complaints)
		}
	}
}

func TestSandboxRunsTransitionRules(t *testing.T) {
	view, release, err := Shared(t).Define(t.Context(), []map[string]any{parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: disks.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Disk, plural: disks}, versions: [
		{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
		zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}]}}`)})
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	sandbox := openSandbox(t, view)
	var got []string
	for _, zone := range []string{"a", "a", "b"} {
		got = append(got, summary(storeIn(t, sandbox, `{apiVersion: example.com/v1, kind: Disk, metadata: {name: d}, zone: `+zone+`}`, properties.Strict)))
	}
	if want := []string{"", "", "invalid zone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPIVersionsNameKinds(t *testing.T) {
	got, err := Shared(t).APIVersions(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for version, want := range map[string]bool{"v1": true, "v1/Service": true, "policy/v1/PodDisruptionBudget": true, "policy/v1beta1": false} {
		if slices.Contains(got, version) != want {
			t.Errorf("%s is listed: %v", version, !want)
		}
	}
	if i := slices.IndexFunc(got, func(version string) bool { return strings.Contains(version, privateSuffix) }); i >= 0 {
		t.Errorf("another target's definition is listed: %s", got[i])
	}
}
