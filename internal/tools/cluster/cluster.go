// Package cluster runs real commands against a private server, for the tools that hold our verdicts against theirs.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/manifestfuzz/manifestfuzz/envtest"
)

// A Cluster is a second private server, which only the real tools write to.
type Cluster struct {
	server    *envtest.Server
	dir       string
	client    dynamic.Interface
	resources []schema.GroupVersionResource
	// own holds what the server had at its start.
	own map[types.UID]bool
}

// The server keeps these up by itself.
var selfKept = []string{"events", "leases", "ipaddresses", "flowschemas", "prioritylevelconfigurations"}

// Start returns an empty cluster.
func Start(ctx context.Context) (c *Cluster, err error) {
	c = &Cluster{own: map[types.UID]bool{}}
	if c.server, err = envtest.Start(ctx, envtest.Options{}); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "manifestfuzz-cluster-"); err != nil {
		return nil, err
	}
	config := c.Config()
	c.client = dynamic.NewForConfigOrDie(config)
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	for resource := range resources {
		if !slices.Contains(selfKept, resource.Resource) {
			c.resources = append(c.resources, resource)
			err = errors.Join(err, c.each(ctx, resource, func(_ dynamic.ResourceInterface, object *unstructured.Unstructured) error {
				c.own[object.GetUID()] = true
				return nil
			}))
		}
	}
	return c, errors.Join(err, clientcmd.WriteToFile(clientapi.Config{
		Clusters:  map[string]*clientapi.Cluster{"empty": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientapi.AuthInfo{"admin": {Token: config.BearerToken}},
		Contexts:  map[string]*clientapi.Context{"empty": {Cluster: "empty", AuthInfo: "admin"}}, CurrentContext: "empty",
	}, c.Kubeconfig()))
}

// Stop ends the server.
func (c *Cluster) Stop() error { return errors.Join(c.server.Stop(), os.RemoveAll(c.dir)) }

// Kubeconfig returns the file with which a program reaches the server.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

// Config returns the same access for a client of our own.
func (c *Cluster) Config() *rest.Config {
	config := c.server.Config()
	config.WarningHandler = rest.NoWarnings{}
	return config
}

// Run runs a helm command.
func (c *Cluster) Run(ctx context.Context, command string) (said string, succeeded bool, err error) {
	running, done := context.WithCancel(ctx)
	defer done()
	go wait.UntilWithContext(running, c.finishHooks, 100*time.Millisecond)
	shell := exec.CommandContext(ctx, "sh", "-c", command+" --timeout 1m")
	shell.Env = c.Environment()
	output, err := shell.CombinedOutput()
	if done(); err != nil && shell.ProcessState.ExitCode() != 1 {
		return "", false, fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return string(output), err == nil, nil
}

func (c *Cluster) cache() string { return filepath.Join(c.dir, "cache") }

// Holdings returns what the cluster holds of state, by kind and name: the uid of each
// claim and StatefulSet, and each value of each Secret that is not Helm's own.
func (c *Cluster) Holdings(ctx context.Context) (holdings map[string]any, err error) {
	holdings = map[string]any{}
	for _, resource := range c.resources {
		if !slices.Contains([]string{"secrets", "persistentvolumeclaims", "statefulsets"}, resource.Resource) {
			continue
		}
		err = errors.Join(err, c.each(ctx, resource, func(_ dynamic.ResourceInterface, object *unstructured.Unstructured) error {
			name := object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
			if data, _ := object.Object["data"].(map[string]any); object.GetKind() != "Secret" {
				holdings[name] = object.GetUID()
			} else if object.GetLabels()["owner"] != "helm" {
				for key, value := range data {
					holdings[name+"/"+key] = value
				}
			}
			return nil
		}))
	}
	return holdings, err
}

// finishHooks does what Helm waits for, and no controller is there to do.
func (c *Cluster) finishHooks(ctx context.Context) {
	const moment = `"2000-01-01T00:00:00Z"`
	for resource, status := range map[schema.GroupVersionResource]string{
		{Version: "v1", Resource: "pods"}: `{"phase": "Succeeded"}`,
		{Group: "batch", Version: "v1", Resource: "jobs"}: `{"succeeded": 1, "startTime": ` + moment + `, "completionTime": ` + moment +
			`, "conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}`,
	} {
		// A failure here shows as Helm's timeout.
		_ = c.each(ctx, resource, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
			_, err := client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{}, "status")
			return err
		})
	}
}

// Empty deletes all that has come since the start, and waits until it is gone.
func (c *Cluster) Empty(ctx context.Context) error {
	if err := os.RemoveAll(c.cache()); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (gone bool, err error) {
		gone = true
		for _, resource := range c.resources {
			err = errors.Join(err, c.each(ctx, resource, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
				gone = false
				if object.GetKind() == "Namespace" && object.GetDeletionTimestamp() != nil {
					unstructured.RemoveNestedField(object.Object, "spec", "finalizers")
					_, err := client.Update(ctx, object, metav1.UpdateOptions{}, "finalize")
					return err
				}
				if len(object.GetFinalizers()) > 0 && object.GetKind() != "CustomResourceDefinition" {
					if _, err := client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{}); err != nil {
						return err
					}
				}
				return client.Delete(ctx, object.GetName(), metav1.DeleteOptions{GracePeriodSeconds: new(int64), PropagationPolicy: new(metav1.DeletePropagationBackground)})
			}))
		}
		return gone, err
	})
}

// each visits the objects of a resource that have come since the start.
func (c *Cluster) each(ctx context.Context, resource schema.GroupVersionResource, visit func(dynamic.ResourceInterface, *unstructured.Unstructured) error) error {
	list, err := c.client.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, object := range list.Items {
		if c.own[object.GetUID()] || isServersOwn(&object) {
			continue
		}
		if err := visit(c.client.Resource(resource).Namespace(object.GetNamespace()), &object); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}

// isServersOwn finds what the server makes for itself a moment after its start.
func isServersOwn(object *unstructured.Unstructured) bool {
	fields := object.GetManagedFields()
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(f metav1.ManagedFieldsEntry) bool { return f.Manager != "kube-apiserver" })
}
