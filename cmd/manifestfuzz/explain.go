package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
)

// A topic is a check, a kind of finding or a ranking rule.
type topic struct{ name, summary, more string }

// topics returns each sort of topic under its heading.
func topics() []lo.Entry[string, []topic] {
	return []lo.Entry[string, []topic]{
		{Key: "Kinds of finding", Value: lo.Map(checks.Kinds(), func(k check.Kind, _ int) topic { return topic{string(k.Name), k.Summary, k.Doc} })},
		{Key: "Checks, for --only and --skip", Value: lo.Map(checks.All, func(c *check.Check, _ int) topic {
			return topic{c.Name, c.Doc, "It finds: " + strings.Join(lo.Map(c.Kinds, func(k check.Kind, _ int) string { return string(k.Name) }), ", ") + "."}
		})},
		{Key: "Ranking rules, in their order", Value: lo.Map(rank.Rules(), func(r rank.Rule, _ int) topic {
			return topic{r.Name, r.Why, "Unless an earlier rule takes it, such a fault is " + cmp.Or(string(r.Then), "no finding") + "."}
		})},
	}
}

func newExplain() *cobra.Command {
	var all []topic
	var overview []string
	for _, section := range topics() {
		lines := lo.Map(section.Value, func(t topic, _ int) string { return fmt.Sprintf("%-21s %s\n", t.name, t.summary) })
		all, overview = append(all, section.Value...), append(overview, section.Key+":\n"+strings.Join(lines, ""))
	}
	names := lo.Map(all, func(t topic, _ int) string { return t.name })
	return &cobra.Command{
		Use:       "explain [KIND|CHECK|RULE]",
		Short:     "Say what a kind of finding, a check or a ranking rule means, or list them",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			text := strings.Join(overview, "\n")
			if len(args) > 0 {
				i := slices.Index(names, args[0])
				if i < 0 {
					return config.Unknown("kind, check or rule", args[0], names)
				}
				text = fmt.Sprintf("%s: %s\n\n%s\n", all[i].name, all[i].summary, strings.TrimSpace(all[i].more))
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
