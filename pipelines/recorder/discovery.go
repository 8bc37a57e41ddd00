package recorder

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

var (
	verbs       = metav1.Verbs{"create", "delete", "get", "list", "patch", "update"}
	definitions = metav1.APIResource{Group: "apiextensions.k8s.io", Version: "v1", Name: "customresourcedefinitions", Kind: "CustomResourceDefinition", Verbs: verbs}
	apiServices = metav1.APIResource{Group: "apiregistration.k8s.io", Version: "v1", Name: "apiservices", Kind: "APIService", Verbs: verbs}
)

// builtIn reads the resources off the clientset, which has Pods(namespace) and Nodes().
var builtIn = sync.OnceValue(func() []metav1.APIResource {
	all := []metav1.APIResource{definitions, apiServices}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		if group.Name == "Discovery" {
			continue
		}
		for getter := range group.Type.Out(0).Methods() {
			get, ok := getter.Type.Out(0).MethodByName("Get")
			if !ok || get.Type.NumOut() != 2 {
				continue
			}
			object, _ := reflect.New(get.Type.Out(0).Elem()).Interface().(runtime.Object)
			if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
				all = append(all, metav1.APIResource{
					Group: kinds[0].Group, Version: kinds[0].Version, Kind: kinds[0].Kind,
					Name: strings.ToLower(getter.Name), Namespaced: getter.Type.NumIn() == 1, Verbs: verbs,
				})
			}
		}
	}
	return all
})

func (s *store) resources() []metav1.APIResource {
	all := slices.Clip(builtIn())
	for _, r := range s.records {
		if r.Resource != definitions.Name {
			continue
		}
		// The server, later, says what is wrong with a definition.
		text := func(keys ...string) string {
			value, _, _ := unstructured.NestedString(r.object.Object, append([]string{"spec"}, keys...)...)
			return value
		}
		field, _, _ := unstructured.NestedFieldNoCopy(r.object.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, item := range versions {
			entry, _ := item.(map[string]any)
			name, _ := entry["name"].(string)
			all = append(all, metav1.APIResource{
				Group: text("group"), Version: name, Kind: text("names", "kind"),
				Name: text("names", "plural"), Namespaced: text("scope") == "Namespaced", Verbs: verbs,
			})
		}
	}
	return all
}

// resource returns the zero value for one that is not known.
func (s *store) resource(name schema.GroupVersionResource) metav1.APIResource {
	for _, r := range s.resources() {
		if groupVersion(r).WithResource(r.Name) == name {
			return r
		}
	}
	return metav1.APIResource{}
}

func groupVersion(r metav1.APIResource) schema.GroupVersion {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}
}

func (s *store) discover(path string, asked schema.GroupVersion) (any, error) {
	switch path {
	case "/version":
		return version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0"}, nil
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	case "/apis":
		return metav1.APIGroupList{Groups: groupsOf(s.resources())}, nil
	}
	list := metav1.APIResourceList{GroupVersion: asked.String()}
	for _, r := range s.resources() {
		if groupVersion(r) == asked {
			list.APIResources = append(list.APIResources, r)
		}
	}
	if len(list.APIResources) == 0 {
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "path"}, path)
	}
	return list, nil
}

func groupsOf(resources []metav1.APIResource) []metav1.APIGroup {
	var groups []metav1.APIGroup
	for _, r := range resources {
		entry := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion(r).String(), Version: r.Version}
		switch i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == r.Group }); {
		case r.Group == "":
		case i < 0:
			groups = append(groups, metav1.APIGroup{Name: r.Group, Versions: []metav1.GroupVersionForDiscovery{entry}, PreferredVersion: entry})
		case !slices.Contains(groups[i].Versions, entry):
			groups[i].Versions = append(groups[i].Versions, entry)
			if version.CompareKubeAwareVersionStrings(r.Version, groups[i].PreferredVersion.Version) > 0 {
				groups[i].PreferredVersion = entry
			}
		}
	}
	return groups
}
