package search

import (
	"context"
	"errors"
	"math/rand"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// FuzzOptions bound a search that goes past [Check].
type FuzzOptions struct {
	// Duration counts from the start, and so includes the check, which always runs to its end.
	Duration time.Duration
	// Rounds bounds the search by work instead. Zero means no bound.
	Rounds int
	// Keep is given each set of inputs that reaches a new branch. It may be nil.
	Keep func(pipelines.Values)
}

// Fuzz checks a pipeline, and then tries random values and combinations until
// the time is up. If ctx ends first, it returns what it has found: with ctx's
// error if the check was cut short, since that is no pass.
func Fuzz(ctx context.Context, pipeline pipelines.Pipeline, options Options, bounds FuzzOptions) (*Result, error) {
	s, err := Open(ctx, pipeline, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Check(ctx); err != nil && ctx.Err() != nil {
		return s.Result(), ctx.Err()
	} else if err != nil {
		return nil, err
	}
	if bounds.Duration > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, s.started.Add(bounds.Duration))
		defer stop()
	}
	err = s.fuzz(ctx, bounds)
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	if err := s.Earned(); err != nil {
		return nil, err
	}
	return s.Result(), nil
}

// A fuzzer holds what the rounds of a long search build on.
type fuzzer struct {
	*Search
	bounds FuzzOptions
	traces []check.Traced
	// scalars are all inputs that can take one, also those that show nowhere yet.
	scalars []check.Traced
	// pool holds the sound scenes.
	pool []explore.Scene
}

// roundSize is the number of tries that run between two updates of the pool.
const roundSize = 64

func (s *Search) fuzz(ctx context.Context, bounds FuzzOptions) error {
	f := &fuzzer{Search: s, bounds: bounds, pool: []explore.Scene{s.Base}}
	var err error
	if f.traces, err = s.Traces(ctx); err != nil {
		return err
	}
	for _, r := range s.roles() {
		if len(r.parts) == 0 {
			continue
		}
		input := r.in(r.parts[0])
		domain, certainty := s.Inputs.Domain(input, nil)
		f.scalars = append(f.scalars, check.Traced{Input: input, Domain: domain, Certainty: certainty})
	}
	for _, sc := range s.scenes {
		if !slices.ContainsFunc(sc.faults, judge.Fault.Hides) && !s.OnOtherCluster(sc.Values) {
			f.pool = append(f.pool, sc.Scene)
		}
	}
	// Shards differ in their seeds, and a resumed run in its pool.
	seeds := rand.New(rand.NewSource(s.options.Seed + int64(s.options.Shard)<<32 + int64(len(s.options.Starts))<<16))
	for round := 0; bounds.Rounds == 0 || round < bounds.Rounds; round++ {
		if err := f.round(ctx, seeds.Int63()); err != nil {
			return err
		}
	}
	return nil
}

func (f *fuzzer) round(ctx context.Context, seed int64) error {
	mixed := make([]*scene, roundSize)
	err := f.each(ctx, "", roundSize, func(ctx context.Context, i int) (err error) {
		random := rand.New(rand.NewSource(seed + int64(i)))
		if i%2 == 0 && len(f.traces) > 0 {
			traced := f.traces[random.Intn(len(f.traces))]
			return f.tryAndRecord(ctx, traced, traced.Domain.Draw(random))
		}
		mixed[i], err = f.tryMix(ctx, random)
		return err
	})
	for _, sc := range mixed {
		if err == nil && sc != nil {
			err = f.learn(ctx, sc)
		}
	}
	return err
}

func (f *fuzzer) tryAndRecord(ctx context.Context, traced check.Traced, value any) error {
	findings, err := f.Try(ctx, traced, value)
	for _, finding := range findings {
		f.Record(finding)
	}
	return err
}

// tryMix inspects a random combination, and tries an awkward value in it.
func (f *fuzzer) tryMix(ctx context.Context, random *rand.Rand) (*scene, error) {
	sc := &scene{Scene: f.mix(random)}
	r, err := f.Render(ctx, pipelines.Request{Values: sc.Values})
	if err != nil {
		return nil, err
	}
	sc.Covered = model.BranchSetOf(r.Covered()...)
	if err := f.inspect(ctx, sc, r); err != nil || r.Failure() != nil {
		return sc, err
	}
	inputs := f.Inputs.Scalars(sc.Values)
	if len(inputs) == 0 {
		return sc, nil
	}
	traced, err := f.Trace(ctx, r, inputs[random.Intn(len(inputs))])
	if err != nil || !traced.Trace.HasSinks() {
		return sc, err
	}
	return sc, f.tryAndRecord(ctx, traced, traced.Domain.Draw(random))
}

// mix joins a few scenes, and gives a few more inputs values that YAML leaves alone.
func (f *fuzzer) mix(random *rand.Rand) explore.Scene {
	const most = 5
	var mix explore.Scene
	for range 1 + random.Intn(most) {
		// The later of two draws favours what was found last.
		sc := f.pool[max(random.Intn(len(f.pool)), random.Intn(len(f.pool)))]
		mix.Values, mix.Guessed, mix.Last = lo.Assign(mix.Values, sc.Values), slices.Concat(mix.Guessed, sc.Guessed), sc.Last
	}
	for range min(random.Intn(most), len(f.scalars)) {
		traced := f.scalars[random.Intn(len(f.scalars))]
		input := traced.Input
		if !f.Inputs.Lists(input.Name) {
			continue
		}
		choices := slices.DeleteFunc(slices.Concat(input.Compared, input.Enum, traced.Domain.Common(), traced.Domain.Harmless()), func(value any) bool {
			return !model.IsScalar(value) || !judge.Harmless(value) || model.IsNumber(value) != model.IsNumber(input.Default) || !f.Inputs.Fits(input, value)
		})
		if len(choices) == 0 {
			continue
		}
		mix.Values[input.Name], mix.Last = choices[random.Intn(len(choices))], input.Name
		if traced.Certainty == choose.Guessed && !slices.Contains(input.Compared, mix.Values[input.Name]) {
			mix.Guessed = append(mix.Guessed, input.Name)
		}
	}
	return mix
}

// learn keeps a combination that reaches a new branch, and proves its new faults.
func (f *fuzzer) learn(ctx context.Context, sc *scene) error {
	fresh := false
	for branch := range sc.Covered.All() {
		fresh = fresh || !f.explored.Covered[branch]
		f.explored.Covered[branch] = true
	}
	if fresh {
		f.ledger.reach(sc.Last)
		if f.bounds.Keep != nil {
			f.bounds.Keep(sc.Values)
		}
		if !slices.ContainsFunc(sc.faults, judge.Fault.Hides) {
			f.pool = append(f.pool, sc.Scene)
		}
	}
	known := len(f.suspects)
	for c, faults := range sc.found {
		sc.found[c] = slices.DeleteFunc(faults, func(fault judge.Fault) bool { return f.ledger.hasFault(fault.Key()) })
	}
	f.suspect(sc, evidence.Set{evidence.Combined})
	for _, sus := range f.suspects[known:] {
		findings, err := f.proveScene(ctx, sus)
		if err != nil {
			return err
		}
		for _, finding := range findings {
			f.Record(finding)
		}
	}
	f.suspects = f.suspects[:known]
	return nil
}
