package fuzz_test

import (
	"context"
	"fmt"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/typed"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// roundTrip takes each case through every stage, to the server's storage and back.
func roundTrip(tb testing.TB) []fuzz.Option {
	server := newReadBack(tb)
	return []fuzz.Option{fuzz.Against(server), fuzz.Typed(server.typed), fuzz.FailOn(properties.Low)}
}

// readBack is a server that also complains of each field that is read back
// otherwise than it was sent.
type readBack struct {
	properties.Server
	typed *pipelines.Typed
}

func newReadBack(tb testing.TB) readBack {
	tb.Helper()
	kinds, builder := runtime.NewScheme(), runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensions.AddToScheme)
	if err := builder.AddToScheme(kinds); err != nil {
		tb.Fatal(err)
	}
	return readBack{envtest.Shared(tb).RealCreate(), &pipelines.Typed{Scheme: kinds}}
}

func (r readBack) Define(ctx context.Context, definitions []map[string]any) (properties.Server, func(), error) {
	view, release, err := r.Server.Define(ctx, definitions)
	return readBack{view, r.typed}, release, err
}

func (r readBack) Submit(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	verdict, err := r.Server.Submit(ctx, object, mode)
	if err != nil || !verdict.Accepted() {
		return verdict, err
	}
	// The typed form has quantities as the server spells them.
	if canonical := typed.Check(r.typed, pipelines.Object{Content: object}).Canonical; canonical != nil {
		object = canonical
	}
	var changed []properties.Complaint
	model.Walk(object, func(field pipelines.Path, sent any) {
		kind := model.TypeOf(sent)
		if sent == nil || kind == model.Map || kind == model.List || field[0] == (pipelines.Path{}).Key("status")[0] {
			return
		}
		if stored, _ := field.Get(verdict.Stored); !sameScalar(sent, stored) {
			changed = append(changed, properties.Complaint{
				Reason: properties.ReasonInvalid, Field: field.Field(), Message: fmt.Sprintf("%#v is read back as %#v", sent, stored),
			})
		}
	})
	if changed != nil {
		return properties.Verdict{Complaints: changed}, nil
	}
	return verdict, nil
}

// sameScalar lets a whole float come back as an integer.
func sameScalar(sent, stored any) bool {
	if whole, ok := stored.(int64); ok && sent == any(float64(whole)) {
		return true
	}
	return sent == stored
}

func TestReadBackSeesWhatTheServerReplaces(t *testing.T) {
	// The server takes a target port of zero for none, and stores the port instead.
	for targetPort, accepted := range map[int64]bool{0: false, 8080: true} {
		verdict, err := newReadBack(t).Submit(t.Context(), map[string]any{
			"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "web"},
			"spec": map[string]any{"ports": []any{map[string]any{"port": int64(80), "targetPort": targetPort}}},
		}, properties.Strict)
		if err != nil || verdict.Accepted() != accepted {
			t.Errorf("target port %d: got %+v, %v", targetPort, verdict, err)
		}
	}
}
