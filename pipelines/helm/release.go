package helm

import (
	"cmp"
	"fmt"
	"slices"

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
	name, namespace, kubeVersion string
	upgrade, loose               bool
	apiVersions                  []string
	// overrides is the request's values file. It shares nothing with the request.
	overrides    map[string]any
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
			return nil, pipelines.Refuse("Chart.yaml: the chart needs Kubernetes %s, not %s", need, version.Version)
		}
	}
	r.capabilities = common.DefaultCapabilities.Copy()
	r.capabilities.KubeVersion = *version
	r.capabilities.APIVersions = append(slices.Clip(r.capabilities.APIVersions), r.apiVersions...)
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
		name: t.name, namespace: t.namespace, kubeVersion: t.kubeVersion, loose: req.Loose,
		apiVersions: slices.Clip(t.apiVersions), overrides: map[string]any{},
	}
	for _, name := range req.Values.Names() {
		value := req.Values[name]
		path, err := model.ParsePath(name)
		if err != nil {
			return nil, err
		}
		if _, ok := path[0].Key(); !ok {
			return nil, pipelines.Refuse("the input %s does not start with a key", name)
		}
		switch {
		case name == nameInput:
			r.name = text(value)
		case name == namespaceInput:
			r.namespace = cmp.Or(text(value), "default")
		case name == upgradeInput:
			r.upgrade = value == true
		case name == kubeVersionInput:
			r.kubeVersion = text(value)
		case path[:min(2, len(path))].String() == apiVersionsInput:
			model.Walk(value, func(_ model.Path, item any) {
				if version, _ := item.(string); version != "" {
					r.apiVersions = append(r.apiVersions, version)
				}
			})
		default:
			t.override(r.overrides, path, deliver(value, req.Via))
		}
	}
	return r, nil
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

// values returns a private copy of all that Helm would be given for a release.
func (t *target) values(r *release) map[string]any {
	return copyMap(loader.MergeMaps(t.given, r.overrides))
}

func (r *release) options() common.ReleaseOptions {
	return common.ReleaseOptions{Name: r.name, Namespace: r.namespace, Revision: 1, IsInstall: !r.upgrade, IsUpgrade: r.upgrade}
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
