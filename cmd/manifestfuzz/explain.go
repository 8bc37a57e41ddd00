package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func newExplain() *cobra.Command {
	var kinds []string
	var overview strings.Builder
	for _, check := range properties.Checks() {
		kinds = append(kinds, string(check.Kind))
		fmt.Fprintf(&overview, "%-20s%s\n", check.Kind, check.Summary)
	}
	return &cobra.Command{
		Use:       "explain [KIND]",
		Short:     "Say what a kind of finding means, or list the kinds",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: kinds,
		RunE: func(command *cobra.Command, args []string) error {
			text := overview.String()
			if len(args) > 0 {
				check, err := config.CheckNamed(args[0])
				if err != nil {
					return err
				}
				text = fmt.Sprintf("%s: %s\n\n%s\n", check.Kind, check.Summary, strings.TrimSpace(check.Doc))
			}
			_, err := io.WriteString(command.OutOrStdout(), text)
			return err
		},
	}
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of manifestfuzz.yaml",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := io.WriteString(command.OutOrStdout(), config.Schema)
			return err
		},
	}
}
