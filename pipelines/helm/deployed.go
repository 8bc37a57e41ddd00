package helm

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Dependencies takes the dependencies that charts/ lacks from a store. It serves the command.
func Dependencies(store *localchart.Store) Option { return func(s *settings) { s.store = store } }

// AsGiven leaves out of the description what only a search needs. It serves the command.
func AsGiven(is bool) Option { return func(s *settings) { s.asGiven = is } }

// Deployed gives the values that a controller has merged, in place of files and assignments. It serves the command.
func Deployed(values model.DeployedValues) Option {
	return func(s *settings) { s.deployed = &values }
}

func (t *target) takeDeployed() error {
	t.given, t.assigned, t.secrets = copyMap(t.deployed.Merged), pipelines.Values{}, append([]model.Given(nil), t.deployed.Given...)
	return nil
}

// asksCluster reports whether the one install that is judged would look things up in a cluster that we do not know.
func (t *target) asksCluster() bool {
	return t.asGiven && (t.deployed == nil || !t.deployed.Templated)
}

// dropReplaced takes from the chart's own values those that count as the user's.
func (t *target) dropReplaced() error {
	if t.deployed != nil && t.deployed.Replaces != nil {
		own := len(t.chart.Values)
		maps.DeleteFunc(t.chart.Values, func(key string, _ any) bool { return t.deployed.Replaces(key) })
		// Nor does the file then say what the chart offers, or what anyone may see.
		t.chart.Raw = slices.DeleteFunc(t.chart.Raw, func(f *common.File) bool { return f.Name == "values.yaml" && len(t.chart.Values) < own })
	}
	return nil
}

// Preview renders a chart once, and spares the study of its templates that a pipeline starts with. It serves the command.
func Preview(ctx context.Context, path string, req pipelines.Request, options ...Option) (*pipelines.Output, error) {
	return Chart(path, append(options, func(s *settings) { s.preview = true })...).Render(ctx, req)
}

// skim stands in for describe where there is just one rendering.
func (t *target) skim() error {
	t.units = slices.Repeat([]unit{{reads: []model.Path{nil}}}, len(t.files))
	t.perFile = map[string]bool{}
	winners := t.definitions(func(*part) bool { return true })
	for name := range winners {
		t.perFile[name] = true
	}
	t.addProbes(winners)
	return nil
}

// fewFiles is the size up to which a survey spares the renderings less than it costs.
const fewFiles = 4

// putsOffStudy reports whether the survey waits until it is asked for. It is slowest on the charts
// that make everything in one file, and a repository may deploy such a chart a hundred times.
func (t *target) putsOffStudy() bool {
	return t.deployed != nil && !t.studied && lo.CountBy(t.files, func(f *file) bool { return f.runs }) <= fewFiles
}

// study reads the chart anew, since its trees hold counters by now.
func (t *target) study() (*pipelines.Description, error) {
	s := t.settings
	s.studied = true
	studied, err := load(t.path, s)
	if err != nil {
		return nil, err
	}
	return studied.description, nil
}
