package envtest

import (
	"context"
	"flag"
	"os"
	"sync"
	"testing"
	"time"
)

// sharedVariable tells fuzz workers the folder of the coordinator's server.
const sharedVariable = "MANIFESTFUZZ_SHARED_SERVER"

// workerTimeout stays below the 10 s after which Go's fuzzer blames the input.
const workerTimeout = 8 * time.Second

// Shared returns [Default], and fails the test if it cannot start. In a fuzz
// target, call Shared before f.Fuzz: the workers then use the same server.
func Shared(tb testing.TB) *Server {
	tb.Helper()
	server, err := shared()
	if err != nil {
		tb.Fatal(err)
	}
	return server
}

// Default returns the process's one server, and starts it on the first call. The
// server ends with the process, so do not stop it; no TestMain is needed.
// MANIFESTFUZZ_KUBE_VERSION picks its version. ctx limits only the wait.
func Default(ctx context.Context) (*Server, error) {
	started := make(chan struct{})
	go func() {
		defer close(started)
		_, _ = shared()
	}()
	select {
	case <-started:
		return shared()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var shared = sync.OnceValues(func() (*Server, error) {
	options := Options{Version: os.Getenv("MANIFESTFUZZ_KUBE_VERSION")}
	if worker := flag.Lookup("test.fuzzworker"); worker != nil && worker.Value.String() == "true" {
		options.Timeout = workerTimeout
		if server, err := attach(os.Getenv(sharedVariable), options); err == nil {
			return server, nil
		}
	}
	server, err := Start(context.Background(), options)
	if err != nil {
		return nil, err
	}
	return server, os.Setenv(sharedVariable, server.host.latest().plane.dir)
})

// attach uses the server that another process runs in dir. Should that one die,
// this process starts its own.
func attach(dir string, options Options) (*Server, error) {
	h := newHost(options)
	p, err := joinPlane(dir, h.options.Timeout)
	if err != nil {
		return nil, err
	}
	h.current = &run{done: make(chan struct{}), plane: p}
	close(h.current.done)
	return &Server{host: h}, nil
}
