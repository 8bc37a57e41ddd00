package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Submit sends an object, and leaves nothing stored. An object of a namespaced
// kind that names no namespace goes to "default". Equal questions share one
// verdict, so callers must not change it.
func (s *Server) Submit(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	if err := cmp.Or(ctx.Err(), context.Cause(s.host.life)); err != nil {
		return properties.Verdict{}, err
	}
	if isDefinition(object) && len(at[[]any](object, "spec", "versions")) > 0 {
		return s.submitDefinition(ctx, object, mode)
	}
	custom, err := s.customKind(ctx, object)
	if err != nil {
		return properties.Verdict{}, err
	}
	return s.ask(ctx, submission{object: object, mode: mode, real: s.real}, custom)
}

// ask answers from memory, or asks the server. custom is nil unless the view
// defines the object's kind.
func (s *Server) ask(ctx context.Context, sub submission, custom *customKind) (properties.Verdict, error) {
	question := []any{sub.object, sub.mode, sub.real}
	if custom != nil {
		question = append(question, custom.id)
	}
	return s.host.answers.get(ctx, question, func() (verdict properties.Verdict, err error) {
		// Others may wait for this answer, so the first caller cannot cancel it.
		ctx := s.host.life
		err = s.host.with(ctx, func(p *plane) (err error) {
			if custom != nil {
				verdict, err = p.asCustom(ctx, sub, custom, func(sub submission) (properties.Verdict, error) { return p.judge(ctx, sub) })
			} else {
				verdict, err = p.judgeBuiltIn(ctx, sub)
			}
			return err
		})
		return verdict, err
	})
}

type submission struct {
	object   map[string]any
	mode     properties.Mode
	real     bool
	resource resource
}

func (s submission) name() string { return at[string](s.object, "metadata", "name") }

func (s submission) collection() string {
	return s.resource.path(cmp.Or(at[string](s.object, "metadata", "namespace"), "default"))
}

func (p *plane) judgeBuiltIn(ctx context.Context, sub submission) (properties.Verdict, error) {
	known, err := p.catalogue(ctx)
	if err != nil {
		return properties.Verdict{}, err
	}
	if sub.resource = known.resourceOf(sub.object); !sub.resource.Empty() {
		return p.judge(ctx, sub)
	}
	if verdict, refused := known.refuses(at[string](sub.object, "apiVersion"), at[string](sub.object, "kind")); refused {
		misread, err := typeComplaints(sub)
		verdict.Complaints = append(misread, verdict.Complaints...)
		return verdict, err
	}
	verdict, err := p.judgeMetadata(ctx, sub)
	if err != nil || !verdict.Accepted() {
		return verdict, err
	}
	if verdict.Complaints, err = specComplaints(sub); len(verdict.Complaints) > 0 {
		verdict.Stored = nil
	}
	return verdict, err
}

// judgeMetadata sends the metadata as that of a ConfigMap. Its rules are those
// of a custom resource, but for the names of finalizers.
func (p *plane) judgeMetadata(ctx context.Context, sub submission) (properties.Verdict, error) {
	finalizers := at[any](sub.object, "metadata", "finalizers")
	sub.object = map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": sub.object["metadata"]}
	if finalizers != nil {
		sub.object = with(sub.object, nil, "metadata", "finalizers")
	}
	sub.resource = resource{schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, true}
	verdict, err := p.judge(ctx, sub)
	verdict.Unserved = true
	if verdict.Stored != nil {
		verdict.Stored = with(map[string]any{"metadata": verdict.Stored["metadata"]}, finalizers, "metadata", "finalizers")
	}
	return verdict, err
}

// judge first settles what a client must know to address the request.
func (p *plane) judge(ctx context.Context, sub submission) (properties.Verdict, error) {
	if complaints := unaddressable(sub.object); len(complaints) > 0 {
		return properties.Verdict{Complaints: complaints}, nil
	}
	var illegal []properties.Complaint
	if sub.mode == properties.Apply {
		illegal = inapplicable(sub.object)
	}
	if namespace := at[string](sub.object, "metadata", "namespace"); namespace != "" && sub.resource.namespaced {
		for _, problem := range validation.ValidateNamespaceName(namespace, false) {
			illegal = append(illegal, properties.Complaint{
				Reason: properties.ReasonInvalid, Field: "metadata.namespace",
				Message: fmt.Sprintf("Invalid value: %q: %s", namespace, problem),
			})
			sub.object = with(sub.object, nil, "metadata", "namespace")
		}
	}
	// An export from a cluster has these. A client drops them from a create.
	for _, key := range []string{"resourceVersion", "uid"} {
		if at[string](sub.object, "metadata", key) != "" {
			sub.object = with(sub.object, nil, "metadata", key)
		}
	}
	if lacksAccount(sub.object) {
		sub.object = with(sub.object, "default", "spec", "serviceAccountName")
	}
	// The server would draw five letters, and quote them in its answer.
	prefix := at[string](sub.object, "metadata", "generateName")
	generated := prefix != "" && sub.name() == ""
	if generated {
		sub.object = with(sub.object, prefix[:min(len(prefix), 58)]+"xxxxx", "metadata", "name")
	}

	verdict, err := p.send(ctx, sub)
	if generated {
		delete(at[map[string]any](verdict.Stored, "metadata"), "name")
	}
	if len(illegal) > 0 {
		verdict.Stored, verdict.Complaints = nil, sorted(append(illegal, verdict.Complaints...))
	}
	return verdict, err
}

// lacksAccount reports whether a pod asks for a token, and counts on the account that every cluster's admission gives it.
func lacksAccount(object map[string]any) bool {
	return object["kind"] == "Pod" && model.IsEmpty(at[any](object, "spec", "serviceAccountName")) && model.IsEmpty(at[any](object, "spec", "serviceAccount")) &&
		slices.ContainsFunc(at[[]any](object, "spec", "volumes"), func(volume any) bool {
			fields, _ := volume.(map[string]any)
			return fields["projected"] != nil
		})
}

func unaddressable(object map[string]any) []properties.Complaint {
	wrong := func(field, want string, value any) properties.Complaint {
		return properties.Complaint{
			Reason: properties.ReasonWrongType, Field: field,
			Message: fmt.Sprintf("cannot unmarshal %s into %s of type %s", jsonType(value), field, want),
		}
	}
	metadata, ok := object["metadata"].(map[string]any)
	if !ok && object["metadata"] != nil {
		return []properties.Complaint{wrong("metadata", "object", object["metadata"])}
	}
	var complaints []properties.Complaint
	for _, key := range []string{"name", "namespace"} {
		if _, ok := metadata[key].(string); !ok && metadata[key] != nil {
			complaints = append(complaints, wrong("metadata."+key, "string", metadata[key]))
		}
	}
	return complaints
}

func jsonType(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "bool"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "number"
}

// sorted hides the order in which the server happened to walk its maps.
func sorted(complaints []properties.Complaint) []properties.Complaint {
	slices.SortFunc(complaints, func(a, b properties.Complaint) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(complaints)
}
