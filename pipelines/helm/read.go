package helm

import (
	"fmt"

	"github.com/manifestfuzz/manifestfuzz/internal/localchart"
)

func (t *target) readChart() error {
	loaded, err := localchart.Load(t.path)
	if err != nil {
		return err
	}
	if t.chart = loaded.Chart; t.chart.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which makes no manifests; check a chart that uses it", t.chart.Name())
	}
	return nil
}
