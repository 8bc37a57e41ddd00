package gitops

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// The kinds that the chain goes through, as [model.GroupKind] names them.
const (
	kustomizationKind  = "Kustomization.kustomize.toolkit.fluxcd.io"
	helmReleaseKind    = "HelmRelease.helm.toolkit.fluxcd.io"
	applicationKind    = "Application.argoproj.io"
	applicationSetKind = "ApplicationSet.argoproj.io"
	generatorKind      = "ArtifactGenerator.source.extensions.fluxcd.io"
	resourceSetKind    = "ResourceSet.fluxcd.controlplane.io"
	sourceGroup        = ".source.toolkit.fluxcd.io"
)

// An object is a manifest on its way to a cluster.
type object struct {
	pipelines.Object
	locate locator
	// maker is nil for an object that is applied by hand.
	maker *Deployment
	// once is true for an object that its tool does not keep up: a hook, or a definition of crds/.
	once bool
	// chart names the third party's chart that it comes from, in a kustomization.
	chart string
}

// An id names an object in a cluster.
type id struct{ kind, namespace, name string }

func (i id) String() string {
	kind, _, _ := strings.Cut(i.kind, ".")
	return kind + " " + strings.TrimPrefix(i.namespace+"/"+i.name, "/")
}

func (o *object) kind() string { return model.GroupKind(o.Content) }

func (o *object) id() id {
	if o.Namespace() == "" && o.maker != nil {
		return id{o.kind(), o.maker.namespace, o.Name()}
	}
	return id{o.kind(), o.Namespace(), o.Name()}
}

func (o *object) get(field model.Path) any {
	value, _ := field.Get(o.Content)
	return value
}

func (o *object) text(keys ...string) string {
	text, _ := o.get(at(keys...)).(string)
	return text
}

// is reports whether the object has a label or an annotation with a value.
func (o *object) is(key, value string) bool {
	return strings.EqualFold(o.text("metadata", "annotations", key), value) || o.text("metadata", "labels", key) == value
}

// with returns the object with other content, whose fields lie where they did.
func (o *object) with(content map[string]any) *object {
	// Decoded content can be encoded.
	text, _ := yaml.Marshal(content)
	next := *o
	next.Content, next.Document, next.Item = content, pipelines.DecodeDocument(string(text)), nil
	return &next
}

func (o *object) decrypted() *object {
	if !unknown.IsEncrypted(o.Content) {
		return o
	}
	return o.with(unknown.Decrypted(o.Content))
}

// objectsIn returns the objects of a document as it is written.
func objectsIn(d document) []*object {
	var all []*object
	for _, plain := range d.Objects(d.start.file) {
		o := &object{Object: plain, locate: locator(func(field model.Path) place { return d.find(d.node(), nil, field, true).place }).below(plain.Item)}
		if len(plain.Item) > 0 {
			o = o.with(o.Content)
		}
		all = append(all, o)
	}
	return all
}

// A datum is one entry of a ConfigMap or a Secret.
type datum struct {
	text  string
	place func() place
}

// data returns the entries of a ConfigMap or a Secret. An encrypted one is a stand-in.
func (o *object) data() map[string]datum {
	all := map[string]datum{}
	for _, block := range []string{"data", "stringData"} {
		entries, _ := o.Content[block].(map[string]any)
		for key, value := range entries {
			text := fmt.Sprint(value)
			if block == "data" && o.Kind() == "Secret" {
				// The server refuses what is not base64.
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if unknown.IsCipherText(text) {
				text = unknown.StandIn(key)
			}
			all[key] = datum{text, func() place { return o.locate(at(block, key)) }}
		}
	}
	return all
}

// decode reads a value into a Go type. If a field has another type, it returns that field.
func decode(value, into any) (wrong model.Path, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.Unmarshal(data, into)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		met, _, _ := strings.Cut(mistyped.Value, " ")
		return mistypedField(value, mistyped.Field, met), fmt.Errorf("%s cannot be of type %s", mistyped.Field, met)
	}
	return nil, err
}

// mistypedField finds the field of a decoding error, which names no list index and no map key.
func mistypedField(value any, named, met string) model.Path {
	wrong := map[string]model.Type{"number": model.Numbers, "bool": model.Boolean, "string": model.String, "array": model.List, "object": model.Map}[met]
	found := at(strings.Split(named, ".")...)
	seen := false
	model.Walk(value, func(leaf model.Path, _ any) {
		var keys []string
		for i, step := range leaf {
			if key, ok := step.Key(); ok {
				keys = append(keys, key)
			}
			node, _ := leaf[:i+1].Get(value)
			if !seen && strings.HasPrefix(strings.Join(keys, ".")+".", named+".") && model.TypeOf(node)&wrong != 0 {
				found, seen = append(model.Path{}, leaf[:i+1]...), true
			}
		}
	})
	return found
}

func isUnknown(value any) bool { return model.IsScalar(value) && unknown.In(value) }
