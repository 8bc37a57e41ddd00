package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/fetch"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

func newFetch() *cobra.Command {
	o := run.Options{Corpus: run.DefaultCorpus, Stdin: sync.OnceValues(func() (string, error) { return userfile.ReadStream(os.Stdin) })}
	var fetcher fetch.Fetcher
	command := &cobra.Command{
		Use:   "fetch TARGET...",
		Short: "Get the charts and schemas that the targets need into the cache",
		Long: `Fetch gets the charts of releases, of helmCharts and of dependencies from their
HTTP and OCI repositories, with Helm's credentials. For each kind that nothing
defines, it gets a schema from the catalogue. The other commands read the cache,
and fetch neither.`,
		Example: "  manifestfuzz fetch ./... && manifestfuzz check ./... --as-given",
		Args:    needTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			switch {
			case os.Getenv("MANIFESTFUZZ_OFFLINE") == "1":
				return errors.New("MANIFESTFUZZ_OFFLINE=1 forbids fetching")
			case fetcher.Timeout <= 0:
				return errors.New("--timeout must be above zero")
			}
			o.Targets, fetcher.Catalog = targets, cmp.Or(fetcher.Catalog, os.Getenv("MANIFESTFUZZ_CATALOG"), fetch.DefaultCatalog)
			all, err := run.Fetch(command.Context(), o, &fetcher)
			return errors.Join(err, tell(command, all))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&fetcher.Catalog, "catalog", "", "the `address` of the schemas (default MANIFESTFUZZ_CATALOG, or else that of datreeio/CRDs-catalog)")
	flags.DurationVar(&fetcher.Timeout, "timeout", 2*time.Minute, "how long to wait for one chart or schema")
	flags.BoolVar(&fetcher.PlainHTTP, "plain-http", false, "talk to OCI registries without TLS, as for helm")
	flags.StringArrayVar(&o.Charts, "charts", nil, "fetch no chart that this `folder` holds (repeatable)")
	flags.StringArrayVar(&o.CRDs, "crds", nil, "fetch no schema of a kind that this `path` defines (repeatable)")
	return command
}

func tell(command *cobra.Command, all []run.Fetched) (err error) {
	say := func(format string, args ...any) {
		_, failed := fmt.Fprintln(command.OutOrStdout(), report.Plain(fmt.Sprintf(format, args...)))
		err = cmp.Or(err, failed)
	}
	var got, failed int
	for _, one := range all {
		switch {
		case one.Err != nil:
			complain(fmt.Sprintf("could not fetch %s: %v", one.What, one.Err))
			failed++
		case one.Absent:
			say("The catalogue lacks %s.", one.What)
		default:
			say("Fetched %s.", one.What)
			got++
		}
	}
	if say("%d fetched, %d failed.", got, failed); err == nil && failed > 0 {
		return exitStatus(run.ExitBroken)
	}
	return err
}
