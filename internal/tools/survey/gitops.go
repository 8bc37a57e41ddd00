package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

//go:embed repositories.tsv
var repositoryList string

var ofGitOps = flag.Bool("gitops", false, "take the GitOps repositories, and not the charts; the arguments after -- go to check")

// A repository is a row of that list, whose folder is the one that is checked.
type repository struct{ chart }

func repositories() []repository {
	return lo.Map(rowsOf(repositoryList), func(row chart, _ int) repository { return repository{row} })
}

// checkout is the whole of it, since a chain may lead anywhere.
func (r repository) checkout() chart { return chart{r.Repository, r.Commit, "."} }

func (r repository) resultFile() string { return r.dir() + ".gitops.json" }

// An outcome is what became of one repository.
type outcome struct {
	repository
	// Processor is the time of the command and its server.
	Wall, Processor time.Duration
	// Error says why the check did not run to its end.
	Error  string
	Report report.Report
}

func runGitOps(ctx context.Context) error {
	part, parts, err := shardOf()
	if err != nil {
		return err
	}
	var outcomes []outcome
	for i, r := range repositories() {
		if _, err := os.Stat(r.resultFile()); err != nil && !*summary && i%parts == part-1 {
			if err := r.survey(ctx); err != nil {
				return fmt.Errorf("%s: %w", r.Repository, err)
			}
		}
		var o outcome
		if data, err := os.ReadFile(r.resultFile()); errors.Is(err, os.ErrNotExist) {
			continue
		} else if err := errors.Join(err, json.Unmarshal(data, &o)); err != nil {
			return err
		}
		outcomes = append(outcomes, o)
	}
	printOutcomes(outcomes)
	return nil
}

func (r repository) survey(ctx context.Context) error {
	if unpack(ctx, r.checkout()) != nil {
		return fmt.Errorf("%s has no clone with the commit %s", *repos, r.Commit)
	}
	// The folder marks the root, as it does in a clone.
	if err := os.MkdirAll(filepath.Join(r.checkout().dir(), ".git"), 0o777); err != nil {
		return err
	}
	o := r.check(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	data, err := json.Marshal(o)
	return errors.Join(err, maybe.WriteFile(r.resultFile(), data, 0o644))
}

func (r repository) check(ctx context.Context) outcome {
	ctx, cancel := context.WithTimeout(ctx, hang)
	defer cancel()
	var stderr strings.Builder
	args := []string{"check", r.Folder + "/...", "--as-given", "--format=json", "--corpus", r.dir() + ".corpus"}
	run := exec.CommandContext(ctx, *command, append(args, flag.Args()...)...)
	run.Dir, run.Stderr, run.Cancel = r.checkout().dir(), &stderr, func() error { return run.Process.Signal(os.Interrupt) }
	began := time.Now()
	// A missing chart fails the command, and is in its report.
	stdout, err := run.Output()
	o := outcome{repository: r, Wall: time.Since(began)}
	if run.ProcessState != nil {
		o.Processor = run.ProcessState.UserTime() + run.ProcessState.SystemTime()
	}
	if unread := cmp.Or(ctx.Err(), json.Unmarshal(stdout, &o.Report)); unread != nil {
		o.Error = fmt.Sprintf("%v: %.600s", cmp.Or(err, unread), stderr.String())
	}
	return o
}

func (o outcome) findings() []finding {
	return lo.FlatMap(o.Report.Targets, func(t report.Target, _ int) []finding {
		return lo.Map(t.Findings, func(f report.Finding, _ int) finding { return finding{Finding: f.Finding} })
	})
}

// printOutcomes writes Markdown, for the manual's page of figures.
func printOutcomes(outcomes []outcome) {
	ran, failed := lo.FilterReject(outcomes, func(o outcome, _ int) bool { return o.Error == "" })
	fmt.Printf("%d of %d GitOps repositories; %d ran to their end.\n", len(outcomes), len(repositories()), len(ran))
	for _, o := range failed {
		fmt.Printf("- Failed: %s: %s\n", o.Repository, o.Error)
	}
	fmt.Print("\n| Repository | Seconds | On a processor | Targets | Not judged | Objects judged | Without a definition | Shown findings |\n|---|---|---|---|---|---|---|---|\n")
	for _, o := range ran {
		targets := o.Report.Targets
		unjudged := lo.CountBy(targets, func(t report.Target) bool { return t.Error != "" || t.Stats.Renders == 0 && len(t.Unchecked) > 0 })
		objects := lo.SumBy(targets, func(t report.Target) int { return t.Stats.Objects })
		undefined := lo.SumBy(targets, func(t report.Target) int { return t.Stats.ObjectsUnchecked })
		fmt.Printf("| %s | %.0f | %.0f | %d | %d | %d | %d | %d |\n", o.Repository, o.Wall.Seconds(), o.Processor.Seconds(),
			len(targets), unjudged, objects-undefined, undefined, lo.CountBy(o.findings(), finding.isShown))
	}
	printKinds(lo.FlatMap(ran, func(o outcome, _ int) []finding { return o.findings() }))
}
