package survey

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxSteps bounds the work on one entry. Beyond it, calls are not followed.
const maxSteps = 200_000

// A walker runs templates on symbols.
type walker struct {
	// Each sort of traversal keeps its own count.
	absorbing, printing, selecting, listing, testing traversal

	Source
	logic    *logic
	facts    map[string]*fact
	branches map[*parse.ListNode]*branch
	// charts holds the path of each chart's values.
	charts  []model.Path
	dots    map[string]value
	calls   map[callKey]*call
	parsed  map[string]*parse.Tree
	places  map[*parse.Tree]map[parse.Node]place
	numbers map[any]int
	// used holds all that is read, but for the truth of maps with defaults.
	used map[string]model.Path

	frame                    *frame
	steps, clock, dotChanges int
	helpers, dictHelpers     map[helperKey]*call
}

type branch struct {
	reach   []*formula
	refusal *Refusal
	// prints holds the inputs whose text passes through the body.
	prints map[string]bool
}

// A frame is the state of one running template.
type frame struct {
	*call
	caller    *frame
	tree      *parse.Tree
	variables []variable
	// path holds the conditions of the enclosing branches, and here their conjunction.
	path []*formula
	here *formula
	body *branch
	// loopStart is the first age of a record that the innermost running loop has made, or zero outside any.
	loopStart int
	born      int
}

type variable struct {
	name  string
	value value
	// depth is the number of branches around the declaration.
	depth int
}

func newWalker(source Source) *walker {
	w := &walker{
		helpers:     map[helperKey]*call{},
		dictHelpers: map[helperKey]*call{},
		Source:      source,
		logic:       &logic{defaults: source.Defaults, known: map[model.Condition]*formula{}},
		facts:       map[string]*fact{},
		branches:    map[*parse.ListNode]*branch{},
		dots:        map[string]value{},
		calls:       map[callKey]*call{},
		parsed:      map[string]*parse.Tree{},
		places:      map[*parse.Tree]map[parse.Node]place{},
		numbers:     map[any]int{},
		used:        map[string]model.Path{},
	}
	w.findCharts()
	return w
}

// start returns a call that no other makes, and that has all its steps left.
func (w *walker) start() *call {
	top := newCall(always)
	w.frame, w.steps = &frame{call: top, here: always}, 0
	return top
}

// enter runs an entry, and notes what it prints.
func (w *walker) enter(entry Entry) *call {
	top := w.start()
	output := w.include(constantOf(entry.Name), w.dotOf(entry))
	for _, s := range w.derive("", output).sources {
		w.notePrinted(s)
	}
	return top
}

// list runs a list of nodes, and returns the text that it prints.
func (w *walker) list(dot value, nodes *parse.ListNode) value {
	var pieces []value
	for _, node := range nodes.Nodes {
		w.steps++
		switch node := node.(type) {
		case *parse.TextNode:
			if text := strings.TrimSpace(string(node.Text)); text != "" {
				pieces = append(pieces, constantOf(text))
			}
		case *parse.ActionNode:
			if v := w.pipeline(dot, node.Pipe); len(node.Pipe.Decl) == 0 {
				pieces = append(pieces, w.print(node, v))
			}
		case *parse.TemplateNode:
			pieces = append(pieces, w.print(node, w.include(constantOf(node.Name), w.pipeline(dot, node.Pipe))))
		case *parse.IfNode:
			pieces = append(pieces, w.choice(dot, &node.BranchNode))
		case *parse.WithNode:
			pieces = append(pieces, w.choice(dot, &node.BranchNode))
		case *parse.RangeNode:
			pieces = append(pieces, w.loop(dot, node))
		}
	}
	return w.concat(slices.DeleteFunc(pieces, isBlank))
}

func isBlank(v value) bool {
	return !slices.ContainsFunc(v.terms, func(t term) bool { return t.kind != constant || t.constant != "" })
}

// concat returns the text that consists of the pieces.
func (w *walker) concat(pieces []value) value {
	switch len(pieces) {
	case 0:
		return constantOf("")
	case 1:
		return pieces[0]
	}
	whole := w.derive("text", pieces...)
	truths := make([]*formula, len(pieces))
	for i, piece := range pieces {
		truths[i] = w.truthy(piece)
	}
	whole.truth = or(truths...)
	whole.prefix, _ = pieces[0].text()
	whole.suffix, _ = pieces[len(pieces)-1].text()
	// A helper often prints "true" in each of several branches.
	if len(pieces) <= maxTerms/4 {
		whole.inner = new(w.union(pieces...))
	}
	return single(whole)
}

// choice runs an if or a with.
func (w *walker) choice(dot value, node *parse.BranchNode) value {
	defer w.leaveScope(len(w.frame.variables))
	subject := w.pipeline(dot, node.Pipe)
	holds := w.decide(subject)
	inner := dot
	if node.NodeType == parse.NodeWith {
		inner = subject
	}
	return w.union(w.branch(inner, node.List, holds), w.branch(dot, node.ElseList, not(holds)))
}

// loop runs a range: once for each item that a template spelled out, and once
// for all the items of an input.
func (w *walker) loop(dot value, node *parse.RangeNode) value {
	defer w.leaveScope(len(w.frame.variables))
	collection := w.commands(dot, node.Pipe)
	for _, t := range collection.terms {
		if t.kind == input {
			f := w.fact(t.path)
			f.uses |= model.Ranged
			f.outputs = w.visit(f.outputs, node, t.when)
		}
	}
	var pieces []value
	outerStart := w.frame.loopStart
	w.frame.loopStart = w.clock + 1
	for _, e := range w.entries(collection) {
		scope := len(w.frame.variables)
		for i, name := range node.Pipe.Decl {
			v := e.item
			if i < len(node.Pipe.Decl)-1 {
				v = e.key
			}
			w.bind(name.Ident[0], v, node.Pipe.IsAssign)
		}
		pieces = append(pieces, w.union(w.branch(e.item, node.List, e.when), constantOf("").given(not(e.when))))
		w.leaveScope(scope)
	}
	w.frame.loopStart = outerStart
	if node.ElseList != nil {
		pieces = append(pieces, w.branch(dot, node.ElseList, not(w.truthy(collection))))
	}
	return w.concat(slices.DeleteFunc(pieces, isBlank))
}

// An entry is a key and an item of a collection.
type entry struct {
	key, item value
	when      *formula
}

// entries returns at least one entry, so that no loop's body goes unseen.
func (w *walker) entries(collection value) []entry {
	var spelled []entry
	var keys, items []value
	var filled []*formula
	visits := map[*record]int{}
	var add func(v value, when *formula)
	add = func(v value, when *formula) {
		for _, t := range v.terms {
			when, r := and(when, t.when), t.record
			if r == nil {
				key := single(w.derive("a key", single(t)))
				if t.kind == input {
					key = single(term{kind: keyOf, path: t.path})
				}
				keys, items = append(keys, key.given(when)), append(items, w.anyItem(single(t)).given(when))
				filled = append(filled, and(when, w.truthy(single(t))))
				continue
			}
			if visits[r]++; visits[r] > maxVisits {
				continue
			}
			// The last way stands for all the others.
			if visits[r] == maxVisits {
				when = always
			}
			for _, key := range slices.Sorted(maps.Keys(r.fields)) {
				spelled = append(spelled, entry{constantOf(key), r.fields[key], and(when, exists(r.fields[key]))})
			}
			for i, item := range r.items {
				spelled = append(spelled, entry{constantOf(int64(i)), item, when})
			}
			if len(r.rest.terms) > 0 {
				keys, items = append(keys, single(w.derive("a key"))), append(items, r.rest.given(when))
				filled = append(filled, and(when, exists(r.rest)))
			}
			add(r.bases, when)
		}
	}
	add(collection, always)
	if len(spelled) > maxTerms || w.steps > maxSteps {
		for _, e := range spelled {
			keys, items, filled = append(keys, e.key), append(items, e.item), append(filled, e.when)
		}
		spelled = nil
	}
	if len(items) > 0 || len(spelled) == 0 {
		spelled = append(spelled, entry{w.union(keys...), w.union(items...), or(filled...)})
	}
	return spelled
}

func exists(v value) *formula { return some(v, func(term) *formula { return always }) }

// branch runs a body, which may be nil, under a condition.
func (w *walker) branch(dot value, body *parse.ListNode, when *formula) value {
	if body == nil {
		return constantOf("").given(when)
	}
	f := w.frame
	if w.branches[body] == nil {
		w.branches[body] = &branch{prints: map[string]bool{}}
	}
	outerBody, outer, scope := f.body, f.here, len(f.variables)
	f.body, f.here, f.path = w.branches[body], and(outer, when), append(f.path, when)
	f.body.reach = append(f.body.reach, and(f.reach, f.here))
	output := w.list(dot, body)
	f.body, f.here, f.path = outerBody, outer, f.path[:len(f.path)-1]
	w.leaveScope(scope)
	return output.given(when)
}

func (w *walker) leaveScope(size int) { w.frame.variables = w.frame.variables[:size] }

func (w *walker) variable(name string) *variable {
	for i, v := range slices.Backward(w.frame.variables) {
		if v.name == name {
			return &w.frame.variables[i]
		}
	}
	return &variable{}
}

// bind declares a variable, or assigns to one.
func (w *walker) bind(name string, v value, assign bool) {
	f := w.frame
	if !assign {
		f.variables = append(f.variables, variable{name, v, len(f.path)})
		return
	}
	w.passThrough(v)
	if f.loopStart > 0 {
		// The body runs once here, so what a later round does with v goes unseen.
		w.derive("", v)
	}
	old := w.variable(name)
	if old.depth == len(f.path) {
		old.value = v
		return
	}
	when := and(f.path[old.depth:]...)
	old.value = w.union(v.given(when), old.value.given(not(when)))
}

// passThrough notes that the running branch has a say in how a value's inputs are written.
func (w *walker) passThrough(v value) {
	body := w.frame.body
	if body == nil {
		return
	}
	for _, t := range v.terms {
		if t.kind == input {
			body.prints[t.path.String()] = true
		}
		for _, s := range t.sources {
			body.prints[s.name] = true
		}
	}
}

// print returns the text that an action prints, with its place in the YAML.
func (w *walker) print(node parse.Node, v value) value {
	tree := w.frame.tree
	if w.places[tree] == nil {
		w.places[tree] = placesIn(tree)
	}
	at := w.places[tree][node]
	w.passThrough(v)
	return w.each(v, func(t term) value {
		if t.kind == constant || t.kind == boolean {
			return single(t)
		}
		text := w.derive("text", single(t))
		for i := range text.sources {
			s := &text.sources[i]
			if !s.printed {
				f := w.fact(s.path)
				f.outputs, s.printed = w.visit(f.outputs, node, t.when), true
			}
			at.surround(s)
		}
		text.truth = w.truthy(single(t))
		text.prefix, text.suffix, text.inner = t.prefix, t.suffix, t.inner
		if t.kind != derived {
			t.stringified = true
			text.inner = new(single(t))
		}
		return single(text)
	})
}
