package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A worker does one render at a time. It owns its layouts, so templates may
// change their values in place; the changes are undone afterwards.
type worker struct {
	*target
	layouts  *memo.Cache[uint64, *layout]
	sets     *memo.Cache[uint64, *templateSet]
	sections *memo.Cache[uint64, *section]
	laid     *memo.Cache[laidKey, *laidSection]

	pass
}

// A pass is the state of one render.
type pass struct {
	current *release
	run     *instrument.Run
	set     *templateSet
	scopes  map[string]common.Values
	file    *file
	changes
	// tracing turns off everything that skips work.
	tracing bool
	// unsure is set once a template has changed something that keys do not follow.
	unsure bool
	// aliased is set once a template has put a map into the values, where it may now lie twice.
	aliased bool
	// ranCode is set if the file has run code from a value.
	ranCode bool
	// historic is set if the file has called lookup or a random function.
	historic bool
	// walked is set once a template has listed a map of several entries, whose order Helm leaves to chance.
	walked bool
	// effects counts the calls that keep an include from being reused.
	effects  int
	draws    uint64
	depth    int
	included map[inclusion]included
	undo     []write
}

// A rendered is one file's output, with what else running the file does.
type rendered struct {
	text    string
	covered []int
	patches []patch
	// historic output holds only for a release without a history.
	historic bool
	walked   bool
}

func (t *target) withWorker(do func(*worker) error) error {
	t.mu.Lock()
	var w *worker
	if last := len(t.workers) - 1; last >= 0 {
		w, t.workers = t.workers[last], t.workers[:last]
	}
	t.mu.Unlock()
	if w == nil {
		w = &worker{
			target:   t,
			layouts:  memo.New[uint64, *layout](32 * memo.EntrySize),
			sets:     memo.New[uint64, *templateSet](16 * memo.EntrySize),
			sections: memo.New[uint64, *section](sectionBudget),
			laid:     memo.New[laidKey, *laidSection](sectionBudget),
		}
	}
	err := do(w)
	w.rollBack()
	w.pass = pass{}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.workers = append(t.workers, w)
	return err
}

func (t *target) renderFast(ctx context.Context, r *release) (output *pipelines.Output, err error) {
	err = t.withWorker(func(w *worker) error {
		l, err := w.begin(ctx, r)
		if err != nil {
			return err
		}
		output = t.newOutput(r, l.has)
		output.Ordered = !r.isolated
		covered := make([]bool, len(t.program.Branches))
		for i, f := range t.files {
			if !f.runs || !l.has(f.part) {
				continue
			}
			result, err := w.render(i)
			if err != nil {
				return err
			}
			if f.slot >= 0 {
				output.Files[f.slot].Text = result.text
			}
			output.Rewrites = output.Rewrites || len(result.patches) > 0 || w.unsure
			output.Ordered = output.Ordered && !result.walked
			for _, branch := range result.covered {
				covered[branch] = true
			}
		}
		output.Covered = make([]int, 0, len(covered)/2)
		for branch, ran := range covered {
			if ran {
				output.Covered = append(output.Covered, branch)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return output, nil
}

// begin works out the values of a release, and checks them.
func (w *worker) begin(ctx context.Context, r *release) (*layout, error) {
	l, values, err := w.assemble(r)
	if err != nil {
		return nil, err
	}
	if r.capabilities == nil {
		r.capabilities = w.capabilities(r, l.has)
	}
	w.current = r
	w.set, w.scopes, w.included = w.templates(l), l.scopes(w.parts[0].id, r, values), map[inclusion]included{}
	w.run = w.program.Start(ctx, instrument.Options{Timeout: userfile.RenderTimeout, MaxOutput: userfile.MaxOutput, Trace: w.tracing})
	return l, nil
}

// render returns the output of the i-th file, from the memo if it can.
func (w *worker) render(i int) (*rendered, error) {
	if w.current.isolated {
		printed, err := w.execute(w.files[i])
		w.rollBack()
		w.undo = nil
		clear(w.included)
		return &rendered{text: manifest(withoutNoValue(printed.Text)), covered: w.run.Covered()}, err
	}
	if w.file = w.files[i]; !w.unsure {
		if result, ok := w.memo.Get(w.keys[i]); ok && (!result.historic || !w.current.hasHistory()) {
			w.replay(result.patches)
			return result, nil
		}
	}
	key, writes := w.keys[i], len(w.undo)
	printed, err := w.execute(w.file)
	if err != nil {
		return nil, err
	}
	result := &rendered{text: manifest(withoutNoValue(printed.Text)), covered: w.run.Covered(), historic: w.historic, walked: w.walked}
	var replayable bool
	result.patches, replayable = w.patchesSince(writes)
	if replayable && !w.unsure && (!w.newCode || !w.ranCode) && (!w.historic || !w.current.hasHistory()) {
		w.memo.Put(key, result, len(result.text)+8*len(result.covered))
	}
	return result, nil
}

func (w *worker) execute(f *file) (printed instrument.Printed, err error) {
	// text/template passes on a runtime error, which Helm reports as the template's.
	defer func() {
		if cause := recover(); cause != nil {
			err = &pipelines.Error{Stage: pipelines.StageRender, File: f.name, Err: fmt.Errorf("%v", cause)}
		}
	}()
	w.file, w.draws, w.ranCode, w.historic = f, 0, false, false
	scope := w.scopes[f.part.id]
	scope["Template"] = common.Values{"Name": f.id, "BasePath": f.part.id + "/templates"}
	if printed, err = w.capture(f.id, scope); err == nil {
		return printed, nil
	}
	if errors.Is(err, instrument.ErrLimit) {
		return printed, pipelines.Refuse("%s: %w", f.name, instrument.LimitIn(err))
	}
	err = w.explain(err)
	if failure := (*pipelines.Error)(nil); errors.As(err, &failure) && failure.File == "" {
		failure.File = f.name
	}
	return printed, err
}

// withoutNoValue removes what Helm removes, even from a user's text.
func withoutNoValue(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

// addLocators sets each file's Locate. The traced render waits for the first call.
func (t *target) addLocators(output *pipelines.Output, r *release) {
	traces := sync.OnceValue(func() map[*file]instrument.Printed {
		traces := map[*file]instrument.Printed{}
		// The same release has rendered once. If it fails now, the places are unknown.
		_ = t.withWorker(func(w *worker) error {
			w.tracing = true
			l, err := w.begin(context.Background(), r)
			for _, f := range t.files {
				if err == nil && f.runs && l.has(f.part) {
					traces[f], err = w.execute(f)
				}
			}
			return err
		})
		return traces
	})
	for i, f := range t.outputs {
		output.Files[i].Locate = func(line int, part string) []model.Origin {
			if f.trees != nil {
				return traces()[f].Locate(line, part)
			}
			if lines := strings.Split(f.text, "\n"); line >= 1 && line <= len(lines) {
				return []model.Origin{{File: f.name, Line: line, Text: strings.TrimSuffix(lines[line-1], "\r")}}
			}
			return nil
		}
	}
}

// funcs returns the template functions that need the worker's state.
func (w *worker) funcs() map[string]any {
	funcs := map[string]any{"include": w.include, "tpl": w.tpl, "lookup": w.lookup}
	funcs["keys"] = func(dicts ...map[string]any) []string { return noteWalk(w, sortedKeys(dicts...)) }
	funcs["values"] = func(dict map[string]any) []any { return noteWalk(w, sortedValues(dict)) }
	maps.Copy(funcs, w.keyFuncs())
	maps.Copy(funcs, w.randomFuncs())
	maps.Copy(funcs, w.writingFuncs())
	return funcs
}

func noteWalk[T any](w *worker, entries []T) []T {
	w.walked = w.walked || len(entries) > 1
	return entries
}
