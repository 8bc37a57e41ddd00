package survey

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxRecursion is how often a template may be on the stack.
const maxRecursion = 2

// A call is what one template does with one argument.
type call struct {
	// reach grows by one part for each place that makes the call.
	reach   *formula
	output  value
	reads   map[string]model.Path
	callees []*call
	// refusal is set if it calls fail outside any branch.
	refusal *Refusal
	// lost is true if it runs a template that the survey cannot see.
	lost bool
	// open is true if it runs text that is no template of the source, or calls one that the source lacks.
	open bool
	// writes is true if it changes a dict of its caller's.
	writes  bool
	running bool
}

type callKey struct {
	tree     *parse.Tree
	argument [sha256.Size]byte
}

func newCall(reach *formula) *call { return &call{reach: reach, reads: map[string]model.Path{}} }

// include runs every template that a name may stand for.
func (w *walker) include(name, arg value) value {
	w.derive("", name)
	return w.each(name, func(t term) value {
		if text, ok := t.constant.(string); ok {
			return w.run(w.Trees[text], arg)
		}
		var outputs []value
		if t.prefix+t.suffix == "" {
			return w.lose(arg)
		}
		for _, name := range slices.Sorted(maps.Keys(w.Trees)) {
			if rest, ok := strings.CutPrefix(name, t.prefix); ok && strings.HasSuffix(rest, t.suffix) {
				outputs = append(outputs, w.run(w.Trees[name], arg))
			}
		}
		return w.union(outputs...)
	})
}

// lose notes that a template runs which may do anything with its argument.
func (w *walker) lose(arg value) value {
	result := w.derive(madeAtRunTime, arg)
	w.frame.lost = true
	return single(term{kind: derived, reason: result.reason, foreign: true})
}

// leaveOpen notes that code runs which only the engine gets to see.
func (w *walker) leaveOpen() value {
	w.frame.open = true
	return single(term{kind: derived, reason: madeAtRunTime, foreign: true})
}

const madeAtRunTime Unknown = "a template that is made at run time"

// run runs a template, unless it has run with the same argument before.
func (w *walker) run(tree *parse.Tree, arg value) value {
	if tree == nil || tree.Root == nil {
		return w.leaveOpen()
	}
	key, caller := callKey{tree, w.fingerprint(arg)}, w.frame
	c := w.calls[key]
	if c == nil || c.writes && !c.running {
		if w.steps > maxSteps {
			return w.lose(arg)
		}
		if caller.depthOf(tree) >= maxRecursion {
			return single(w.derive("recursion", arg))
		}
		c = newCall(&formula{op: opOr})
		w.calls[key] = c
		w.frame = &frame{
			call: c, caller: caller, tree: tree, here: always, born: w.clock, loopStart: caller.loopStart,
			variables: []variable{{name: "$", value: arg}},
		}
		c.running = true
		c.output = w.list(arg, tree.Root)
		c.running = false
		w.frame = caller
	}
	caller.callees = append(caller.callees, c)
	w.noteHelper(caller, tree, arg, c)
	if c.running {
		return single(w.derive("recursion", arg))
	}
	c.reach.parts = append(c.reach.parts, and(caller.reach, caller.here))
	if c.refusal != nil {
		w.refuse(*c.refusal)
	}
	return c.output
}

func (f *frame) depthOf(tree *parse.Tree) (n int) {
	for ; f != nil; f = f.caller {
		if f.tree == tree {
			n++
		}
	}
	return n
}

// refuse notes that the running branch calls fail.
func (w *walker) refuse(message Refusal) {
	if f := w.frame; f.body != nil {
		f.body.refusal = &message
	} else {
		f.refusal = &message
	}
}

// tpl runs the templates that the text holds with the defaults.
func (w *walker) tpl(text, arg value) value {
	return w.each(text, func(t term) value {
		if literal, ok := t.constant.(string); ok {
			return w.runText(literal, arg)
		}
		whole := w.derive("tpl", single(t))
		if whole.foreign {
			w.leaveOpen()
		}
		outputs := []value{single(t)}
		for _, s := range whole.sources {
			w.fact(s.path).uses |= model.Templated
			for _, preset := range matches(w.Defaults, s.path) {
				for _, literal := range templatesIn(preset) {
					outputs = append(outputs, w.runText(literal, arg))
				}
			}
		}
		if len(outputs) > 1 {
			filled := w.derive("tpl", outputs...)
			filled.truth, filled.inner = w.truthy(single(t)), t.inner
			return single(filled)
		}
		if t.kind == input {
			t.use |= model.Templated
			t.converted = true
		}
		return single(t)
	})
}

func (w *walker) runText(text string, arg value) value {
	if !strings.Contains(text, "{{") {
		return constantOf(text)
	}
	tree, ok := w.parsed[text]
	if !ok {
		tree = parse.New("tpl")
		tree.Mode = parse.SkipFuncCheck
		defined := map[string]*parse.Tree{}
		if _, err := tree.Parse(text, "", "", defined); err != nil || len(defined) > 1 {
			tree = nil
		}
		w.parsed[text] = tree
	}
	return w.run(tree, arg)
}

// templatesIn returns the keys and strings of a document that hold template syntax.
func templatesIn(document any) []string {
	var found []string
	model.Walk(document, func(path model.Path, leaf any) {
		for _, step := range path {
			if key, _ := step.Key(); strings.Contains(key, "{{") {
				found = append(found, key)
			}
		}
		if text, _ := leaf.(string); strings.Contains(text, "{{") {
			found = append(found, text)
		}
	})
	return found
}
