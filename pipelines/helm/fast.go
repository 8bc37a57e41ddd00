package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"
	"unsafe"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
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

	// firstLaid holds the values of the first layout, with which the others share what they can.
	firstLaid           map[string]any
	listing, lastListed []int
	ran                 []bool
	printed, scratch    []byte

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
	// provisos are those of the running file or helper.
	provisos []proviso
	// historic is set if the file has called lookup or a random function.
	historic bool
	// lookedUp is set if that was lookup.
	lookedUp bool
	// lent is set once the file has been lent a document.
	lent bool
	// redefined is set while a text that goes through tpl has templates of its own.
	redefined bool
	// effects counts the calls that keep an include from being reused.
	effects int
	// codeRuns counts the texts that tpl has run.
	codeRuns int
	draws    uint64
	depth    int
	included map[helper]*rendered
	undo     []write
	// writesBefore is the length of undo when the file began, and writes counts those to locals too.
	writesBefore, writes int
	// locals are the maps that the file has made, and that no other can see.
	locals map[unsafe.Pointer]bool
}

// A rendered is a unit's output, with what else running it does.
type rendered struct {
	text string
	// key is that under which a file's output may be reused, or zero.
	key uint64
	// shared lets the next equal output be this text, and no copy of it.
	shared  unique.Handle[string]
	covered []int
	patches []patch
	// historic output holds only for a release without a history.
	historic bool
	provisos []proviso
}

func (r *rendered) size() int { return len(r.text) + 8*len(r.covered) + memo.EntrySize*len(r.provisos) }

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
			ran:      make([]bool, len(t.program.Branches)),
			layouts:  memo.New[uint64, *layout](20 * memo.EntrySize),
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

// renderFast also returns what each of the files has given.
func (t *target) renderFast(ctx context.Context, r *release) (output *pipelines.Output, results []*rendered, err error) {
	err = t.withWorker(func(w *worker) error {
		l, err := w.begin(ctx, r)
		if err != nil {
			return err
		}
		output = t.newOutput(r, l.has)
		clear(w.ran)
		results = make([]*rendered, len(t.files))
		earlier := memo.Earlier[[]*rendered](ctx, t)
		if earlier == nil {
			earlier = make([]*rendered, len(t.files))
		}
		for i, f := range t.files {
			if !f.runs || !l.has(f.part) {
				continue
			}
			result, err := w.render(i, earlier[i])
			if err != nil {
				return err
			}
			if results[i] = result; f.slot >= 0 {
				output.Files[f.slot].Text = result.text
			}
			output.Rewrites = output.Rewrites || len(result.patches) > 0 || w.unsure
			for _, branch := range result.covered {
				w.ran[branch] = true
			}
		}
		output.Covered = w.listed()
		memo.Leave(ctx, t, results)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return output, results, nil
}

// listed returns the branches that ran. Most renders run the same as the last, and share its list.
func (w *worker) listed() []int {
	w.listing = w.listing[:0]
	for branch, ran := range w.ran {
		if ran {
			w.listing = append(w.listing, branch)
		}
	}
	if !slices.Equal(w.listing, w.lastListed) {
		w.lastListed = slices.Clone(w.listing)
	}
	return w.lastListed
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
	w.set, w.scopes, w.included = w.templates(l), l.scopes(w.parts[0].id, r, values), map[helper]*rendered{}
	w.startRun(ctx, false)
	return l, nil
}

func (w *worker) startRun(ctx context.Context, tracing bool) {
	w.tracing = tracing
	options := instrument.Options{Timeout: userfile.RenderTimeout, MaxOutput: userfile.MaxOutput, Trace: tracing}
	if !tracing {
		options.Buffer = &w.printed
	}
	w.run = w.program.Start(ctx, options)
}

// render returns the output of the i-th file, from an earlier one or the memo if it can.
func (w *worker) render(i int, earlier *rendered) (*rendered, error) {
	if w.current.isolated {
		printed, err := w.execute(w.files[i])
		w.rollBack()
		w.undo = nil
		clear(w.included)
		return &rendered{text: manifest(withoutNoValue(printed.Text)), covered: w.run.Covered()}, err
	}
	w.file = w.files[i]
	key := w.keys[i]
	if result := w.reusable(key, earlier); result != nil {
		w.replay(result.patches)
		return result, nil
	}
	printed, err := w.execute(w.file)
	if err != nil {
		return nil, err
	}
	w.scratch = appendManifest(w.scratch[:0], withoutNoValue(printed.Text))
	result := &rendered{covered: w.run.Covered(), historic: w.historic, provisos: w.provisos}
	result.setText(w.scratch)
	var replayable bool
	result.patches, replayable = w.patchesSince(w.writesBefore)
	if replayable && !w.unsure && (!w.historic || !w.current.hasHistory()) {
		result.key = key
		k, size := keep(result, earlier)
		w.memo.Put(key, k, size)
	}
	return result, nil
}

// reusable returns the output that the running file would have, or nil if none is at hand.
func (w *worker) reusable(key uint64, earlier *rendered) *rendered {
	holds := func(r *rendered) bool {
		return r != nil && r.key == key && !w.unsure && (!r.historic || !w.current.hasHistory()) && w.meets(r.provisos)
	}
	if holds(earlier) {
		return earlier
	}
	if k, _ := w.memo.Get(key); holds(k.rendered) {
		return w.restore(k)
	}
	return nil
}

func (w *worker) execute(f *file) (printed instrument.Printed, err error) {
	// text/template passes on a runtime error, which Helm reports as the template's.
	defer func() {
		if cause := recover(); cause != nil {
			err = &pipelines.Error{Stage: pipelines.StageRender, File: f.name, Err: fmt.Errorf("%v", cause)}
		}
	}()
	w.file, w.draws, w.provisos, w.historic, w.lookedUp, w.writesBefore = f, 0, nil, false, false, len(w.undo)
	defer func() { w.locals, w.lent = nil, false }()
	scope := w.scopes[f.part.id]
	scope["Template"] = common.Values{"Name": f.id, "BasePath": f.part.id + "/templates"}
	if printed, err = w.capture(f.id, scope); err == nil {
		return printed, nil
	}
	if errors.Is(err, errLent) {
		w.callInLoans()
		return w.execute(f)
	}
	if errors.Is(err, instrument.ErrLimit) {
		return printed, pipelines.Refuse("%s: %w", f.name, instrument.LimitIn(err))
	}
	err = w.explain(err)
	if failure := (*pipelines.Error)(nil); errors.As(err, &failure) && failure.File == "" {
		failure.File = f.name
	}
	if w.lookedUp && w.asksCluster() && !w.current.hasHistory() {
		err = afterLookup{err}
	}
	return printed, err
}

// withoutNoValue removes what Helm removes, even from a user's text.
func withoutNoValue(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

// funcs returns the template functions that need the worker's state.
func (w *worker) funcs() map[string]any {
	funcs := map[string]any{
		"include": w.include, "tpl": w.tpl, "lookup": w.lookup, "fromYaml": w.fromYAML, "deepCopy": w.deepCopy, "mustDeepCopy": w.deepCopy,
	}
	maps.Copy(funcs, w.keyFuncs())
	maps.Copy(funcs, w.randomFuncs())
	maps.Copy(funcs, w.writingFuncs())
	return funcs
}
