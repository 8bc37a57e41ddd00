package search

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// workers spread a search over the cores, and over the shards.
type workers struct {
	options *Options
	// callback is held during each call of the caller's functions.
	callback sync.Mutex
}

// each calls work for 0 to n-1 on all workers, and reports the progress as step.
func (w *workers) each(ctx context.Context, step string, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// One more than the cores keeps them busy while a worker waits for the server.
	group.SetLimit(w.options.Workers + 1)
	done := 0
	for i := range n {
		group.Go(func() error {
			if err := work(ctx, i); err != nil {
				return err
			}
			w.progress(step, &done, n)
			return nil
		})
	}
	return group.Wait()
}

// progress counts one more piece of a step's work. A step without a name is not shown, and a total of zero is unknown.
func (w *workers) progress(step string, done *int, total int) {
	w.callback.Lock()
	defer w.callback.Unlock()
	if *done++; w.options.Progress != nil && step != "" {
		w.options.Progress(step, *done, total)
	}
}

// mine reports whether the i'th piece of work falls to this shard.
func (w *workers) mine(i int) bool {
	return w.options.Shards <= 1 || i%w.options.Shards == w.options.Shard-1
}
