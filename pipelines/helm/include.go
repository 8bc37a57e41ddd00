package helm

import (
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

// A templateSet holds the templates of the enabled parts, bound to one worker.
type templateSet struct {
	*template.Template
	// parsed holds the texts that went through tpl.
	parsed *memo.Cache[string, *template.Template]
}

// maxNesting is the depth at which Helm gives up on an include.
const maxNesting = 1000

func newTemplateSet(t *template.Template) *templateSet {
	return &templateSet{t.Option("missingkey=zero"), memo.New[string, *template.Template](2 << 20)}
}

func (w *worker) templates(l *layout) *templateSet {
	set, ok := w.sets.Get(l.key)
	if !ok {
		set = newTemplateSet(template.New("gotpl").Funcs(w.functions).Funcs(w.funcs()))
		for name, f := range w.definitions(l.has) {
			template.Must(set.AddParseTree(name, f.trees[name]))
		}
		w.sets.Put(l.key, set, 0)
	}
	return set
}

func (w *worker) capture(name string, data any) (instrument.Printed, error) {
	return w.nested(func(out io.Writer) error { return w.set.ExecuteTemplate(out, name, data) })
}

func (w *worker) nested(execute func(io.Writer) error) (instrument.Printed, error) {
	if w.depth > maxNesting {
		return instrument.Printed{}, fmt.Errorf("%w: templates are nested more than %d deep", instrument.ErrLimit, maxNesting)
	}
	w.depth++
	defer func() { w.depth-- }()
	return w.run.Capture(execute)
}

func (w *worker) include(name string, data any) (string, error) {
	if w.perFile[name] {
		w.effects++
	}
	result, err := w.callHelper(name, data)
	if err != nil {
		return "", err
	}
	w.run.Cover(result.covered)
	w.provisos = append(w.provisos, result.provisos...)
	return result.text, nil
}

func (w *worker) callHelper(name string, data any) (*rendered, error) {
	switch {
	case w.tracing || w.perFile[name]:
	case w.isScope(data):
		return w.runHelper(helper{name: name, part: w.file.part}, data)
	default:
		if key, ok := w.callKey(name, data); ok {
			return w.runCall(key, name, data)
		}
	}
	printed, err := w.capture(name, data)
	return &rendered{text: printed.Text}, err
}

// isScope reports whether a value is the dot of the running file.
func (w *worker) isScope(value any) bool {
	scope, _ := asMap(value)
	return identity(scope) == identity(w.scopes[w.file.part.id])
}

// keysHold reports whether the keys still stand for the values. They learn of a file's writes only at its end.
func (w *worker) keysHold() bool {
	return !w.unsure && !w.redefined && len(w.undo) == w.writesBefore && !w.current.isolated
}

// runApart runs a helper with a record of its own, and reports whether printing was all that it did.
func (w *worker) runApart(name string, data any) (result *rendered, onlyPrints bool, err error) {
	covered, effects, outer := w.run.Covered(), w.effects, w.provisos
	w.provisos = nil
	printed, err := w.capture(name, data)
	result = &rendered{text: printed.Text, covered: w.run.Covered(), provisos: w.provisos}
	w.run.Cover(covered)
	w.provisos = outer
	return result, err == nil && w.effects == effects, err
}

// runHelper reuses the helper's output from earlier in this render, as the labels of every
// object do, or from a render that agrees in all that the helper reads.
func (w *worker) runHelper(h helper, data any) (*rendered, error) {
	if result, ok := w.included[h]; ok {
		return result, nil
	}
	i, keyed := w.helpers[h]
	if keyed = keyed && w.keysHold(); keyed {
		if k, ok := w.memo.Get(w.keys[i]); ok && w.meets(k.provisos) {
			return k.rendered, nil
		}
	}
	result, onlyPrints, err := w.runApart(h.name, data)
	if !onlyPrints {
		return result, err
	}
	w.included[h] = result
	if keyed {
		w.memo.Put(w.keys[i], kept{rendered: result}, result.size())
	}
	return result, nil
}

func (w *worker) tpl(text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return withoutNoValue(text), nil
	}
	w.codeRuns++
	if strings.Contains(text, "Template") || strings.Contains(text, "template") {
		// It may ask which file is running.
		w.effects++
	}
	if strings.Contains(text, "define") || strings.Contains(text, "block") {
		// What the text defines is seen by it alone.
		outer, kept, redefined := w.set, w.included, w.redefined
		defer func() { w.set, w.included, w.redefined = outer, kept, redefined; clear(kept) }()
		w.set, w.included, w.redefined = newTemplateSet(template.Must(outer.Clone())), map[helper]*rendered{}, true
	}
	t, ok := w.set.parsed.Get(text)
	if !ok {
		var err error
		if t, err = w.set.New("gotpl").Parse(text); err != nil {
			return "", fmt.Errorf("cannot parse template %q: %w", text, err)
		}
		instrument.Bound(t.Tree)
		for _, defined := range t.Templates() {
			if defined.Tree != nil && defined.ParseName == "gotpl" && defined.Name() != "gotpl" {
				instrument.Bound(defined.Tree)
			}
		}
		w.set.parsed.Put(text, t, 16*len(text))
	}
	if w.newCode || w.file.open {
		w.provide(t.Tree, data)
	}
	printed, err := w.nested(func(out io.Writer) error { return t.Execute(out, data) })
	if err != nil {
		return "", fmt.Errorf("in the text %q: %w", text, err)
	}
	return withoutNoValue(printed.Text), nil
}
