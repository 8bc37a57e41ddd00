package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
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
	// version is the one that was asked for, until the server has told its own.
	version string
	// abort gives up a start that is still under way.
	abort context.CancelFunc
}

// start returns at once; the server starts in the background.
func (o *Options) start(ctx context.Context, version string, progress *progress) *session {
	ctx, abort := context.WithCancel(ctx)
	s := &session{Options: o, progress: progress, version: version, abort: abort}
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

// with loads a target and runs a job on it. The job waits for the server to start
// only when it needs it.
func (s *session) with(ctx context.Context, t target, crds *definitions, work job) error {
	own, err := crds.named(ctx, t.config.CRDs)
	if err != nil {
		return err
	}
	pipeline, err := s.open(t.Target, s.version, model.DefinedAPIs(own))
	if err != nil {
		return err
	}
	description, err := pipeline.Describe()
	if err != nil {
		return err
	}
	options, release, err := s.searchOptions(ctx, t, crds, own)
	if err != nil {
		return err
	}
	defer release()
	options.UpgradeFrom, options.Open = t.earlier, func(path string) (pipelines.Pipeline, error) {
		return s.openEarlier(t, path, s.version, model.DefinedAPIs(own))
	}
	defer s.progress.end()
	if s.server == nil {
		return work(ctx, pipeline, description, options)
	}
	if err = work(ctx, pipeline, description, options); err != nil {
		// Bad input does not wait for the server, but a failed start explains any error.
		moment, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		if failed := s.ready(moment); failed != nil && moment.Err() == nil {
			return failed
		}
		return err
	}
	// An interrupted search has used the server already, and has a result to report.
	if err := s.ready(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	s.version = s.server.Version()
	return nil
}

func (s *session) ready(ctx context.Context) error {
	if err := s.server.Wait(ctx); err != nil {
		return fmt.Errorf("%w: %w", errServer, err)
	}
	return nil
}

// searchOptions returns those of a target whose server has some definitions of its own, until release is called.
func (s *session) searchOptions(ctx context.Context, t target, crds *definitions, own []map[string]any) (_ search.Options, release func(), err error) {
	options := search.Options{
		Checks: s.Checks, AsGiven: s.AsGiven, Seed: s.Seed, Domains: t.config.Domains, Expect: t.config.Expect, References: t.config.References,
		Properties: t.config.Properties, Exhaustive: s.Exhaustive,
		SpareLow: !s.SaveLow, SpareBorrowed: !s.FailOnDependencies && !t.config.FailOnDependencies,
		Shard: s.Shard, Shards: s.Shards, Workers: s.Jobs, Progress: s.progress.update,
	}
	if s.server == nil {
		options.Typed = &pipelines.Typed{Scheme: scheme.Scheme}
		return options, func() {}, nil
	}
	options.Definers = crds.definers
	options.Server, release, err = view{Server: s.server, definition: crds.schemasFor(t.config.CRDs)}.Define(ctx, slices.Concat(crds.deployed, crds.shared, own))
	if err != nil {
		return options, nil, cmp.Or(s.ready(ctx), err)
	}
	return options, release, nil
}
