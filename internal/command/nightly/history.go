package nightly

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/export"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// What a finding is to the night before, beside [report.New] and [report.Known].
const (
	fixed = "fixed"
	// untried findings did not get their turn, and are carried to the next night.
	untried = "untried"
)

// A Change is one finding of tonight or of the night before.
type Change struct{ State, What string }

// A history holds the findings of one target that are not known to be fixed.
type history struct {
	Version int            `json:"version"`
	Entries []corpus.Entry `json:"entries"`
	Crashes []crash        `json:"crashes"`
}

// A crash is an input that fails a target.
type crash struct {
	Name string `json:"name"`
	// Data is Go's file. It is empty for a seed, which the package holds.
	Data string `json:"data,omitempty"`
}

const historyVersion = 1

// historyFile lies with the coverage, which is what runs carry from night to night.
func (o Options) historyFile(t target) string {
	return filepath.Join(o.coverage(t), t.name+".findings.json")
}

func (o Options) coverage(t target) string { return filepath.Join(o.Out, "coverage", t.ImportPath) }

// recall reads a target's history, and puts its values where Go's fuzzer runs them first.
func (o Options) recall(t target) (h history, err error) {
	data, err := os.ReadFile(o.historyFile(t))
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	if err == nil {
		err = kjson.Unmarshal(data, &h)
	}
	if err == nil && h.Version != historyVersion {
		err = fmt.Errorf("it has version %d, and this manifestfuzz reads %d", h.Version, historyVersion)
	}
	if err != nil {
		return history{}, fmt.Errorf("%s: %w", o.historyFile(t), err)
	}
	return h, export.GoFuzz(h.Entries).Write(filepath.Join(o.coverage(t), t.name))
}

// compare fills in the outcome's changes, and saves tonight's history. If whole
// is true, the fuzzer has run the values of the night before.
func (o Options) compare(ctx context.Context, t target, last history, whole bool, outcome *Outcome) error {
	next := history{Version: historyVersion}
	note := func(state, format string, arguments ...any) {
		outcome.Changes = append(outcome.Changes, Change{state, fmt.Sprintf(format, arguments...)})
	}
	for _, e := range outcome.Entries {
		same := func(old corpus.Entry) bool { return old.Target == e.Target && old.ID == e.ID }
		note(state(slices.ContainsFunc(last.Entries, same)), "%s: %s", title(e.Entry), e.Path)
		last.Entries, next.Entries = slices.DeleteFunc(last.Entries, same), append(next.Entries, e.Entry)
		// Defaults that give no output hide other findings.
		whole = whole && (e.Input != "" || e.Kind != string(properties.RenderError) && e.Kind != string(properties.ParseError))
	}
	for _, old := range last.Entries {
		if whole {
			note(fixed, "%s", title(old))
		} else {
			note(untried, "%s", title(old))
			next.Entries = append(next.Entries, old)
		}
	}

	if outcome.Crash != "" {
		// A seed has no file.
		data, _ := os.ReadFile(outcome.Crash)
		tonight := crash{Name: filepath.Base(outcome.Crash), Data: string(data)}
		note(state(slices.Contains(last.Crashes, tonight)), "fails on %s", outcome.Crash)
		last.Crashes, next.Crashes = slices.DeleteFunc(last.Crashes, func(old crash) bool { return old == tonight }), []crash{tonight}
	}
	for _, old := range last.Crashes {
		verdict := t.retry(ctx, old)
		note(verdict, "fails on %s", old.Name)
		if verdict != fixed {
			next.Crashes = append(next.Crashes, old)
		}
	}
	data, err := json.MarshalIndent(next, "", "  ")
	if err := errors.Join(err, os.MkdirAll(o.coverage(t), 0o755)); err != nil {
		return err
	}
	return maybe.WriteFile(o.historyFile(t), append(data, '\n'), 0o644)
}

func state(known bool) string {
	if known {
		return report.Known
	}
	return report.New
}

func title(e corpus.Entry) string {
	return fmt.Sprintf("%s[%s] with %s", e.Severity, e.Kind, report.Witness(e.Input, e.Value))
}

// retry runs the input of an earlier crash. Go reads it only from the package's
// own folder, so it lies there meanwhile.
func (t target) retry(ctx context.Context, old crash) string {
	file := filepath.Join(t.Dir, "testdata", "fuzz", t.name, filepath.Base(old.Name))
	if _, err := os.Stat(file); err != nil && old.Data != "" {
		defer func() { _ = remove(file) }()
		if writeFile(file, []byte(old.Data)) != nil {
			return untried
		}
	}
	log, exit := t.runInput(ctx, old.Name)
	switch {
	case ctx.Err() != nil || strings.Contains(log, harnessFailed):
		return untried
	case exit != nil:
		return report.Known
	}
	return fixed
}
