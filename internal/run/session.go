package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// errServer marks a failure that ends the whole run, and that is no target's fault.
var errServer = errors.New("the API server did not start")

// A session is the part of a run that uses one server.
type session struct {
	*Options
	progress *progress
	// server is nil in an offline run.
	server *envtest.Server
	// version is what charts are told that the server has.
	version string
	// abort gives up a start that is still under way.
	abort context.CancelFunc
}

// start returns at once; the server starts in the background.
func (o *Options) start(ctx context.Context, version string, progress *progress) *session {
	ctx, abort := context.WithCancel(ctx)
	s := &session{Options: o, progress: progress, version: cmp.Or(version, envtest.DefaultVersion), abort: abort}
	if !o.Offline {
		s.server = envtest.Lazy(ctx, envtest.Options{Version: version, NoDownload: o.NoDownload, Fetching: func(version string) {
			progress.say("Fetching kube-apiserver %s and etcd into the cache; this happens once.", version)
		}})
	}
	return s
}

func (s *session) stop() {
	s.abort()
	if s.server == nil {
		return
	}
	if err := s.server.Stop(); err != nil {
		s.progress.say("warning: stopping the API server: %v", err)
	}
}

// A job does something with a loaded target.
type job func(context.Context, pipelines.Pipeline, *pipelines.Description, search.Options) error

// with loads a target and runs a job on it. The job does not wait for the server
// to start, so it is run again if the server has another version than assumed.
func (s *session) with(ctx context.Context, t target, crds *definitions, work job) error {
	own, err := crds.named(ctx, t.config.CRDs)
	if err != nil {
		return err
	}
	pipeline, err := s.open(t.Target, s.version, apiVersions(own))
	if err != nil {
		return err
	}
	description, err := pipeline.Describe()
	if err != nil {
		return err
	}
	options := search.Options{
		Seed: s.Seed, Domains: t.config.Domains, Expect: t.config.Expect, Exhaustive: s.Exhaustive,
		SpareLow: !s.SaveLow,
		Shard:    s.Shard, Shards: s.Shards, Workers: s.Jobs, Progress: s.progress.update,
	}
	defer s.progress.end()
	if s.server == nil {
		options.Typed = &pipelines.Typed{Scheme: scheme.Scheme}
		return work(ctx, pipeline, description, options)
	}

	options.Server = s.server
	if all := slices.Concat(crds.shared, own); len(all) > 0 {
		view, release, err := s.server.Define(ctx, all)
		if err != nil {
			return cmp.Or(s.ready(ctx), err)
		}
		defer release()
		options.Server = view
	}
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	assumed := s.version
	go func() {
		if s.server.Wait(attempt) != nil || s.server.Version() != assumed {
			cancel()
		}
	}()
	err = work(attempt, pipeline, description, options)
	if ctx.Err() != nil || err != nil && attempt.Err() == nil {
		return err
	}
	if err := s.ready(ctx); err != nil {
		return err
	}
	if s.version = s.server.Version(); s.version != assumed {
		return s.with(ctx, t, crds, work)
	}
	return err
}

func (s *session) ready(ctx context.Context) error {
	if err := s.server.Wait(ctx); err != nil {
		return fmt.Errorf("%w: %w", errServer, err)
	}
	return nil
}
