package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// inputs collects a chart's inputs, each once, in the order in which they are found.
type inputs struct {
	defaults map[string]any
	parts    []*part
	list     []model.Input
	index    map[string]int
}

func (t *target) listInputs(defaults map[string]any, surveyed *survey.Result) []model.Input {
	versions := []any{}
	for _, version := range t.apiVersions {
		versions = append(versions, version)
	}
	in := &inputs{defaults: defaults, parts: t.parts, index: map[string]int{}, list: []model.Input{
		{Name: nameInput, Default: t.name, Domain: "release-name", Types: model.String},
		{Name: namespaceInput, Default: t.namespace, Domain: "namespace", Types: model.String},
		{Name: upgradeInput, Default: false, Types: model.Boolean, Ambient: true},
		{Name: versionInput, Default: t.chart.Metadata.Version, Types: model.String, Ambient: true},
		{Name: appVersionInput, Default: t.chart.Metadata.AppVersion, Types: model.String, Ambient: true},
		{Name: kubeVersionInput, Default: t.versionOn(nil), Types: model.String, Ambient: true},
		{Name: apiVersionsInput, Default: versions, Types: model.List, Ambient: true},
	}}
	model.Walk(defaults, func(path model.Path, _ any) { in.add(path) })
	for _, p := range t.parts {
		if p.schema != nil {
			in.addSchema(p.values, p.schema.root, nil)
		}
	}
	for _, path := range t.switches {
		in.add(path)
	}
	in.list = surveyed.Inputs(in.list)
	for i, input := range in.list {
		in.index[input.Name] = i
		in.list[i].Overruled = t.inFile(input.Overruled)
	}
	for _, path := range t.switches {
		if input := in.find(path); input != nil {
			input.Uses |= model.Tested
			input.Types = model.Boolean
		}
	}
	for _, p := range lo.Ternary(t.putsOffStudy(), nil, t.parts) {
		in.addComments(p.values, p.valuesText())
	}
	in.addOrigins()
	for _, p := range t.parts {
		if p.schema == nil {
			continue
		}
		for i, input := range in.list {
			if path, _ := model.ParsePath(input.Name); path.HasPrefix(p.values) && input.Domain == "" && !input.Ambient {
				describeBySchema(&in.list[i], p.schema.root, path[len(p.values):])
			}
		}
	}
	for i, input := range in.list {
		if !t.asGiven && choose.MeansUnset(input) {
			in.list[i].Default = ""
		}
	}
	return in.list
}

// inFile turns a place that the parser names into one of the chart. A line of a text that goes through tpl has none.
func (t *target) inFile(place model.Origin) model.Origin {
	if place.Line == 0 {
		return place
	}
	for _, f := range t.files {
		if f.id == place.File {
			lines := strings.Split(f.text, "\n")
			return model.Origin{File: f.name, Line: place.Line, Text: lines[min(place.Line, len(lines))-1]}
		}
	}
	return model.Origin{}
}

// canonical names a subchart's global as users set it: at the top.
func (in *inputs) canonical(path model.Path) model.Path {
	for _, p := range in.parts[1:] {
		if len(path) > 0 && path.HasPrefix(p.values.Key("global")) {
			return path[len(p.values):]
		}
	}
	return path
}

func (in *inputs) add(path model.Path) {
	value, _ := path.Get(in.defaults)
	top := in.canonical(path)
	if len(top) == 0 || len(top) == 1 && len(path) > 1 || in.find(top) != nil {
		return
	}
	if own, ok := top.Get(in.defaults); ok {
		value = own
	}
	in.index[top.String()] = len(in.list)
	in.list = append(in.list, model.Input{Name: top.String(), Default: value})
}

func (in *inputs) find(path model.Path) *model.Input {
	if i, ok := in.index[in.canonical(path).String()]; ok {
		return &in.list[i]
	}
	return nil
}

// filled reports whether the default at path is a list or a map with something in it.
func (in *inputs) filled(path model.Path) bool {
	value, _ := path.Get(in.defaults)
	return !model.IsScalar(value) && model.IsTruthy(value)
}

// offer gives an example to the input at path, and its parts to the inputs
// below. It reports whether any took it.
func (in *inputs) offer(path model.Path, example any) (taken bool) {
	if input := in.find(path); input != nil && fits(input.Default, example) {
		addExample(input, example)
		taken = true
	}
	switch example := example.(type) {
	case []any:
		for _, item := range example {
			taken = in.offer(path.Every(), item) || taken
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(example)) {
			taken = in.offer(path.Key(key), example[key]) || in.offer(path.Every(), example[key]) || taken
		}
	}
	return taken
}

// fits reports whether an example has the shape of a default. Authors write {} for a list that is not set, too.
func fits(value, example any) bool {
	isUnsetList := model.TypeOf(value) == model.Map && !model.IsTruthy(value) && model.TypeOf(example) == model.List
	return value == nil || isUnsetList || model.TypeOf(value)&model.Collections == model.TypeOf(example)&model.Collections
}

const maxExamples = 8

func addExample(input *model.Input, example any) {
	equal := func(other any) bool { return reflect.DeepEqual(example, other) }
	empty := example == nil || model.TypeOf(example)&(model.String|model.List|model.Map) != 0 && !model.IsTruthy(example)
	if !empty && !equal(input.Default) && len(input.Examples) < maxExamples && !slices.ContainsFunc(input.Examples, equal) {
		input.Examples = append(input.Examples, example)
	}
}
