package fuzz

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	// caseTimeout is below the 10 seconds after which Go's fuzzer blames the input.
	caseTimeout = 8 * time.Second
	// patience is the number of cases in a row that the harness may fail.
	patience = 3
	// internalFailure is the exit status with which a worker stops Go's fuzzer,
	// and has it save no input.
	internalFailure = 70
	// lastWordsVariable names the file in which a worker says why it stopped.
	// Go discards what a worker prints.
	lastWordsVariable = "MANIFESTFUZZ_LAST_WORDS"
)

// Run makes a native fuzz target of a pipeline. Go's fuzzer mutates an input's
// name and a text, and the text becomes the nearest value that is legal for the
// input. Under plain go test, it runs the saved failures and the listed values.
func Run(f *testing.F, pipeline pipelines.Pipeline, options ...Option) {
	f.Helper()
	t := &target{driver: newDriver(f, pipeline, options), worker: isSet("test.fuzzworker")}
	t.search.AskAlways = true
	if t.worker {
		t.pipeline = guided{pipeline}
	}
	if !t.worker {
		t.replay(f)
		listenToWorkers(f)
	}
	if err := t.open(f); err != nil {
		t.giveUp(f, err)
	}
	if f.Failed() {
		return
	}
	for _, name := range t.names {
		domain := t.subjects[name][0].Domain
		for _, value := range slices.Concat(domain.Harmless(), domain.Common(), domain.Rare()) {
			f.Add(name, judge.Printed(value))
		}
	}
	f.Fuzz(t.try)
}

// A target is a pipeline whose inputs have been traced.
type target struct {
	*driver
	worker    bool
	searching *search.Search
	names     []string
	subjects  map[string][]search.Subject
	// setbacks counts the cases in a row that the harness could not judge.
	setbacks int
}

func (t *target) open(f *testing.F) (err error) {
	if t.searching, err = search.Open(f.Context(), t.pipeline, t.search); err != nil {
		return err
	}
	f.Cleanup(t.searching.Close)
	subjects, err := t.searching.Subjects(f.Context())
	if err == nil && !t.worker {
		err = t.searching.CheckHarmless(f.Context())
		t.report(f, t.searching.Result())
	}
	t.subjects = map[string][]search.Subject{}
	for _, subject := range subjects {
		name := subject.Input.Name
		if t.subjects[name] == nil {
			t.names = append(t.names, name)
		}
		t.subjects[name] = append(t.subjects[name], subject)
	}
	if err == nil && len(t.names) == 0 && !f.Failed() {
		return fmt.Errorf("%w: no input shows in the output", search.ErrNothingChecked)
	}
	return err
}

func (t *target) try(test *testing.T, input, text string) {
	ctx, cancel := context.WithTimeout(test.Context(), caseTimeout)
	defer cancel()
	result := &search.Result{}
	for _, subject := range t.subjects[t.nameFor(input)] {
		for _, value := range valuesOf(subject.Domain, text) {
			findings, err := t.searching.Try(ctx, subject, value)
			if err != nil {
				if t.setbacks++; !t.worker || t.setbacks == patience {
					t.giveUp(test, err)
				}
				return
			}
			result.Findings = append(result.Findings, findings...)
		}
	}
	t.setbacks = 0
	for _, finding := range result.Findings {
		// A failure is not recorded, for it must fail again while Go minimizes it.
		if !t.fails(finding) {
			t.searching.Record(finding)
		}
	}
	t.report(test, result)
}

// nameFor gives a mutated name to some input, so that no run of the callback is wasted.
func (t *target) nameFor(input string) string {
	if t.subjects[input] != nil {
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

// giveUp ends the run on a fault of the harness, without blaming the input.
func (t *target) giveUp(tb testing.TB, err error) {
	tb.Helper()
	if t.worker {
		// If this write fails, the exit status still stops the run.
		_ = os.WriteFile(os.Getenv(lastWordsVariable), []byte(err.Error()), 0o600)
		os.Exit(internalFailure)
	}
	tb.Fatalf("manifestfuzz: the harness failed: %v", err)
}

func listenToWorkers(f *testing.F) {
	if !isSet("test.fuzz") {
		return
	}
	file := filepath.Join(f.TempDir(), "last-words")
	f.Setenv(lastWordsVariable, file)
	f.Cleanup(func() {
		if words, err := os.ReadFile(file); err == nil {
			f.Errorf("manifestfuzz: the harness failed: %s", words)
		}
	})
}

func isSet(name string) bool {
	f := flag.Lookup(name)
	return f != nil && f.Value.String() != f.DefValue
}
