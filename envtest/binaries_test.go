//go:build unix

package envtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// installer stands in for micromamba. It notes each call, and leaves the
// installation half done for a while.
const installer = `#!/bin/sh
echo call >> "$0.calls"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
for program in kube-apiserver etcd; do
  printf '#!/bin/sh\n' > "$2/bin/$program"
  chmod +x "$2/bin/$program"
  [ ! -e "$0.fails" ] || { echo no such package; exit 1; }
  sleep 0.1
done
`

func mockInstaller(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "micromamba")
	if err := os.WriteFile(path, []byte(installer), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBEBUILDER_ASSETS", "")
	return path
}

func TestEightStartsFetchOnce(t *testing.T) {
	installer, options := mockInstaller(t), Options{CacheDir: t.TempDir()}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := findBinaries(t.Context(), options)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if calls, _ := os.ReadFile(installer + ".calls"); string(calls) != "call\n" {
		t.Errorf("the calls are %q, want one", calls)
	}
}

func TestAFailedFetchSpoilsNothing(t *testing.T) {
	installer, options := mockInstaller(t), Options{CacheDir: t.TempDir()}
	if err := os.WriteFile(installer+".fails", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := findBinaries(t.Context(), options)
	if err == nil || !strings.Contains(err.Error(), "no such package") || !strings.Contains(err.Error(), "Set KUBEBUILDER_ASSETS") {
		t.Errorf("got %v, want the cause and what to do", err)
	}
	if err := os.Remove(installer + ".fails"); err != nil {
		t.Fatal(err)
	}
	if _, err := findBinaries(t.Context(), options); err != nil {
		t.Error(err)
	}
}

func TestFetchingCanBeTurnedOff(t *testing.T) {
	installer := mockInstaller(t)
	t.Setenv("MANIFESTFUZZ_OFFLINE", "1")
	_, err := Start(t.Context(), Options{CacheDir: t.TempDir()})
	if _, uncalled := os.Stat(installer + ".calls"); err == nil || !strings.Contains(err.Error(), "turned off") || uncalled == nil {
		t.Errorf("got %v, and the installer's log gives %v", err, uncalled)
	}
}
