package run

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A realCluster is the server as it stands for the cluster of a repository, which may be
// newer, and have features turned on. What only that explains goes unchecked, and is no finding.
type realCluster struct {
	properties.Server
	// anyVersion is true if the user has not said which version the cluster runs.
	anyVersion bool
	// doubts holds each [model.Unchecked].
	doubts *sync.Map
}

func (c realCluster) Define(ctx context.Context, definitions []map[string]any) (properties.Server, func(), error) {
	next, release, err := c.Server.Define(ctx, definitions)
	return realCluster{next, c.anyVersion, c.doubts}, release, err
}

func (c realCluster) Submit(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	verdict, err := c.Server.Submit(ctx, object, mode)
	verdict.Complaints = lo.Map(verdict.Complaints, func(complaint properties.Complaint, _ int) properties.Complaint {
		what := strings.TrimSpace(fmt.Sprintf("%v (%v) %s", object["kind"], object["apiVersion"], lo.Ternary(complaint.Field == "kind", "", complaint.Field)))
		if why := c.excuse(object, complaint); why != "" {
			c.doubts.Store(model.Unchecked{What: what, Why: why}, true)
			complaint.Reason = properties.ReasonCluster
		}
		return complaint
	})
	return verdict, err
}

func (c realCluster) unchecked() (all []model.Unchecked) {
	for doubt := range c.doubts.Range {
		all = append(all, doubt.(model.Unchecked))
	}
	slices.SortFunc(all, func(a, b model.Unchecked) int { return strings.Compare(a.What, b.What) })
	return all
}

// excuse says why another cluster may take an object, or returns "".
func (c realCluster) excuse(object map[string]any, complaint properties.Complaint) string {
	gvk := schema.FromAPIVersionAndKind(fmt.Sprint(object["apiVersion"]), fmt.Sprint(object["kind"]))
	typed, err := scheme.Scheme.New(gvk)
	newer := "Kubernetes " + c.Version() + " lacks it, and a later or opted-in one has it; --kube-version names the cluster's"
	switch {
	case err != nil:
	case complaint.Field == "spec.minReplicas" && scalesToZero(object):
		return "only a cluster with the feature gate HPAScaleToZero takes it"
	case complaint.Reason == properties.ReasonOptionalAPI, complaint.Reason == properties.ReasonUnknownAPI:
		if c.mayServe(typed, gvk) {
			return newer
		}
	case complaint.Reason == properties.ReasonUnknownField && c.anyVersion:
		// Decoded content can be encoded.
		data, _ := json.Marshal(object)
		if _, _, err := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer().Decode(data, nil, nil); err == nil {
			return newer
		}
	}
	return ""
}

// mayServe reports whether a kind came after the server's version, or is an alpha or beta one that has not been removed.
func (c realCluster) mayServe(typed any, gvk schema.GroupVersionKind) bool {
	server, err := version.ParseGeneric(c.Version())
	has := func(major, minor int) bool { return server.AtLeast(version.MajorMinor(uint(major), uint(minor))) }
	came, isDated := typed.(interface{ APILifecycleIntroduced() (major, minor int) })
	if err != nil || !isDated {
		return false
	}
	if !has(came.APILifecycleIntroduced()) {
		return c.anyVersion
	}
	goes, isPrerelease := typed.(interface{ APILifecycleRemoved() (major, minor int) })
	return isPrerelease && strings.ContainsAny(gvk.Version, "ab") && !has(goes.APILifecycleRemoved())
}

// scalesToZero reports whether an autoscaler has what that feature demands: a metric that needs no pod.
func scalesToZero(object map[string]any) (is bool) {
	least, _ := model.Path{}.Key("spec").Key("minReplicas").Get(object)
	model.Walk(object["spec"], func(field model.Path, value any) {
		is = is || len(field) == 3 && field.LastKey() == "type" && (value == "External" || value == "Object")
	})
	return is && least == int64(0)
}
