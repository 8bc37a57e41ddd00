package helm

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A layout is what Helm's own steps make of the overrides that do more than
// replace a value: nulls, globals, and the switches of dependencies. The other
// overrides are laid over it without a deep copy.
type layout struct {
	values  map[string]any
	enabled map[*part]bool
	// key tells one set of enabled parts from another.
	key uint64
	// change is how values differs from the chart's defaults.
	change changes
	// scope is the dot that Helm's engine gives to the root chart's templates.
	scope map[string]any
	// valid says, for the parts already checked, whether values meets the schema.
	valid map[*part]bool
}

func (l *layout) has(p *part) bool { return l.enabled[p] }

// split takes the overrides that need a layout out of values, and returns them.
func (t *target) split(values map[string]any, at model.Path) map[string]any {
	var special map[string]any
	for key, value := range values {
		path := at
		if len(t.parts) > 1 {
			path = at.Key(key)
		}
		inner, isMap := value.(map[string]any)
		switch {
		case value == nil || len(t.parts) > 1 && t.steers(path, isMap):
			delete(values, key)
		case isMap:
			if inner = t.split(inner, path); inner == nil {
				continue
			}
			value = inner
		default:
			continue
		}
		if special == nil {
			special = map[string]any{}
		}
		special[key] = value
	}
	return special
}

// steers reports whether a value at path changes which subcharts run, or what they inherit.
func (t *target) steers(path model.Path, isMap bool) bool {
	if key := path.LastKey(); key == common.GlobalKey || key == "tags" {
		return true
	}
	replaces := func(p model.Path) bool { return !isMap && p.HasPrefix(path) }
	return slices.ContainsFunc(t.switches, func(s model.Path) bool { return replaces(s) || slices.Equal(s, path) }) ||
		slices.ContainsFunc(t.parts, func(p *part) bool { return replaces(p.values) })
}

// pruned returns the chart without the dependencies that are switched off, and with a template that hands its dot over.
// That takes Helm several copies of all values, and seldom depends on a global. Callers must not change the chart.
func (t *target) pruned(special map[string]any) (*chart.Chart, error) {
	if !slices.ContainsFunc(t.switches, isGlobal) {
		special = lo.OmitByKeys(special, []string{common.GlobalKey})
	}
	key := hashPlain(special)
	if c, ok := t.prunings.Get(key); ok {
		return c, nil
	}
	c := cloneChart(t.chart, func(c *chart.Chart) { c.Templates = nil })
	if err := chartutil.ProcessDependencies(c, special); err != nil {
		return nil, pipelines.Refuse("%w", err)
	}
	c.Templates = []*common.File{{Name: "scope", Data: []byte("{{ keep . }}")}}
	t.prunings.Put(key, c, 0)
	return c, nil
}

func isGlobal(path model.Path) bool {
	return slices.Contains(path, model.Path{}.Key(common.GlobalKey)[0])
}

func (t *target) newLayout(special map[string]any) (*layout, error) {
	c, err := t.pruned(special)
	if err != nil {
		return nil, err
	}
	top, err := util.ToRenderValuesWithSchemaValidation(c, special, common.ReleaseOptions{}, nil, true)
	if err != nil {
		return nil, pipelines.Refuse("%w", err)
	}
	l := &layout{enabled: map[*part]bool{}, valid: map[*part]bool{}}
	l.values, _ = asMap(top["Values"])
	// Only the engine can make .Files.
	keep := func(scope common.Values) string { l.scope = scope; return "" }
	if _, err := (engine.Engine{CustomTemplateFuncs: map[string]any{"keep": keep}}).Render(c, top); err != nil {
		return nil, fmt.Errorf("asking Helm for the scope of its templates: %w", err)
	}
	delete(l.scope, "Template")
	shareFiles(l.scope)
	ids := chartsOf(c)
	for _, p := range t.parts {
		if ids[p.id] {
			l.enabled[p], l.key = true, mix(l.key, hashText(p.id))
		}
	}
	return l, nil
}

// share puts the maps of other in the place of equal ones, and reports whether the two are equal.
// Globals stay as they are, since Helm makes one map of theirs lie in several charts.
func share(values, other map[string]any) (equal bool) {
	equal = len(values) == len(other)
	for key, value := range values {
		twin, has := other[key]
		inner, isMap := value.(map[string]any)
		innerTwin, hasMap := twin.(map[string]any)
		switch {
		case !has || key == common.GlobalKey:
			equal = false
		case isMap && hasMap && share(inner, innerTwin), !isMap && same(value, twin):
			values[key] = twin
		default:
			equal = false
		}
	}
	return equal
}

// scopes returns the dot of each enabled part, by the part's id.
func (l *layout) scopes(root string, r *release, values map[string]any) map[string]common.Values {
	info, _ := asMap(l.scope["Release"])
	info = maps.Clone(info)
	info["Name"], info["Namespace"], info["IsUpgrade"], info["IsInstall"] = r.name, r.namespace, r.upgrade, !r.upgrade
	info["Revision"] = r.options().Revision
	scopes := map[string]common.Values{}
	var add func(id string, scope, values map[string]any) map[string]any
	add = func(id string, scope, values map[string]any) map[string]any {
		subcharts, _ := asMap(scope["Subcharts"])
		scope, subcharts = maps.Clone(scope), maps.Clone(subcharts)
		for name, sub := range subcharts {
			subScope, _ := asMap(sub)
			subValues, _ := asMap(values[name])
			subcharts[name] = add(id+"/charts/"+name, subScope, subValues)
		}
		scope["Values"], scope["Release"], scope["Capabilities"], scope["Subcharts"] = common.Values(values), info, r.capabilities, subcharts
		scopes[id] = scope
		return scope
	}
	top := add(root, l.scope, values)
	own, _ := asMap(top["Chart"])
	if own["Version"] != r.chartVersion || own["AppVersion"] != r.appVersion {
		own = maps.Clone(own)
		own["Version"], own["AppVersion"], top["Chart"] = r.chartVersion, r.appVersion, own
	}
	return scopes
}
