package helm

import (
	"errors"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// renderExact takes the steps of helm template. The fast path has checked the
// schema, which Helm would compile again and follow onto the network.
// fast is the fast path's error, whose wording is kept if Helm fails in the same place.
func (t *target) renderExact(r *release, fast error) (*pipelines.Output, error) {
	given, err := t.allGiven(r)
	if err != nil {
		return nil, err
	}
	c := cloneChart(t.chart, nil)
	c.Metadata.Version, c.Metadata.AppVersion = r.chartVersion, r.appVersion
	if err := chartutil.ProcessDependencies(c, given); err != nil {
		return nil, pipelines.Refuse("%w", err)
	}
	values, err := util.ToRenderValuesWithSchemaValidation(c, given, r.options(), r.capabilities, true)
	if err != nil {
		return nil, pipelines.Refuse("%w", err)
	}
	funcs := lo.Assign(readyKeyFuncs(r.history.Luck), hashingFuncs(quickHash))
	funcs["lookup"] = r.lookup
	texts, err := engine.Engine{CustomTemplateFuncs: funcs}.Render(c, values)
	if err != nil {
		err = t.explain(err)
		var ours, helms *pipelines.Error
		if errors.As(fast, &ours) && errors.As(err, &helms) && ours.File == helms.File && ours.Line == helms.Line {
			return nil, fast
		}
		return nil, err
	}
	enabled := chartsOf(c)
	output := t.newOutput(r, func(p *part) bool { return enabled[p.id] })
	for _, f := range t.outputs {
		if f.trees != nil {
			output.Files[f.slot].Text = manifest(texts[f.id])
		}
	}
	return output, nil
}

// chartsOf returns the ids of a chart and its subcharts.
func chartsOf(c *chart.Chart) map[string]bool {
	ids := map[string]bool{c.ChartFullPath(): true}
	for _, sub := range c.Dependencies() {
		for id := range chartsOf(sub) {
			ids[id] = true
		}
	}
	return ids
}
