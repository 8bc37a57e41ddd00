package pods

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A child is an object that a controller makes from a template in a workload.
type child struct {
	content map[string]any
	// template is the place of that template.
	template pipelines.Path
}

const (
	// hash is as long as most of a controller's hashes: they print a 32-bit number, digit by digit.
	hash = "7ddd875b6f"
	// minute is the time of a run, which a CronJob adds to its name.
	minute = "29000000"
)

func path(keys string) pipelines.Path {
	p, _ := pipelines.ParsePath(keys)
	return p
}

func at[T any](document any, keys string) T {
	value, _ := path(keys).Get(document)
	typed, _ := value.(T)
	return typed
}

// childrenOf returns what Kubernetes' controllers first make from a workload, and from that in turn.
func childrenOf(workload map[string]any) []child {
	name := at[string](workload, "metadata.name")
	if name == "" {
		name = at[string](workload, "metadata.generateName") + "x7k2p"
	}
	switch at[string](workload, "apiVersion") + " " + at[string](workload, "kind") {
	case "apps/v1 Deployment":
		// The controller shortens the name to make room for the hash.
		const room = 253 - len("-"+hash)
		return []child{pod(workload, name[:min(len(name), room)]+"-"+hash, map[string]any{"pod-template-hash": hash})}
	case "apps/v1 DaemonSet":
		children := []child{pod(workload, name, map[string]any{"controller-revision-hash": hash})}
		if revision := name + "-" + hash; len(revision) > 253 {
			// The controller records each revision first. Only its name can be wrong.
			children = append(children, child{content: map[string]any{
				"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": map[string]any{"name": revision}, "data": map[string]any{},
			}})
		}
		return children
	case "apps/v1 ReplicaSet", "v1 ReplicationController":
		return []child{pod(workload, name, nil)}
	case "apps/v1 StatefulSet":
		return member(workload, name)
	case "batch/v1 Job":
		return []child{pod(workload, name, nil)}
	case "batch/v1 CronJob":
		job := stamp(workload, path("spec.jobTemplate"), "batch/v1", "Job", "name", name+"-"+minute, nil)
		made := pod(job.content, name+"-"+minute, nil)
		made.template = slices.Concat(job.template, made.template)
		return []child{job, made}
	}
	return nil
}

// stamp makes an object from a template, of whose metadata controllers take only a part.
func stamp(workload map[string]any, template pipelines.Path, apiVersion, kind, nameKey, name string, labels map[string]any) child {
	from, _ := template.Get(workload)
	metadata := lo.PickByKeys(at[map[string]any](from, "metadata"), []string{"annotations", "finalizers"})
	metadata["labels"] = lo.Assign(at[map[string]any](from, "metadata.labels"), labels)
	metadata["namespace"], metadata[nameKey] = at[string](workload, "metadata.namespace"), name
	return child{template: template, content: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": lo.Assign(at[map[string]any](from, "spec")),
	}}
}

func pod(workload map[string]any, owner string, labels map[string]any) child {
	return stamp(workload, path("spec.template"), "v1", "Pod", "generateName", owner+"-", labels)
}

// member returns the claims and the pod of a StatefulSet's last replica, whose name is the longest.
func member(set map[string]any, setName string) (children []child) {
	ordinal := strconv.FormatInt(at[int64](set, "spec.ordinals.start")+max(at[int64](set, "spec.replicas"), 1)-1, 10)
	name := setName + "-" + ordinal
	made := stamp(set, path("spec.template"), "v1", "Pod", "name", name, map[string]any{
		"controller-revision-hash": setName + "-" + hash, "statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": ordinal,
	})
	var volumes []any
	claimed := map[string]bool{}
	for i, template := range at[[]any](set, "spec.volumeClaimTemplates") {
		volume := at[string](template, "metadata.name")
		children = append(children, stamp(set, path("spec.volumeClaimTemplates").Index(i), "v1", "PersistentVolumeClaim", "name", volume+"-"+name,
			at[map[string]any](set, "spec.selector.matchLabels")))
		if !claimed[volume] {
			volumes = append(volumes, map[string]any{"name": volume, "persistentVolumeClaim": map[string]any{"claimName": volume + "-" + name}})
		}
		claimed[volume] = true
	}
	// A claim takes the place of a volume of its name.
	written := lo.Reject(at[[]any](made.content, "spec.volumes"), func(volume any, _ int) bool { return claimed[at[string](volume, "name")] })
	spec := at[map[string]any](made.content, "spec")
	spec["volumes"], spec["hostname"], spec["subdomain"] = append(written, volumes...), name, at[string](set, "spec.serviceName")
	return append(children, made)
}

// source returns the field of the workload that a complaint about the child goes back to.
func (c child) source(complaint properties.Complaint, workload map[string]any) pipelines.Path {
	name := at[string](workload, "metadata.name")
	switch field := complaint.Field; {
	case field == "spec.subdomain" && workload["kind"] == "StatefulSet":
		return path("spec.serviceName")
	case field == "metadata.name" && c.content["kind"] == "PersistentVolumeClaim":
		return slices.Concat(c.template, path("metadata.name"))
	case field == "metadata.name", field == "metadata.generateName", field == "spec.hostname" && workload["kind"] == "StatefulSet",
		strings.HasSuffix(field, "metadata.labels") && strings.Contains(complaint.Message, `"`+name+"-"):
		return path("metadata.name")
	}
	below, _ := model.ParsePath(cmp.Or(complaint.Field, "spec"))
	field := slices.Concat(c.template, below)
	for ; len(field) > len(c.template); field = field[:len(field)-1] {
		if _, written := field.Get(workload); written {
			break
		}
	}
	return field
}
