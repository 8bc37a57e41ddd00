package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/nightly"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

func newNightly() *cobra.Command {
	o := nightly.Options{Packages: []string{"./..."}, Progress: os.Stderr}
	var only, shard string
	command := &cobra.Command{
		Use:   "nightly [PACKAGE...]",
		Short: "Run every native Go fuzz target of a module, within one time budget",
		Long: `Nightly builds the Fuzz functions of the packages (./... by default) and runs
each for its share of the time. It goes on after a failure, and prints a summary.

Exit status: 0, all pass; 1, findings; 2, no findings, and a target could not run.`,
		Example: "  manifestfuzz nightly --time 20m --out nightly",
		RunE: func(command *cobra.Command, packages []string) (err error) {
			if len(packages) > 0 {
				o.Packages = packages
			}
			if o.Only, err = regexp.Compile(only); err != nil {
				return fmt.Errorf("--only: %w", err)
			}
			if o.Shard, o.Shards, err = parseShard(shard); err != nil {
				return err
			}
			if o.Time <= 0 {
				return errors.New("--time must be above zero")
			}
			if err := os.MkdirAll(o.Out, 0o755); err != nil {
				return fmt.Errorf("--out: %w", err)
			}
			outcomes, err := nightly.Run(command.Context(), o)
			if outcomes == nil {
				return err
			}
			summary := nightly.Summary(outcomes)
			fmt.Print(summary)
			if err := errors.Join(err, os.WriteFile(filepath.Join(o.Out, "summary.md"), []byte(summary), 0o644)); err != nil {
				return err
			}
			switch {
			case slices.ContainsFunc(outcomes, nightly.Outcome.Found):
				return exitStatus(run.ExitFindings)
			case slices.ContainsFunc(outcomes, func(o nightly.Outcome) bool { return o.Broke != nil }):
				return exitStatus(run.ExitBroken)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.DurationVar(&o.Time, "time", 20*time.Minute, "how long to fuzz; the targets share it")
	flags.StringVar(&o.Out, "out", "nightly", "the `folder` for findings, logs and coverage; keep it for the next run")
	flags.StringVar(&only, "only", "", "run the targets whose package and name match this `regexp`")
	flags.StringArrayVar(&o.Cover, "cover", nil, "let the packages of this `pattern` guide the fuzzer too (repeatable)")
	flags.StringVar(&shard, "shard", "", "run part `I/N` of the targets, counted from 1")
	return command
}
