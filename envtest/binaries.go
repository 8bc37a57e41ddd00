package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const fetchTimeout = 15 * time.Minute

var (
	versionForm = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)
	// Older servers do not report unknown fields.
	oldestVersion = version.MajorMinor(1, 25)
)

type binaries struct{ apiServer, etcd string }

func binariesIn(dir string) (binaries, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return binaries{}, err
	}
	apiServer, err := exec.LookPath(filepath.Join(dir, "kube-apiserver"))
	if err != nil {
		return binaries{}, err
	}
	etcd, err := exec.LookPath(filepath.Join(dir, "etcd"))
	return binaries{apiServer, etcd}, err
}

func findBinaries(ctx context.Context, options Options) (binaries, error) {
	want := strings.TrimPrefix(options.Version, "v")
	if options.Version != "" {
		if !versionForm.MatchString(want) {
			return binaries{}, fmt.Errorf("%q is not a Kubernetes version such as %s", options.Version, DefaultVersion)
		}
		if v, err := version.ParseGeneric(want); err != nil || v.LessThan(oldestVersion) {
			return binaries{}, fmt.Errorf("cannot run Kubernetes %s: the oldest version that works is %s", want, oldestVersion)
		}
	}
	bin, assetsErr := fromAssets(ctx, want)
	if assetsErr == nil {
		return bin, nil
	}
	want = cmp.Or(want, DefaultVersion)
	bin, err := fromCache(ctx, want, options)
	if err != nil {
		return binaries{}, fmt.Errorf("no kube-apiserver %s: %w; %w\n"+
			"Set KUBEBUILDER_ASSETS to a folder that holds kube-apiserver and etcd (setup-envtest makes one), "+
			"or put micromamba on the PATH and allow one fetch", want, assetsErr, err)
	}
	return bin, nil
}

func fromAssets(ctx context.Context, want string) (binaries, error) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		return binaries{}, errors.New("KUBEBUILDER_ASSETS is not set")
	}
	bin, err := binariesIn(dir)
	if err != nil {
		return binaries{}, fmt.Errorf("KUBEBUILDER_ASSETS: %w", err)
	}
	if want == "" {
		return bin, nil
	}
	out, err := exec.CommandContext(ctx, bin.apiServer, "--version").Output()
	if err != nil {
		return binaries{}, fmt.Errorf("%s --version: %w", bin.apiServer, err)
	}
	if have := plainVersion(string(out)); have != want && !strings.HasPrefix(have, want+".") {
		return binaries{}, fmt.Errorf("KUBEBUILDER_ASSETS holds version %s", have)
	}
	return bin, nil
}

var versionInText = regexp.MustCompile(`\d+\.\d+\.\d+`)

func plainVersion(text string) string { return versionInText.FindString(text) }

// fromCache fetches into a staging folder and renames it, so that a folder in
// the cache is always complete.
func fromCache(ctx context.Context, want string, options Options) (binaries, error) {
	cache := options.CacheDir
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return binaries{}, fmt.Errorf("set MANIFESTFUZZ_CACHE: %w", err)
		}
		cache = filepath.Join(base, "manifestfuzz")
	}
	dir, err := filepath.Abs(filepath.Join(cache, "server", want+"-"+runtime.GOOS+"-"+runtime.GOARCH))
	if err != nil {
		return binaries{}, err
	}
	if bin, err := binariesIn(dir); err == nil {
		return bin, nil
	}
	if options.NoDownload {
		return binaries{}, fmt.Errorf("%s does not hold it, and fetching is turned off", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return binaries{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return binaries{}, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Close() }()
	if bin, err := binariesIn(dir); err == nil {
		return bin, nil
	}
	if options.Fetching != nil {
		options.Fetching(want)
	}
	if err := fetch(ctx, want, dir); err != nil {
		return binaries{}, err
	}
	return binariesIn(dir)
}

func fetch(ctx context.Context, want, dir string) error {
	// A killed run's fetcher may still be writing, so no staging folder is used twice.
	staging := dir + ".partial"
	_ = os.RemoveAll(staging)
	defer func() { _ = os.RemoveAll(staging) }()
	if err := os.MkdirAll(staging, 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(staging, "")
	if err != nil {
		return err
	}
	source := download
	if _, err := exec.LookPath("micromamba"); err == nil {
		source = install
	}
	bin, err := source(ctx, want, work)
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
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(complete, dir)
}

func install(ctx context.Context, want, work string) (binaries, error) {
	prefix := filepath.Join(work, "env")
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet",
		"--root-prefix", filepath.Join(work, "root"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+want, "etcd")
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return binaries{}, fmt.Errorf("micromamba: %w\n%s", err, lastLines(string(out)))
	}
	return binariesIn(filepath.Join(prefix, "bin"))
}

// download uses envtest's downloader, which only Start reaches. An argument
// that is no valid template makes Start give up before it runs a server.
func download(ctx context.Context, want, work string) (binaries, error) {
	environment := &envtest.Environment{
		UseExistingCluster:          new(false),
		DownloadBinaryAssets:        true,
		DownloadBinaryAssetsVersion: want,
		BinaryAssetsDirectory:       work,
	}
	environment.ControlPlane.Etcd = &envtest.Etcd{DataDir: work, Args: []string{"{{"}}
	done := make(chan error, 1)
	go func() {
		_, err := environment.Start()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return binaries{}, fmt.Errorf("downloading: %w", ctx.Err())
	case err := <-done:
		if etcd := environment.ControlPlane.Etcd.Path; etcd != "" {
			return binariesIn(filepath.Dir(etcd))
		}
		return binaries{}, fmt.Errorf("downloading: %w", err)
	}
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
