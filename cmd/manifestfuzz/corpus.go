package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

func newCorpus() *cobra.Command {
	command := &cobra.Command{
		Use:   "corpus",
		Short: "List, merge and export saved findings",
		// Without these, a misspelt subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newCorpusList(), newCorpusMerge(), newCorpusExport(), newCorpusPromote())
	return command
}

func newCorpusList() *cobra.Command {
	var flags listFlags
	command := &cobra.Command{
		Use:   "list [TARGET...]",
		Short: "Show what is stored and, given targets, whether it still fails",
		RunE: func(command *cobra.Command, targets []string) error {
			o, err := flags.options(targets)
			if err != nil {
				return err
			}
			listing, err := run.List(command.Context(), o, flags.ids)
			if err != nil {
				return err
			}
			if err := flags.write(listing, false); err != nil || len(listing.Errors) == 0 {
				return err
			}
			return exitWith(run.ExitBroken)
		},
	}
	flags.register(command)
	return command
}

func newCorpusMerge() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "merge FOLDER...",
		Short:   "Add other corpora to this one, in any order and without duplicates",
		Example: "  manifestfuzz corpus merge shard-1 shard-2 --corpus testdata/manifestfuzz",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, sources []string) error {
			var stores []*corpus.Store
			for _, source := range sources {
				stores = append(stores, corpus.Open(source))
			}
			added, err := corpus.Open(dir).Merge(stores...)
			_, printErr := fmt.Fprintf(os.Stdout, "Findings new to %s: %d\n", report.Plain(dir), added)
			return errors.Join(err, printErr)
		},
	}
	corpusFlag(command, &dir)
	return command
}
