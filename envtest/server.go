// Package envtest runs a real kube-apiserver and etcd, and asks them what
// becomes of an object.
//
// Tests call [Shared]. Programs call [Start] or [Lazy], and then [Server.Stop].
// The server is always a private one: no kubeconfig is read, and
// USE_EXISTING_CLUSTER has no effect.
package envtest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// DefaultVersion is the Kubernetes version that runs when none is asked for and
// KUBEBUILDER_ASSETS holds none. Any patch of it serves.
const DefaultVersion = "1.34"

// Options say which server to run. The zero Options are ready to use.
type Options struct {
	// Version is a Kubernetes version, "1.33.4", or "1.33" for any of its patches.
	// Empty means the one in KUBEBUILDER_ASSETS, or else [DefaultVersion].
	Version string
	// NoDownload forbids fetching the binaries, as MANIFESTFUZZ_OFFLINE=1 does.
	NoDownload bool
	// CacheDir keeps fetched binaries. Empty means MANIFESTFUZZ_CACHE, or else
	// manifestfuzz in the user's cache folder.
	CacheDir string
	// Timeout limits one request. Zero means a minute.
	Timeout time.Duration
	// Fetching, if set, is told before the binaries are fetched, which can take minutes.
	Fetching func(version string)
}

// A Server is a view of a running API server. Views made by [Server.Define] and
// [Server.RealCreate] share its processes.
type Server struct {
	host        *host
	definitions map[string]*definition
	real        bool
}

var _ properties.Server = (*Server)(nil)

// Start returns a server that is ready for requests. ctx limits only the start.
func Start(ctx context.Context, options Options) (*Server, error) {
	server := Lazy(ctx, options)
	if err := server.Wait(ctx); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// Lazy starts a server in the background, and returns at once. Calls that need
// the server wait for it, and fail if it does not start. ctx limits only the start.
func Lazy(ctx context.Context, options Options) *Server {
	h := newHost(options)
	h.current = h.launch(ctx, nil)
	return &Server{host: h}
}

// Wait returns when the server is ready, or says why it did not start.
func (s *Server) Wait(ctx context.Context) error {
	_, err := s.host.plane(ctx)
	return err
}

// Stop ends the server and all its views, and removes its files.
// It may be called more than once.
func (s *Server) Stop() error {
	s.host.cancel(errStopped)
	return s.host.latest().stop()
}

// Version returns the Kubernetes version, or "" if the server did not start.
func (s *Server) Version() string {
	run := s.host.latest()
	if <-run.done; run.plane == nil {
		return ""
	}
	return run.plane.Version
}

// Config returns an administrator's access to the server, or nil if it is not
// running. No controller and no admission plugin runs there, and the kinds of
// [Server.Define] are served only to [Server.Submit].
func (s *Server) Config() *rest.Config {
	p, err := s.host.plane(context.Background())
	if err != nil {
		return nil
	}
	return p.config()
}

// RealCreate returns a view that follows each dry run with a real create, get
// and delete. It is slower, and also meets the limits of storage. Kinds that
// would change the server itself, such as APIService, get the dry run alone.
func (s *Server) RealCreate() *Server {
	view := *s
	view.real = true
	return &view
}

var errStopped = errors.New("the API server has been stopped")

// A host keeps one control plane running, and remembers its answers.
type host struct {
	options Options
	life    context.Context
	cancel  context.CancelCauseFunc
	answers *answers

	mu      sync.Mutex
	current *run
}

// A run is one start of the control plane. plane and err are set when done is closed.
type run struct {
	done  chan struct{}
	plane *plane
	err   error
}

func (r *run) stop() error {
	if <-r.done; r.plane == nil {
		return nil
	}
	return r.plane.stop()
}

func newHost(options Options) *host {
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	options.CacheDir = cmp.Or(options.CacheDir, os.Getenv("MANIFESTFUZZ_CACHE"))
	if offline := os.Getenv("MANIFESTFUZZ_OFFLINE"); offline != "" && offline != "0" && offline != "false" {
		options.NoDownload = true
	}
	h := &host{options: options, answers: newAnswers()}
	h.life, h.cancel = context.WithCancelCause(context.Background())
	return h
}

func (h *host) launch(ctx context.Context, previous *run) *run {
	next := &run{done: make(chan struct{})}
	go func() {
		defer close(next.done)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(h.life, cancel)()
		if previous != nil {
			_ = previous.stop() // The next start sweeps up what is left.
		}
		var bin binaries
		if bin, next.err = findBinaries(ctx, h.options); next.err == nil {
			next.plane, next.err = startPlane(ctx, bin, h.options.Timeout)
		}
	}()
	return next
}

func (h *host) latest() *run {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current
}

func (h *host) plane(ctx context.Context) (*plane, error) {
	run := h.latest()
	select {
	case <-run.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := context.Cause(h.life); err != nil {
		return nil, err
	}
	return run.plane, run.err
}

// with calls work on the control plane, and once more on a new one if it has died.
func (h *host) with(ctx context.Context, work func(*plane) error) error {
	for restarted := false; ; restarted = true {
		p, err := h.plane(ctx)
		if err != nil {
			return err
		}
		if err = work(p); err == nil || restarted || ctx.Err() != nil || !p.dead() {
			return err
		}
		h.mu.Lock()
		select {
		case <-h.current.done:
			if h.current.plane == p && h.life.Err() == nil {
				h.current = h.launch(h.life, h.current)
			}
		default:
		}
		h.mu.Unlock()
	}
}
