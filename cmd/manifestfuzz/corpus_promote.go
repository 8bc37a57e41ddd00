package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/command/export"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

func newCorpusPromote() *cobra.Command {
	var dir, checkout string
	command := &cobra.Command{
		Use:   "promote [ID...]",
		Short: "Add the values of saved findings to the shipped corpus, in a checkout of manifestfuzz",
		Long: `promote proves each finding's value on the shipped patterns, with a real API
server, and adds it to corpus/values.json. Without an ID, it takes every finding
that is new and general. With one, a finding that cannot be promoted is an error.`,
		RunE: func(command *cobra.Command, ids []string) error {
			entries, err := entriesWithIDs(dir, ids)
			if err != nil {
				return err
			}
			return promote(command, checkout, entries, len(ids) > 0)
		},
	}
	corpusFlag(command, &dir)
	command.Flags().StringVar(&checkout, "checkout", ".", "the `folder` that holds manifestfuzz's source")
	return command
}

// entriesWithIDs returns all entries if ids is empty.
func entriesWithIDs(dir string, ids []string) ([]corpus.Stored, error) {
	stored, err := corpus.Open(dir).Load()
	if err != nil || len(ids) == 0 {
		return stored, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(stored, func(s corpus.Stored) bool { return s.ID == id }) {
			return nil, fmt.Errorf("%s holds no finding with the id %q", dir, id)
		}
	}
	return slices.DeleteFunc(stored, func(s corpus.Stored) bool { return !slices.Contains(ids, s.ID) }), nil
}

func promote(command *cobra.Command, checkout string, entries []corpus.Stored, strict bool) (err error) {
	if len(entries) == 0 {
		command.PrintErrln("There is no saved finding to promote.")
		return nil
	}
	server := envtest.Lazy(command.Context(), envtest.Options{})
	defer func() { err = errors.Join(err, server.Stop()) }()
	for _, e := range entries {
		cause, err := export.Promote(command.Context(), server, checkout, e.Entry)
		outcome := "added to " + export.CatalogFile(checkout) + " under " + cause
		switch {
		case errors.Is(err, export.ErrShipped), errors.Is(err, export.ErrNotGeneral) && !strict:
			outcome = "left out: " + err.Error()
		case err != nil:
			return fmt.Errorf("%s: %w", e.Path, err)
		}
		if _, err := fmt.Fprintln(command.OutOrStdout(), report.PlainLines(fmt.Sprintf("%s %s: %s", e.ID, e.Input, outcome))); err != nil {
			return err
		}
	}
	return nil
}
