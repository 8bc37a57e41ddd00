package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// helmReleaseSpec is what the chain needs of a HelmRelease.
type helmReleaseSpec struct {
	Chart struct {
		Spec chartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef        *reference     `json:"chartRef"`
	ReleaseName     string         `json:"releaseName"`
	TargetNamespace string         `json:"targetNamespace"`
	DependsOn       []reference    `json:"dependsOn"`
	Suspend         bool           `json:"suspend"`
	KubeConfig      *kubeConfig    `json:"kubeConfig"`
	Values          map[string]any `json:"values"`
	ValuesFrom      []valuesRef    `json:"valuesFrom"`
	PostRenderers   []struct {
		Kustomize edits `json:"kustomize"`
	} `json:"postRenderers"`
	Install struct {
		CRDs                    string `json:"crds"`
		SkipCRDs                bool   `json:"skipCRDs"`
		DisableHooks            bool   `json:"disableHooks"`
		DisableSchemaValidation bool   `json:"disableSchemaValidation"`
		ServerSideApply         *bool  `json:"serverSideApply"`
	} `json:"install"`
	Test struct {
		Enable bool `json:"enable"`
	} `json:"test"`
}

type chartSpec struct {
	Chart                    string    `json:"chart"`
	Version                  string    `json:"version"`
	SourceRef                reference `json:"sourceRef"`
	ValuesFiles              []string  `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles"`
}

// helmRelease takes the steps of helm-controller, once every Kustomization has brought its objects.
func (d *Deployment) helmRelease() {
	var spec helmReleaseSpec
	if !d.read(&spec) {
		return
	}
	d.namespace, d.suspended = cmp.Or(spec.TargetNamespace, d.declared.id().namespace, "default"), spec.Suspend
	d.aimAt(spec.KubeConfig)
	d.dependOn(spec.DependsOn)
	d.step = func(_ context.Context, p patience) bool {
		if p < lastOfAll {
			return false
		}
		r := newRelease(releaseName(spec, d.declared.Name()))
		r.skipCRDs, r.skipHooks, r.skipSchema = spec.Install.SkipCRDs || spec.Install.CRDs == "Skip", spec.Install.DisableHooks, spec.Install.DisableSchemaValidation
		r.skipTests, d.applies = !spec.Test.Enable, lo.FromPtrOr(spec.Install.ServerSideApply, true)
		for _, renderer := range spec.PostRenderers {
			r.postRenderers = append(r.postRenderers, types.Kustomization{Patches: renderer.Kustomize.patches(), Images: renderer.Kustomize.Images})
		}
		if d.release, d.step = r, nil; !d.findChart(spec) || !d.mergeFlux(spec) {
			d.abandon()
		}
		return true
	}
}

// releaseName shortens a name that Helm would refuse, as helm-controller does.
func releaseName(spec helmReleaseSpec, own string) string {
	const longest, kept = 53, 40
	name := cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+own, "-"))
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%s-%x", name[:kept], sha256.Sum256([]byte(name)))[:longest]
}

// findChart reports false if a slip keeps the release from being rendered.
func (d *Deployment) findChart(spec helmReleaseSpec) bool {
	chart, field, namespace := spec.Chart.Spec, at("spec", "chart", "spec"), ""
	if spec.ChartRef != nil {
		wanted := d.idOf(*spec.ChartRef, sourceGroup)
		field = at("spec", "chartRef")
		if wanted.kind == artifactKind {
			return d.chartIn(wanted, field, chartSpec{}, field)
		}
		o := d.sourceOfChart(wanted, field)
		if o == nil {
			return true
		}
		if o.Kind() != "HelmChart" {
			repository, name := path.Split(strings.TrimSuffix(o.text("spec", "url"), "/"))
			version := cmp.Or(o.text("spec", "ref", "digest"), o.text("spec", "ref", "semver"), o.text("spec", "ref", "tag"), "latest")
			d.fetched(localchart.Ref{Repository: strings.TrimSuffix(repository, "/"), Name: name, Version: version})
			return true
		}
		// The server tells what is wrong with it.
		_, _ = decode(o.Content["spec"], &chart)
		namespace = wanted.namespace
	}
	chart.SourceRef.Namespace = cmp.Or(namespace, chart.SourceRef.Namespace)
	source := d.idOf(chart.SourceRef, sourceGroup)
	if chart.SourceRef.Kind != "HelmRepository" {
		return d.chartIn(source, field.Key("sourceRef"), chart, field)
	}
	ref := localchart.Ref{Name: path.Base(chart.Chart), Version: chart.Version}
	d.expect(source, field.Key("sourceRef").Key("name"), "Flux finds no chart")
	if o := d.cluster.find(source); o != nil {
		ref.Repository = strings.TrimSuffix(strings.TrimSuffix(o.text("spec", "url"), "/")+"/"+path.Dir(chart.Chart), "/.")
	}
	if d.fetched(ref); ref.Repository == "" && d.Missing != nil && d.cluster.isWhole() {
		// No command could fetch it.
		d.Missing = nil
	}
	if len(lo.Without(chart.ValuesFiles, "values.yaml", "./values.yaml")) > 0 {
		d.lack("the values of the chart's own valuesFiles")
	}
	return true
}

func (d *Deployment) sourceOfChart(wanted id, field model.Path) *object {
	d.expect(wanted, field.Key("name"), "Flux finds no chart")
	o := d.cluster.find(wanted)
	if o == nil {
		d.leave(d.title, "its chart comes from the "+wanted.String()+", which is not in the repository")
	}
	return o
}

// chartIn takes the chart from a path of a source. valuesFiles there take the place of its values.yaml.
func (d *Deployment) chartIn(source id, sourceField model.Path, chart chartSpec, field model.Path) bool {
	folder, ok := d.folderIn(source, sourceField, chart.Chart, field.Key("chart"))
	if !ok {
		// The user may have brought it.
		if found, err := d.cluster.options.Charts.Find(localchart.Ref{Name: path.Base(chart.Chart)}); err == nil && len(d.slips) == 0 {
			d.Chart, d.Foreign, d.unchecked = found, true, nil
		}
		return true
	}
	if len(chart.ValuesFiles) == 0 {
		return d.local(folder.path)
	}
	d.Chart, d.dir = folder.path, folder.path
	d.use(inside(folder.path, "Chart.yaml"))
	for i, name := range chart.ValuesFiles {
		file := inside(d.cluster.Root, name)
		// The chart's own file is its author's, and stays the default.
		if file != inside(folder.path, "values.yaml") && (exists(file) || !chart.IgnoreMissingValuesFiles) && !d.layerFile(file, d.cluster.Root, field.Key("valuesFiles").Index(i)) {
			return false
		}
	}
	own := slices.ContainsFunc(chart.ValuesFiles, func(name string) bool { return inside(d.cluster.Root, name) == inside(folder.path, "values.yaml") })
	d.release.values.Replaces = func(string) bool { return !own }
	return true
}
