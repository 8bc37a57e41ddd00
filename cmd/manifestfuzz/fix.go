package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

func newFix() *cobra.Command {
	var flags targetFlags
	var write bool
	var show string
	var only []string
	command := &cobra.Command{
		Use:   "fix TARGET...",
		Short: "Print the edits that are proved to mend findings, or apply them",
		Long: `Fix checks each target, and edits a copy of its templates. An edit is kept only
if the witness then passes, the inputs that worked give the same objects, and no
finding is new. The diff goes to standard output.

Exit status: 0, it ran, whether or not findings remain; 2, it could not run.`,
		Example: `  manifestfuzz fix charts/shop
  manifestfuzz fix charts/shop --write
  manifestfuzz fix charts/shop --only type-changed --only 3f9a1c07`,
		Args: needTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			o, err := flags.options(targets)
			if err != nil {
				return err
			}
			if len(o.KubeVersions) > 1 {
				return errors.New("fix takes one --kube-version")
			}
			o.SaveLow = show == "low"
			all, err := run.Fix(command.Context(), o, only)
			if err != nil {
				return err
			}
			for _, mended := range all {
				if problem := deliver(mended, write); problem != nil {
					err = errors.Join(err, errors.New(report.About(mended.Path, problem.Error())))
				}
			}
			return err
		},
	}
	command.Flags().BoolVar(&write, "write", false, "apply the edits")
	command.Flags().StringSliceVar(&only, "only", nil, "mend only the findings of this `KIND|ID` (repeatable)")
	choiceFlag(command, &show, "show", "medium", "the least severity to mend", "medium", "low")
	command.Flags().Int64Var(&flags.Seed, "seed", 1, "the `number` that picks the random values")
	flags.register(command)
	return command
}

// deliver prints one target's edits, and applies them if asked to.
func deliver(m run.Mended, write bool) error {
	if m.Err != nil {
		return m.Err
	}
	diff := m.Diff()
	// A program that reads the diff needs every byte, and a terminal would obey some.
	if isTerminal(os.Stdout) {
		diff = report.PlainLines(diff)
	} else if !keptApart(os.Stdout) {
		diff = report.Inert(diff)
	}
	if _, err := fmt.Print(diff); err != nil {
		return err
	}
	if write {
		if err := m.Write(); err != nil {
			return err
		}
	}
	_, err := fmt.Fprint(os.Stderr, m.Summary(m.Path, write))
	return err
}
