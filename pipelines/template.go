package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// Template returns the pipeline of a Go template. The data is a struct or a map
// with string keys; it holds the defaults, and is never changed.
//
// Inputs go by their Go names: Namespace, Labels.build, Ports[0].Name. A value
// that does not fit its Go type is refused. The struct tag fuzz:"namespace"
// declares the domain of a field, or of its items, and fuzz:"-" hides a field.
func Template(text string, data any, options ...Option) Pipeline {
	s := settingsOf(options)
	s.name = cmp.Or(s.name, "template")
	return templatePipeline(sync.OnceValues(func() (*templates, error) {
		return loadTemplates([]templateFile{{name: s.name, text: text}}, []string{s.name}, data, s)
	}))
}

type templatePipeline func() (*templates, error)

func (load templatePipeline) Describe() (*Description, error) {
	t, err := load()
	if err != nil {
		return nil, err
	}
	return t.description, nil
}

func (load templatePipeline) Render(ctx context.Context, req Request) (*Output, error) {
	t, err := load()
	if err != nil {
		return nil, err
	}
	return t.render(ctx, req)
}

type templates struct {
	description *Description
	data        *godata.Data
	// entries are the templates whose output is manifests.
	entries []string
	counted *engine
	exact   func() (*engine, error)
}

func loadTemplates(files []templateFile, entries []string, defaults any, s settings) (*templates, error) {
	if defaults == nil {
		defaults = map[string]any{}
	}
	data, err := godata.New(defaults)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	counted, err := newEngine(files, s)
	if err != nil {
		return nil, err
	}

	source := survey.Source{Trees: counted.trees, Defaults: data.Document}
	for _, name := range entries {
		source.Entries = append(source.Entries, survey.Entry{Name: name})
	}
	surveyed := survey.Run(source)
	description := &Description{Kind: "template", Name: s.name, Inputs: data.Settable(surveyed.Inputs(data.Inputs)), Data: data}

	if s.sprig && slices.ContainsFunc(files, func(f templateFile) bool { return survey.WalksMaps(f.text) }) {
		description.Repeats = quickRepeats
	}

	counted.program = instrument.New(sourcesOf(counted, files, s))
	for i, branch := range counted.program.Branches {
		branch.Ways, branch.Prints = surveyed.Ways(counted.program.Bodies[i]), surveyed.Prints(counted.program.Bodies[i])
		description.Branches = append(description.Branches, branch)
	}
	exact := sync.OnceValues(func() (*engine, error) {
		plain, err := newEngine(files, s)
		// Even the plain engine must end.
		for _, tree := range plain.trees {
			instrument.Bound(tree)
		}
		plain.program = instrument.New(nil)
		return plain, err
	})
	return &templates{description: description, data: data, entries: entries, counted: counted, exact: exact}, nil
}

func sourcesOf(e *engine, files []templateFile, s settings) []instrument.Source {
	texts := map[string]string{}
	for _, file := range files {
		texts[file.name] = file.text
	}
	var sources []instrument.Source
	for _, name := range slices.Sorted(maps.Keys(e.trees)) {
		tree := e.trees[name]
		sources = append(sources, instrument.Source{Tree: tree, File: tree.ParseName, Text: texts[tree.ParseName], Left: s.left, Right: s.right})
	}
	return sources
}

func (t *templates) render(ctx context.Context, req Request) (*Output, error) {
	data, err := dataWith(t.data, req.Values)
	if req.Loose && errors.Is(err, ErrRefused) {
		data, err = looseDataWith(t.data, req.Values)
	}
	if err != nil {
		return nil, err
	}
	e := t.counted
	if req.Exact {
		if e, err = t.exact(); err != nil {
			return nil, err
		}
	}
	x := e.executors.Get().(*executor)
	defer e.executors.Put(x)
	x.run = e.program.Start(ctx, instrument.Options{Timeout: userfile.RenderTimeout, MaxOutput: userfile.MaxOutput, Trace: req.Trace})

	output := &Output{}
	for _, name := range t.entries {
		printed, err := x.print(name, data)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, ErrRefused):
			return nil, err
		case errors.Is(err, instrument.ErrLimit):
			return nil, overLimit(req, fmt.Errorf("%s: %w", name, err))
		default:
			return nil, renderError(name, err)
		}
		file := File{Name: name, Text: printed.Text}
		if req.Trace && !req.Exact {
			file.Locate = printed.Locate
		}
		output.Files = append(output.Files, file)
	}
	output.Covered = x.run.Covered()
	return output, nil
}

var errorPlace = regexp.MustCompile(`template: ?([^\n]+?):(\d+):\d+: `)

// renderError places a failure at the innermost template that the message names.
func renderError(entry string, err error) *Error {
	failure := &Error{Stage: StageRender, File: entry, Err: err}
	for _, place := range errorPlace.FindAllStringSubmatch(err.Error(), -1) {
		failure.File = place[1]
		failure.Line, _ = strconv.Atoi(place[2])
	}
	return failure
}

// Advise says how a fault is usually mended here.
func (templatePipeline) Advise(cause, source string) string { return advice.Sprig(cause, source) }
