package explore

import (
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/content"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

const (
	// maxPlaces bounds the places at which a map or a list gets each of its contents.
	maxPlaces = 4
	// maxChoices bounds the constants that are tried for one input.
	maxChoices = 6

	shown = model.Printed | model.Serialized | model.Ranged | model.Keyed | model.Templated
)

// varyInputs makes the scenes that show an input's other content, whether or
// not they add a branch.
func (e *explorer) varyInputs() {
	e.gates = gatesOf(e.description.Branches)
	runAll(e, e.description.Inputs, e.worthVarying, (*task).vary, nil)
}

// gatesOf finds the switches that turn subcharts on, by the first key of their
// inputs. Every way into a subchart starts with them, but no template tests them.
func gatesOf(branches []model.Branch) map[model.Step][]model.Condition {
	gates := map[model.Step][]model.Condition{}
	for _, branch := range branches {
		if !strings.HasPrefix(branch.File, "charts/") || len(branch.Ways) == 0 || len(branch.Ways[0]) < 2 {
			continue
		}
		way := branch.Ways[0]
		last := pathOf(way[len(way)-1].Input)
		if len(last) == 0 || slices.Contains([]string{"global", "Release", "Capabilities"}, last[:1].String()) {
			continue
		}
		shared, seen := gates[last[0]]
		if !seen {
			shared = way[:len(way)-1]
		}
		n := 0
		for n < min(len(shared), len(way)) && shared[n] == way[n] && way[n].Test == model.Truthy && !way[n].Not {
			n++
		}
		gates[last[0]] = shared[:n]
	}
	return gates
}

func (e *explorer) worthVarying(in model.Input) bool {
	path := pathOf(in.Name)
	switch {
	case len(path) == 0 || in.Ambient || e.spares && in.Borrowed || e.unvaried[in.Name]:
		return false
	case slices.ContainsFunc(path, model.Step.Wildcard):
		return in.Uses&shown != 0 && !path[len(path)-1].Wildcard() && !e.hasContent(path)
	case isSwitch(in):
		return true
	case in.Default == "" && in.Uses == model.Tested:
		// It may only leave a branch out, and then no way to another sets it.
		return true
	case !model.IsScalar(in.Default):
		return in.Uses&shown != 0
	}
	return in.Uses&shown != 0 && !model.IsTruthy(in.Default) || len(choices(in)) > 0
}

func isSwitch(in model.Input) bool {
	return model.TypeOf(in.Default) == model.Boolean || in.Default == nil && in.Types == model.Boolean
}

// choices returns the other constants that decide what the templates do with an input.
func choices(in model.Input) []any {
	var list []any
	for _, value := range slices.Concat(in.Compared, in.Enum) {
		if in.Uses&model.Tested != 0 && model.IsTruthy(value) && model.IsScalar(value) &&
			value != in.Default && admits(in, value) && !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	// Nothing tells a user that such a switch needs quotes.
	if in.Default == nil && len(in.Examples) == 0 && slices.Contains(list, "true") && admits(in, true) {
		list = append(list, true)
	}
	return list[:min(len(list), maxChoices)]
}

// hasContent reports whether some scene has an item with the field filled.
func (e *explorer) hasContent(pattern model.Path) bool {
	for _, s := range e.result.Scenes[e.indexed:] {
		if s.Last != "" {
			top := pathOf(s.Last)[:1]
			e.contents[top[0]] = append(e.contents[top[0]], e.valueAt(draft{values: s.Values}, top))
		}
	}
	e.indexed = len(e.result.Scenes)
	return fills(e.valueAt(e.base.draft, nil), pattern) ||
		slices.ContainsFunc(e.contents[pattern[0]], func(content any) bool { return fills(content, pattern[1:]) })
}

// fills reports whether a document has a truthy value at some path that a pattern stands for.
func fills(document any, pattern model.Path) bool {
	if len(pattern) == 0 {
		return model.IsTruthy(document)
	}
	if !pattern[0].Wildcard() {
		inner, found := pattern[:1].Get(document)
		return found && fills(inner, pattern[1:])
	}
	items, _ := document.([]any)
	if entries, isMap := document.(map[string]any); isMap {
		items = lo.Values(entries)
	}
	return slices.ContainsFunc(items, func(item any) bool { return fills(item, pattern[1:]) })
}

// vary gives an input its other values, in scenes that reach its uses.
func (t *task) vary(in model.Input) {
	ways := in.Ways
	if len(ways) == 0 {
		ways = [][]model.Condition{nil}
	}
	seen := map[string]bool{}
	for _, way := range ways {
		path := pathOf(in.Name)
		at, ok := t.approach(way, path)
		if paths := t.expand(at.draft, path); ok && len(paths) > 0 && !seen[keyOf(at.values)] && t.hasRoom(at.draft, paths[0]) {
			seen[keyOf(at.values)] = true
			if several := t.varyAt(at, paths[0]); !several || len(seen) == maxPlaces {
				return
			}
		}
	}
}

// approach meets the conditions of a way that are not about the input itself.
func (t *task) approach(way []model.Condition, path model.Path) (trial, bool) {
	if needsLookup(way) {
		return trial{}, false
	}
	var others []model.Condition
	way = slices.Concat(t.gates[path[0]], way)
	for _, c := range way {
		if at := pathOf(c.Input); !at.HasPrefix(path) || len(at) == len(path) && c.Not && c.Test != model.Truthy && c.Test != model.Equals {
			others = append(others, c)
		}
	}
	if n := slices.IndexFunc(path, model.Step.Wildcard); n > 0 {
		others = append(others, model.Condition{Input: path[:n].String()})
	}
	// The way may fail for want of this very input, so a failure is no reason to stop.
	return t.follow(t.base, others, path, false)
}

// varyAt reports whether the input took a map or a list.
func (t *task) varyAt(at trial, path model.Path) (isCollection bool) {
	in, now := t.input(path), t.valueAt(at.draft, path)
	var candidates []content.Candidate
	switch {
	case isSwitch(in) && in.Default == nil:
		candidates = sure(true, false)
	case in.Default == false:
		candidates = switchedOn(in)
	case isSwitch(in):
		candidates = sure(false)
	case len(choices(in)) > 0:
		candidates = sure(choices(in)...)
	default:
		candidates = t.maker.Fill(in.Name, at.values)
	}
	done := false
	for _, c := range candidates {
		several := !model.IsScalar(c.Value)
		if done && !several || reflect.DeepEqual(c.Value, now) {
			continue
		}
		keep := []demand{{model.Condition{Test: model.Truthy, Not: !model.IsTruthy(c.Value)}, path}}
		if !several {
			keep[0].Condition = model.Condition{Test: model.Equals, Value: c.Value}
		}
		r := t.step(at, at.with(path, c.Value, c.Sure), keep, sceneRepairs)
		t.trials[len(t.trials)-1].wanted = true
		done = r.err == nil && c.Source != ""
		isCollection = isCollection || several
	}
	return isCollection
}
