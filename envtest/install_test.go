package envtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestInstallSeesWhatADryRunDoesNot(t *testing.T) {
	onPort := func(port int) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}}`, port)
	}
	for name, test := range map[string]struct{ objects, want []string }{
		"a port out of range":     {[]string{onPort(80)}, []string{"invalid spec.ports[0].nodePort"}},
		"one port twice":          {[]string{onPort(30080), onPort(30080)}, []string{"", "invalid spec.ports[0].nodePort"}},
		"two ports":               {[]string{onPort(30080), onPort(30081)}, []string{"", ""}},
		"one address twice":       {[]string{service(`clusterIP: 10.96.0.20`), service(`clusterIP: 10.96.0.20`)}, []string{"", "invalid spec.clusterIPs"}},
		"another cluster's range": {[]string{service(`clusterIP: 172.20.0.10`)}, []string{"cluster spec.clusterIPs"}},
		"too large for storage":   {[]string{configMap(`name: a`), pod(``, `args: [`+strings.Repeat("x", 1700_000)+`]`)}, []string{"", "invalid"}},
	} {
		for _, mode := range []properties.Mode{properties.Strict, properties.Apply} {
			var objects []map[string]any
			for _, text := range test.objects {
				objects = append(objects, parse(t, text))
			}
			refusals, err := Shared(t).Install(t.Context(), objects, mode)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, complaints := range refusals {
				got = append(got, summary(properties.Verdict{Complaints: complaints}))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("%s, mode %d: got %.300v, want %q", name, mode, refusals, test.want)
			}
		}
	}
	answer, err := Shared(t).host.latest().plane.do(t.Context(), request{method: http.MethodGet, path: services.path(installNamespace)})
	if err != nil || !strings.Contains(string(answer.body), `"items":[]`) {
		t.Errorf("Services are left behind: %s, %v", answer.body, err)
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
