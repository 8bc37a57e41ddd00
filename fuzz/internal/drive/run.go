package drive

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Run makes a native fuzz target.
func Run[O Option](f *testing.F, pipeline pipelines.Pipeline, source ServerSource, options []O) {
	f.Helper()
	t := &target{driver: newDriver(f, pipeline, source, options)}
	t.search.AskAlways, t.search.Fuzzing = true, true
	if dir := os.Getenv(collectVariable); dir != "" {
		t.collected = corpus.Open(dir)
	}
	if isSet("test.fuzzworker") {
		t.work(f)
		return
	}
	if err := t.check(f); err != nil {
		f.Fatalf("%s%v", harnessFailed, err)
	}
	if f.Failed() {
		return
	}
	t.seed(f)
	workers := prepareWorkers(f)
	f.Fuzz(func(test *testing.T, input, text string) { t.judgeAtLeisure(test, t.nameFor(input), text) })
	t.finish(f, workers)
}

// A target is a pipeline whose inputs have been traced.
type target struct {
	*driver
	searching *search.Search
	names     []string
	traces    map[string][]check.Traced
}

func (t *target) open(f *testing.F, pipeline pipelines.Pipeline) (err error) {
	if t.searching, err = open(f.Context(), pipeline, t.Settings); err != nil {
		return err
	}
	f.Cleanup(t.searching.Close)
	traces, err := t.searching.Traces(f.Context())
	t.traces = map[string][]check.Traced{}
	for _, traced := range traces {
		name := traced.Input.Name
		if t.traces[name] == nil {
			t.names = append(t.names, name)
		}
		t.traces[name] = append(t.traces[name], traced)
	}
	return err
}

// check opens the target, and reports the faults that need no awkward value.
func (t *target) check(f *testing.F) error {
	f.Helper()
	if err := t.open(f, t.pipeline); err != nil {
		return err
	}
	t.replay(f, t.searching.Replay, t.fails)
	if err := t.searching.CheckHarmless(f.Context()); err != nil {
		return err
	}
	t.report(f, t.searching.Result())
	if len(t.names) == 0 && !f.Failed() {
		return fmt.Errorf("%w: no input shows in the output", search.ErrNothingChecked)
	}
	return t.earned(t.searching)
}

func (t *target) seed(f *testing.F) {
	for _, name := range t.names {
		domain := t.traces[name][0].Domain
		for _, value := range slices.Concat(domain.Harmless(), domain.Common(), domain.Rare()) {
			f.Add(name, judge.Printed(value))
		}
	}
}

// judgeAtLeisure runs outside the workers, where Go sets no time limit.
func (t *target) judgeAtLeisure(tb testing.TB, name, text string) {
	tb.Helper()
	findings, err := t.judge(tb.Context(), name, text)
	for _, finding := range findings {
		t.searching.Record(finding)
	}
	t.report(tb, &search.Result{Findings: findings})
	if err != nil {
		tb.Fatalf("%s%v", harnessFailed, err)
	}
}

// judge returns what it has found, even with an error.
func (t *target) judge(ctx context.Context, name, text string) ([]properties.Finding, error) {
	var all []properties.Finding
	for _, traced := range t.traces[name] {
		for _, value := range valuesOf(traced.Domain, text) {
			findings, err := t.searching.Try(ctx, traced, value)
			if err != nil {
				return all, err
			}
			all = append(all, findings...)
		}
	}
	return all, nil
}

// finish takes over what the workers left, and fails the test for what was collected.
func (t *target) finish(f *testing.F, workers mailbox) {
	f.Helper()
	postponed, err := workers.read()
	if cases := workers.cases(); cases > 0 {
		f.Logf("manifestfuzz: the workers judged %d cases", cases)
	}
	for _, c := range postponed {
		t.judgeAtLeisure(f, c.name, c.text)
	}
	if err != nil {
		f.Errorf("%s%v", harnessFailed, err)
	}
	if t.collected == nil {
		return
	}
	stored, err := t.collected.Load()
	if err != nil {
		f.Errorf("%s%v", harnessFailed, err)
	}
	for _, s := range stored {
		if s.Target == t.target {
			f.Errorf("manifestfuzz: collected %s", s.Path)
		}
	}
}

// nameFor gives a mutated name to some input, so that no run of the callback is wasted.
func (t *target) nameFor(input string) string {
	if t.traces[input] != nil {
		return input
	}
	sum := 0
	for _, b := range []byte(input) {
		sum += int(b)
	}
	return t.names[sum%len(t.names)]
}

// valuesOf reads digits both ways, where a domain holds text and numbers.
func valuesOf(domain properties.Domain, text string) []any {
	values := []any{domain.FromText(text)}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && values[0] != any(number) && domain.Legal(number) {
		values = append(values, number)
	}
	return values
}
