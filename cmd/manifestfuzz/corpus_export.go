package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/export"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

type exportFlags struct {
	format, corpus, out string
	target, chart       string
	domain, input       string
	goPackage           string
}

func newCorpusExport() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export",
		Short: "Write the shipped corpus and saved findings for other tools",
		Example: `  manifestfuzz corpus export > corpus.json
  manifestfuzz corpus export --format helm-unittest --chart charts/shop --out charts/shop/tests
  manifestfuzz corpus export --format helm-values --domain image-tag --input image.tag --out tags`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	choiceFlag(command, &f.format, "format", "json", "what to write", "json", "schema", "go", "helm-values", "helm-unittest", "go-fuzz")
	corpusFlag(command, &f.corpus)
	flags := command.Flags()
	flags.StringVar(&f.out, "out", "", "the `folder` for the files; json, schema and go are written to standard output without it")
	flags.StringVar(&f.target, "target", "", "only the findings of the target of this `name`")
	flags.StringVar(&f.chart, "chart", "", "only the findings of the chart at this `path`, whose lists then keep their other items, and on which each helm-unittest test is tried")
	flags.StringVar(&f.domain, "domain", "", "the shipped values of the domain of this `name`, in place of saved findings")
	flags.StringVar(&f.input, "input", "", "the `name` of the input that gets the values of --domain")
	flags.StringVar(&f.goPackage, "package", "corpus", "the `name` of the package for --format go")
	command.MarkFlagsRequiredTogether("domain", "input")
	command.MarkFlagsMutuallyExclusive("target", "chart")
	return command
}

func (f *exportFlags) run(command *cobra.Command) error {
	if f.format == "schema" {
		return f.writeOne(command, "corpus.schema.json", export.Schema)
	}
	if f.format == "go" {
		if f.domain+f.target+f.chart != "" {
			return errors.New("--format go writes all shipped values, and takes no --domain, --target or --chart")
		}
		source, err := export.GoSource(f.goPackage)
		if err != nil {
			return err
		}
		return f.writeOne(command, "shipped_test.go", source)
	}
	if f.format != "json" && f.out == "" {
		return fmt.Errorf("--format %s makes several files: name a folder with --out", f.format)
	}
	if f.format == "helm-unittest" && f.domain != "" {
		return errors.New("--format helm-unittest needs saved findings, and takes no --domain")
	}
	chart, defaults, err := f.readChart()
	if err != nil {
		return err
	}
	entries, err := f.entries(command.Flags().Changed("corpus"))
	if err != nil {
		return err
	}
	var bundle export.Bundle
	switch f.format {
	case "json":
		data, err := export.JSON(entries)
		if err != nil {
			return err
		}
		return f.writeOne(command, "corpus.json", data)
	case "helm-values":
		bundle = export.HelmValues(entries, defaults)
	case "go-fuzz":
		bundle = export.GoFuzz(entries)
	case "helm-unittest":
		if bundle, err = export.HelmUnittest(command.Context(), entries, chart); err != nil {
			return err
		}
	}
	for _, line := range bundle.Skipped {
		command.PrintErrln("skipped", report.PlainLines(line))
	}
	if len(bundle.Files) == 0 {
		return fmt.Errorf("nothing to export: %s holds no finding that fits", f.corpus)
	}
	if err := bundle.Write(f.out); err != nil {
		return err
	}
	command.PrintErrf("Exported %d of %d entries to %s.\n", len(entries)-len(bundle.Skipped), len(entries), f.out)
	return nil
}

// readChart returns --chart with its defaults, and makes it the target.
func (f *exportFlags) readChart() (pipelines.Pipeline, map[string]any, error) {
	if f.chart == "" {
		return nil, nil, nil
	}
	chart := helm.Chart(f.chart)
	description, err := chart.Describe()
	if err != nil {
		return nil, nil, err
	}
	f.target = description.Name
	return chart, model.Defaults(description.Inputs), nil
}

func (f *exportFlags) entries(corpusNamed bool) ([]corpus.Entry, error) {
	if f.domain != "" {
		return export.Applied(f.domain, f.input)
	}
	// The default folder may be missing, as the shipped corpus needs none.
	if _, err := os.Stat(f.corpus); err != nil && corpusNamed {
		return nil, err
	}
	stored, err := corpus.Open(f.corpus).Load()
	if f.chart != "" {
		stored = run.OwnedBy(f.chart, stored)
	}
	var entries []corpus.Entry
	for _, s := range stored {
		entries = append(entries, s.Entry)
	}
	return slices.DeleteFunc(entries, func(e corpus.Entry) bool {
		// The value of such an entry is in the user's file, and not here.
		return f.target != "" && e.Target != f.target || e.Via == pipelines.AsGiven && f.format != "json"
	}), err
}

func (f *exportFlags) writeOne(command *cobra.Command, name string, data []byte) error {
	if f.out != "" {
		return export.Bundle{Files: map[string][]byte{name: data}}.Write(f.out)
	}
	_, err := command.OutOrStdout().Write(data)
	return err
}
