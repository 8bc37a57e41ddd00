package reconciler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	// maxPasses ends a reconciler that makes one object after another.
	maxPasses = 40
	// patience is how many passes in a row may fail, or only edit what is there.
	patience = 4
)

// A run is one case: a resource, its reconciler, and all that they store.
type run struct {
	*pipeline
	ctx        context.Context
	cluster    *cluster
	ledger     *ledger
	client     client.Client
	reconciler reconcile.Reconciler
	// resource is as the user last wrote it.
	resource client.Object
	// refused is the write that the server kept refusing in the last step.
	refused *refusal
}

func (p *pipeline) run(ctx context.Context, work func(*run) error) (err error) {
	if err := p.loaded(); err != nil {
		return err
	}
	c, err := theCluster()
	if err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := c.define(p.definitions); err != nil {
		return err
	}
	transport, err := rest.TransportFor(c.config)
	if err != nil {
		return err
	}
	// A write that is cut short may still be stored, and then nobody would remove it.
	limited, cancel := context.WithTimeout(logr.NewContext(context.WithoutCancel(ctx), logr.Discard()), userfile.RenderTimeout)
	defer cancel()
	r := &run{pipeline: p, ctx: limited, cluster: c, ledger: &ledger{next: transport}}
	options := client.Options{Scheme: p.scheme, Mapper: c.mapper, HTTPClient: &http.Client{Transport: r.ledger}}
	if r.client, err = client.New(c.config, options); err != nil {
		return err
	}
	options.Cache = &client.CacheOptions{Reader: cache{r.client, p.indexes}}
	managers, err := client.New(c.config, options)
	if err != nil {
		return err
	}
	if err := godata.Guarded(func() error { r.reconciler = p.construct(managers); return nil }); err != nil {
		return fmt.Errorf("the reconciler's constructor: %w", err)
	}
	err = work(r)
	if cleanErr := r.clean(context.WithoutCancel(ctx)); cleanErr != nil {
		return fmt.Errorf("removing what a case has stored: %w", cleanErr)
	}
	return err
}

// step writes the resource, and reconciles it until nothing changes.
func (r *run) step(values pipelines.Values) error {
	err := r.write(values)
	if err == nil {
		err = r.settle()
	}
	if errors.Is(err, pipelines.ErrRefused) && len(values) == 0 {
		// No other value can be trusted to mend the sample.
		return fmt.Errorf("the sample does not work: %s", err.Error())
	}
	var crash *godata.Panic
	if errors.As(err, &crash) {
		return &pipelines.Error{Stage: pipelines.StageRender, File: crash.File, Line: crash.Line, Err: crash}
	}
	return err
}

func (r *run) write(values pipelines.Values) error {
	value, err := r.description.Data.With(values.Names(), values)
	if err != nil {
		return pipelines.Refuse("%w", err)
	}
	resource := value.(client.Object)
	if r.admit != nil {
		if err := r.admit(r.resource, resource); err != nil {
			return pipelines.Refuse("%w", err)
		}
	}
	stored := resource.DeepCopyObject().(client.Object)
	if r.resource == nil {
		if err = r.prepare(resource.GetNamespace()); err == nil {
			stored.SetResourceVersion("")
			err = r.client.Create(r.ctx, stored)
		}
	} else if client.ObjectKeyFromObject(resource) != client.ObjectKeyFromObject(r.resource) {
		return pipelines.Refuse("an edit cannot rename a resource")
	} else {
		err = r.client.Patch(r.ctx, stored, client.MergeFrom(r.resource))
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return pipelines.Refuse("%w", err)
	} else if err != nil {
		return err
	}
	r.resource = resource
	// Go leaves a zero out, where a user would write it. The default that takes its place is no fault of the reconciler's.
	document := godata.Decoded(stored)
	for name, value := range values {
		path, _ := model.ParsePath(name)
		if got, _ := path.Get(document); value != nil && model.IsScalar(value) && !model.IsTruthy(value) && model.IsTruthy(got) {
			return pipelines.Refuse("%s has a default", name)
		}
	}
	return nil
}

// prepare creates the namespace, which stays, and the objects that are given.
func (r *run) prepare(namespace string) error {
	if r.namespaced && !r.cluster.namespaces[namespace] {
		plain, err := client.New(r.cluster.config, client.Options{Mapper: r.cluster.mapper})
		if err == nil {
			err = plain.Create(r.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		r.cluster.namespaces[namespace] = true
	}
	for _, given := range r.given {
		if given = given.DeepCopyObject().(client.Object); given.GetNamespace() == "" {
			given.SetNamespace(namespace)
		}
		if err := r.client.Create(r.ctx, given); err != nil {
			return fmt.Errorf("creating the given %T: %s", given, err.Error())
		}
	}
	return nil
}

// reconcile runs one pass. A reconciler cannot be stopped, so one that hangs is left behind.
func (r *run) reconcile() (did pass, err error) {
	did = r.ledger.during(func() {
		done := make(chan error, 1)
		go func() {
			err := errors.New("the reconciler ended its goroutine")
			defer func() { done <- err }()
			err = godata.Guarded(func() error {
				_, err := r.reconciler.Reconcile(r.ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(r.resource)})
				return err
			})
		}()
		select {
		case err = <-done:
		case <-r.ctx.Done():
		}
	})
	did.writes = slices.DeleteFunc(did.writes, func(w write) bool { return w.object.isEvent() })
	return did, err
}

func (o *object) isEvent() bool { return o.stored.GetKind() == "Event" }

func (r *run) settle() error {
	r.refused = nil
	for passes, idle := 0, 0; ; passes++ {
		did, err := r.reconcile()
		var crash *godata.Panic
		switch {
		case r.ctx.Err() != nil:
			return fmt.Errorf("the reconciler did not end within %s", userfile.RenderTimeout)
		case errors.As(err, &crash):
			return err
		case did.refused == nil && (errors.Is(err, reconcile.TerminalError(nil)) || errors.Is(err, pipelines.ErrRefused)):
			return pipelines.Refuse("%w", err)
		}
		changed := slices.ContainsFunc(did.writes, write.changes)
		if idle++; slices.ContainsFunc(did.writes, func(w write) bool { return w.before == nil }) {
			idle = 0
		}
		if err := r.markReady(); err != nil {
			return err
		}
		if !changed && err == nil || idle == patience || passes == maxPasses {
			if r.refused = did.refused; err == nil || r.refused != nil {
				return nil
			}
			return r.endless(did, err)
		}
	}
}

// endless tells a reconciler that fails from one that waits for what a bare server lacks.
func (r *run) endless(did pass, err error) error {
	var network net.Error
	switch {
	case did.unserved != "":
		return fmt.Errorf("the reconciler needs a field index, which reconciler.Index supplies: %s", did.unserved)
	case meta.IsNoMatchError(err):
		return pipelines.Refuse("the reconciler needs a definition, which reconciler.Definitions supplies: %w", err)
	case runtime.IsNotRegisteredError(err):
		return fmt.Errorf("the scheme lacks a type that the reconciler uses: %w", err)
	case errors.As(err, &network):
		return pipelines.Refuse("the reconciler waits for a program that does not run here: %w", err)
	case len(did.missed) > 0:
		return pipelines.Refuse("the reconciler waits for %q, which reconciler.Given supplies: %w", did.missed[len(did.missed)-1], err)
	}
	return &pipelines.Error{Stage: pipelines.StageRender, File: r.description.Name, Err: fmt.Errorf("every pass fails: %w", err)}
}

// readyFields names the counts in the status of a workload whose pods all run.
var readyFields = map[string][]string{
	"Deployment":  {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"},
	"StatefulSet": {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "currentReplicas"},
	"DaemonSet":   {"desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable"},
}

// markReady stands in for the controllers of workloads, for which many reconcilers wait.
func (r *run) markReady() error {
	for _, o := range slices.Clone(r.ledger.objects) {
		fields := readyFields[o.stored.GetKind()]
		seen, _, _ := unstructured.NestedInt64(o.stored.Object, "status", "observedGeneration")
		if fields == nil || o.deleted || o.stored.GetAPIVersion() != "apps/v1" || seen == o.stored.GetGeneration() {
			continue
		}
		pods, counted, _ := unstructured.NestedInt64(o.stored.Object, "spec", "replicas")
		if !counted {
			pods = 1
		}
		status := map[string]any{"observedGeneration": o.stored.GetGeneration()}
		for _, field := range fields {
			status[field] = pods
		}
		if o.stored.GetKind() == "Deployment" {
			status["conditions"] = []any{map[string]any{"type": "Available", "status": "True"}}
		}
		ready := o.stored.DeepCopy()
		ready.Object["status"] = status
		if err := r.client.Status().Patch(r.ctx, ready, client.MergeFrom(o.stored)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// clean removes what the case has stored. No controller is there to finish a finalizer.
func (r *run) clean(ctx context.Context) error {
	var all error
	for _, o := range slices.Clone(r.ledger.objects) {
		stored := o.stored.DeepCopy()
		if !o.deleted && len(stored.GetFinalizers()) > 0 {
			all = errors.Join(all, client.IgnoreNotFound(r.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
		}
		if !o.deleted {
			all = errors.Join(all, client.IgnoreNotFound(r.client.Delete(ctx, stored, client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))))
		}
		if stored.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Namespace") {
			stored.Object["spec"] = map[string]any{}
			stored.SetResourceVersion("")
			all = errors.Join(all, client.IgnoreNotFound(r.client.SubResource("finalize").Update(ctx, stored)))
		}
	}
	return all
}
