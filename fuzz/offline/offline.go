// Package offline has the drivers and options of package fuzz, and asks no API
// server. It sees a value that YAML or a template changes. It misses unknown
// fields, invalid names and values, and wrong types in the defaults.
//
// Go's fuzzer clears and scans the counters of every linked package for each
// input, so this package links neither envtest, client-go nor Helm.
package offline

import (
	"context"
	"testing"

	"github.com/leanovate/gopter"

	"github.com/manifestfuzz/manifestfuzz/fuzz/internal/drive"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check is fuzz.Check without a server.
func Check(t testing.TB, pipeline pipelines.Pipeline, options ...Option) {
	t.Helper()
	drive.Check(t, pipeline, nil, options)
}

// Run is fuzz.Run without a server.
func Run(f *testing.F, pipeline pipelines.Pipeline, options ...Option) {
	f.Helper()
	drive.Run(f, pipeline, nil, options)
}

// Replay is fuzz.Replay without a server.
func Replay(t testing.TB, pipeline pipelines.Pipeline, options ...Option) {
	t.Helper()
	drive.Replay(t, pipeline, nil, options)
}

// Find is fuzz.Find without a server.
func Find(ctx context.Context, pipeline pipelines.Pipeline, options ...Option) ([]properties.Finding, error) {
	return drive.Find(ctx, pipeline, nil, options)
}

// An Option changes how a pipeline is checked.
type Option func(*drive.Settings)

// Typed adds the typed stage, as fuzz.Typed does.
func Typed(typed *pipelines.Typed) Option { return drive.Typed(typed) }

// Domain declares an input's legal values, as fuzz.Domain does.
func Domain(input string, domain properties.Domain) Option { return drive.Domain(input, domain) }

// Expect adds expectations, as fuzz.Expect does.
func Expect(expectations ...properties.Expectation) Option { return drive.Expect(expectations...) }

// Holds states a property, as fuzz.Holds does. The objects are as they were rendered, without the server's defaults.
func Holds[I, O any](name string, holds func(input I, objects []O) error) Option {
	return drive.Holds(name, holds)
}

// Seed sets the seed, as fuzz.Seed does.
func Seed(seed int64) Option { return drive.Seed(seed) }

// Cases sets the number of random values, as fuzz.Cases does.
func Cases(n int) Option { return drive.Cases(n) }

// Corpus sets the folder of saved failures, as fuzz.Corpus does.
func Corpus(dir string) Option { return drive.Corpus(dir) }

// FailOn sets the lowest severity that fails, as fuzz.FailOn does.
func FailOn(severity properties.Severity) Option { return drive.FailOn(severity) }

// Ignore lets findings pass, as fuzz.Ignore does.
func Ignore(ids ...string) Option { return drive.Ignore(ids...) }

// Gen generates values like the sample, as fuzz.Gen does.
func Gen[T any](sample T) gopter.Gen { return drive.Gen(sample) }
