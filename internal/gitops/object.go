package gitops

import (
	"strings"

	"github.com/samber/lo"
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
	inputProviderKind  = "ResourceSetInputProvider.fluxcd.controlplane.io"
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

// isKustomizes reports whether an object is a file of kustomize's own, which no cluster has a kind for.
func (o *object) isKustomizes() bool {
	return strings.HasPrefix(o.APIVersion(), "kustomize.config.k8s.io/")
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

// ObjectsIn returns the objects of those documents of a file's text that can be decoded.
func ObjectsIn(text, file string) []pipelines.Object {
	return objectsBy(pipelines.DecodeDocument, text, file)
}

func objectsBy(decode func(string) *pipelines.Document, text, file string) []pipelines.Object {
	return lo.FlatMap(pipelines.Split(text), func(part pipelines.Part, _ int) []pipelines.Object {
		return decode(part.Text).Objects(file)
	})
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

// objectsOf returns those of a file as it is written.
func (r *Repository) objectsOf(path string) []*object {
	return lo.FlatMap(r.documents(path), func(d document, _ int) []*object { return objectsIn(d) })
}
