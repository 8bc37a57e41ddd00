package search

import (
	"context"
	"maps"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	// mergeTries bounds the stages that one scene is tried in. Those that no stage
	// has taken get as many tries again with each other, for some rounds.
	mergeTries  = 6
	mergeRounds = 4
	// mergeBatch bounds the scenes that are tried together.
	mergeBatch = 16
)

// An applicant is a scene on its way to the first stage that takes it.
type applicant struct {
	*scene
	tries int
}

// A line builds stages side by side. Each sees the scenes that the one before it has
// turned down, in their order, so the result does not depend on who works when.
type line struct {
	*scenery
	group *errgroup.Group
	cores *semaphore.Weighted
	// stages is changed only by the last stage, as it starts the next.
	stages []*stage
	// tried counts the batches.
	tried int
}

// run adds stages for some scenes. Each goes into the first of those that takes it, or opens a new one.
func (l *line) run(ctx context.Context, scenes []*scene) error {
	l.group, ctx = errgroup.WithContext(ctx)
	all := make(chan applicant, len(scenes))
	for _, sc := range scenes {
		all <- applicant{scene: sc}
	}
	close(all)
	l.group.Go(func() error { return l.build(ctx, all) })
	return l.group.Wait()
}

// build makes a stage of the first scene, and adds those that go with it.
func (l *line) build(ctx context.Context, queue <-chan applicant) error {
	first, ok := <-queue
	if !ok {
		return nil
	}
	st := &stage{Scene: first.Scene, keep: maps.Clone(first.added), printers: first.printers}
	l.stages = append(l.stages, st)
	rest := make(chan applicant, cap(queue))
	defer close(rest)
	l.group.Go(func() error { return l.build(ctx, rest) })
	err := l.work(ctx, func() (err error) {
		st.rendering, err = l.Render(ctx, pipelines.Request{Values: first.Values})
		return err
	})
	tries := min(first.tries/mergeTries+1, mergeRounds) * mergeTries
	// The batches grow while they succeed.
	for size := 1; err == nil; {
		var batch []applicant
		for a := range queue {
			if a.tries >= tries || clash(st.Values, a.Values) {
				rest <- a
			} else if batch = append(batch, a); len(batch) == size {
				break
			}
		}
		if len(batch) == 0 {
			break
		}
		err = l.work(ctx, func() error {
			refused, err := l.admit(ctx, st, batch)
			for _, a := range refused {
				rest <- a
			}
			l.progress("features together", &l.tried, 0)
			size = lo.Ternary(len(refused) == 0, min(2*size, mergeBatch), max(size/2, 1))
			return err
		})
	}
	return err
}

// admit merges the applicants all at once, or else one by one. It returns those that the stage turns down.
func (l *line) admit(ctx context.Context, st *stage, batch []applicant) (refused []applicant, _ error) {
	if len(batch) > 1 {
		if merged, err := l.mergeInto(ctx, st, lo.Map(batch, func(a applicant, _ int) *scene { return a.scene })...); merged || err != nil {
			return nil, err
		}
	}
	for _, a := range batch {
		if !clash(st.Values, a.Values) {
			merged, err := l.mergeInto(ctx, st, a.scene)
			if err != nil {
				return nil, err
			}
			if a.tries++; merged {
				continue
			}
		}
		refused = append(refused, a)
	}
	return refused, nil
}

func (l *line) work(ctx context.Context, do func() error) error {
	if err := l.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.cores.Release(1)
	return do()
}
