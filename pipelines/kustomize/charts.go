package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A Chart is an entry of helmCharts. Its Namespace is the one that Helm is given.
type Chart struct {
	types.HelmChart
	// File is the kustomization that has the entry, and Index its place in the list.
	File  string
	Index int
	// Local is the folder in which kustomize looks for the chart before it pulls one.
	Local string
}

// Charts builds helmCharts with a function that returns what helm template prints.
func Charts(render func(Chart) (string, error)) Option {
	return func(p *pipeline) { p.charts = render }
}

// chartOutput names the file, in memory only, that holds the objects of a chart.
func chartOutput(file string, index int) string { return fmt.Sprintf("%s.chart-%d", file, index) }

// inflate turns each entry of helmCharts into a resource.
func (t *tree) inflate(k *kustomization) error {
	if len(k.HelmCharts) == 0 {
		return nil
	}
	if t.charts == nil {
		return errors.New("helmCharts needs the option Charts")
	}
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	for i, entry := range k.HelmCharts {
		chart := Chart{HelmChart: entry, File: k.file, Index: i, Local: resolve(k.dir, home)}
		if entry.Version != "" && entry.Repo != "" {
			chart.Local = filepath.Join(chart.Local, entry.Name+"-"+entry.Version)
		}
		chart.Local, chart.Namespace = filepath.Join(chart.Local, entry.Name), cmp.Or(entry.Namespace, t.namespace)
		text, err := t.charts(chart)
		if err == nil {
			text, err = t.marked(text)
		}
		if err != nil {
			return fmt.Errorf("the chart %s: %w", entry.Name, err)
		}
		t.disk.put(chartOutput(k.file, i), []byte(text))
		k.Resources = append(k.Resources, filepath.Base(chartOutput(k.file, i)))
	}
	t.inflated, k.HelmCharts, k.HelmGlobals, k.HelmChartInflationGenerator = true, nil, nil, nil
	return t.rewrite(k)
}

// marked gives a chart's objects the mark that keeps kustomize from setting their namespace.
func (t *tree) marked(text string) (string, error) {
	if err := t.growth.Add(text); err != nil {
		return "", err
	}
	nodes, err := (&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read()
	for _, node := range nodes {
		err = cmp.Or(err, node.PipeE(yaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true")))
	}
	if err != nil {
		return "", err
	}
	return kio.StringAll(nodes)
}

// IsMadeUp reports whether a resource of a [Step] stands for an entry of helmCharts, or for a remote one.
func IsMadeUp(resource string) bool {
	_, _, ok := chartOf(resource)
	return ok || strings.Contains(resource, remoteMark)
}

// chartOf returns the kustomization and the entry whose output a file holds.
func chartOf(file string) (kustomization string, index int, ok bool) {
	kustomization, number, _ := strings.Cut(filepath.Base(file), ".chart-")
	_, err := fmt.Sscan(number, &index)
	return filepath.Join(filepath.Dir(file), kustomization), index, err == nil
}
