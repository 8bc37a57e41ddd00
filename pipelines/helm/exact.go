package helm

import (
	"context"
	"errors"
	"runtime"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// exactBudget bounds the text of the charts that are in Helm's engine at once. It parses each anew, into many times its size.
var (
	exactBudget = int64(runtime.GOMAXPROCS(0)) << 20
	exactRoom   = semaphore.NewWeighted(exactBudget)
)

// renderExact takes the steps of helm template. The fast path has checked the
// schema, which Helm would compile again and follow onto the network.
// fast is the fast path's error, whose wording is kept if Helm fails in the same place.
func (t *target) renderExact(ctx context.Context, r *release, fast error) (*pipelines.Output, error) {
	size := min(lo.SumBy(t.files, func(f *file) int64 { return int64(len(f.text)) }), exactBudget)
	if err := exactRoom.Acquire(ctx, size); err != nil {
		return nil, err
	}
	defer exactRoom.Release(size)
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
