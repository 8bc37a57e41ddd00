// Package survey learns from template parse trees which inputs they read, what
// they do with them, and which inputs lead to each branch.
//
// It runs the templates on symbols in place of values, and takes every branch.
package survey

import (
	"maps"
	"slices"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Source is a set of templates that can call each other.
type Source struct {
	// Trees holds every template by name.
	Trees map[string]*parse.Tree
	// Entries are the templates that the engine runs.
	Entries []Entry
	// Defaults is the document of inputs that applies when none is set.
	Defaults map[string]any
}

// An Entry is a template that the engine runs.
type Entry struct {
	// Name is a key of [Source.Trees].
	Name string
	// Roots maps the fields of a chart's dot to the inputs behind them: "Values"
	// to "" or to a subchart's path, "Release" and "Capabilities" to themselves.
	// If it is nil, the dot is the document of inputs.
	Roots map[string]string
}

// The inputs that stand for a chart's surroundings.
const (
	// APIVersions is the list behind .Capabilities.APIVersions.Has.
	APIVersions = "Capabilities.APIVersions"
	// KubeVersion is the version behind every field of .Capabilities.KubeVersion.
	KubeVersion = "Capabilities.KubeVersion"
	// IsUpgrade is the switch behind .Release.IsUpgrade and .Release.IsInstall.
	IsUpgrade = "Release.IsUpgrade"
)

// Unknown is the Value of a condition without an Input. It names what decides
// in place of one: [Lookup], or a function that the survey does not follow.
type Unknown string

// Lookup is what a branch needs if it runs only when the cluster has an object.
const Lookup Unknown = "lookup"

// Refusal is the Value of a condition without an Input, which ends each way to a
// branch that calls fail. It holds as much of the message's start as is constant.
type Refusal string

// A Result is what the survey learned. It is safe for concurrent use.
type Result struct {
	// Helpers are those of which it is known what they read.
	Helpers []Helper

	defaults map[string]any
	charts   []model.Path
	facts    map[string]*fact
	// patterns holds the facts whose path has a wildcard, by the steps before the first.
	patterns map[string][]*fact
	ways     *solver
	prints   map[*parse.ListNode][]string
	effects  map[string]effects
	// used and lost are those of all entries together.
	used []model.Path
	lost bool
}

type effects struct {
	reads     []model.Path
	all, open bool
}

// Run surveys the templates. It leaves the trees as they are.
func Run(source Source) *Result {
	w := newWalker(source)
	r := w.skim()
	r.solveAll()
	r.Helpers = append(r.Helpers, w.listDictHelpers()...)
	return r
}

// Skim is like [Run], but works out a way only when it is asked for, and gives the inputs none.
// The ways are often most of the work. It leaves out the helpers that take a dict.
func Skim(source Source) *Result { return newWalker(source).skim() }

func (w *walker) skim() *Result {
	calls := make([]*call, len(w.Entries))
	for i, entry := range w.Entries {
		calls[i] = w.enter(entry)
	}
	result := &Result{
		Helpers:  w.listHelpers(w.helpers),
		defaults: w.Defaults,
		charts:   w.charts,
		facts:    w.facts,
		ways:     &solver{logic: w.logic, branches: w.branches, solved: map[*parse.ListNode][][]model.Condition{}},
		prints:   make(map[*parse.ListNode][]string, len(w.branches)),
		patterns: map[string][]*fact{},
		effects:  make(map[string]effects, len(calls)),
	}
	for body, branch := range w.branches {
		result.prints[body] = slices.Sorted(maps.Keys(branch.prints))
	}
	for _, name := range slices.Sorted(maps.Keys(w.facts)) {
		f := w.facts[name]
		if at := slices.IndexFunc(f.path, model.Step.Wildcard); at >= 0 {
			stem := f.path[:at].String()
			result.patterns[stem] = append(result.patterns[stem], f)
		}
	}
	for i, entry := range w.Entries {
		result.effects[entry.Name] = w.effectsOf(calls[i])
		result.lost = result.lost || result.effects[entry.Name].all || result.effects[entry.Name].open
	}
	if !result.lost {
		w.addGlobals(w.used)
		result.used = outermost(w.used)
	}
	return result
}

// Prints returns the inputs that the body of a branch prints, or assigns to a variable.
func (r *Result) Prints(body *parse.ListNode) []string { return r.prints[body] }

// Reads returns the inputs on which an entry's output depends: a change counts
// if it lies at, above or below one of the prefixes. They hold no wildcards.
// If all is true, every change counts.
//
// Of the text that goes through tpl, the survey knows only the defaults. While
// any changed input holds "{{", in a key or a value, or if the entry [Result.IsOpen],
// callers must find out for themselves what such text reads. What one entry writes into
// the inputs for the others is not counted either.
func (r *Result) Reads(entry string) (prefixes []model.Path, all bool) {
	e, ok := r.effects[entry]
	return e.reads, e.all || !ok
}

// IsOpen reports whether an entry may hand code to tpl that the survey has not seen, such as a file's.
func (r *Result) IsOpen(entry string) bool {
	e, ok := r.effects[entry]
	return e.open || !ok
}

// effectsOf sums up a call and all the calls below it.
func (w *walker) effectsOf(top *call) effects {
	var sum effects
	reads := map[string]model.Path{}
	seen := map[*call]bool{top: true}
	for queue := []*call{top}; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		sum.all, sum.open = sum.all || c.lost, sum.open || c.open
		maps.Copy(reads, c.reads)
		for _, callee := range c.callees {
			if !seen[callee] {
				seen[callee] = true
				queue = append(queue, callee)
			}
		}
	}
	if _, whole := reads[""]; whole || sum.all {
		return effects{all: true, open: true}
	}
	w.addGlobals(reads)
	sum.reads = outermost(reads)
	return sum
}

// addGlobals accounts for Helm's copying of globals into each subchart.
func (w *walker) addGlobals(reads map[string]model.Path) {
	global := model.Path{}.Key("global")
	for _, path := range slices.Collect(maps.Values(reads)) {
		for _, chart := range w.charts {
			if len(chart) > 0 && chart.HasPrefix(path) {
				reads[global.String()] = global
			}
		}
	}
	for _, path := range slices.Collect(maps.Values(reads)) {
		if path.HasPrefix(global) {
			for _, chart := range w.charts {
				below := slices.Concat(chart, path)
				reads[below.String()] = below
			}
		}
	}
}

// outermost drops the paths that others make needless.
func outermost(paths map[string]model.Path) []model.Path {
	var kept []model.Path
	parents := map[string]bool{}
	for _, path := range paths {
		if isShallow(path) {
			path = path[:len(path)-1]
		}
		for n := 1; n < len(path); n++ {
			parents[path[:n].String()] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		path := paths[name]
		needless := isShallow(path) && parents[path[:len(path)-1].String()]
		for n := 1; n < len(path) && !needless; n++ {
			_, needless = paths[path[:n].String()]
		}
		if !needless {
			kept = append(kept, path)
		}
	}
	return kept
}

// shallow returns a prefix that only a change at or above path touches.
func shallow(path model.Path) model.Path { return path.Key("") }

func isShallow(path model.Path) bool {
	key, ok := path[len(path)-1].Key()
	return ok && key == ""
}
