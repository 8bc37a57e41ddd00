package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/command/fetch"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
)

// Fetched is what became of a chart or a schema.
type Fetched struct {
	What string
	// Absent is true for a schema that the catalogue lacks.
	Absent bool
	Err    error
}

// fetchesAtOnce is kind to a repository that serves many charts.
const fetchesAtOnce = 6

// Fetch gets what the targets need into the cache. A chart may lead to more, so it goes on until nothing new is asked for.
func Fetch(ctx context.Context, o Options, f *fetch.Fetcher) (all []Fetched, err error) {
	if CacheDir() == "" {
		return nil, errors.New("there is no folder for the cache; set MANIFESTFUZZ_CACHE")
	}
	o.AsGiven = true
	var tried []localchart.Ref
	for {
		// A store keeps what it has loaded, and the last round may have brought a newer chart.
		o.charts = nil
		refs, kinds, err := o.needs(ctx)
		if err != nil {
			return all, err
		}
		if refs = lo.Without(refs, tried...); len(refs) == 0 {
			return append(all, each(kinds, func(name string) Fetched {
				found, err := f.Schema(ctx, name, filepath.Join(CacheDir(), schemasFolder))
				return Fetched{What: "the schema " + name, Absent: !found && err == nil, Err: err}
			})...), ctx.Err()
		}
		tried = append(tried, refs...)
		all = append(all, each(refs, func(ref localchart.Ref) Fetched {
			return Fetched{What: "the chart " + ref.String(), Err: f.Chart(ctx, ref, o.charts.Cached(ref))}
		})...)
	}
}

func each[T any](items []T, get func(T) Fetched) []Fetched {
	all := make([]Fetched, len(items))
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	for i, item := range items {
		group.Go(func() error {
			all[i] = get(item)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its outcome.
	return all
}
