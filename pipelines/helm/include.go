package helm

import (
	"fmt"
	"io"
	"strings"
	"text/template"
	"unsafe"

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

// An inclusion is a helper called with a chart's whole scope. Within one render
// it gives the same text each time, as the labels of every object do.
type inclusion struct {
	name  string
	scope unsafe.Pointer
}

type included struct {
	text    string
	covered []int
}

func (w *worker) include(name string, data any) (string, error) {
	if w.perFile[name] {
		w.effects++
	}
	scope, _ := asMap(data)
	if w.tracing || w.perFile[name] || identity(scope) != identity(w.scopes[w.file.part.id]) {
		printed, err := w.capture(name, data)
		return printed.Text, err
	}
	key := inclusion{name, identity(scope)}
	result, ok := w.included[key]
	if !ok {
		before, effects := w.run.Covered(), w.effects
		printed, err := w.capture(name, data)
		if err != nil {
			return "", err
		}
		result = included{printed.Text, w.run.Covered()}
		w.run.Cover(before)
		if w.effects == effects {
			w.included[key] = result
		}
	}
	w.run.Cover(result.covered)
	return result.text, nil
}

func (w *worker) tpl(text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return withoutNoValue(text), nil
	}
	w.ranCode = true
	w.effects++
	if strings.Contains(text, "define") || strings.Contains(text, "block") {
		// What the text defines is seen by it alone.
		outer, kept := w.set, w.included
		defer func() { w.set, w.included = outer, kept; clear(kept) }()
		w.set, w.included = newTemplateSet(template.Must(outer.Clone())), map[inclusion]included{}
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
	printed, err := w.nested(func(out io.Writer) error { return t.Execute(out, data) })
	if err != nil {
		return "", fmt.Errorf("in the text %q: %w", text, err)
	}
	return withoutNoValue(printed.Text), nil
}
