package envtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	// maxInstalled bounds the server's memory when a fuzzer varies a schema.
	maxInstalled  = 128
	privateSuffix = ".manifestfuzz.test"
)

func isPrivate(group string) bool { return strings.HasSuffix(group, privateSuffix) }

// A customKind is one version of a definition. It is installed alone, in a
// private group, so two schemas of one name never meet and nothing is converted.
type customKind struct {
	id, kind, scope string
	version         map[string]any
}

func newCustomKind(definition, version map[string]any) (*customKind, error) {
	version = with(withoutProse([]any{version})[0].(map[string]any), true, "storage")
	// A schema that spells out its apiVersion would refuse the private group.
	if keys := []string{"schema", "openAPIV3Schema", "properties", "apiVersion"}; at[any](version, keys...) != nil {
		version = with(version, map[string]any{"type": "string"}, keys...)
	}
	kind := &customKind{
		kind:    at[string](definition, "spec", "names", "kind"),
		scope:   at[string](definition, "spec", "scope"),
		version: version,
	}
	var err error
	kind.id, _, err = digest([]any{kind.kind, kind.scope, version})
	return kind, err
}

// asCustom calls send with the object in its private group, and answers in the public one.
func (p *plane) asCustom(ctx context.Context, sub submission, kind *customKind, send func(submission) (properties.Verdict, error)) (properties.Verdict, error) {
	slot, evicted := p.installed.acquire(kind.id)
	defer p.installed.release(slot)
	if evicted != nil {
		// If this fails, the definition only takes up room.
		_, _ = p.do(ctx, request{method: http.MethodDelete, path: definitionPath(evicted.resource)})
	}
	var err error
	if sub.resource, err = slot.ensure(func() (resource, error) { return p.install(ctx, kind) }); err != nil {
		return properties.Verdict{}, fmt.Errorf("installing the definition of %s: %w", kind.kind, err)
	}

	public, private := at[string](sub.object, "apiVersion"), sub.resource.GroupVersion().String()
	sub.object = with(sub.object, private, "apiVersion")
	verdict, err := send(sub)
	if verdict.Stored != nil {
		verdict.Stored = with(verdict.Stored, public, "apiVersion")
	}
	for i, complaint := range verdict.Complaints {
		verdict.Complaints[i].Message = strings.ReplaceAll(complaint.Message, private, public)
	}
	for i, warning := range verdict.Warnings {
		verdict.Warnings[i] = strings.ReplaceAll(warning, private, public)
	}
	return verdict, err
}

func definitionPath(r resource) string { return definitionsPath + "/" + r.Resource + "." + r.Group }

// install avoids the 2 s that the server sleeps in each create just after a
// definition is established. It backdates that moment on a blank version, and
// only then serves the real one.
func (p *plane) install(ctx context.Context, kind *customKind) (resource, error) {
	r := resource{schema.GroupVersionResource{
		Group:    strings.ToLower(rand.Text()) + privateSuffix,
		Version:  at[string](kind.version, "name"),
		Resource: "things",
	}, kind.scope == "Namespaced"}
	blank := definitionOf(r.Group, kind.kind, r.Resource, kind.scope, []any{blankVersion(r.Version)})
	if err := p.expect(ctx, request{method: http.MethodPost, path: definitionsPath, body: blank}, nil); err != nil {
		return r, err
	}
	longAgo := func(condition, reason string) map[string]any {
		return map[string]any{"type": condition, "status": "True", "reason": reason, "lastTransitionTime": "2000-01-01T00:00:00Z"}
	}
	status := map[string]any{
		"acceptedNames": at[any](blank, "spec", "names"),
		"conditions": []any{
			with(longAgo("NamesAccepted", "NoConflicts"), "no conflicts found", "message"),
			longAgo("Established", "InitialNamesAccepted"),
		},
	}
	if err := p.patch(ctx, definitionPath(r)+"/status", map[string]any{"status": status}); err != nil {
		return r, err
	}
	if err := p.patch(ctx, definitionPath(r), with(nil, []any{kind.version}, "spec", "versions")); err != nil {
		return r, err
	}
	list := request{method: http.MethodGet, path: r.path("default"), query: url.Values{"limit": {"1"}}}
	return r, wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, p.timeout, true, func(ctx context.Context) (bool, error) {
		answer, err := p.do(ctx, list)
		if err == nil && answer.code == http.StatusInternalServerError {
			err = answer.unexpected()
		}
		return answer.ok(), err
	})
}

// installations are the custom kinds on a server, the one used last at the end.
type installations struct {
	mu    sync.Mutex
	slots []*installation
}

type installation struct {
	id    string
	users int // guarded by installations.mu

	mu       sync.Mutex
	resource resource
}

func (i *installation) ensure(install func() (resource, error)) (resource, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.resource.Empty() {
		r, err := install()
		if err != nil {
			return r, err
		}
		i.resource = r
	}
	return i.resource, nil
}

// acquire also returns an idle installation that has to make room, if there is one.
func (all *installations) acquire(id string) (slot, evicted *installation) {
	all.mu.Lock()
	defer all.mu.Unlock()
	take := func(match func(*installation) bool) *installation {
		i := slices.IndexFunc(all.slots, match)
		if i < 0 {
			return nil
		}
		found := all.slots[i]
		all.slots = slices.Delete(all.slots, i, i+1)
		return found
	}
	if slot = take(func(i *installation) bool { return i.id == id }); slot == nil {
		slot = &installation{id: id}
	}
	if len(all.slots) >= maxInstalled {
		evicted = take(func(i *installation) bool { return i.users == 0 })
	}
	slot.users++
	all.slots = append(all.slots, slot)
	return slot, evicted
}

func (all *installations) release(slot *installation) {
	all.mu.Lock()
	defer all.mu.Unlock()
	slot.users--
}
