package operator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A Fault is a mistake that the reconciler can be told to make.
type Fault string

// The faults.
const (
	NilPointer     Fault = "nil-pointer"
	EmptySlice     Fault = "empty-slice"
	TwoSwitches    Fault = "two-switches"
	LongName       Fault = "long-name"
	MapOrder       Fault = "map-order"
	EndlessWrite   Fault = "endless-write"
	ImmutableField Fault = "immutable-field"
	NoMemoryLimit  Fault = "no-memory-limit"
)

// A Reconciler keeps the objects of Shops up.
type Reconciler struct {
	client.Client
	Faults []Fault
}

func (r *Reconciler) has(fault Fault) bool { return slices.Contains(r.Faults, fault) }

// Reconcile makes or updates the objects of one Shop.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	shop := &Shop{}
	if err := r.Get(ctx, request.NamespacedName, shop); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	web := &appsv1.Deployment{}
	if err := r.keep(ctx, shop, "web", web, func() { r.deployment(shop, web) }); err != nil {
		return reconcile.Result{}, err
	}
	service := &corev1.Service{}
	if err := r.keep(ctx, shop, "web", service, func() {
		service.Spec.Selector = map[string]string{"app": web.Name}
		service.Spec.Ports = []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http"), Protocol: corev1.ProtocolTCP}}
	}); err != nil {
		return reconcile.Result{}, err
	}
	if err := r.backup(ctx, shop); err != nil || shop.Status.Ready == web.Status.ReadyReplicas {
		return reconcile.Result{}, err
	}
	shop.Status.Ready = web.Status.ReadyReplicas
	return reconcile.Result{}, r.Status().Update(ctx, shop)
}

func (r *Reconciler) keep(ctx context.Context, shop *Shop, part string, child client.Object, fill func()) error {
	child.SetNamespace(shop.Namespace)
	child.SetName(r.childName(shop, part))
	_, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		fill()
		return controllerutil.SetControllerReference(shop, child, r.Scheme())
	})
	return err
}

// childName suits every kind: a DNS label of at most 52 characters that starts with a letter.
func (r *Reconciler) childName(shop *Shop, part string) string {
	name := shop.Name + "-" + part
	if r.has(LongName) || len(name) <= 52 && len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(shop.Name))
	return fmt.Sprintf("shop-%x-%s", sum[:8], part)
}

// deployment changes only the fields that are ours, and leaves the server's defaults alone.
func (r *Reconciler) deployment(shop *Shop, d *appsv1.Deployment) {
	labels := map[string]string{"app": d.Name, "tier": shop.Spec.Tier}
	d.Spec.Template.Labels, d.Spec.Selector = labels, &metav1.LabelSelector{MatchLabels: map[string]string{"app": d.Name}}
	if r.has(ImmutableField) {
		d.Spec.Selector.MatchLabels = labels
	}
	if r.has(EndlessWrite) {
		d.Spec.Template.Annotations = map[string]string{"example.com/reconciled": time.Now().Format(time.RFC3339)}
	}
	d.Spec.Replicas = new(int32(1))
	if shop.Spec.Replicas != nil || r.has(NilPointer) {
		d.Spec.Replicas = new(*shop.Spec.Replicas)
	}
	c := container(&d.Spec.Template.Spec, shop)
	c.Args = nil
	if len(shop.Spec.Hosts) > 0 || r.has(EmptySlice) {
		c.Args = []string{"--host=" + shop.Spec.Hosts[0], "--aliases=" + strings.Join(shop.Spec.Hosts[1:], ",")}
	}
	c.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080, Protocol: corev1.ProtocolTCP}}
	if shop.Spec.Metrics {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: "admin", ContainerPort: 9090, Protocol: corev1.ProtocolTCP})
	}
	if name := "debug"; shop.Spec.Debug {
		if r.has(TwoSwitches) {
			name = "admin"
		}
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: name, ContainerPort: 6060, Protocol: corev1.ProtocolTCP})
	}
	names := slices.Collect(maps.Keys(shop.Spec.Env))
	if !r.has(MapOrder) {
		slices.Sort(names)
	}
	c.Env = nil
	for _, name := range names {
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: shop.Spec.Env[name]})
	}
	if r.has(NoMemoryLimit) && shop.Spec.Tier == "premium" {
		c.Resources.Limits = nil
	}
}

func container(pod *corev1.PodSpec, shop *Shop) *corev1.Container {
	if len(pod.Containers) == 0 {
		pod.Containers = []corev1.Container{{Name: "shop"}}
	}
	c := &pod.Containers[0]
	c.Image, c.ImagePullPolicy = shop.Spec.Image, cmp.Or(shop.Spec.PullPolicy, corev1.PullIfNotPresent)
	c.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")}
	return c
}

func (r *Reconciler) backup(ctx context.Context, shop *Shop) error {
	job := &batchv1.CronJob{}
	if shop.Spec.Backup == nil {
		err := r.Get(ctx, client.ObjectKey{Namespace: shop.Namespace, Name: r.childName(shop, "backup")}, job)
		if err == nil {
			err = r.Delete(ctx, job)
		}
		return client.IgnoreNotFound(err)
	}
	return r.keep(ctx, shop, "backup", job, func() {
		job.Spec.Schedule = cmp.Or(shop.Spec.Backup.Schedule, "@daily")
		pod := &job.Spec.JobTemplate.Spec.Template.Spec
		pod.RestartPolicy, container(pod, shop).Args = corev1.RestartPolicyOnFailure, []string{"backup"}
	})
}
