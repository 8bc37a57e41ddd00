package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return config.Unknown("value", word, c.words)
	}
	*c.value = word
	return nil
}

func choiceFlag(command *cobra.Command, value *string, name, initial, usage string, words ...string) {
	*value = initial
	command.Flags().Var(choice{value, words}, name, usage)
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func corpusFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "corpus", run.DefaultCorpus, "the `folder` of saved findings")
}

// targetFlags are those of every command that runs targets.
type targetFlags struct {
	run.Options
	server string
}

func (f *targetFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	corpusFlag(command, &f.Corpus)
	choiceFlag(command, &f.Pipeline, "pipeline", "", "read the targets with the pipeline of this `name`: "+strings.Join(discover.Pipelines(), ", "), discover.Pipelines()...)
	flags.StringSliceVarP(&f.ValuesFiles, "values", "f", nil, "a values `file` to start from, as for helm (repeatable)")
	flags.StringArrayVar(&f.Set, "set", nil, "a `key=value` to start from, as for helm (repeatable)")
	flags.StringSliceVar(&f.APIVersions, "api-versions", nil, "an API `version` to add to a chart's .Capabilities, as for helm (repeatable)")
	flags.StringVar(&f.Exec, "exec", "", "render with this `command`, run in the target folder without a shell")
	flags.StringArrayVar(&f.Inputs, "input", nil, "declare an input of --exec as `name=default` (repeatable)")
	flags.IntVar(&f.RefusalStatus, "refusal-status", 0, "the exit `status` with which --exec turns inputs down on purpose")
	flags.StringArrayVar(&f.CRDs, "crds", nil, "a file, folder or chart at this `path` has CustomResourceDefinitions or JSON schemas (repeatable)")
	flags.StringArrayVar(&f.Charts, "charts", nil, "this `folder` holds charts that releases and dependencies name (repeatable)")
	flags.StringVar(&f.UpgradeFrom, "upgrade-from", "", "also check the upgrade from the version, or the checkout, at this `path`")
	choiceFlag(command, &f.server, "server", "on", "ask a real API server", "on", "off")
	flags.StringSliceVar(&f.KubeVersions, "kube-version", nil, "the server's `version`, such as 1.33 (repeatable)")
	flags.BoolVar(&f.NoDownload, "no-download", false, "fail rather than fetch the server's binaries")
	flags.IntVarP(&f.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "the `number` of renderings at once")
}

var kubeVersion = regexp.MustCompile(`^1\.\d+(\.\d+)?$`)

// options checks the flags against each other.
func (f *targetFlags) options(targets []string) (run.Options, error) {
	o := f.Options
	o.Targets, o.Offline, o.KubeVersions = targets, f.server == "off", nil
	o.Stdin = sync.OnceValues(func() (string, error) { return userfile.ReadStream(os.Stdin) })
	o.Progress, o.Terminal = os.Stderr, isTerminal(os.Stderr)
	for _, given := range f.KubeVersions {
		version := strings.TrimPrefix(given, "v")
		if !kubeVersion.MatchString(version) {
			return o, fmt.Errorf("--kube-version %q is not a version such as 1.33 or 1.33.4", given)
		}
		if !slices.Contains(o.KubeVersions, version) {
			o.KubeVersions = append(o.KubeVersions, version)
		}
	}
	switch {
	case o.Jobs < 1:
		return o, errors.New("--jobs must be 1 or more")
	case o.Corpus == "":
		return o, errors.New("--corpus must name a folder")
	case slices.Contains(targets, ""):
		return o, errors.New("a target is empty")
	case o.Exec != "" && o.Pipeline != "":
		return o, errors.New("--exec and --pipeline exclude each other")
	case o.Exec == "" && len(o.Inputs) > 0:
		return o, errors.New("--input declares the inputs of --exec; for a chart, use --set")
	case o.Offline && o.UpgradeFrom != "":
		return o, errors.New("--upgrade-from needs --server on")
	case o.Offline && len(o.KubeVersions) > 1:
		return o, errors.New("several --kube-version need --server on")
	}
	return o, nil
}

func pickChecks(only, skip []string) ([]*check.Check, error) {
	names := lo.Map(checks.All, func(c *check.Check, _ int) string { return c.Name })
	if unknown := lo.Without(slices.Concat(only, skip), names...); len(unknown) > 0 {
		return nil, config.Unknown("check", unknown[0], names)
	}
	picked := lo.Filter(checks.All, func(c *check.Check, _ int) bool {
		return (len(only) == 0 || slices.Contains(only, c.Name)) && !slices.Contains(skip, c.Name)
	})
	if len(picked) == 0 {
		return nil, errors.New("--only and --skip leave no check to run")
	}
	return picked, nil
}

func parseShard(text string) (shard, shards int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, shardErr := strconv.Atoi(first)
	shards, shardsErr := strconv.Atoi(second)
	if shardErr != nil || shardsErr != nil || shard < 1 || shard > shards {
		return 0, 0, fmt.Errorf("--shard %q is not I/N with I from 1 to N, such as 2/4", text)
	}
	return shard, shards, nil
}

func needTargets(command *cobra.Command, targets []string) error {
	if len(targets) == 0 {
		return fmt.Errorf("name a target, as in `%s ./...`", command.CommandPath())
	}
	return nil
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColor(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }
