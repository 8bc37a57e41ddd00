// Package fuzz drives the checks from go test and go test -fuzz.
//
//	var store = pipelines.Template(text, Params{Name: "db", Namespace: "shop", Replicas: 1})
//
//	func TestStore(t *testing.T) { fuzz.Check(t, store) }
//	func FuzzStore(f *testing.F) { fuzz.Run(f, store) }
//
// Both run what the corpus holds first, and save each new failure to it. Every
// driver asks a real API server: [envtest.Default], unless [Against] names another.
// The package offline has the same drivers without one.
package fuzz

import (
	"context"
	"testing"

	"github.com/leanovate/gopter"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/fuzz/internal/drive"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func defaultServer(ctx context.Context) (properties.Server, error) { return envtest.Default(ctx) }

// Check fails the test if a legal input does not survive the pipeline. It runs
// the saved failures, then each domain's listed values, then random ones. The
// same seed gives the same result.
func Check(t testing.TB, pipeline pipelines.Pipeline, options ...Option) {
	t.Helper()
	drive.Check(t, pipeline, defaultServer, options)
}

// Run makes a native fuzz target of a pipeline. Go's fuzzer mutates an input's
// name and a text, and the text becomes the nearest value that is legal for the
// input. Under plain go test, it runs the saved failures and the listed values.
//
// Run shrinks failures itself, so -fuzzminimizetime is 0 unless you set it.
// If MANIFESTFUZZ_COLLECT names a folder, Run saves findings there and goes on,
// and fails only at the end.
func Run(f *testing.F, pipeline pipelines.Pipeline, options ...Option) {
	f.Helper()
	drive.Run(f, pipeline, defaultServer, options)
}

// Replay runs only the saved failures of a pipeline. It fails the test if one
// still fails, if one is stale, or if there is none.
func Replay(t testing.TB, pipeline pipelines.Pipeline, options ...Option) {
	t.Helper()
	drive.Replay(t, pipeline, defaultServer, options)
}

// Find is [Check] outside a test. It returns the findings of every severity,
// the worst first, and neither reads nor writes a corpus. An error means that
// the harness broke, or that there was nothing to check.
func Find(ctx context.Context, pipeline pipelines.Pipeline, options ...Option) ([]properties.Finding, error) {
	return drive.Find(ctx, pipeline, defaultServer, options)
}

// An Option changes how a pipeline is checked.
type Option func(*drive.Settings)

// Against asks this server in place of the default one: another version, a view
// with more definitions, or your own.
func Against(server properties.Server) Option { return drive.Against(server) }

// Typed adds the typed stage, with your scheme and, if you like, your own
// decoder and converter.
func Typed(typed *pipelines.Typed) Option { return drive.Typed(typed) }

// Domain declares the legal values of an input, which may be a pattern such as
// "Ports[*].Name". Without it, the input's name and sinks choose a domain.
func Domain(input string, domain properties.Domain) Option { return drive.Domain(input, domain) }

// Expect states names and namespaces that must hold for every input.
func Expect(expectations ...properties.Expectation) Option { return drive.Expect(expectations...) }

// Holds states a property of your own, which must hold for every input. An error or
// a panic says that it does not. The function may be called from several goroutines at once.
//
// I is the type of the pipeline's Go value, or map[string]any for any pipeline. objects
// are as the server stores them. A type such as *appsv1.Deployment picks the objects of the
// kind of that name, and *unstructured.Unstructured or map[string]any takes all.
func Holds[I, O any](name string, holds func(input I, objects []O) error) Option {
	return drive.Holds(name, holds)
}

// Seed chooses the random values. The default is 1, and MANIFESTFUZZ_SEED overrides it.
func Seed(seed int64) Option { return drive.Seed(seed) }

// Cases sets how many random values each input gets after its listed ones. The default is 20,
// and 2 for a reconciler.
func Cases(n int) Option { return drive.Cases(n) }

// Corpus sets the folder of saved failures. The default is MANIFESTFUZZ_CORPUS,
// or else testdata/manifestfuzz.
func Corpus(dir string) Option { return drive.Corpus(dir) }

// FailOn sets the lowest severity that fails the test. The default is medium.
func FailOn(severity properties.Severity) Option { return drive.FailOn(severity) }

// Ignore lets the findings with these ids pass.
func Ignore(ids ...string) Option { return drive.Ignore(ids...) }

// Gen returns a gopter generator of legal values like the sample, which is a struct
// or points to one: with blocks added and left out, collections emptied and grown,
// and switches combined. A failing value shrinks toward the sample.
func Gen[T any](sample T) gopter.Gen { return drive.Gen(sample) }
