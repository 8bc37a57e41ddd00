package check

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Content returns the inputs whose values are ours: all but switches, and choices
// among the target's own words.
func (p *Pass) Content(values pipelines.Values) pipelines.Values {
	return lo.OmitBy(values, func(name string, value any) bool {
		input := p.Inputs.Input(name)
		chosen := model.TypeOf(value) == model.Boolean || model.IsScalar(value) && (slices.Contains(input.Compared, value) || slices.Contains(input.Enum, value))
		return input.Ambient || chosen && !p.Inputs.Unheeded(name)
	})
}

// Guesses returns the content that may not be legal: a null, or a value for an input that some scene has
// guessed at, and of which none is sure.
func (p *Pass) Guesses(values pipelines.Values) pipelines.Values {
	return lo.PickBy(p.Content(p.Own(values)), func(name string, value any) bool {
		guesses := func(scene explore.Scene) bool { return slices.Contains(scene.Guessed, name) }
		isSure := func(scene explore.Scene) bool { return !guesses(scene) && reflect.DeepEqual(scene.Values[name], value) }
		return value == nil || slices.ContainsFunc(p.Scenes, guesses) && !slices.ContainsFunc(p.Scenes, isSure)
	})
}

// Bare returns the inputs without our content, except for what the target requires.
func (p *Pass) Bare(values pipelines.Values) pipelines.Values {
	return values.Without(p.Content(p.Own(values)).Names()...)
}

// BareStages returns the base, and each stage without our content.
func (p *Pass) BareStages() []pipelines.Values {
	all := []pipelines.Values{p.Base.Values}
	for _, stage := range p.Stages {
		if bare := p.Bare(stage.Values); len(p.Own(bare)) > 0 {
			all = append(all, bare)
		}
	}
	return all
}

// Holds reports whether a name, a key or a port may have come from the values: it is one
// of their keys or scalars, is built from one, or stands inside one. A template may make any.
func Holds(values pipelines.Values, scalar any) (found bool) {
	const shortest = 3
	sought := judge.Printed(scalar)
	for _, value := range values {
		model.Walk(value, func(path pipelines.Path, leaf any) {
			text := judge.Printed(leaf)
			found = found || text == sought || strings.Contains(text, "{{") ||
				min(len(text), len(sought)) >= shortest && (strings.Contains(sought, text) || strings.Contains(text, sought)) ||
				slices.ContainsFunc(path, func(step model.Step) bool {
					key, _ := step.Key()
					return key == sought || len(key) > len("name") && strings.Contains(sought, key)
				})
		})
	}
	return found
}

// HoldsObject reports whether the values may hold a whole object of a kind.
func HoldsObject(values pipelines.Values, kind string) (found bool) {
	model.Walk(map[string]any(values), func(path pipelines.Path, value any) {
		text, _ := value.(string)
		found = found || path.LastKey() == "kind" && text == kind || strings.Contains(text, "kind: "+kind)
	})
	return found
}

// StandsForYAML reports whether a word starts a line or an item without being its key, or shows in Go's notation of a list or a map.
func StandsForYAML(text, word string) bool {
	for line := range strings.Lines(text) {
		before, after, shows := strings.Cut(line, word)
		// A short word, such as default, is often the start of another.
		if shows && strings.IndexFunc(after, unicode.IsLetter) != 0 && (strings.Trim(before, " -") == "" && !strings.HasPrefix(after, ":") || strings.Contains(before, "[")) {
			return true
		}
	}
	return false
}
