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
	"slices"
	"strings"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/util/version"
)

var (
	versionForm = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)
	// Older servers do not report unknown fields.
	oldestVersion = version.MajorMinor(1, 25)
)

type binaries struct{ apiServer, etcd string }

// binariesIn returns a folder's binaries and their version, if it is the wanted
// one. It runs both, since a file that was cut short looks like any other.
func binariesIn(ctx context.Context, dir, want string) (bin binaries, have string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return binaries{}, "", err
	}
	if bin.apiServer, have, err = probe(ctx, filepath.Join(dir, "kube-apiserver")); err != nil {
		return binaries{}, "", err
	}
	if want != "" && !serves(have, want) {
		return binaries{}, "", fmt.Errorf("%s has the version %q", bin.apiServer, have)
	}
	bin.etcd, _, err = probe(ctx, filepath.Join(dir, "etcd"))
	return bin, have, err
}

func probe(ctx context.Context, program string) (path, version string, err error) {
	if path, err = exec.LookPath(program); err != nil {
		return "", "", err
	}
	cmd := exec.CommandContext(ctx, path, "--version")
	// etcd reads its settings from the environment, and some builds doubt their own architecture.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	out, err := cmd.Output()
	if err != nil {
		return "", "", fmt.Errorf("%s is damaged, or cannot run here: %w", path, err)
	}
	return path, plainVersion(string(out)), nil
}

// serves reports whether a version is the wanted one, or a patch of it.
func serves(have, want string) bool { return have == want || strings.HasPrefix(have, want+".") }

// newestFirst returns those of the versions that serve.
func newestFirst(versions []string, want string) []string {
	versions = slices.DeleteFunc(versions, func(have string) bool { return !versionForm.MatchString(have) || !serves(have, want) })
	slices.SortFunc(versions, func(a, b string) int { return semver.Compare("v"+b, "v"+a) })
	return versions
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
		return binaries{}, fmt.Errorf("no kube-apiserver %s:\n%w\n"+
			"Set KUBEBUILDER_ASSETS to a folder that holds kube-apiserver and etcd (setup-envtest makes one), "+
			"or allow one fetch; %s names a mirror of envtest's release index", want, errors.Join(assetsErr, err), indexVariable)
	}
	return bin, nil
}

func fromAssets(ctx context.Context, want string) (binaries, error) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		return binaries{}, errors.New("KUBEBUILDER_ASSETS is not set")
	}
	bin, _, err := binariesIn(ctx, dir, want)
	if err != nil {
		return binaries{}, fmt.Errorf("KUBEBUILDER_ASSETS: %w", err)
	}
	return bin, nil
}

var versionInText = regexp.MustCompile(`\d+\.\d+\.\d+`)

func plainVersion(text string) string { return versionInText.FindString(text) }

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
