package helm

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// mayUse returns the test for [pipelines.Description.MayUse]. Beside the templates,
// Helm itself reads some values, and values.yaml may repeat one through an anchor.
func (t *target) mayUse(surveyed *survey.Result) func(model.Path) bool {
	// A parent switches a chart on by its enabled, and imports its exports.
	others := slices.Concat(t.switches, []model.Path{model.Path{}.Key("enabled"), model.Path{}.Key("exports"), model.Path{}.Key("tags")})
	for _, p := range t.parts {
		others = append(others, p.values.Key("enabled"))
		for _, dependency := range p.chart.Metadata.Dependencies {
			if len(dependency.ImportValues) > 0 {
				others = append(others, p.values.Key(dependency.Name))
			}
		}
		for _, s := range p.settings() {
			if holdsAnchor(s.value, s.value.Kind == yaml.SequenceNode) {
				others = append(others, s.path)
			}
		}
	}
	return func(path model.Path) bool {
		// A subchart reads a global where its parent has put it.
		for _, p := range t.parts[1:] {
			if path.HasPrefix(p.values.Key("global")) {
				path = path[len(p.values):]
			}
		}
		return surveyed.MayUse(path) || slices.ContainsFunc(others, func(other model.Path) bool { return path.HasPrefix(other) || other.HasPrefix(path) })
	}
}

func holdsAnchor(node *yaml.Node, deep bool) bool {
	return node.Anchor != "" || deep && slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return holdsAnchor(child, true) })
}

func (p *part) valuesText() string {
	for _, f := range p.chart.Raw {
		if f.Name == "values.yaml" {
			return string(f.Data)
		}
	}
	return ""
}

// settings returns the keys of the part's values.yaml.
func (p *part) settings() []*setting {
	var document yaml.Node
	if yaml.Unmarshal([]byte(p.valuesText()), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return settingsOf(document.Content[0], &setting{path: p.values})
}

// addOrigins notes the line of each input's default. A parent's beats its subchart's.
func (in *inputs) addOrigins() {
	origins := map[string]model.Origin{}
	for _, p := range slices.Backward(in.parts) {
		lines := lineBreak.Split(p.valuesText(), -1)
		for _, s := range p.settings() {
			origins[in.canonical(s.path).String()] = model.Origin{File: p.dir + "values.yaml", Line: s.line + 1, Text: lines[min(s.line, len(lines)-1)]}
		}
	}
	for i, input := range in.list {
		list, _, _ := strings.Cut(input.Name, "[0")
		if !strings.Contains(input.Name, "[*]") {
			in.list[i].Origin = cmp.Or(origins[input.Name], origins[list])
		}
	}
}
