package explore

import (
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	// maxCuts bounds the scenes that are cut from one start.
	maxCuts = 6
	// maxCutRenders bounds the work of cutting one down.
	maxCutRenders = 48
)

// cutStarts tries the author's starting points and all the switches at once,
// and cuts each down to the inputs that reach something new.
func (e *explorer) cutStarts() {
	starts := append(slices.Clone(e.description.Starts), e.allSwitches())
	for _, start := range starts {
		whole := e.base.draft
		whole.values = maps.Clone(whole.values)
		maps.Copy(whole.values, leaves(start))
		var cuts int
		// One at a time, since a cut may settle what the next would go after.
		for branch := range e.description.Branches {
			if e.reached[branch] != nil || cuts == maxCuts {
				continue
			}
			r := e.render(whole)
			if !r.covers(branch) || !e.open(branch) {
				continue
			}
			cuts++
			runAll(e, []int{branch}, nil, func(t *task, branch int) {
				small := t.cut(r, e.base.values, func(c trial) bool { return c.covers(branch) && (c.err == nil || r.err != nil) })
				r.aside, small.inherited = true, e.base.err != nil
				t.trials = append(t.trials, r, small)
			}, nil)
		}
	}
}

// allSwitches joins the scenes that turn one switch on, as far as they render together.
func (e *explorer) allSwitches() pipelines.Values {
	var parts []pipelines.Values
	for _, s := range e.result.Scenes {
		if s.Values[s.Last] == true && len(s.Guessed) == 0 {
			parts = append(parts, s.Values)
		}
	}
	all, budget := e.base.values, maxCutRenders
	var join func(parts []pipelines.Values)
	join = func(parts []pipelines.Values) {
		if budget--; budget < 0 || len(parts) == 0 {
			return
		}
		next := pipelines.Values{}
		for _, part := range append(slices.Clip(parts), all) {
			maps.Copy(next, part)
		}
		if e.render(draft{values: next}).err == nil {
			all = next
		} else if len(parts) > 1 {
			join(parts[:len(parts)/2])
			join(parts[len(parts)/2:])
		}
	}
	if slices.Contains(e.result.Covered, false) {
		join(parts)
	}
	return all
}

// leaves takes the maps of a start apart, so that their entries can be dropped singly.
func leaves(start pipelines.Values) pipelines.Values {
	flat := pipelines.Values{}
	var add func(path model.Path, value any)
	add = func(path model.Path, value any) {
		entries, _ := value.(map[string]any)
		if len(entries) == 0 {
			flat[path.String()] = value
		}
		for key, entry := range entries {
			add(path.Key(key), entry)
		}
	}
	for _, name := range start.Names() {
		add(pathOf(name), start[name])
	}
	return flat
}

// cut drops all the inputs that it can, apart from the fixed ones, while good holds.
func (t *task) cut(r trial, fixed pipelines.Values, good func(trial) bool) trial {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.values)), func(name string) bool { _, ok := fixed[name]; return ok })
	budget := maxCutRenders
	var drop func(names []string)
	drop = func(names []string) {
		if budget--; budget < 0 || len(names) == 0 {
			return
		}
		if smaller := t.render(r.without(names)); good(smaller) {
			r = smaller
		} else if len(names) > 1 {
			drop(names[:len(names)/2])
			drop(names[len(names)/2:])
		}
	}
	drop(names)
	for _, name := range names {
		if _, left := r.values[name]; left {
			r.last = name
		}
	}
	// What is left of an author's example may lack a part that makes it legal.
	for _, name := range names {
		value, left := r.values[name]
		if in, known := t.named[name]; left && model.TypeOf(value) != model.Boolean && (!known || in.Uses&model.Serialized != 0 && in.Default == nil) {
			r.guessed = append(slices.Clip(r.guessed), name)
		}
	}
	return r
}
