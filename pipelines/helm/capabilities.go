package helm

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// defaultKubeVersion is what a chart is told where there is no server to ask.
const defaultKubeVersion = "1.34.3"

// findOlderVersion picks the newest version that the chart admits, if it refuses ours and the user has named none.
// A deployment fails on its cluster for that, and so gets no other.
func (t *target) findOlderVersion() error {
	need, ours := t.chart.Metadata.KubeVersion, version.MustParseGeneric(defaultKubeVersion)
	if need == "" || t.kubeVersion != "" || t.deployed != nil || chartutil.IsCompatibleRange(need, defaultKubeVersion) {
		return nil
	}
	for minor := ours.Minor() - 1; minor > 0 && t.olderVersion == ""; minor-- {
		if older := fmt.Sprintf("1.%d.0", minor); chartutil.IsCompatibleRange(need, older) {
			t.olderVersion = older
		}
	}
	return nil
}

// versionOn returns the cluster's version, unless the user has asked for another, or the chart does.
func (t *target) versionOn(cluster *pipelines.Cluster) string {
	if t.olderVersion != "" && (cluster == nil || !chartutil.IsCompatibleRange(t.chart.Metadata.KubeVersion, cluster.Version)) {
		return t.olderVersion
	}
	if cluster != nil && (t.kubeVersion == "" || strings.HasPrefix(cluster.Version, strings.TrimPrefix(t.kubeVersion, "v")+".")) {
		return cluster.Version
	}
	return cmp.Or(t.kubeVersion, defaultKubeVersion)
}

// capabilities returns what helm install learns from the cluster, once it has
// installed the crds/ of the enabled parts.
func (t *target) capabilities(r *release, enabled func(*part) bool) *common.Capabilities {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *r.version
	lists := [][]string{r.served, r.apiVersions}
	for _, p := range t.parts {
		if enabled(p) && t.asksForAPIs && !r.asTemplate {
			lists = append(lists, p.defines())
		}
	}
	capabilities.APIVersions = slices.Concat(lists...)
	return capabilities
}

var quotedAPI = regexp.MustCompile(`"((?:[-.\w]+/)?v\d\w*(?:/\w+)?)"`)

// findAPIs notes whether the chart asks what the cluster serves, and what each part adds to that.
func (t *target) findAPIs() error {
	t.asksForAPIs = slices.ContainsFunc(t.files, func(f *file) bool { return strings.Contains(f.text, "APIVersions") })
	t.quotedAPIs = sync.OnceValue(func() map[string]bool {
		quoted := map[string]bool{}
		for _, f := range t.files {
			for _, match := range quotedAPI.FindAllStringSubmatch(f.text, -1) {
				quoted[match[1]] = true
			}
		}
		return quoted
	})
	for _, p := range t.parts {
		p.defines = sync.OnceValue(func() []string {
			var definitions []map[string]any
			for _, f := range t.outputs {
				if f.part == p && f.trees == nil {
					// A file that cannot be read is a finding of its own.
					objects, _ := pipelines.Decode(&pipelines.Output{Files: []pipelines.File{{Text: f.text}}})
					for _, object := range objects {
						definitions = append(definitions, object.Content)
					}
				}
			}
			return model.DefinedAPIs(definitions)
		})
	}
	return nil
}

var stable = regexp.MustCompile(`^v\d+$`)

// stableAPIs stands in for the discovery of a cluster. Alpha and beta versions
// are off by default, and Go's types tell when each stable kind came.
var stableAPIs = memo.Func1(func(kubeVersion string) ([]string, error) {
	cluster, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return nil, err
	}
	all := []string{
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition",
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
	}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object := reflect.New(goType).Interface()
		dated, ok := object.(interface{ APILifecycleIntroduced() (major, minor int) })
		if _, err := meta.Accessor(object); err != nil || !ok || !stable.MatchString(kind.Version) {
			continue
		}
		if major, minor := dated.APILifecycleIntroduced(); cluster.AtLeast(version.MajorMinor(uint(major), uint(minor))) {
			all = append(all, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
})
