package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A workload lives alone in its namespace.
type workload struct {
	namespace string
	content   map[string]any
	pods      int
	// refusal is our verdict, and empty if we expect the pods.
	refusal string
}

// A dice mostly picks the first of its choices, which is sound. The others may be, or not.
type dice struct{ *rand.Rand }

func pick[T any](d dice, usual T, others ...T) T {
	if d.IntN(6) > 0 {
		return usual
	}
	return others[d.IntN(len(others))]
}

func (d dice) name() string {
	long := strings.Repeat("a", 45+d.IntN(19))
	return []string{"web", long, long, pick(d, "db", "db.v2", "1db", strings.Repeat("b", 250))}[d.IntN(4)]
}

func (d dice) template(restart corev1.RestartPolicy) corev1.PodTemplateSpec {
	container := corev1.Container{
		Name: "main", Image: pick(d, "shop:1", "shop:1 ", " shop:1", "Shop 1"),
		VolumeMounts: pick(d, nil, []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}),
		Ports:        pick(d, nil, []corev1.ContainerPort{{ContainerPort: 80}}, []corev1.ContainerPort{{ContainerPort: 80, HostPort: 81}}),
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{"app": "shop"}, Finalizers: pick(d, nil, []string{"example.com/keep"}, []string{"no such name"}),
			Annotations: pick(d, nil, map[string]string{corev1.PodDeletionCost: "1"}, map[string]string{corev1.MirrorPodAnnotationKey: "a"}),
		},
		Spec: corev1.PodSpec{
			RestartPolicy: restart, Containers: []corev1.Container{container}, HostNetwork: pick(d, false, true),
			InitContainers: pick(d, nil, []corev1.Container{{Name: "init", Image: "init:1"}}, []corev1.Container{{Name: "init", Image: "init:1\n"}}),
			Volumes:        pick(d, nil, []corev1.Volume{{Name: "data"}}), Hostname: pick(d, "", "shop"), Subdomain: pick(d, "", "shop"),
		},
	}
}

func (d dice) job() batchv1.JobSpec {
	return batchv1.JobSpec{
		Template: d.template(corev1.RestartPolicyNever), Completions: new(int32(1)), CompletionMode: pick(d, nil, new(batchv1.IndexedCompletion)),
	}
}

func (d dice) claims() []corev1.PersistentVolumeClaim {
	return []corev1.PersistentVolumeClaim{{
		ObjectMeta: metav1.ObjectMeta{Name: pick(d, "data", "Data", "data.1"), Labels: pick(d, nil, map[string]string{"chart": "1+a"}, map[string]string{"chart": "1"})},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(pick(d, "1Gi", "0"))}},
		},
	}}
}

func (d dice) workload(number int) (w workload, err error) {
	w = workload{namespace: fmt.Sprint("w", number), pods: 1}
	meta := metav1.ObjectMeta{Name: d.name(), Namespace: w.namespace}
	selector, template := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop"}}, d.template(corev1.RestartPolicyAlways)
	var object any
	kind := []string{"Deployment", "DaemonSet", "ReplicaSet", "StatefulSet", "StatefulSet", "StatefulSet", "Job", "CronJob", "CronJob"}[d.IntN(9)]
	switch kind {
	case "Deployment":
		object = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}
	case "DaemonSet":
		object = &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case "ReplicaSet":
		object = &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}
	case "StatefulSet":
		w.pods = pick(d, 1, 3)
		// No pod gets ready here, so none may wait for another.
		object = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Selector: selector, Template: template, Replicas: new(int32(w.pods)), PodManagementPolicy: appsv1.ParallelPodManagement,
			ServiceName: pick(d, "db", "", "db.v2"), VolumeClaimTemplates: lo.Ternary(d.IntN(2) == 0, d.claims(), nil),
			Ordinals: pick(d, nil, &appsv1.StatefulSetOrdinals{Start: 100}),
		}}
	case "Job":
		object = &batchv1.Job{ObjectMeta: meta, Spec: d.job()}
	case "CronJob":
		object = &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{Schedule: "* * * * *", JobTemplate: batchv1.JobTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: pick(d, nil, map[string]string{"chart": "1+a"}, map[string]string{"chart": "1"})}, Spec: d.job(),
		}}}
	}
	if w.content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object); err == nil {
		w.content["apiVersion"], w.content["kind"] = lo.Ternary(strings.HasSuffix(kind, "Job"), "batch/v1", "apps/v1"), kind
		delete(w.content, "status")
	}
	return w, err
}
