// Package reconciler makes a pipeline of an operator's reconciler.
//
//	shops := reconciler.New(scheme, "config/crd/bases", sample, func(c client.Client) reconcile.Reconciler {
//		return &ShopReconciler{Client: c, Scheme: scheme}
//	})
//	fuzz.Check(t, shops)
//
// Each case creates a resource on a real API server, and reconciles it until
// nothing changes. The objects that the reconciler has made are the output.
package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// New returns the pipeline of a reconciler. definitions is a file or a folder that
// holds the CustomResourceDefinition of sample, which is a pointer to a Go type of
// scheme. construct is called for each case, with a client that reads as a manager's does.
//
// The inputs are the sample's fields, by their Go names. A resource is legal if the
// server takes it. The reconciler turns one down on purpose with [reconcile.TerminalError].
func New(scheme *runtime.Scheme, definitions string, sample client.Object, construct func(client.Client) reconcile.Reconciler, options ...Option) pipelines.Pipeline {
	p := &pipeline{
		scheme: scheme, paths: []string{definitions}, construct: construct,
		indexes: map[index]client.IndexerFunc{}, outputs: memo.New[string, *pipelines.Output](32 << 20),
	}
	for _, option := range options {
		option(p)
	}
	p.loaded = sync.OnceValue(func() error { return p.load(sample) })
	return p
}

// repeats shows the order of a map of four entries in all but one run of ten thousand.
const repeats = 20

// An Option tells more of the cluster in which a reconciler runs.
type Option func(*pipeline)

// Definitions adds those in more files or folders, for the other custom kinds that the reconciler uses.
func Definitions(paths ...string) Option {
	return func(p *pipeline) { p.paths = append(p.paths, paths...) }
}

// Given creates objects before the resource, such as a Secret that it names. One
// without a namespace goes to the resource's.
func Given(objects ...client.Object) Option {
	return func(p *pipeline) { p.given = append(p.given, objects...) }
}

// Index adds a field index, as a manager's IndexField does.
func Index(object client.Object, field string, extract client.IndexerFunc) Option {
	return func(p *pipeline) { p.indexes[index{reflect.TypeOf(object).Elem(), field}] = extract }
}

// Webhook stands for your admission webhooks. It may set defaults in the resource,
// and its error makes the resource illegal. old is nil unless the resource is edited.
func Webhook(admit func(old, resource client.Object) error) Option {
	return func(p *pipeline) { p.admit = admit }
}

type pipeline struct {
	scheme    *runtime.Scheme
	paths     []string
	construct func(client.Client) reconcile.Reconciler
	given     []client.Object
	indexes   map[index]client.IndexerFunc
	admit     func(old, resource client.Object) error

	outputs     *memo.Cache[string, *pipelines.Output]
	loaded      func() error
	kind        schema.GroupVersionKind
	namespaced  bool
	definitions []map[string]any
	description *pipelines.Description
}

func (p *pipeline) load(sample client.Object) (err error) {
	if p.scheme == nil || p.construct == nil || sample == nil || reflect.ValueOf(sample).IsNil() {
		return errors.New("a reconciler needs a scheme, a sample and a constructor")
	}
	if _, untyped := sample.(runtime.Unstructured); untyped {
		return errors.New("the sample must be of the resource's Go type, and not unstructured")
	}
	if p.kind, err = apiutil.GVKForObject(sample, p.scheme); err != nil {
		return err
	}
	for _, path := range p.paths {
		found, err := crd.Definitions(path)
		if err != nil {
			return err
		}
		p.definitions = append(p.definitions, found...)
	}
	own, namespaced, err := schemaOf(p.kind, p.definitions)
	if err != nil {
		return fmt.Errorf("%s: %w", p.paths[0], err)
	}
	sample = sample.DeepCopyObject().(client.Object)
	sample.SetName(cmp.Or(sample.GetName(), "sample"))
	if p.namespaced = namespaced; namespaced {
		sample.SetNamespace(cmp.Or(sample.GetNamespace(), "default"))
	}
	data, err := godata.New(sample)
	if err != nil {
		return err
	}
	data.Opaque, data.Encoded, data.Admitted = true, true, true
	narrowResource(data.Shape, own, namespaced)
	data.Inputs = data.Settable(data.Inputs)
	p.description = &pipelines.Description{Kind: "reconciler", Name: p.kind.GroupKind().String(), Inputs: data.Leaves(), Data: data, Controller: p, Repeats: repeats}
	return nil
}

func (p *pipeline) Describe() (*pipelines.Description, error) {
	err := p.loaded()
	return p.description, err
}

func (p *pipeline) Render(ctx context.Context, req pipelines.Request) (output *pipelines.Output, err error) {
	key := fmt.Sprintf("%#v", map[string]any(req.Values))
	if known, ok := p.outputs.Get(key); ok && !req.Exact && !req.Reordered {
		return known, nil
	}
	err = p.run(ctx, func(r *run) error {
		if err := r.step(req.Values); err != nil {
			return err
		}
		output, err = r.output()
		return err
	})
	if err == nil {
		p.outputs.Put(key, output, len(key)+len(output.Files[0].Text))
	}
	return output, err
}

// Advise says how a fault is usually mended here.
func (*pipeline) Advise(cause, _ string) string {
	return map[properties.Cause]string{
		properties.CauseEngine: "Handle the resource. To turn it down, add a rule to its definition, or return a reconcile.TerminalError.",
	}[properties.Cause(cause)]
}

// Operate makes the pipeline a [model.Controller].
func (p *pipeline) Operate(ctx context.Context, steps []map[string]any) (conduct model.Conduct, err error) {
	err = p.run(ctx, func(r *run) error {
		for i, values := range steps {
			err := r.step(values)
			if failure := (*pipelines.Error)(nil); i < len(steps)-1 && (errors.As(err, &failure) || r.refused != nil) {
				return pipelines.Refuse("the resource does not work before the edit")
			}
			if err != nil {
				return err
			}
		}
		conduct, err = r.conduct(len(steps) == 1 && len(steps[0]) == 0)
		return err
	})
	return conduct, err
}
