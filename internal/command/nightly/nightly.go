// Package nightly runs every native fuzz target of a module within one budget.
//
// Go's fuzzer takes one target, stops at the first failure, and exits with 1
// for a fault of its own too. This package goes on, and tells the two apart.
package nightly

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

// Options configure a run.
type Options struct {
	// Packages are patterns, as the go command takes them.
	Packages []string
	// Only picks targets by their package and name. Nil picks all.
	Only *regexp.Regexp
	// Time is shared by the targets. Building them does not count.
	Time time.Duration
	// Out is a folder for the findings, the logs and the inputs that added coverage.
	Out string
	// Cover names more packages whose branches guide the fuzzer.
	Cover []string
	// Shard, counted from 1, picks one of Shards parts of the targets. Zero picks all.
	Shard, Shards int
	Progress      io.Writer
}

// An Outcome is what became of one target, or of a package that does not build.
type Outcome struct {
	Name   string
	Inputs int
	// Entries are shrunk findings in the corpus.
	Entries []corpus.Stored
	// Crash is Go's file for an input that fails again when it is replayed.
	Crash string
	// Changes holds those, and the findings of the night before.
	Changes []Change
	// Broke says why the harness failed, which is no input's fault.
	Broke error
}

// Found reports whether the target has a finding.
func (o Outcome) Found() bool {
	return len(o.Entries) > 0 || o.Crash != "" || slices.ContainsFunc(o.Changes, func(c Change) bool { return c.State == report.Known })
}

// leastShare lets Go's workers start.
const leastShare = 2 * time.Second

// Run fuzzes the targets one after another.
func Run(ctx context.Context, o Options) (outcomes []Outcome, err error) {
	if o.Out, err = filepath.Abs(o.Out); err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp("", "manifestfuzz-nightly-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	targets, outcomes, err := o.targets(ctx, work)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(o.Time)
	for i, t := range targets {
		if ctx.Err() != nil {
			outcomes = append(outcomes, Outcome{Name: t.String(), Broke: errors.New("interrupted before its turn")})
			continue
		}
		share := max(time.Until(deadline)/time.Duration(len(targets)-i), leastShare).Round(time.Second)
		o.say("[%d/%d] Fuzzing %s for %s", i+1, len(targets), t, share)
		outcomes = append(outcomes, o.fuzz(ctx, t, share, filepath.Join(work, fmt.Sprint("collected-", i))))
	}
	if len(outcomes) == 0 {
		return nil, errors.New("nothing was checked: found no Fuzz function to run")
	}
	return outcomes, nil
}

// targets also returns an outcome for each package that does not build.
func (o Options) targets(ctx context.Context, work string) (mine []target, unbuilt []Outcome, err error) {
	packages, err := fuzzingPackages(ctx, o.Packages)
	if err != nil {
		return nil, nil, err
	}
	var all []target
	for i, p := range packages {
		o.say("Building %s", p.ImportPath)
		targets, err := p.build(ctx, filepath.Join(work, fmt.Sprint(i, ".test")), o.Cover)
		if err != nil {
			unbuilt = append(unbuilt, Outcome{Name: p.ImportPath, Broke: err})
		}
		all = append(all, slices.DeleteFunc(targets, func(t target) bool { return o.Only != nil && !o.Only.MatchString(t.String()) })...)
	}
	for i, t := range all {
		if o.Shards <= 1 || i%o.Shards == o.Shard-1 {
			mine = append(mine, t)
		}
	}
	return mine, unbuilt, nil
}

func (o Options) say(format string, arguments ...any) {
	// Progress that cannot be shown is no reason to stop.
	_, _ = fmt.Fprintln(o.Progress, report.Plain(fmt.Sprintf(format, arguments...)))
}
