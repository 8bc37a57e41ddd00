package envtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const platformSuffix = "-" + runtime.GOOS + "-" + runtime.GOARCH

// A cache is a folder with a subfolder for each version and platform.
type cache string

func fromCache(ctx context.Context, want string, options Options) (binaries, error) {
	dir := options.CacheDir
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return binaries{}, fmt.Errorf("set MANIFESTFUZZ_CACHE: %w", err)
		}
		dir = filepath.Join(base, "manifestfuzz")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "server"))
	if err != nil {
		return binaries{}, err
	}
	bin, missing := cache(dir).find(ctx, want)
	if missing == nil {
		return bin, nil
	}
	if options.NoDownload {
		return binaries{}, errors.Join(missing, errors.New("fetching is turned off"))
	}
	if bin, err = cache(dir).fill(ctx, want, options.Fetching); err != nil {
		return binaries{}, errors.Join(missing, err)
	}
	return bin, nil
}

func (c cache) path(name string) string { return filepath.Join(string(c), name) }

// find returns the newest binaries that serve, and that run.
func (c cache) find(ctx context.Context, want string) (binaries, error) {
	// A cache that cannot be read holds nothing.
	entries, _ := os.ReadDir(string(c))
	var versions []string
	for _, entry := range entries {
		if have, ok := strings.CutSuffix(entry.Name(), platformSuffix); ok {
			versions = append(versions, have)
		}
	}
	failures := []error{fmt.Errorf("the cache %s has none that runs", c)}
	for _, have := range newestFirst(versions, want) {
		bin, _, err := binariesIn(ctx, c.path(have+platformSuffix), want)
		if err == nil {
			return bin, nil
		}
		failures = append(failures, err)
	}
	return binaries{}, errors.Join(failures...)
}

// fill fetches from the first source that works, unless another run has just done so.
func (c cache) fill(ctx context.Context, want string, fetching func(string)) (binaries, error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return binaries{}, err
	}
	lock := flock.New(c.path("fetch.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return binaries{}, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Close() }()
	if bin, err := c.find(ctx, want); err == nil {
		return bin, nil
	}
	if fetching != nil {
		fetching(want)
	}
	var failures []error
	for _, source := range sources() {
		err := c.fetch(ctx, source, want)
		if err == nil {
			return c.find(ctx, want)
		}
		if ctx.Err() != nil {
			return binaries{}, ctx.Err()
		}
		failures = append(failures, fmt.Errorf("%s: %w", source.name, err))
	}
	return binaries{}, errors.Join(failures...)
}

// fetch fills a staging folder and renames it, so that a folder in the cache is
// complete when it appears.
func (c cache) fetch(ctx context.Context, from source, want string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	// A killed run's fetcher may still be writing, so no staging folder is used twice.
	staging := c.path("partial")
	_ = os.RemoveAll(staging)
	defer func() { _ = os.RemoveAll(staging) }()
	if err := os.MkdirAll(staging, 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(staging, "")
	if err != nil {
		return err
	}
	fetched, err := from.fetch(ctx, want, work)
	if err != nil {
		return err
	}
	bin, have, err := binariesIn(ctx, fetched, want)
	if err != nil {
		return err
	}
	complete := filepath.Join(work, "complete")
	if err := os.Mkdir(complete, 0o755); err != nil {
		return err
	}
	for _, file := range []string{bin.apiServer, bin.etcd} {
		if err := os.Rename(file, filepath.Join(complete, filepath.Base(file))); err != nil {
			return err
		}
	}
	dir := c.path(have + platformSuffix)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(complete, dir)
}
