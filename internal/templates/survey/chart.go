package survey

import (
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// pathOf reads a path, of which "" is the root.
func pathOf(name string) model.Path {
	path, err := model.ParsePath(name)
	if err != nil && name != "" {
		return model.Path{}.Key(name)
	}
	return path
}

func (w *walker) findCharts() {
	for _, entry := range w.Entries {
		if name, ok := entry.Roots["Values"]; ok {
			for path, n := pathOf(name), 0; n <= len(path); n++ {
				if !isChart(w.charts, path[:n]) {
					w.charts = append(w.charts, path[:n])
				}
			}
		}
	}
}

func isChart(charts []model.Path, path model.Path) bool {
	return slices.ContainsFunc(charts, func(chart model.Path) bool { return slices.Equal(chart, path) })
}

// dotOf returns the dot with which an entry starts.
func (w *walker) dotOf(entry Entry) value {
	if entry.Roots == nil {
		return inputAt(nil)
	}
	return w.chartDot(pathOf(entry.Roots["Values"]), entry)
}

// chartDot returns the dot that the templates of one chart share.
func (w *walker) chartDot(values model.Path, entry Entry) value {
	if dot, ok := w.dots[values.String()]; ok {
		return dot
	}
	fixed := func(fields map[string]value) value {
		return single(term{kind: dict, record: &record{fields: fields}})
	}
	base := single(term{kind: derived, reason: "the template's name", truth: always})
	template := map[string]value{"Name": base, "BasePath": base}
	for _, e := range w.Entries {
		if at := strings.LastIndex(e.Name, "/templates/"); at >= 0 && slices.Equal(pathOf(e.Roots["Values"]), values) {
			template["BasePath"] = constantOf(e.Name[:at] + "/templates")
		}
	}
	subcharts := map[string]value{}
	for _, chart := range w.charts {
		if len(chart) == len(values)+1 && chart.HasPrefix(values) {
			subcharts[chart.LastKey()] = w.chartDot(chart, entry)
		}
	}
	fields := map[string]value{
		"Chart":     single(term{kind: derived, reason: "Chart.yaml", truth: always}),
		"Files":     single(term{kind: derived, reason: "the chart's files", foreign: true}),
		"Template":  fixed(template),
		"Subcharts": fixed(subcharts),
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Roots)) {
		fields[name] = inputAt(pathOf(entry.Roots[name]))
	}
	fields["Values"] = inputAt(values)
	w.dots[values.String()] = fixed(fields)
	return w.dots[values.String()]
}

// chartField returns the fields that Helm does not simply look up in a map.
func (w *walker) chartField(t term, key string) (value, bool) {
	if len(w.charts) == 0 || len(t.path) == 0 {
		return value{}, false
	}
	if key == "global" && isChart(w.charts, t.path) {
		t.path = model.Path{}.Key(key)
		return single(t), true
	}
	if first, _ := t.path[0].Key(); first != "Release" && first != "Capabilities" {
		return value{}, false
	}
	switch name := t.path.Key(key).String(); {
	case name == "Release.IsInstall":
		return booleanOf(not(w.truthy(inputAt(pathOf(IsUpgrade))))), true
	case name == "Release.Service":
		return constantOf("Helm"), true
	case name == KubeVersion+".Major":
		return constantOf("1"), true
	case name == KubeVersion+".Minor":
		t.use |= model.Counted
		return single(t), true
	case strings.HasPrefix(name, KubeVersion+"."):
		return single(t), true
	case slices.Contains([]string{"Release.Name", "Release.Namespace", IsUpgrade, KubeVersion, APIVersions}, name):
		return value{}, false
	}
	w.read(t.path.Key(key))
	return single(term{kind: derived, reason: "Helm itself"}), true
}
