package reconciler

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// plain returns an object without what the server keeps for itself.
func plain(o *unstructured.Unstructured, status bool) map[string]any {
	if o == nil {
		return nil
	}
	content := o.DeepCopy().Object
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(content, "metadata", key)
	}
	if !status {
		delete(content, "status")
	}
	return content
}

// manifest returns what created an object, with all that was changed since. The
// stored object will not do: it holds what the server hands out, such as addresses.
func (o *object) manifest() ([]byte, error) {
	var texts [3][]byte
	for i, state := range []*unstructured.Unstructured{o.sent, o.first, o.stored} {
		var err error
		if texts[i], err = json.Marshal(plain(state, false)); err != nil {
			return nil, err
		}
	}
	since, err := jsonpatch.CreateMergePatch(texts[1], texts[2])
	if err != nil || string(since) == "{}" {
		return texts[0], err
	}
	return jsonpatch.MergePatch(texts[0], since)
}

// output returns the objects that the reconciler has made, or tried to make, and the definitions of their kinds.
func (r *run) output() (*pipelines.Output, error) {
	made := slices.DeleteFunc(slices.Clone(r.ledger.objects), func(o *object) bool { return !o.made || o.deleted || o.isEvent() || o.sent == nil })
	if refused := r.refused; refused != nil && refused.sent == nil {
		return nil, &pipelines.Error{Stage: pipelines.StageRender, File: r.description.Name, Err: refused}
	} else if refused != nil {
		made = append(made, &object{sent: refused.sent, first: refused.sent, stored: refused.sent})
	}
	// The order in which objects are made changes nothing in a cluster.
	slices.SortStableFunc(made, func(a, b *object) int {
		return strings.Compare(a.stored.GetKind()+" "+a.sent.GetName(), b.stored.GetKind()+" "+b.sent.GetName())
	})
	var documents [][]byte
	for _, o := range made {
		text, err := o.manifest()
		if err != nil {
			return nil, err
		}
		documents = append(documents, r.ledger.translate(text, 0))
	}
	for _, definition := range r.definitions {
		if slices.ContainsFunc(made, func(o *object) bool { return model.GroupKind(o.stored.Object) == model.DefinedKind(definition) }) {
			text, err := json.Marshal(definition)
			if err != nil {
				return nil, err
			}
			documents = append(documents, text)
		}
	}
	text, err := model.AsDocuments(documents)
	return &pipelines.Output{Files: []pipelines.File{{Name: r.description.Name, Text: text}}, Namespace: r.resource.GetNamespace()}, err
}

func (r *refusal) Error() string {
	return "at every pass, the server refuses an update of the " + r.Kind + ": " + r.Complaint
}

// idlePasses is how many passes in a row must repeat a write.
const idlePasses = 2

// conduct watches a settled reconciler. If slowly, each pass has a second of its own,
// which shows a timestamp that is written anew.
func (r *run) conduct(slowly bool) (conduct model.Conduct, err error) {
	if r.refused != nil {
		return model.Conduct{Refused: &r.refused.Write}, nil
	}
	var repeated []write
	for n := range idlePasses {
		if slowly {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		}
		// What fails has been judged in the step.
		did, _ := r.reconcile()
		if n > 0 {
			did.writes = slices.DeleteFunc(did.writes, func(w write) bool {
				return !slices.ContainsFunc(repeated, func(old write) bool {
					return old.object.stored.GetKind() == w.object.stored.GetKind() && old.changes() == w.changes()
				})
			})
		}
		if repeated = did.writes; len(repeated) == 0 {
			break
		}
	}
	for _, w := range repeated {
		stored := w.object.stored
		conduct.Writes = append(conduct.Writes, model.Write{
			Kind: stored.GetKind(), Name: stored.GetName(), Before: plain(w.before, true), After: plain(w.after, true),
			Own: stored.GroupVersionKind() == r.kind && stored.GetName() == r.resource.GetName(),
		})
	}
	return conduct, r.ctx.Err()
}
