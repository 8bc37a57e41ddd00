package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

// listFlags are those of replay and corpus list.
type listFlags struct {
	targetFlags
	format string
	ids    []string
}

func (f *listFlags) register(command *cobra.Command) {
	choiceFlag(command, &f.format, "format", "text", "the report's format", "text", "json")
	command.Flags().StringSliceVar(&f.ids, "id", nil, "take only the entries of the finding with this `id` (repeatable)")
	f.targetFlags.register(command)
}

func (f *listFlags) write(listing *report.Listing, explain bool) error {
	defer func() {
		for _, text := range listing.Errors {
			complain(text)
		}
	}()
	if f.format == "json" {
		return listing.JSON(os.Stdout)
	}
	return listing.Text(os.Stdout, report.Options{Color: wantsColor(os.Stdout), ErrorsApart: !keptApart(os.Stdout)}, explain)
}

func newReplay() *cobra.Command {
	var flags listFlags
	command := &cobra.Command{
		Use:   "replay TARGET...",
		Short: "Run the saved findings again",
		Long: `Replay runs the corpus's entries for each target, and searches no further.

Exit status: 0, all pass; 1, one still fails; 2, there is none, one is damaged,
or none fails but one is stale or could not be judged.`,
		Args: needTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			o, err := flags.options(targets)
			if err != nil {
				return err
			}
			listing, status, err := run.Replay(command.Context(), o, flags.ids)
			if err != nil {
				return err
			}
			if err := flags.write(listing, true); err != nil {
				return err
			}
			return exitWith(status)
		},
	}
	flags.register(command)
	return command
}
