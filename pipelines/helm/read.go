package helm

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

func (t *target) readChart() (err error) {
	if t.chart, err = loader.Load(t.path); err != nil {
		return err
	}
	metadata := t.chart.Metadata
	if metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which makes no manifests; check a chart that uses it", metadata.Name)
	}
	var missing []string
	for _, dependency := range metadata.Dependencies {
		if !slices.ContainsFunc(t.chart.Dependencies(), func(c *chart.Chart) bool { return c.Name() == dependency.Name }) {
			missing = append(missing, dependency.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("charts/ lacks %s, which Chart.yaml depends on; run: helm dependency build %s",
			strings.Join(missing, ", "), shellescape.Quote(t.path))
	}
	return nil
}
