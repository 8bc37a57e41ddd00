// Package search chooses the cases that the judge sees, and turns the faults
// that it finds into findings: shrunk, replayed and traced to the source.
//
// A search explores the branches of a pipeline in many small scenes, merges
// those that go together into a few large ones, and varies each input wherever
// it shows in a place that it has not shown in before.
package search

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Options configure a search. The zero value runs offline, on every core.
type Options struct {
	// Server has the last word. Without one, no finding that it could overturn is confirmed.
	Server properties.Server
	// Definers holds, for each custom kind that Server was given, a shell command that prints its definition.
	Definers map[string]string
	// Typed runs the typed stage, and stands in for a missing Server.
	Typed *pipelines.Typed
	// Seed chooses the random values. The listed ones are tried for every seed.
	Seed int64
	// Domains declares domains by input name, which may hold [*].
	Domains map[string]properties.Domain
	Expect  []properties.Expectation
	// Exhaustive turns the short cuts off.
	Exhaustive bool
	// SpareLow lets a large pipeline go without the values whose faults could only rank low.
	SpareLow bool
	// AskAlways sends every case to the server.
	AskAlways bool
	// Shard, counted from 1, picks one of Shards parts of the work. Zero picks all.
	Shard, Shards int
	// Workers bounds the goroutines. The findings do not depend on it.
	Workers int
	// Starts are inputs that an earlier search kept.
	Starts []pipelines.Values
	// Progress and Found may be nil. They are never called at the same time.
	Progress func(step string, done, total int)
	Found    func(properties.Finding)
}

// A Search is a pipeline whose branches have been explored.
type Search struct {
	pipeline    pipelines.Pipeline
	description *pipelines.Description
	options     Options
	judge       *judge.Judge
	inputs      *catalogue
	started     time.Time
	release     func()

	explored *explore.Result
	// base is the defaults, with whatever the pipeline requires.
	base       *scene
	basePlaces map[judge.Place]bool
	// scenes are small, and in the order of their size.
	scenes []*scene
	// stages are the renderings in which inputs are varied: base, then the merged scenes.
	stages []*stage
	// guessed names the inputs whose content in a stage is only a guess.
	guessed []string
	// madeUp holds the fields in which a made-up default shows.
	madeUp []choose.Sink
	// suspects are the faults that scenes show by themselves.
	suspects []suspect
	// sparedLow is true if [Options.SpareLow] took effect.
	sparedLow bool

	ledger   ledger
	callback sync.Mutex
}

// Open explores a pipeline. Close the search when done with it.
func Open(ctx context.Context, pipeline pipelines.Pipeline, options Options) (*Search, error) {
	s, err := newSearch(pipeline, options)
	if err != nil {
		return nil, err
	}
	if s.judge.Blind() {
		return nil, fmt.Errorf("%w: only an API server holds a type against its definition; use the package fuzz, not offline", ErrNothingChecked)
	}
	for _, step := range []func(context.Context) error{s.explore, s.inspectScenes, s.mergeScenes, s.traceMadeUp} {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func newSearch(pipeline pipelines.Pipeline, options Options) (*Search, error) {
	started := time.Now()
	description, err := pipeline.Describe()
	if err != nil {
		return nil, err
	}
	inputs, err := newCatalogue(description, options.Domains)
	if err != nil {
		return nil, err
	}
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	return &Search{
		pipeline: pipeline, description: description, options: options, inputs: inputs, started: started, release: func() {},
		ledger: ledger{
			findings: map[string]properties.Finding{}, reached: map[string]bool{}, cases: map[uint64]struct{}{}, faults: map[judge.Key]bool{},
		},
		judge: judge.New(pipeline, description, judge.Options{
			Server: options.Server, Typed: options.Typed, Expect: options.Expect, AskAlways: options.AskAlways || options.Exhaustive,
			Definers: options.Definers,
		}),
	}, nil
}

// Close gives back what the search holds on the server.
func (s *Search) Close() { s.release() }

// Name returns the pipeline's name.
func (s *Search) Name() string { return s.description.Name }

// Kind returns the pipeline's kind.
func (s *Search) Kind() string { return s.description.Kind }

// Check runs a bounded search. It is an error if nothing could be checked.
func Check(ctx context.Context, pipeline pipelines.Pipeline, options Options) (*Result, error) {
	s, err := Open(ctx, pipeline, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	if err := s.Earned(); err != nil {
		return nil, err
	}
	return s.Result(), nil
}

// Check reports what the scenes show, and tries the listed values of each input.
func (s *Search) Check(ctx context.Context) error {
	s.sparedLow = s.options.SpareLow && !s.options.Exhaustive && len(s.roles()) > manyInputs
	return s.checkWith(ctx, func(subject Subject) []*trial {
		return slices.DeleteFunc(s.trials(subject), func(t *trial) bool {
			return s.sparedLow && s.rankValue(t.Case, judge.Fault{}) == properties.Low
		})
	})
}

func (s *Search) checkWith(ctx context.Context, trials func(Subject) []*trial) error {
	if err := s.reportScenes(ctx); err != nil {
		return err
	}
	return s.varyInputs(ctx, trials)
}

// manyInputs is the size above which unlikely values take minutes.
const manyInputs = 2000

// CheckHarmless reports the faults that need no awkward value.
func (s *Search) CheckHarmless(ctx context.Context) error {
	return s.checkWith(ctx, func(Subject) []*trial { return nil })
}

// each calls work for 0 to n-1 on all workers, and reports the progress as step.
func (s *Search) each(ctx context.Context, step string, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// One more than the cores keeps them busy while a worker waits for the server.
	group.SetLimit(s.options.Workers + 1)
	done := 0
	for i := range n {
		group.Go(func() error {
			if err := work(ctx, i); err != nil {
				return err
			}
			s.progress(step, &done, n)
			return nil
		})
	}
	return group.Wait()
}

// progress counts one more piece of a step's work. A step without a name is not shown.
func (s *Search) progress(step string, done *int, total int) {
	s.callback.Lock()
	defer s.callback.Unlock()
	if *done++; s.options.Progress != nil && step != "" {
		s.options.Progress(step, *done, total)
	}
}

// mine reports whether the i'th piece of work falls to this shard.
func (s *Search) mine(i int) bool {
	return s.options.Shards <= 1 || i%s.options.Shards == s.options.Shard-1
}
