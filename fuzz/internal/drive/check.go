package drive

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/agnivade/levenshtein"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check runs the saved failures, the listed values and random ones.
func Check[O Option](t testing.TB, pipeline pipelines.Pipeline, source ServerSource, options []O) {
	t.Helper()
	d := newDriver(t, pipeline, source, options)
	searching, err := open(t.Context(), pipeline, d.Settings)
	if err != nil {
		t.Fatalf("%s%v", harnessFailed, err)
	}
	defer searching.Close()
	d.replay(t, searching.Replay, d.fails)
	result, err := find(t.Context(), searching, d.Settings)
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
	searching, err := open(ctx, pipeline, s)
	if err != nil {
		return nil, err
	}
	defer searching.Close()
	result, err := find(ctx, searching, s)
	if err != nil {
		return nil, err
	}
	return result.Findings, nil
}

// open refuses a domain that is declared for no input, since the test would pass without it.
func open(ctx context.Context, pipeline pipelines.Pipeline, s Settings) (*search.Search, error) {
	searching, err := search.Open(ctx, pipeline, s.search)
	if err != nil {
		return nil, err
	}
	if names := searching.Inputs.Misdeclared(); len(names) > 0 {
		searching.Close()
		inputs := lo.Map(searching.Inputs.Listed(), func(input pipelines.Input, _ int) string { return input.Name })
		nearest := lo.MinBy(inputs, func(a, b string) bool {
			return levenshtein.ComputeDistance(a, names[0]) < levenshtein.ComputeDistance(b, names[0])
		})
		return nil, fmt.Errorf("the option Domain names %q, which is no input; the nearest is %q", names[0], nearest)
	}
	return searching, nil
}

// earned returns an error if a pass would prove nothing of a property.
func (s Settings) earned(searching *search.Search) error {
	if idle := searching.IdleProperties(); len(idle) > 0 && !slices.ContainsFunc(searching.Result().Findings, s.fails) {
		return fmt.Errorf("%w: the property %s never applied to any object", search.ErrNothingChecked, idle[0])
	}
	return nil
}

func find(ctx context.Context, searching *search.Search, s Settings) (*search.Result, error) {
	if err := searching.Check(ctx); err != nil {
		return nil, err
	}
	traces, err := searching.Traces(ctx)
	if err != nil {
		return nil, err
	}
	for i, traced := range traces {
		if err := survives(ctx, searching, traced, s.search.Seed+int64(i), s.casesFor(searching.Description)); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(searching.Earned(), s.earned(searching)); err != nil {
		return nil, err
	}
	return searching.Result(), nil
}

// survives runs one input's property, which a value with a new finding falsifies. The
// search shrinks, and not gopter, which takes any failure for the same one. The
// property then starts again with the cases that are left, since a later value may show a worse one.
func survives(ctx context.Context, searching *search.Search, traced check.Traced, seed int64, cases int) error {
	parameters := gopter.DefaultTestParametersWithSeed(seed)
	var findings []properties.Finding
	property := prop.ForAllNoShrink(func(value any) (holds bool, err error) {
		findings, err = searching.Try(ctx, traced, value)
		return len(findings) == 0, err
	}, traced.Domain.Gen())
	for parameters.MinSuccessfulTests = cases; parameters.MinSuccessfulTests > 0; {
		result := property.Check(parameters)
		if result.Status != gopter.TestFailed {
			return result.Error
		}
		for _, finding := range findings {
			searching.Record(finding)
		}
		parameters.MinSuccessfulTests -= result.Succeeded + 1
	}
	return nil
}
