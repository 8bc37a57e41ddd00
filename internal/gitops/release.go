package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A release is what Helm is given.
type release struct {
	// ref is set for a chart that comes from a repository.
	ref    localchart.Ref
	name   string
	values model.DeployedValues
	// partial is true if some values are unknown, and standIns if some hold a stand-in.
	partial, standIns bool

	kubeVersion                                string
	apiVersions                                []string
	skipCRDs, skipHooks, skipTests, skipSchema bool
	postRenderers                              []types.Kustomization
	// inKustomization is true for an entry of helmCharts, whose objects are judged once that is built.
	inKustomization bool
	// served holds the APIs that it was rendered for.
	served   []string
	rendered bool
}

func newRelease(name string) *release {
	return &release{name: name, values: model.DeployedValues{Merged: map[string]any{}}}
}

// fetched takes the release's chart from the store.
func (d *Deployment) fetched(ref localchart.Ref) {
	d.release.ref, d.Foreign = ref, true
	var err error
	if unknown.In(ref.String() + ref.Repository) {
		d.release.ref = localchart.Ref{}
		d.leave(d.title, "its chart depends on a value that only the cluster has")
	} else if d.Chart, err = d.cluster.options.Charts.Find(ref); err != nil {
		d.miss(err)
	}
}

func (d *Deployment) miss(err error) {
	d.Missing, _ = errors.AsType[*localchart.MissingError](err)
	d.Chart = ""
	d.leave(d.title, strings.ReplaceAll(err.Error(), d.cluster.Root+string(filepath.Separator), ""))
}

// local takes the release's chart from the checkout. What its values.yaml gives a third party's chart is the user's to get right.
func (d *Deployment) local(path string) bool {
	d.Chart, d.dir = path, path
	file := filepath.Join(path, chartutil.ValuesfileName)
	text, err := userfile.ReadText(file)
	d.use(filepath.Join(path, chartutil.ChartfileName))
	own, metadataErr := localchart.Alone(path)
	if err != nil || metadataErr != nil {
		return true
	}
	d.use(file)
	wrapped := lo.FilterMap(own.Metadata.Dependencies, func(dependency *chart.Dependency, _ int) (string, bool) {
		return lo.CoalesceOrEmpty(dependency.Alias, dependency.Name), dependency.Repository != "" && !strings.HasPrefix(dependency.Repository, "file://")
	})
	// A chart without templates is nothing but its dependencies' values.
	d.release.values.Replaces = func(key string) bool {
		return slices.Contains(wrapped, key) || len(wrapped) > 0 && len(own.Templates) == 0
	}
	return d.layerText(text, wholeFile(d.cluster.relative(file)), d.release.values.Replaces)
}

// abandon leaves a release unrendered, for a reason that a slip tells.
func (d *Deployment) abandon() {
	d.Chart = ""
	d.giveUp("it cannot be rendered")
}

func (d *Deployment) helmOptions(kubeVersion string, apiVersions []string) []helm.Option {
	r := d.release
	return []helm.Option{
		helm.ReleaseName(r.name), helm.Namespace(d.namespace), helm.Deployed(r.values), helm.AsGiven(true), helm.Dependencies(d.cluster.options.Charts),
		helm.KubeVersion(lo.CoalesceOrEmpty(r.kubeVersion, kubeVersion)), helm.APIVersions(lo.Union(apiVersions, r.apiVersions)...),
	}
}

var templateLine = regexp.MustCompile(`(templates/[^:\s]+):(\d+)`)

// render returns the release's one rendering, or nil. The pipeline tells why its values fail.
func (d *Deployment) render(ctx context.Context, apiVersions []string) *pipelines.Output {
	if d.Chart == "" {
		return nil
	}
	r := d.release
	if err := chartutil.ValidateReleaseName(r.name); err != nil {
		d.slipAt(properties.RenderError, unbuilt, "name", d.declared.locate(at("metadata", "name")), "Helm refuses the release's name, "+r.name, "Give it a DNS name of at most 53 characters.")
		d.abandon()
		return nil
	}
	key, _ := json.Marshal([]any{r.digest(d.Chart, d.Foreign), d.namespace, d.cluster.options.KubeVersion, apiVersions})
	output, err := d.cluster.previews.Do(sha256.Sum256(key), func() (*pipelines.Output, error) {
		output, err := helm.Preview(ctx, d.Chart, pipelines.Request{Loose: r.skipSchema}, d.helmOptions(d.cluster.options.KubeVersion, apiVersions)...)
		if err != nil {
			return nil, err
		}
		return d.finish(output)
	})
	_, failed := errors.AsType[*pipelines.Error](err)
	switch _, missing := errors.AsType[*localchart.MissingError](err); {
	case err == nil:
		r.rendered, r.served = true, lo.Union(apiVersions, r.apiVersions)
	case missing:
		d.miss(err)
	case !failed && !errors.Is(err, pipelines.ErrRefused):
		// A third party's broken chart is no fault of the repository's, and the pipeline fails with it.
		if !d.Foreign && ctx.Err() == nil {
			d.blameChart(err)
		}
	case errors.Is(err, model.ErrLookedUp):
		r.partial = true
		d.leave("the objects of the "+d.title, model.ErrLookedUp.Error())
	case r.standIns || r.partial:
		r.partial = true
		d.leave("the objects of the "+d.title, "it does not render without the values that only the cluster has")
	}
	return output
}

// blameChart reports a chart of the repository's that does not load.
func (d *Deployment) blameChart(err error) {
	where := wholeFile(d.cluster.relative(filepath.Join(d.Chart, chartutil.ChartfileName)))
	if !exists(d.cluster.Path(where.file)) {
		where = d.declared.locate(at("spec"))
	}
	if named := templateLine.FindStringSubmatch(err.Error()); named != nil && exists(filepath.Join(d.Chart, named[1])) {
		where.file = d.cluster.relative(filepath.Join(d.Chart, named[1]))
		where.line, _ = strconv.Atoi(named[2])
	}
	d.slipAt(properties.RenderError, unbuilt, "chart", where, "Helm cannot load the chart: "+strings.TrimPrefix(err.Error(), d.Chart+": "), "")
	d.abandon()
}

// preview returns the objects of a release, for the rest of the chain.
func (d *Deployment) preview(ctx context.Context, apiVersions []string) (objects []*object) {
	output := d.render(ctx, apiVersions)
	if output == nil {
		return nil
	}
	for _, file := range output.Files {
		template := d.cluster.relative(filepath.Join(d.Chart, file.Name))
		isOurs := !d.Foreign && exists(d.cluster.Path(template))
		for _, plain := range objectsBy(d.cluster.decode, file.Text, lo.Ternary(isOurs, template, d.File)) {
			o := &object{Object: plain, once: isInCRDs(file.Name) && !d.release.values.Templated}
			o.locate = func(field model.Path) place { return d.placeOf(plain, field) }
			if isOurs {
				o.locate = func(field model.Path) place { return d.placeIn(template, plain, field) }
			}
			objects = append(objects, o)
		}
	}
	return objects
}

func isInCRDs(file string) bool {
	return !strings.Contains("/"+file, "/templates/") && strings.Contains("/"+file, "/crds/")
}

// renderByHand returns the objects of a chart that somebody installs with its defaults.
func (d *Deployment) renderByHand(ctx context.Context, dir string) []*object {
	d.release, d.namespace, d.File = newRelease(strings.ToLower(filepath.Base(dir))), "argocd", d.cluster.relative(filepath.Join(dir, chartutil.ChartfileName))
	d.release.values.Templated = true
	if !d.local(dir) {
		return nil
	}
	return d.preview(ctx, d.cluster.apis())
}
