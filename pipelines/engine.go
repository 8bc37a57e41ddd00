package pipelines

import (
	"errors"
	"fmt"
	htmltemplate "html/template"
	"io"
	"maps"
	"strings"
	"sync"
	texttemplate "text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

// maxIncludeDepth ends a template that includes itself.
const maxIncludeDepth = 200

type templateFile struct{ name, text string }

// An engine is a parsed set of templates, under text/template or html/template.
type engine struct {
	trees   map[string]*parse.Tree
	program *instrument.Program
	// executors holds *executor. There are several only because include must
	// know which render it serves.
	executors sync.Pool
}

// An executor serves one render at a time.
type executor struct {
	execute func(w io.Writer, name string, data any) error
	run     *instrument.Run
	depth   int
}

func newEngine(files []templateFile, s settings) (*engine, error) {
	funcs := map[string]any{}
	if s.sprig {
		funcs = sprigFuncs()
	}
	maps.Copy(funcs, s.funcs)
	e := &engine{trees: map[string]*parse.Tree{}}
	// Funcs panics on a value that is not a function of the right shape.
	return e, godata.Guarded(func() error {
		if s.html {
			return e.parseHTML(files, funcs, s)
		}
		return e.parseText(files, funcs, s)
	})
}

func (e *engine) parseText(files []templateFile, funcs map[string]any, s settings) error {
	set := texttemplate.New("").Delims(s.left, s.right).Funcs(funcs)
	for _, file := range files {
		if _, err := set.New(file.name).Parse(file.text); err != nil {
			return err
		}
	}
	for _, template := range set.Templates() {
		e.trees[template.Name()] = template.Tree
	}
	e.executors.New = func() any {
		x := &executor{execute: set.ExecuteTemplate}
		if s.sprig && s.funcs["include"] == nil {
			x.execute = texttemplate.Must(set.Clone()).Funcs(map[string]any{"include": x.include}).ExecuteTemplate
		}
		return x
	}
	return nil
}

func (e *engine) parseHTML(files []templateFile, funcs map[string]any, s settings) error {
	if s.funcs["include"] == nil {
		// Its output would be escaped twice.
		delete(funcs, "include")
	}
	set := htmltemplate.New("").Delims(s.left, s.right).Funcs(funcs)
	for _, file := range files {
		if _, err := set.New(file.name).Parse(file.text); err != nil {
			return err
		}
	}
	for _, template := range set.Templates() {
		if template.Tree != nil {
			e.trees[template.Name()] = template.Tree
		}
	}
	e.executors.New = func() any { return &executor{execute: set.ExecuteTemplate} }
	return nil
}

func (x *executor) print(name string, data any) (instrument.Printed, error) {
	return x.run.Capture(func(w io.Writer) error {
		return godata.Guarded(func() error { return x.execute(w, name, data) })
	})
}

func (x *executor) include(name string, data any) (string, error) {
	if x.depth >= maxIncludeDepth {
		return "", fmt.Errorf("%w: includes are nested more than %d deep", instrument.ErrLimit, maxIncludeDepth)
	}
	x.depth++
	defer func() { x.depth-- }()
	printed, err := x.print(name, data)
	if x.depth > 1 && errors.Is(err, instrument.ErrLimit) {
		err = instrument.LimitIn(err)
	}
	return printed.Text, err
}

func sprigFuncs() map[string]any {
	funcs := sprig.GenericFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(funcs, name)
	}
	maps.Copy(funcs, instrument.Guard(funcs, userfile.MaxOutput))
	funcs["include"] = new(executor).include
	funcs["fail"] = func(message string) (string, error) { return "", Refuse("%s", message) }
	funcs["required"] = func(message string, value any) (any, error) {
		if value == nil || value == "" {
			return nil, Refuse("%s", message)
		}
		return value, nil
	}
	funcs["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	funcs["fromYaml"] = func(text string) (any, error) {
		value, _, err := decodeYAML(text)
		return value, err
	}
	return funcs
}
