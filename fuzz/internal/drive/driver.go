package drive

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// harnessFailed starts the message of a failure that is no input's fault.
const harnessFailed = "manifestfuzz: could not run: "

// A driver joins a pipeline to a test and to the corpus.
type driver struct {
	Settings
	pipeline pipelines.Pipeline
	kind     string
	// data is set where the inputs are a Go value.
	data *godata.Data
	// target is the name under which failures are saved.
	target string
	// reported holds the ids of the findings that have failed the test.
	reported []string
	// relapses holds the [corpus.Entry.Relapse] of a new entry, by id.
	relapses map[string]int
	// collected is set where findings go to this store, and do not fail the test at once.
	collected *corpus.Store
}

var testPrefix = regexp.MustCompile(`^(Test|Fuzz)`)

func newDriver[O Option](t testing.TB, pipeline pipelines.Pipeline, source ServerSource, options []O) *driver {
	t.Helper()
	s, err := settingsOf(t.Context(), source, options)
	description, unreadable := pipeline.Describe()
	if err := errors.Join(err, unreadable); err != nil {
		t.Fatalf("%s%v", harnessFailed, err)
	}
	d := &driver{Settings: s, pipeline: pipeline, kind: description.Kind, data: description.Data, target: description.Name, relapses: map[string]int{}}
	// A pipeline without a name of its own takes its test's, so that TestStore
	// and FuzzStore share their failures, and TestCache does not.
	if d.target == d.kind {
		d.target = testPrefix.ReplaceAllString(t.Name(), "")
	}
	return d
}

// Replay runs only the saved failures.
func Replay[O Option](t testing.TB, pipeline pipelines.Pipeline, source ServerSource, options []O) {
	t.Helper()
	// Whoever asks for the saved failures alone means each of them to count.
	d := newDriver(t, pipeline, source, options)
	unexplored := func(ctx context.Context, entries []corpus.Entry) ([]search.Replayed, error) {
		return search.Replay(ctx, pipeline, d.search, entries)
	}
	if d.replay(t, unexplored, func(properties.Finding) bool { return true }) == 0 {
		t.Errorf("manifestfuzz: nothing was checked: %s holds no entry for %s", d.corpus, d.target)
	}
}

// replay returns the number of entries that it ran.
func (d *driver) replay(t testing.TB, run func(context.Context, []corpus.Entry) ([]search.Replayed, error), counts func(properties.Finding) bool) int {
	t.Helper()
	stored, err := corpus.Open(d.corpus).Load()
	if err != nil {
		t.Errorf("manifestfuzz: %v", err)
	}
	// Another test of the same pipeline may hold other properties.
	stored = slices.DeleteFunc(stored, func(s corpus.Stored) bool {
		return !search.Saved(s.Entry, d.target, d.kind) || search.LacksProperty(d.search, s.Entry)
	})
	if len(stored) == 0 {
		return 0
	}
	entries := make([]corpus.Entry, len(stored))
	for i, s := range stored {
		entries[i] = s.Entry
	}
	replayed, err := run(t.Context(), entries)
	if err != nil {
		t.Fatalf("%s%v", harnessFailed, err)
	}
	for i, r := range replayed {
		if r.Status != search.Fails {
			d.relapses[r.Entry.ID] = max(d.relapses[r.Entry.ID], r.Entry.Relapse+1)
		}
		switch {
		case r.Doubt != "":
			t.Errorf("manifestfuzz: %s could not be judged: %s", stored[i].Path, report.Plain(r.Doubt))
		case r.Status == search.Stale:
			t.Errorf("manifestfuzz: %s is stale: its input no longer exists or has no effect. Rename the input there, or delete the file.", stored[i].Path)
		case r.Status == search.Fails && counts(r.Finding):
			d.fail(t, "a saved failure still fails", r.Finding, stored[i].Path)
		}
	}
	return len(replayed)
}

// report saves the findings that count, and fails the test if there is one.
func (d *driver) report(t testing.TB, result *search.Result) (failed bool) {
	t.Helper()
	for _, finding := range result.Findings {
		if d.fails(finding) && !slices.Contains(d.reported, finding.ID) {
			failed = true
			d.fail(t, "finding", finding, "")
		}
	}
	for _, note := range result.Notes {
		t.Log("note: " + report.Plain(note))
	}
	return failed
}

// fail prints a finding, and saves it unless it came from the file saved.
func (d *driver) fail(t testing.TB, heading string, finding properties.Finding, saved string) {
	t.Helper()
	d.reported = append(d.reported, finding.ID)
	entry, say := search.Entry(d.target, d.kind, finding), t.Errorf
	entry.Relapse = d.relapses[finding.ID]
	var err error
	if d.collected != nil {
		saved, err = d.collected.Save(entry)
		say = t.Logf
	} else if saved == "" {
		saved, err = corpus.Open(d.corpus).Save(entry)
	}
	text := report.Describe(d.pipeline, d.kind, report.Finding{Finding: finding, Fails: true, Saved: saved})
	say("manifestfuzz: %s\n%s%s", heading, strings.TrimSpace(text), d.literal(finding))
	if err != nil {
		t.Errorf("manifestfuzz: %v", err)
	}
}

// literal returns the input of a finding as Go source, where it is a struct of the user's.
func (d *driver) literal(finding properties.Finding) string {
	if d.data == nil || d.data.Shape.Fields == nil {
		return ""
	}
	values := finding.Request().Values
	input, err := d.data.With(values.Names(), values)
	if err != nil {
		return ""
	}
	return "\n\nthe input, in Go:\n" + godata.Literal(input)
}
