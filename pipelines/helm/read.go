package helm

import (
	"fmt"
)

func (t *target) readChart() error {
	loaded, err := t.store.Load(t.path)
	if err != nil {
		return err
	}
	t.chart, t.build = loaded.Chart, loaded.BuildCommand()
	if t.chart.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which makes no manifests; check a chart that uses it", t.chart.Name())
	}
	return nil
}
