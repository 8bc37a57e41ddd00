// Package search schedules the cases of the checks, and turns their faults into
// findings: shrunk, confirmed, ranked and traced to the source.
//
// A search explores the branches of a pipeline in many small scenes, merges
// those that go together into a few large stages, and traces each input wherever
// it shows in a place that it has not shown in before.
package search

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Options configure a search. The zero value runs offline, on every core.
type Options struct {
	// Checks are those to run. Nil means all.
	Checks []*check.Check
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
	// References are followed besides the built-in ones.
	References []properties.Reference
	// Properties are the user's own.
	Properties []check.Property
	// Fuzzing is true where a fuzzer chooses the values that are tried.
	Fuzzing bool
	// AsGiven searches nothing, and judges the one rendering of the user's own values.
	AsGiven bool
	// Exhaustive turns the short cuts off.
	Exhaustive bool
	// SpareLow lets a large pipeline go without the values whose faults could only rank low.
	SpareLow bool
	// SpareBorrowed lets a huge pipeline go without a search of the inputs that only a third party's package has.
	SpareBorrowed bool
	// AskAlways sends every case to the server.
	AskAlways bool
	// Shard, counted from 1, picks one of Shards parts of the work. Zero picks all.
	Shard, Shards int
	// Workers bounds the goroutines. The findings do not depend on it.
	Workers int
	// Starts are inputs that an earlier search kept.
	Starts []pipelines.Values
	// UpgradeFrom names the version that users have now, or is empty. Open reads
	// such a version, and may be nil.
	UpgradeFrom string
	Open        func(revision string) (pipelines.Pipeline, error)
	// Progress and Found may be nil. They are never called at the same time.
	Progress func(step string, done, total int)
	Found    func(properties.Finding)
}

// A Search is a pipeline whose branches have been explored.
type Search struct {
	*prover
	started time.Time
	release func()
}

// Open explores a pipeline. Close the search when done with it.
func Open(ctx context.Context, pipeline pipelines.Pipeline, options Options) (*Search, error) {
	s, err := newSearch(pipeline, options)
	if err != nil {
		return nil, err
	}
	if s.Description.FromType && options.Server == nil {
		return nil, fmt.Errorf("%w: only an API server holds a type against its definition, and package offline has none", ErrNothingChecked)
	}
	if s.release, err = s.explore(ctx); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.inspectScenes, s.mergeScenes, s.inspectPairs, s.traceMadeUp} {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// hugeTarget is the number of inputs above which a search takes minutes.
const hugeTarget = 2000

func newSearch(pipeline pipelines.Pipeline, options Options) (*Search, error) {
	started := time.Now()
	description, err := pipeline.Describe()
	if err != nil {
		return nil, err
	}
	inputs, err := catalogue.New(description, options.Domains)
	if err != nil {
		return nil, err
	}
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if options.Checks == nil {
		options.Checks = checks.All
	}
	isHuge := !options.Exhaustive && !options.AsGiven && len(description.Inputs) > hugeTarget
	options.SpareBorrowed = options.SpareBorrowed && isHuge && slices.ContainsFunc(description.Inputs, func(input pipelines.Input) bool { return input.Borrowed })
	ledger := newLedger()
	pass := &check.Pass{
		Description: description, Inputs: inputs, Server: options.Server, Seed: options.Seed, AsGiven: options.AsGiven, Reached: ledger.hasReached,
		Workers: options.Workers, Exhaustive: options.Exhaustive, UpgradeFrom: options.UpgradeFrom, Open: options.Open,
		Judge: judge.New(pipeline, description, judge.Options{
			Server: options.Server, Typed: options.Typed, Expect: options.Expect, AskAlways: options.AskAlways || options.Exhaustive,
			Definers: options.Definers, References: options.References,
		}),
	}
	pass.Properties = options.Properties
	if data := description.Data; data != nil && data.Opaque {
		// Where the code prints text, awkward values are for the check that knows what they should become.
		pass.Space = whole.New(data, inputs.Domain, func(value any) bool { return data.Encoded || judge.Harmless(value) })
	}
	sc := &scenery{Pass: pass, workers: &workers{options: &options}, ledger: ledger}
	if isHuge {
		sc.surplus = surplusKin(inputs, description.Inputs)
	}
	return &Search{prover: &prover{sc}, started: started}, nil
}

// Close gives back what the search holds on the server.
func (s *Search) Close() { s.release() }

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

// Check runs the cases of every check.
func (s *Search) Check(ctx context.Context) error {
	s.sparedLow = s.options.SpareLow && !s.options.Exhaustive && len(s.roles()) > manyInputs
	return s.run(ctx, s.options.Checks)
}

// manyInputs is the size above which unlikely values take longer than the server takes to start.
const manyInputs = 100

// CheckHarmless is like Check, but leaves awkward values to a driver that draws its own.
func (s *Search) CheckHarmless(ctx context.Context) error {
	return s.run(ctx, lo.Reject(s.options.Checks, func(c *check.Check, _ int) bool { return c.AnyValue }))
}

func (s *Search) run(ctx context.Context, checks []*check.Check) error {
	if err := s.reportScenes(ctx); err != nil {
		return err
	}
	if err := s.varyInputs(ctx, checks); err != nil {
		return err
	}
	return s.runOwnCases(ctx, checks)
}

// reportScenes turns the faults that scenes show by themselves into findings.
func (s *Search) reportScenes(ctx context.Context) error {
	found := make([][]properties.Finding, len(s.suspects))
	err := s.each(ctx, "faults", len(s.suspects), func(ctx context.Context, i int) (err error) {
		found[i], err = s.proveScene(ctx, s.suspects[i])
		return err
	})
	for _, finding := range slices.Concat(found...) {
		if s.mine(model.Spread(finding.ID)) {
			s.Record(finding)
		}
	}
	return err
}
