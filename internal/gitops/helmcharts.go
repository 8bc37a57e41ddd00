package gitops

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// inflate renders an entry of helmCharts as kustomize has helm template do. The entry is a deployment
// of its own, which tells what is wrong with its values. The build goes on without one that fails.
func (d *Deployment) inflate(ctx context.Context, entry kustomize.Chart) string {
	c := d.cluster
	locate := c.fileLocator(entry.File).below(at("helmCharts").Index(entry.Index))
	content := map[string]any{"valuesFile": entry.ValuesFile, "additionalValuesFiles": lo.ToAnySlice(entry.AdditionalValuesFiles)}
	chart := &Deployment{
		cluster: c, Tool: "kustomize", File: c.relative(entry.File), namespace: cmp.Or(entry.Namespace, "default"),
		title: "helmCharts " + cmp.Or(entry.ReleaseName, entry.Name) + " of " + cmp.Or(d.title, c.relative(filepath.Dir(entry.File))),
		declared: &object{Object: pipelines.Object{Content: content}, locate: func(field model.Path) place {
			return locate(lo.Ternary(field.HasPrefix(at("metadata")), at("name"), field))
		}},
		release: newRelease(cmp.Or(entry.ReleaseName, "release-name")), entry: entryAt{entry.File, entry.Index}, pullsTo: entry.Local,
	}
	r := chart.release
	r.values.Templated, r.inKustomization, r.kubeVersion, r.apiVersions = true, true, entry.KubeVersion, entry.ApiVersions
	r.skipCRDs, r.skipHooks, r.skipTests = !entry.IncludeCRDs, entry.SkipHooks, entry.SkipTests
	if d.inflated = append(d.inflated, chart); !chart.mergeKustomize(entry) {
		chart.abandon()
	}
	output := chart.render(ctx, c.apis())
	if d.use(chart.reads...); output == nil {
		return ""
	}
	texts := lo.Map(output.Files, func(file pipelines.File, _ int) string { return file.Text })
	return strings.Join(lo.Compact(texts), "\n---\n")
}

// mergeKustomize finds the entry's chart, and merges its values as the generator of kustomize does.
func (d *Deployment) mergeKustomize(entry kustomize.Chart) bool {
	dir := filepath.Dir(entry.File)
	switch {
	case exists(entry.Local) && entry.Repo != "":
		// Kustomize has pulled it.
		d.Chart, d.Foreign = entry.Local, true
	case exists(entry.Local):
		if !d.local(entry.Local) {
			return false
		}
	case entry.Repo == "":
		d.slip(properties.DanglingReference, namesNothing, at("name"), "the chart has no repo, and is not in "+d.cluster.relative(entry.Local), suggestPath(entry.Local, dir))
		return false
	default:
		d.fetched(localchart.Ref{Repository: strings.TrimSuffix(entry.Repo, "/"), Name: entry.Name, Version: entry.Version})
	}
	file := func(name string, field model.Path) bool {
		if strings.Contains(name, "://") {
			d.lack("the values at a remote address")
			return true
		}
		return name == "" || d.layerFile(filepath.Join(dir, name), dir, field)
	}
	inlineFirst := entry.ValuesMerge == "merge"
	if inlineFirst {
		d.layer(entry.ValuesInline, d.declared.locate.below(at("valuesInline")))
	}
	if (entry.ValuesMerge != "replace" || len(entry.ValuesInline) == 0) && !file(entry.ValuesFile, at("valuesFile")) {
		return false
	}
	if !inlineFirst {
		d.layer(entry.ValuesInline, d.declared.locate.below(at("valuesInline")))
	}
	for i, name := range entry.AdditionalValuesFiles {
		if !file(name, at("additionalValuesFiles").Index(i)) {
			return false
		}
	}
	return true
}

// inflatedAt returns the entry of helmCharts that an object comes from, or nil.
func (d *Deployment) inflatedAt(made kustomize.Object) *Deployment {
	chart, _ := lo.Find(d.inflated, func(chart *Deployment) bool { return chart.entry == entryAt{made.File, made.Chart} })
	return chart
}

// adoptCharts adds the entries of helmCharts in a deployment's build to the cluster.
func (c *cluster) adoptCharts(d *Deployment) {
	for _, chart := range d.inflated {
		if d.Tool != "" {
			chart.maker = d
		}
		c.deployments = append(c.deployments, chart)
	}
}

// Inflater returns the way to render helmCharts in a kustomization that is a target by itself.
func Inflater(o Options) func(kustomize.Chart) (string, error) {
	return func(entry kustomize.Chart) (string, error) {
		r := newRepository(o)
		r.Root = filepath.Dir(entry.File)
		d := &Deployment{cluster: &cluster{Repository: r, read: map[string]bool{}}}
		text := d.inflate(context.Background(), entry)
		switch chart := d.inflated[0]; {
		case chart.Missing != nil:
			return "", chart.Missing
		case len(chart.slips) > 0:
			return "", errors.New(chart.slips[0].Message)
		case !chart.release.rendered:
			_, err := chart.Pipeline(o.KubeVersion, nil).Render(context.Background(), pipelines.Request{})
			return "", chart.guard().Error(err)
		}
		return text, nil
	}
}
