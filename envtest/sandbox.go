package envtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Sandbox returns an empty sandbox that serves the kinds of this view. Kinds that
// would change the server itself, such as APIService, are only remembered, and
// each of their states is judged as a create.
func (s *Server) Sandbox(ctx context.Context) (properties.Sandbox, error) {
	dry := *s
	dry.real = false
	return &sandbox{server: &dry}, ctx.Err()
}

type sandbox struct {
	server *Server
	held   []*held
}

// A held object lies on the server under a random stand-in for its namespace or
// its name, where no other request meets it.
type held struct {
	standIn string
	// stored has the caller's names.
	stored map[string]any
	// history is each write that the server took. It brings the object back
	// on a server that lacks it, with the same owners of its fields.
	history []submission
	// plane is nil while no server has the object.
	plane   *plane
	at      submission
	version string
}

func (b *sandbox) find(object map[string]any) *held {
	for _, h := range b.held {
		// What the server stores without a namespace is of the whole cluster.
		namespace, name := at[string](h.stored, "metadata", "namespace"), at[string](h.stored, "metadata", "name")
		if name != "" && name == at[string](object, "metadata", "name") && h.stored["kind"] == at[string](object, "kind") &&
			groupOf(at[string](h.stored, "apiVersion")) == groupOf(at[string](object, "apiVersion")) &&
			(namespace == "" || namespace == cmp.Or(at[string](object, "metadata", "namespace"), "default")) {
			return h
		}
	}
	return nil
}

func (b *sandbox) Store(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	// Some rules depend on the real names, so those are judged first.
	verdict, err := b.server.Submit(ctx, object, mode)
	if err != nil || !verdict.Accepted() {
		return verdict, err
	}
	h := b.find(object)
	isNew := h == nil
	if isNew {
		h = &held{standIn: "sandbox-" + strings.ToLower(rand.Text())}
	}
	if !verdict.Unserved && !slices.Contains(dryGroups, groupOf(at[string](object, "apiVersion"))) {
		if verdict, err = b.write(ctx, h, submission{object: object, mode: mode}, verdict); err != nil || !verdict.Accepted() {
			return verdict, err
		}
	}
	if h.stored = verdict.Stored; verdict.Unserved {
		h.stored = with(object, verdict.Stored["metadata"], "metadata")
	}
	if isNew {
		b.held = append(b.held, h)
	}
	return verdict, nil
}

// write really sends what a dry run has taken.
func (b *sandbox) write(ctx context.Context, h *held, sub submission, dry properties.Verdict) (verdict properties.Verdict, err error) {
	custom, err := b.server.customKind(ctx, sub.object)
	if err != nil {
		return verdict, err
	}
	send := func(p *plane, sub submission) (properties.Verdict, error) {
		switch {
		case slices.Contains(dryResources, sub.resource.Resource):
			return dry, nil
		case sub.resource == services:
			return p.writeService(ctx, h, sub, slices.DeleteFunc(slices.Clone(b.held), func(o *held) bool { return o == h || !o.claims() }))
		}
		verdict, err := h.write(ctx, p, sub)
		isTooLarge := func(c properties.Complaint) bool { return tooLarge.MatchString(c.Message) }
		if err == nil && len(h.history) == 0 && !slices.ContainsFunc(verdict.Complaints, isTooLarge) {
			// Only the stand-in can be at fault: some names follow from the content.
			return properties.Verdict{Stored: dry.Stored}, nil
		}
		return verdict, err
	}
	err = b.server.host.with(ctx, func(p *plane) (err error) {
		if custom != nil {
			verdict, err = p.asCustom(ctx, sub, custom, func(sub submission) (properties.Verdict, error) { return send(p, sub) })
			return err
		}
		known, err := p.catalogue(ctx)
		if err == nil {
			sub.resource = known.resourceOf(sub.object)
			verdict, err = send(p, sub)
		}
		return err
	})
	if err == nil && verdict.Accepted() {
		for _, key := range []string{"name", "namespace", "finalizers"} {
			verdict.Stored = with(verdict.Stored, at[any](dry.Stored, "metadata", key), "metadata", key)
		}
	}
	return verdict, err
}

func (b *sandbox) Load(ctx context.Context, object map[string]any) (map[string]any, error) {
	if h := b.find(object); h != nil {
		return h.stored, ctx.Err()
	}
	return nil, ctx.Err()
}

func (b *sandbox) Delete(ctx context.Context, object map[string]any) error {
	h := b.find(object)
	if h == nil {
		return nil
	}
	b.held = slices.DeleteFunc(b.held, func(other *held) bool { return other == h })
	return h.remove(ctx)
}

func (b *sandbox) Close(ctx context.Context) (err error) {
	for _, h := range b.held {
		err = errors.Join(err, h.remove(ctx))
	}
	b.held = nil
	return err
}

func (h *held) claims() bool { return claimsOf(h.stored) != nil }

// write creates the object, or changes the one that is held.
func (h *held) write(ctx context.Context, p *plane, sub submission) (verdict properties.Verdict, err error) {
	if err := h.restore(ctx, p, sub.resource); err != nil {
		return verdict, err
	}
	answer, err := h.send(ctx, p, sub)
	if err != nil {
		return verdict, err
	}
	own := sub.name()
	if sub.resource.namespaced && sub.resource != services {
		own = cmp.Or(at[string](sub.object, "metadata", "namespace"), "default")
	}
	answer.body = []byte(strings.ReplaceAll(string(answer.body), h.standIn, jsonText(own)))
	if verdict, err = verdictOf(answer, sub.object); err == nil && verdict.Accepted() {
		h.history = append(h.history, sub)
	}
	return verdict, err
}

// jsonText returns a text as it stands between the quotes of a JSON string.
func jsonText(text string) string {
	quoted, _ := kjson.Marshal(text) // A string always encodes.
	return string(quoted[1 : len(quoted)-1])
}

// restore writes the object's history anew where the server lacks it.
func (h *held) restore(ctx context.Context, p *plane, r resource) error {
	if h.plane == p && h.at.resource.GroupResource() == r.GroupResource() {
		return nil
	}
	h.plane = nil
	for _, past := range h.history {
		if isPrivate(r.Group) {
			// Each version of a custom kind is installed alone, and nothing converts between them.
			if past.resource.Version != r.Version {
				continue
			}
			past.resource, past.object = r, with(past.object, r.GroupVersion().String(), "apiVersion")
		}
		answer, err := h.send(ctx, p, past)
		if err == nil && !answer.ok() {
			err = answer.unexpected()
		}
		if err != nil {
			return fmt.Errorf("storing an object of a sandbox again: %w", err)
		}
	}
	return nil
}

func (h *held) send(ctx context.Context, p *plane, sub submission) (response, error) {
	for _, key := range []string{"finalizers", "uid", "resourceVersion"} {
		sub.object = with(sub.object, nil, "metadata", key)
	}
	if sub.resource == services {
		sub.object = with(sub.object, serviceNamespace, "metadata", "namespace")
	} else if sub.resource.namespaced {
		sub.object = with(sub.object, h.standIn, "metadata", "namespace")
	}
	if sub.resource == services || !sub.resource.namespaced || sub.name() == "" {
		sub.object = with(sub.object, h.standIn, "metadata", "name")
	}
	r := sub.request(false)
	if h.plane != nil && sub.mode != properties.Apply {
		r.method, r.path, r.body = http.MethodPut, r.path+"/"+sub.name(), with(sub.object, h.version, "metadata", "resourceVersion")
	}
	answer, err := p.do(ctx, r)
	if err != nil || !answer.ok() {
		return answer, err
	}
	var written struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	err = kjson.Unmarshal(answer.body, &written)
	h.plane, h.at, h.version = p, sub, written.Metadata.ResourceVersion
	return answer, err
}

// remove only makes room: nothing can meet an object that is left behind.
func (h *held) remove(ctx context.Context) error {
	if h.plane == nil {
		return nil
	}
	if _, err := h.plane.do(ctx, h.at.deletion()); err != nil && !h.plane.dead() {
		return err
	}
	return nil
}
