package envtest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

func widgets(fields string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.shop.example},
	  spec: {group: shop.example, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
	    {name: v0, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}},
	    {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
	      apiVersion: {type: string, enum: [shop.example/v1]}, spec: {type: object, properties: {` + fields + `}}}}}}]}}`
}

func widget(spec string) string {
	return `{apiVersion: shop.example/v1, kind: Widget, metadata: {name: w}, spec: {` + spec + `}}`
}

func define(t testing.TB, server properties.Server, texts ...string) properties.Server {
	t.Helper()
	var definitions []map[string]any
	for _, text := range texts {
		definitions = append(definitions, parse(t, text))
	}
	view, release, err := server.Define(t.Context(), definitions)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return view
}

func TestCustomResources(t *testing.T) {
	definition := widgets(`size: {type: integer, minimum: 1, default: 3}, at: {type: string, format: date-time},
	  port: {x-kubernetes-int-or-string: true}, word: {type: string, x-kubernetes-validations: [{rule: "self != 'bad'"}]}`)
	for _, view := range []properties.Server{define(t, Shared(t), definition), define(t, Shared(t).RealCreate(), definition)} {
		for spec, want := range map[string]string{
			`size: 1, port: http, word: good`: "",
			`size: "1"`:                       "wrong-type spec.size",
			`port: true`:                      "wrong-type spec.port",
			`size: 0`:                         "invalid spec.size",
			`at: noon`:                        "invalid spec.at",
			`word: bad`:                       "invalid spec.word",
			`colour: red`:                     "unknown-field spec.colour",
		} {
			if verdict := submit(t, view, widget(spec), properties.Strict); summary(verdict) != want || verdict.Unserved {
				t.Errorf("%s: got %+v, want %q", spec, verdict, want)
			}
		}
		want := parse(t, `{apiVersion: shop.example/v1, kind: Widget, metadata: {name: w, namespace: default, generation: 1}, spec: {size: 3}}`)
		for name, mode := range modes {
			if diff := cmp.Diff(want, submit(t, view, widget(``), mode).Stored); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	}
}

func TestViewsDoNotLeak(t *testing.T) {
	numbers := define(t, Shared(t), widgets(`size: {type: integer}`))
	words := define(t, numbers, widgets(`size: {type: string}`))
	refused := define(t, numbers, widgets(`size: {type: nonsense}`))
	object := widget(`size: 1`)
	if verdict := submit(t, words, object, properties.Strict); summary(verdict) != "wrong-type spec.size" {
		t.Errorf("the later definition: %+v", verdict)
	}
	for _, view := range []properties.Server{numbers, define(t, numbers)} {
		if verdict := submit(t, view, object, properties.Strict); !verdict.Accepted() || verdict.Unserved {
			t.Errorf("the earlier definition: %+v", verdict)
		}
	}
	for _, view := range []properties.Server{Shared(t), refused} {
		if verdict := submit(t, view, object, properties.Strict); !verdict.Unserved {
			t.Errorf("served without a definition: %+v", verdict)
		}
	}
	if verdict := submit(t, numbers, strings.Replace(object, "/v1", "/v0", 1), properties.Strict); !verdict.Unserved {
		t.Errorf("a version that is not served: %+v", verdict)
	}
}

func TestDefinitionsAreJudgedWhole(t *testing.T) {
	good := widgets(`size: {type: integer}`)
	stored := submit(t, Shared(t), good, properties.Strict).Stored
	if diff := cmp.Diff(at[any](parse(t, good), "spec", "versions"), at[any](stored, "spec", "versions")); diff != "" {
		t.Error(diff)
	}
	for text, want := range map[string]string{
		strings.Replace(good, "widgets.shop", "other.shop", 1): "invalid metadata.name",
		widgets(`size: {type: integer, least: 1}`):             "unknown-field spec.versions[1].schema.openAPIV3Schema.properties.spec.properties.size.least",
	} {
		if got := summary(submit(t, Shared(t), text, properties.Strict)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyIdleInstallationsMakeRoom(t *testing.T) {
	var all installations
	all.acquire("busy")
	for i := range maxInstalled - 1 {
		slot, evicted := all.acquire(fmt.Sprint(i))
		if all.release(slot); evicted != nil {
			t.Fatalf("evicted %s with room to spare", evicted.id)
		}
	}
	if _, evicted := all.acquire("one more"); evicted == nil || evicted.id != "0" {
		t.Errorf("evicted %+v, want the oldest idle one", evicted)
	}
}

// mock counts the connections that it gets.
func mock(t *testing.T) (url string, connections *atomic.Int64) {
	connections = new(atomic.Int64)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, connections
}

func TestServerNeverCallsOut(t *testing.T) {
	url, connections := mock(t)
	definition := strings.Replace(widgets(``), "group:",
		`conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "`+url+`"}}}, group:`, 1)
	definition = strings.Replace(definition, "served: false", "served: true", 1)
	view := define(t, Shared(t).RealCreate(), definition)
	for _, object := range []string{
		definition,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: all}, webhooks: [
		  {name: all.shop.example, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "` + url + `"},
		   rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]}]}`,
		`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.apps},
		  spec: {group: apps, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: a, namespace: b}}}`,
		`{apiVersion: shop.example/v0, kind: Widget, metadata: {name: w}}`,
		configMap(`name: after-the-webhook`),
	} {
		for name, mode := range modes {
			if verdict := submit(t, view, object, mode); !verdict.Accepted() || verdict.Unserved {
				t.Errorf("%s, %s: %+v", object, name, verdict)
			}
		}
	}
	if n := connections.Load(); n > 0 {
		t.Errorf("the webhook saw %d connections", n)
	}
}
