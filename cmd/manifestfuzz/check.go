package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// searchFlags are those of check and fuzz.
type searchFlags struct {
	targetFlags
	only, skip                                   []string
	format, output, show, failOn, shard, profile string
	verbose                                      bool
}

func newCheck() *cobra.Command {
	var flags searchFlags
	command := &cobra.Command{
		Use:   "check TARGET...",
		Short: "Search the targets, with a bound and the same result each time",
		Long: `Check varies every input of each target, and reports the legal values that do
not reach the API server as they were meant. It saves them to the corpus, and
runs what is saved there first.

A target is a Helm chart, a kustomization, a folder of *.tmpl, of Go source with
templates, or of YAML with ${VAR}, or plain manifests. DIR/... means every target
below DIR, and all that Flux or Argo CD deploys from there. - is standard input.`,
		Example: `  manifestfuzz check charts/shop
  manifestfuzz check ./... --base ../main --format sarif --output findings.sarif`,
		Args: needTargets,
		RunE: flags.run,
	}
	command.Flags().BoolVar(&flags.AsGiven, "as-given", false, "search nothing: say whether each of your values arrives, and whether they install")
	flags.register(command)
	return command
}

func newFuzz() *cobra.Command {
	var flags searchFlags
	command := &cobra.Command{
		Use:   "fuzz TARGET... --time DURATION",
		Short: "Search past check's bound, for as long as you allow",
		Long: `Fuzz tries combinations of inputs and fresh values. It saves each finding at
once, and the next run resumes from the inputs that added coverage. Ctrl-C ends
the search and prints the report, which says what is new, known and fixed.`,
		Example: "  manifestfuzz fuzz ./... --time 30m --shard 2/4",
		Args:    needTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			if flags.Duration <= 0 {
				return errors.New("say how long to search, as in --time 10m")
			}
			if !command.Flags().Changed("seed") {
				// Each night should try values that the last one did not.
				flags.Seed = time.Now().Unix()
			}
			return flags.run(command, targets)
		},
	}
	command.Flags().DurationVar(&flags.Duration, "time", 0, "how long to search; the targets share it")
	flags.register(command)
	command.Flags().Lookup("seed").DefValue = "the time"
	return command
}

func (f *searchFlags) register(command *cobra.Command) {
	flags := command.Flags()
	choiceFlag(command, &f.format, "format", "text", "the report's format", "text", "json", "sarif", "junit", "html", "markdown")
	flags.StringVarP(&f.output, "output", "o", "", "write the report to this `file`, and the text report to standard output")
	choiceFlag(command, &f.show, "show", "medium", "the least severity to show and save", "medium", "low")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "list every site, and all that was not reached")
	choiceFlag(command, &f.failOn, "fail-on", "medium", "the least severity for exit status 1", "high", "medium", "low", "never")
	flags.BoolVar(&f.FailOnDependencies, "fail-on-dependencies", false, "count findings inside dependencies too")
	flags.StringVar(&f.Base, "base", "", "report only what is new against the checkout in this `folder`")
	flags.StringVar(&f.Baseline, "baseline", "", "report only what this `file` does not list")
	flags.BoolVar(&f.WriteBaseline, "write-baseline", false, "record the findings in the file of --baseline")
	flags.StringSliceVar(&f.only, "only", nil, "run only the `check` of this name (repeatable; explain lists them)")
	flags.StringSliceVar(&f.skip, "skip", nil, "leave out the `check` of this name (repeatable)")
	flags.Int64Var(&f.Seed, "seed", 1, "the `number` that picks the random values")
	flags.BoolVar(&f.Exhaustive, "exhaustive", false, "turn every short cut off, which is much slower")
	flags.StringVar(&f.shard, "shard", "", "do part `I/N` of the work, counted from 1")
	f.targetFlags.register(command)
	flags.StringVar(&f.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flags.Lookup("cpuprofile").Hidden = true
}

func (f *searchFlags) options(targets []string) (run.Options, error) {
	o, err := f.targetFlags.options(targets)
	if err != nil {
		return o, err
	}
	if o.Shard, o.Shards, err = parseShard(f.shard); err != nil {
		return o, err
	}
	if o.Checks, err = pickChecks(f.only, f.skip); err != nil {
		return o, err
	}
	if f.failOn != "never" {
		o.FailOn = properties.Severity(f.failOn)
	}
	o.ProveEdits = f.format == "sarif"
	o.SaveLow = f.show == "low" || o.FailOn == properties.Low
	switch {
	case o.WriteBaseline && o.Baseline == "":
		return o, errors.New("--write-baseline needs --baseline FILE")
	case o.WriteBaseline && (o.Base != "" || o.Shards > 1):
		return o, errors.New("--write-baseline needs a whole run, without --base or --shard")
	}
	return o, nil
}

func (f *searchFlags) run(command *cobra.Command, targets []string) error {
	o, err := f.options(targets)
	if err != nil {
		return err
	}
	// Learn now that the report cannot be written, and not after the search.
	out := os.Stdout
	if f.output != "" {
		if out, err = os.Create(f.output); err != nil {
			return fmt.Errorf("--output: %w", err)
		}
	}
	stopProfile, err := startProfile(f.profile)
	if err != nil {
		return err
	}
	r, err := run.Search(command.Context(), o)
	err = errors.Join(err, stopProfile())
	if r != nil {
		err = errors.Join(err, f.write(out, r, o))
	}
	if out != os.Stdout {
		err = errors.Join(err, out.Close())
	}
	if err != nil {
		return err
	}
	return exitWith(run.Status(r))
}

func (f *searchFlags) write(out *os.File, r *report.Report, o run.Options) error {
	working, err := os.Getwd()
	if err != nil {
		return err
	}
	options := report.Options{Low: o.SaveLow, Verbose: f.verbose, Color: wantsColor(out), Root: config.Lineage(working)[0], ToolVersion: toolVersion()}
	options.ErrorsApart = !keptApart(out)
	err = report.Formats[f.format](out, r, options)
	if out != os.Stdout {
		options.Color, options.ErrorsApart = wantsColor(os.Stdout), !keptApart(os.Stdout)
		err = errors.Join(err, report.Text(os.Stdout, r, options))
	}
	for _, t := range r.Targets {
		if t.Error != "" {
			complain(t.Problem())
		}
	}
	return err
}

func exitWith(status int) error {
	if status == run.ExitClean {
		return nil
	}
	return exitStatus(status)
}

func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, pprof.StartCPUProfile(file)
}
