package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// The inputs that are not values.
const (
	nameInput        = "Release.Name"
	namespaceInput   = "Release.Namespace"
	upgradeInput     = "Release.IsUpgrade"
	versionInput     = "Chart.Version"
	appVersionInput  = "Chart.AppVersion"
	kubeVersionInput = "Capabilities.KubeVersion"
	apiVersionsInput = "Capabilities.APIVersions"
)

// The ways in which a number arrives.
const (
	viaFile = "file"
	viaSet  = "set"
)

// A release is a request in Helm's terms.
type release struct {
	name, namespace, kubeVersion        string
	chartVersion, appVersion            string
	upgrade, loose, isolated, reordered bool
	history                             pipelines.History
	// served is what the cluster lists, and apiVersions what the user and the request add.
	served, apiVersions []string
	// asTemplate is true for the capabilities that helm template has without a cluster.
	asTemplate bool
	// inputs and via are the request's.
	inputs  pipelines.Values
	via     string
	version *common.KubeVersion
	// capabilities is set once the enabled subcharts are known.
	capabilities *common.Capabilities
}

// release translates a request, and refuses what Helm refuses before it renders.
func (t *target) release(req pipelines.Request) (*release, error) {
	r, err := t.translate(req)
	if err != nil {
		return nil, err
	}
	if r.name != t.name {
		if err := chartutil.ValidateReleaseName(r.name); err != nil {
			return nil, pipelines.Refuse("the release name %q: %w", r.name, err)
		}
	}
	version, err := parseKubeVersion(r.kubeVersion)
	if err != nil {
		return nil, pipelines.Refuse("the Kubernetes version: %w", err)
	}
	if need := t.chart.Metadata.KubeVersion; need != "" {
		if ok, _ := inRange(need, version.String()); !ok {
			return nil, pipelines.Refuse("Chart.yaml: the chart needs Kubernetes %s, not %s (--kube-version names another)", need, version.Version)
		}
	}
	if r.version = version; req.Cluster != nil {
		r.served = req.Cluster.APIVersions
	} else if r.served, err = stableAPIs(t.versionOn(nil)); err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	return r, nil
}

var (
	parseKubeVersion = memo.Func1(common.ParseKubeVersion)
	inRange          = memo.Func2(func(constraint, version string) (bool, error) {
		return chartutil.IsCompatibleRange(constraint, version), nil
	})
)

func (t *target) translate(req pipelines.Request) (*release, error) {
	if req.Via != "" && req.Via != viaFile && req.Via != viaSet {
		return nil, fmt.Errorf("a number arrives by %q or %q, not by %q", viaFile, viaSet, req.Via)
	}
	r := &release{
		name: t.name, namespace: t.namespace, kubeVersion: t.versionOn(req.Cluster), loose: req.Loose, isolated: req.Isolated, reordered: req.Reordered,
		apiVersions: slices.Clip(t.apiVersions), inputs: req.Values, via: req.Via,
		chartVersion: t.chart.Metadata.Version, appVersion: t.chart.Metadata.AppVersion,
	}
	if req.History != nil {
		r.history, r.upgrade = *req.History, req.History.Installs > 0
	}
	others := pipelines.Values{}
	for name, value := range req.Values {
		if !isValue(name) {
			others[name] = value
		}
	}
	for _, name := range others.Names() {
		switch value := others[name]; name {
		case nameInput:
			r.name = text(value)
		case namespaceInput:
			r.namespace = cmp.Or(text(value), "default")
		case upgradeInput:
			r.upgrade = r.upgrade || value == true
		case versionInput:
			r.chartVersion = text(value)
		case appVersionInput:
			r.appVersion = text(value)
		case kubeVersionInput:
			r.kubeVersion = text(value)
		default:
			model.Walk(value, func(_ model.Path, item any) {
				if version, _ := item.(string); version != "" {
					r.apiVersions = append(r.apiVersions, version)
				}
			})
		}
	}
	return r, nil
}

// isValue reports whether an input belongs in a values file.
func isValue(name string) bool {
	switch name {
	case nameInput, namespaceInput, upgradeInput, versionInput, appVersionInput, kubeVersionInput, apiVersionsInput:
		return false
	}
	return !strings.HasPrefix(name, apiVersionsInput+"[")
}

// overrides returns the values file of some inputs. It shares nothing with them.
func (t *target) overrides(inputs pipelines.Values, via string) (map[string]any, error) {
	overrides := map[string]any{}
	for _, name := range slices.DeleteFunc(inputs.Names(), func(name string) bool { return !isValue(name) }) {
		path, err := keyedPath(name)
		if err != nil {
			return nil, err
		}
		t.override(overrides, path, deliver(inputs[name], via))
	}
	return overrides, nil
}

// allGiven returns the user's values with those of a release over them. It shares nothing.
func (t *target) allGiven(r *release) (map[string]any, error) {
	overrides, err := t.overrides(r.inputs, r.via)
	return copyMap(loader.MergeMaps(t.given, overrides)), err
}

// override sets one value. Helm replaces lists, so a changed item brings its whole list.
func (t *target) override(overrides map[string]any, path model.Path, value any) {
	for i, step := range path {
		key, _ := step.Key()
		rest := path[i+1:]
		if len(rest) == 0 {
			overrides[key] = value
			return
		}
		if _, ok := rest[0].Key(); !ok {
			list, ok := overrides[key]
			if !ok {
				list, _ = path[:i+1].Get(t.defaults)
			}
			overrides[key] = rest.With(copyValue(list), value)
			return
		}
		next, ok := overrides[key].(map[string]any)
		if !ok {
			next = map[string]any{}
			overrides[key] = next
		}
		overrides = next
	}
}

func (r *release) options() common.ReleaseOptions {
	return common.ReleaseOptions{Name: r.name, Namespace: r.namespace, Revision: r.history.Installs + 1, IsInstall: !r.upgrade, IsUpgrade: r.upgrade}
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func deliver(value any, via string) any {
	return mapLeaves(value, func(leaf any) any {
		if n, ok := leaf.(int64); ok && via != viaSet {
			return float64(n)
		}
		return leaf
	})
}
