package recorder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// A store holds what one call has written, in the order of creation.
type store struct {
	mu      sync.Mutex
	records []*record
	created int
}

type record struct {
	address
	object *unstructured.Unstructured
	// ordinal makes the uid, and the end of a generated name.
	ordinal int
}

// served returns the object with what a server adds to it.
func (r *record) served() *unstructured.Unstructured {
	object := r.object.DeepCopy()
	object.SetName(r.name)
	object.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", r.ordinal)))
	object.SetResourceVersion("1")
	return object
}

func (s *store) manifests() []map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []map[string]any
	for _, r := range s.records {
		all = append(all, r.object.Object)
	}
	return all
}

func (s *store) find(at address) int {
	return slices.IndexFunc(s.records, func(r *record) bool {
		return r.GroupResource() == at.GroupResource() && r.namespace == at.namespace && r.name == at.name
	})
}

func (s *store) serve(r request) (any, error) {
	i := s.find(r.address)
	switch {
	case r.subresource != "" && r.subresource != "status":
		return nil, fmt.Errorf("the recorder does not serve the subresource %s", r.subresource)
	case r.query.Has("watch"):
		return nil, errors.New("the recorder serves no watches")
	case r.method == http.MethodGet && r.name == "":
		return s.list(r)
	case r.method == http.MethodPost, i < 0 && r.contentType == string(types.ApplyPatchType):
		return s.create(r)
	case r.name == "":
		return nil, apierrors.NewMethodNotSupported(r.GroupResource(), r.method)
	case i < 0:
		return nil, apierrors.NewNotFound(r.GroupResource(), r.name)
	case r.method == http.MethodGet:
		return s.records[i].served(), nil
	case r.method == http.MethodDelete:
		s.records = slices.Delete(s.records, i, i+1)
		return metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess}, nil
	}
	return s.change(r, i)
}

func (s *store) create(r request) (any, error) {
	content, err := r.object()
	if err != nil {
		return nil, err
	}
	created := &record{address: r.address, ordinal: s.created + 1}
	if created.object, err = placed(content, r.address); err != nil {
		return nil, err
	}
	if s.resource(r.GroupVersionResource).Namespaced && r.namespace == "" {
		return nil, fmt.Errorf("the %s %q is in no namespace", created.object.GetKind(), created.object.GetName())
	}
	created.name = cmp.Or(created.object.GetName(), fmt.Sprintf("%s%05d", created.object.GetGenerateName(), created.ordinal))
	if s.find(created.address) >= 0 {
		return nil, apierrors.NewAlreadyExists(r.GroupResource(), created.name)
	}
	if !r.query.Has("dryRun") {
		s.records, s.created = append(s.records, created), created.ordinal
	}
	return created.served(), nil
}

func (s *store) change(r request, i int) (any, error) {
	changed := *s.records[i]
	content, err := r.applyTo(changed.served())
	if err != nil {
		return nil, err
	}
	if r.subresource == "status" {
		changed.object = changed.object.DeepCopy()
		changed.object.Object["status"] = content["status"]
	} else if changed.object, err = placed(content, r.address); err != nil {
		return nil, err
	}
	if !r.query.Has("dryRun") {
		s.records[i] = &changed
	}
	return changed.served(), nil
}

// placed gives an object the namespace of its request, and takes away what served adds.
func placed(content map[string]any, at address) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: content}
	for key, want := range map[string]string{"namespace": at.namespace, "name": at.name} {
		// Metadata that is no mapping is the judge's to report.
		got, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", key)
		if want != "" && got != nil && got != "" && got != want {
			return nil, fmt.Errorf("the object's name or namespace is not that of the request, %s/%s", at.namespace, at.name)
		}
	}
	if at.namespace != "" {
		object.SetNamespace(at.namespace)
	}
	object.SetUID("")
	object.SetResourceVersion("")
	return object, nil
}

// applyTo returns what an update or a patch makes of an object. An apply
// merges, as that of a second manager does.
func (r request) applyTo(old *unstructured.Unstructured) (content map[string]any, err error) {
	if r.method == http.MethodPut {
		return r.object()
	}
	data, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	patch, kind := r.body, types.PatchType(r.contentType)
	if kind == types.ApplyPatchType {
		if patch, err = yaml.YAMLToJSON(patch); err != nil {
			return nil, err
		}
	}
	switch typed, unknown := scheme.Scheme.New(old.GroupVersionKind()); {
	case kind == types.JSONPatchType:
		var steps jsonpatch.Patch
		if steps, err = jsonpatch.DecodePatch(patch); err == nil {
			data, err = steps.Apply(data)
		}
	case kind == types.MergePatchType, unknown != nil:
		data, err = jsonpatch.MergePatch(data, patch)
	default:
		data, err = strategicpatch.StrategicMergePatch(data, patch, typed)
	}
	if err == nil {
		err = kjson.Unmarshal(data, &content)
	}
	if err == nil && content == nil {
		err = errors.New("the patch leaves no object")
	}
	return content, err
}

func (s *store) list(r request) (any, error) {
	byLabel, err := labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(r.query.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	kind, items := s.resource(r.GroupVersionResource).Kind, []any{}
	for _, found := range s.records {
		if found.GroupResource() != r.GroupResource() {
			continue
		}
		kind = found.object.GetKind()
		if cmp.Or(r.namespace, found.namespace) == found.namespace && byLabel.Matches(labels.Set(found.object.GetLabels())) &&
			byField.Matches(fields.Set{"metadata.name": found.name, "metadata.namespace": found.namespace}) {
			items = append(items, found.served())
		}
	}
	list := map[string]any{"apiVersion": r.GroupVersion().String(), "kind": kind + "List", "items": items}
	if kind == "" {
		// Every client's scheme knows this one.
		list["apiVersion"] = "v1"
	}
	return list, nil
}
