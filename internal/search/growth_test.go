package search_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// watched notes the longest list of ports that the server is sent.
type watched struct {
	properties.Server
	longest *atomic.Int64
}

func (w watched) Define(ctx context.Context, definitions []map[string]any) (properties.Server, func(), error) {
	server, release, err := w.Server.Define(ctx, definitions)
	return watched{server, w.longest}, release, err
}

func (w watched) Submit(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	spec, _ := object["spec"].(map[string]any)
	if ports, _ := spec["ports"].([]any); int64(len(ports)) > w.longest.Load() {
		w.longest.Store(int64(len(ports)))
	}
	return w.Server.Submit(ctx, object, mode)
}

func TestAValueThatMultipliesTheOutputIsLeftOut(t *testing.T) {
	t.Parallel()
	server := watched{envtest.Shared(t), new(atomic.Int64)}
	_, err := search.Check(t.Context(), chart(t, "{firstPort: 65000, lastPort: 65002}", `apiVersion: example.com/v1
kind: Relay
metadata: {name: {{ quote .Release.Name }} }
spec:
  ports:
{{- range untilStep (int .Values.firstPort) (int .Values.lastPort) 1 }}
  - {port: {{ . }}, protocol: UDP, name: relay-{{ . }} }
{{- end }}
`), search.Options{Server: server, Checks: ofOneInstall, Workers: 1, AskAlways: true})
	if got := server.longest.Load(); err != nil || got < 2 || got > 15000 {
		t.Errorf("the server saw %d ports: %v", got, err)
	}
}

func TestAMessageQuotesTheValuesLineAndNoRandomOne(t *testing.T) {
	t.Parallel()
	found := check(t, chart(t, "password: a", `apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  app.conf: |
    nonce {{ randAlphaNum 20 }}
    workers 2
    password {{ .Values.password | quote }}
`), search.Options{})
	if len(found) != 1 || !strings.Contains(found[0].Message, "1.2345678e+07") {
		t.Errorf("got %+v", found)
	}
}
