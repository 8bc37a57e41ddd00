package drive

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check runs the saved failures, the listed values and random ones.
func Check[O Option](t testing.TB, pipeline pipelines.Pipeline, source ServerSource, options []O) {
	t.Helper()
	d := newDriver(t, pipeline, source, options)
	d.replay(t, d.fails)
	result, err := find(t.Context(), pipeline, d.Settings)
	if err != nil {
		t.Fatalf("%s%v", harnessFailed, err)
	}
	if d.report(t, result) {
		t.Logf("to run this again: %s=%d go test -run %s", seedVariable, d.search.Seed, shellescape.Quote(patternOf(t.Name())))
	}
}

// patternOf returns the pattern that picks one test, or one subtest.
func patternOf(test string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

// Find returns the findings of every severity.
func Find[O Option](ctx context.Context, pipeline pipelines.Pipeline, source ServerSource, options []O) ([]properties.Finding, error) {
	s, err := settingsOf(ctx, source, options)
	if err != nil {
		return nil, err
	}
	result, err := find(ctx, pipeline, s)
	if err != nil {
		return nil, err
	}
	return result.Findings, nil
}

func find(ctx context.Context, pipeline pipelines.Pipeline, s Settings) (*search.Result, error) {
	searching, err := search.Open(ctx, pipeline, s.search)
	if err != nil {
		return nil, err
	}
	defer searching.Close()
	if err := searching.Check(ctx); err != nil {
		return nil, err
	}
	traces, err := searching.Traces(ctx)
	if err != nil {
		return nil, err
	}
	for i, traced := range traces {
		if err := survives(ctx, searching, traced, s.search.Seed+int64(i), s.cases); err != nil {
			return nil, err
		}
	}
	if err := searching.Earned(); err != nil {
		return nil, err
	}
	return searching.Result(), nil
}

// survives runs one input's property. The search shrinks, and not gopter, which
// takes any failure for the same one. A finding does not end the property,
// since a later value may show a worse one.
func survives(ctx context.Context, searching *search.Search, traced check.Traced, seed int64, cases int) error {
	parameters := gopter.DefaultTestParametersWithSeed(seed)
	parameters.MinSuccessfulTests = cases
	return prop.ForAllNoShrink(func(value any) (bool, error) {
		findings, err := searching.Try(ctx, traced, value)
		for _, finding := range findings {
			searching.Record(finding)
		}
		return true, err
	}, traced.Domain.Gen()).Check(parameters).Error
}
