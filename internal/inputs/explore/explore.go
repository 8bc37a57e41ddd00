// Package explore looks for the inputs that make a pipeline's templates run
// every branch, and that give every empty input some content.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/content"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Scene is a small set of inputs that shows something which others do not.
type Scene struct {
	Values pipelines.Values
	// Guessed names the inputs whose values may not be legal.
	Guessed []string
	// Last is the input whose change the scene is about. It is a key of Values,
	// or empty for the defaults.
	Last string
	// Covered holds the branches that ran.
	Covered model.BranchSet
	// Apart is true for a scene that is not worth merging with others.
	Apart bool
}

// An Outcome is what became of one set of inputs.
type Outcome struct {
	// Covered holds the branches that ran. It counts whatever Err is.
	Covered model.BranchSet
	Objects []pipelines.Object
	// Err is a refusal, or the *[pipelines.Error] of an offline stage.
	Err error
}

// Options are the settings of a search.
type Options struct {
	// Workers is how many renders may run at once. Zero means one. It does not
	// change the result.
	Workers int
	// Space is set where the inputs are a Go value for compiled code, and Seed then chooses among its values.
	Space *whole.Space
	Seed  int64
	// SpareBorrowed leaves the borrowed inputs and branches alone.
	SpareBorrowed bool
	// Unvaried holds the inputs that get a value only on the way to a branch.
	Unvaried map[string]bool
}

// A Result is what a search found.
type Result struct {
	// Base is the defaults, plus what required, fail and the schema demand, and what they
	// do not render without. Every other scene includes it, but for the defaults that fail.
	Base Scene
	// Scenes render and decode. Each adds a branch, or gives one input other
	// content. Base is not among them.
	Scenes []Scene
	// Failed are scenes that end in a *[pipelines.Error]. If the defaults do, they are the first.
	Failed []Scene
	// Covered says for each branch whether it ran.
	Covered []bool
	// Why says for each branch that never ran what stood in the way.
	Why map[int]string
	// Untried counts the shapes of a Go value that there was no time for.
	Untried int
}

const (
	// batch is how many tasks start from the same knowledge. It is fixed so that
	// the number of workers decides nothing.
	batch = 8
	// maxFailures bounds the failed scenes that are kept for one input.
	maxFailures = 3
)

type explorer struct {
	*catalog
	*renderer
	description *pipelines.Description
	maker       *content.Maker
	workers     int
	// spares is [Options.SpareBorrowed].
	spares   bool
	unvaried map[string]bool

	// Tasks only read the rest; it changes between batches.
	base   trial
	result Result
	// reached holds the first scene that rendered with each branch, and
	// trusted whether one without guesses has.
	reached  []*draft
	trusted  []bool
	kept     map[string]bool
	failures map[failure]int
	obstacle map[int]string
	gates    map[model.Step][]model.Condition
	// contents holds what the first indexed scenes have under the top key that each is about.
	contents map[model.Step][]any
	indexed  int
}

// A failure is a kind of failed scene. Guesses must not use up the room of the others.
type failure struct {
	input   string
	guessed bool
}

// Run searches. try renders and decodes one set of inputs; it must be safe for
// concurrent use, and its error, which ends the search, means that the harness
// broke. If the pipeline refuses its defaults and all that Run can add to them,
// the error wraps [pipelines.ErrRefused].
func Run(ctx context.Context, d *pipelines.Description, try func(pipelines.Values) (Outcome, error), opt Options) (*Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e := &explorer{
		catalog:     newCatalog(d),
		renderer:    &renderer{ctx: ctx, stop: stop, try: try},
		description: d,
		workers:     max(opt.Workers, 1),
		spares:      opt.SpareBorrowed,
		unvaried:    opt.Unvaried,
		result:      Result{Covered: make([]bool, len(d.Branches)), Why: map[int]string{}},
		reached:     make([]*draft, len(d.Branches)),
		trusted:     make([]bool, len(d.Branches)),
		kept:        map[string]bool{},
		failures:    map[failure]int{},
		obstacle:    map[int]string{},
		contents:    map[model.Step][]any{},
	}
	e.maker = content.New(d, e.probe)
	err := e.findBase()
	if err == nil {
		e.followWays()
		e.varyInputs()
		e.followNeighbours()
		e.cutStarts()
		e.explain()
		if opt.Space != nil {
			e.reshape(opt.Space, opt.Seed)
		}
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	// A copy lets go of the explorer, and of all that it has rendered.
	return new(e.result), nil
}

func (e *explorer) findBase() error {
	t := &task{explorer: e, choosy: true}
	e.base = t.settle(draft{values: pipelines.Values{}}, nil, baseRepairs)
	for _, start := range e.description.Starts {
		if e.base.refused() {
			if with := t.settle(draft{values: leaves(start)}, nil, baseRepairs); !with.refused() {
				e.base = t.cut(with, nil, func(r trial) bool { return !r.refused() && (r.err == nil || with.err != nil) })
			}
		}
	}
	if e.base.refused() {
		if wanted := e.wanted(e.base); len(wanted) > 0 {
			return fmt.Errorf("the defaults do not render; give values for %s: %w", listOf(wanted), e.base.err)
		}
		return fmt.Errorf("the defaults do not render; give the values that this asks for: %w", e.base.err)
	}
	e.base.last = ""
	if completed, ok := t.complete(e.base); ok {
		e.record(e.base)
		e.base = completed
	}
	e.base.last, e.base.wanted = "", true
	e.result.Base = e.base.scene()
	e.record(e.base)
	e.result.Scenes = nil
	return nil
}

// A task is one line of search. It notes its trials for the explorer to merge.
type task struct {
	*explorer
	trials []trial
	// blocked says what stood in the way of the branch that the task is after.
	blocked string
	// choosy looks further if the values that end a refusal fail. They are ours, and others may do.
	choosy bool
}

// runAll runs work on each job that is still needed when its batch starts.
func runAll[T any](e *explorer, jobs []T, needed func(T) bool, work func(*task, T), done func(*task, T)) {
	for len(jobs) > 0 && e.ctx.Err() == nil {
		var now []T
		for ; len(jobs) > 0 && len(now) < batch; jobs = jobs[1:] {
			if needed == nil || needed(jobs[0]) {
				now = append(now, jobs[0])
			}
		}
		tasks := make([]task, len(now))
		var group errgroup.Group
		group.SetLimit(e.workers)
		for i, job := range now {
			tasks[i].explorer = e
			group.Go(func() error { work(&tasks[i], job); return nil })
		}
		_ = group.Wait() // errors travel through the context
		for i, job := range now {
			for _, r := range tasks[i].trials {
				e.record(r)
			}
			if done != nil {
				done(&tasks[i], job)
			}
		}
	}
}

// record counts a trial's coverage, and keeps it if it shows something new.
func (e *explorer) record(r trial) {
	keep := r.wanted
	for branch := range r.covered.All() {
		e.result.Covered[branch] = true
		if r.err != nil || r.aside {
			continue
		}
		if sure := len(r.guessed) <= len(e.base.guessed); e.reached[branch] == nil || sure && !e.trusted[branch] {
			e.reached[branch], e.trusted[branch], keep = &r.draft, sure, true
		}
	}
	if r.err != nil && model.FailsForAnyValue(r.err.Error()) {
		r.blind = false
	}
	key, kind := keyOf(r.values), failure{r.last, len(r.guessed) > len(e.base.guessed)}
	switch {
	case e.kept[key] || r.aside || r.refused():
	case r.err == nil && keep:
		e.kept[key] = true
		e.result.Scenes = append(e.result.Scenes, r.scene())
	case r.err != nil && !r.inherited && !r.blind && e.failures[kind] < maxFailures:
		e.kept[key] = true
		e.failures[kind]++
		e.result.Failed = append(e.result.Failed, r.scene())
	}
}

// A trial is a draft and what became of it.
type trial struct {
	draft
	covered model.BranchSet
	err     error
	// wanted keeps it even if it adds no branch; aside counts only its coverage.
	wanted, aside bool
	// inherited is true if the draft that it was built on fails in the same way.
	inherited bool
}

func (r trial) refused() bool { return errors.Is(r.err, pipelines.ErrRefused) }

func (r trial) covers(branch int) bool { return r.covered.Has(branch) }

func (r trial) scene() Scene {
	return Scene{Values: r.values, Guessed: slices.Sorted(slices.Values(r.guessed)), Last: r.last, Covered: r.covered}
}
