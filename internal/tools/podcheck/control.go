package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

// An outcome is what the controllers have made of a workload.
type outcome struct {
	pods    int
	refusal string
	// lucky is true if a StatefulSet's label fits only because its hash came out shorter than most.
	lucky bool
}

// control stores the workloads, and runs the controllers until each has its pods or a refusal.
func control(ctx context.Context, c *cluster.Cluster, workloads []workload) (outcomes map[string]outcome, err error) {
	core, client := typed.NewForConfigOrDie(c.Config()), dynamic.NewForConfigOrDie(c.Config())
	// A DaemonSet needs somewhere to go.
	if _, err := core.Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	for _, w := range workloads {
		object := &unstructured.Unstructured{Object: w.content}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		if _, err := client.Resource(resource).Namespace(w.namespace).Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	manager := exec.CommandContext(ctx, "kube-controller-manager", "--kubeconfig", c.Kubeconfig(), "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=50", "--controllers=deployment,replicaset,daemonset,statefulset,job,cronjob")
	if err := manager.Start(); err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, manager.Process.Signal(os.Kill))
		_ = manager.Wait() // It was killed.
	}()
	// A CronJob waits for the next minute.
	err = wait.PollUntilContextTimeout(ctx, 3*time.Second, 2*time.Minute, false, func(context.Context) (_ bool, err error) {
		outcomes, err = observe(ctx, core)
		return lo.EveryBy(workloads, func(w workload) bool {
			return outcomes[w.namespace].pods >= w.pods || outcomes[w.namespace].refusal != ""
		}), err
	})
	return outcomes, lo.Ternary(wait.Interrupted(err), nil, err)
}

func observe(ctx context.Context, core typed.CoreV1Interface) (map[string]outcome, error) {
	pods, err := core.Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	events, err := core.Events("").List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
	if err != nil {
		return nil, err
	}
	outcomes := map[string]outcome{}
	for _, pod := range pods.Items {
		const longestHash = 10
		revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
		name := strings.LastIndexByte(revision, '-') + 1
		outcomes[pod.Namespace] = outcome{pods: outcomes[pod.Namespace].pods + 1, lucky: name+longestHash > 63}
	}
	for _, event := range events.Items {
		if o := outcomes[event.Namespace]; strings.Contains(event.Message, " is invalid") {
			o.refusal = event.Message
			outcomes[event.Namespace] = o
		}
	}
	return outcomes, nil
}
