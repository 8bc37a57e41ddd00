//go:build unix

package envtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A machine has an empty cache, no binaries and no micromamba. Its release index
// is a mock, so that no test reaches the real one.
type machine struct {
	*testing.T
	options Options
	path    string
	public  *mirror
}

func freshMachine(t *testing.T) *machine {
	m := &machine{t, Options{CacheDir: t.TempDir()}, t.TempDir(), newMirror(t)}
	for _, name := range []string{"KUBEBUILDER_ASSETS", "MANIFESTFUZZ_OFFLINE", indexVariable} {
		t.Setenv(name, "")
	}
	for _, tool := range []string{"env", "rm", "sleep", "mkdir", "chmod"} {
		path, err := exec.LookPath(tool)
		m.must(errors.Join(err, os.Symlink(path, filepath.Join(m.path, tool))))
	}
	t.Setenv("PATH", m.path)
	index := envtest.DefaultBinaryAssetsIndexURL
	t.Cleanup(func() { envtest.DefaultBinaryAssetsIndexURL = index })
	envtest.DefaultBinaryAssetsIndexURL = m.public.url
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// programs are the files of a release, by name.
type programs map[string][]byte

func mockPrograms(version string) programs {
	return programs{
		"kube-apiserver": []byte("#!/bin/sh\necho Kubernetes v" + version + "\n"),
		"etcd":           []byte("#!/bin/sh\necho etcd Version: 3.6.4\n"),
	}
}

func realBinaries(t *testing.T) (binaries, string) {
	bin, err := findBinaries(t.Context(), newHost(Options{}).options)
	if err != nil {
		t.Fatal(err)
	}
	_, version, err := probe(t.Context(), bin.apiServer)
	if err != nil {
		t.Fatal(err)
	}
	return bin, version
}

func (m *machine) put(dir string, files programs) string {
	m.Helper()
	m.must(os.MkdirAll(dir, 0o755))
	for name, content := range files {
		m.must(writeProgram(filepath.Join(dir, name), bytes.NewReader(content)))
	}
	return dir
}

func (m *machine) cached(folder string, files programs) string {
	return m.put(filepath.Join(m.options.CacheDir, "server", folder+platformSuffix), files)
}

// installer stands in for micromamba. It notes each call, and leaves the
// installation half done for a while.
const installer = `#!/bin/sh
echo call >> "$0.calls"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
for program in kube-apiserver etcd; do
  printf '#!/bin/sh\necho v1.34.7\n' > "$2/bin/$program"
  chmod +x "$2/bin/$program"
  [ ! -e "$0.fails" ] || { echo no such package; exit 1; }
  sleep 0.1
done
`

func (m *machine) withMicromamba() (path string) {
	return filepath.Join(m.put(m.path, programs{"micromamba": []byte(installer)}), "micromamba")
}

func (m *machine) wantVersion(want string) {
	m.Helper()
	bin, err := findBinaries(m.Context(), m.options)
	m.must(err)
	if _, have, err := probe(m.Context(), bin.apiServer); have != want {
		m.Errorf("got %s (%v), want %s", have, err, want)
	}
}

func (m *machine) wantError(parts ...string) error {
	m.Helper()
	_, err := findBinaries(m.Context(), m.options)
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		m.Fatalf("got %v, want an error with %q", err, parts)
	}
	return err
}

// A mirror serves a release index on the loopback.
type mirror struct {
	url      string
	index    string
	archives map[string][]byte
	requests atomic.Int64
	// send writes an archive.
	send func(http.ResponseWriter, *http.Request, []byte)
}

func newMirror(t *testing.T, versions ...string) *mirror {
	m := &mirror{index: "releases:\n", archives: map[string][]byte{}}
	m.send = func(w http.ResponseWriter, _ *http.Request, archive []byte) { _, _ = w.Write(archive) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		if archive := m.archives[r.URL.Path]; archive != nil {
			m.send(w, r, archive)
		} else if r.URL.Path == "/index.yaml" {
			_, _ = w.Write([]byte(m.index))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL + "/index.yaml"
	for _, version := range versions {
		m.add(t, version, platformSuffix, mockPrograms(version))
	}
	return m
}

func (m *mirror) add(t *testing.T, version, platform string, files programs) {
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	packed := tar.NewWriter(zipped)
	for name, content := range files {
		err = errors.Join(err, packed.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(content))}))
		_, unwritten := packed.Write(content)
		err = errors.Join(err, unwritten)
	}
	if err := errors.Join(err, packed.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	name := "envtest-v" + version + platform + ".tar.gz"
	m.archives["/"+name] = archive.Bytes()
	m.index += fmt.Sprintf("  v%s:\n    %s:\n      hash: %x\n      selfLink: %s\n",
		version, name, sha512.Sum512(archive.Bytes()), strings.Replace(m.url, "index.yaml", name, 1))
}

func (m *machine) withMirror(versions ...string) *mirror {
	mirror := newMirror(m.T, versions...)
	m.Setenv(indexVariable, mirror.url)
	return mirror
}

func TestATruncatedServerIsNamedOrDownloadedAgain(t *testing.T) {
	bin, version := realBinaries(t)
	apiServer, apiServerErr := os.ReadFile(bin.apiServer)
	etcd, etcdErr := os.ReadFile(bin.etcd)
	m := freshMachine(t)
	m.must(errors.Join(apiServerErr, etcdErr))
	m.options.Version = version[:strings.LastIndex(version, ".")]
	dir := m.cached(version, programs{"kube-apiserver": apiServer[:len(apiServer)/2], "etcd": etcd})
	m.withMirror().add(t, m.options.Version+".0", platformSuffix, programs{"kube-apiserver": apiServer, "etcd": etcd})

	m.options.NoDownload = true
	_ = m.wantError(filepath.Join(dir, "kube-apiserver")+" is damaged", "turned off")

	m.options.NoDownload = false
	server, err := Start(t.Context(), m.options)
	m.must(err)
	defer func() { _ = server.Stop() }()
	if verdict := submit(t, server, configMap("name: Bad_Name"), properties.Strict); verdict.Accepted() || server.Version() != version {
		t.Errorf("got %+v from %s", verdict, server.Version())
	}
}

func TestTheNewestPatchOfASourceIsFetchedOnce(t *testing.T) {
	m := freshMachine(t)
	mirror := m.withMirror("1.33.9", "1.34.2", "1.34.10", "1.34.11-rc.1", "1.35.0", "1.340.0")
	mirror.add(t, "1.34.12", "-plan9-arm", mockPrograms("1.34.12"))
	m.wantVersion("1.34.10")
	m.wantVersion("1.34.10")
	if n := mirror.requests.Load(); n != 2 {
		t.Errorf("got %d requests, want the index and one archive", n)
	}
	m.options.Version = "1.34.2"
	m.wantVersion("1.34.2")
	m.options.Version = "1.34.3"
	_ = m.wantError("lists no 1.34.3")
}

func TestAnyPatchAtHandServes(t *testing.T) {
	m := freshMachine(t)
	m.options.NoDownload = true
	m.cached("1.35.0", mockPrograms("1.35.0"))
	_ = m.wantError("no kube-apiserver 1.34", "turned off")
	m.cached("1.34", mockPrograms("1.34.1"))
	m.wantVersion("1.34.1")
	m.cached("1.34.3", mockPrograms("1.34.3"))
	m.wantVersion("1.34.3")
	m.cached("1.34.4", programs{"kube-apiserver": mockPrograms("1.34.4")["kube-apiserver"], "etcd": nil})
	m.wantVersion("1.34.3")

	t.Setenv("KUBEBUILDER_ASSETS", m.put(t.TempDir(), mockPrograms("1.35.2")))
	m.wantVersion("1.35.2")
	m.options.Version = "1.35"
	m.wantVersion("1.35.2")
	m.options.Version = "1.34"
	m.wantVersion("1.34.3")
}

func TestAMirrorThatFailsIsNamedAndGivesWay(t *testing.T) {
	defer func(silence time.Duration) { longestSilence = silence }(longestSilence)
	type writer = http.ResponseWriter
	for want, send := range map[string]func(writer, *http.Request, []byte){
		"403 Forbidden": func(w writer, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusForbidden) },
		"checksum":      func(w writer, _ *http.Request, archive []byte) { _, _ = w.Write(archive[1:]) },
		"unexpected EOF": func(w writer, _ *http.Request, archive []byte) {
			w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
			_, _ = w.Write(archive[:100])
		},
		"no answer for": func(w writer, r *http.Request, archive []byte) {
			_, _ = w.Write(archive[:100])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
	} {
		t.Run(want, func(t *testing.T) {
			if longestSilence = time.Minute; want == "no answer for" {
				longestSilence = 200 * time.Millisecond
			}
			m := freshMachine(t)
			m.withMirror("1.34.0").send = send
			_ = m.wantError(indexVariable+": ", want, "micromamba")
			m.withMicromamba()
			m.wantVersion("1.34.7")
			if m.public.requests.Load() > 0 {
				t.Error("the public index was asked, though a mirror stands in for it")
			}
		})
	}
}

func TestABadIndexIsNamedWithoutItsPassword(t *testing.T) {
	for want, spoil := range map[string]func(*mirror){
		"is not a release index": func(m *mirror) { m.index = "<html>Sign in</html>" },
		"404 Not Found":          func(m *mirror) { m.url += ".gone" },
		"is not a URL":           func(m *mirror) { m.url += "%" },
		"is damaged":             func(m *mirror) { m.add(t, "1.34.0", platformSuffix, programs{"kube-apiserver": {0x7f}}) },
		`the version "1.33.0"`:   func(m *mirror) { m.add(t, "1.34.0", platformSuffix, mockPrograms("1.33.0")) },
	} {
		t.Run(want, func(t *testing.T) {
			m, mirror := freshMachine(t), newMirror(t)
			spoil(mirror)
			t.Setenv(indexVariable, strings.Replace(mirror.url, "//", "//me:hunter2@", 1))
			if err := m.wantError(want); strings.Contains(err.Error(), "hunter2") {
				t.Error(err)
			}
		})
	}
}

func TestALinkMayBeRelativeToTheIndex(t *testing.T) {
	m := freshMachine(t)
	mirror := m.withMirror("1.34.0")
	mirror.index = strings.ReplaceAll(mirror.index, strings.TrimSuffix(mirror.url, "index.yaml"), "")
	m.wantVersion("1.34.0")
}

func TestADownloadCanBeGivenUp(t *testing.T) {
	m := freshMachine(t)
	ctx, cancel := context.WithCancel(t.Context())
	m.withMirror("1.34.0").send = func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		cancel()
		<-r.Context().Done()
	}
	if _, err := findBinaries(ctx, m.options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEightStartsFetchOnce(t *testing.T) {
	m := freshMachine(t)
	installer := m.withMicromamba()
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := findBinaries(t.Context(), m.options)
			return err
		})
	}
	m.must(group.Wait())
	if calls, _ := os.ReadFile(installer + ".calls"); string(calls) != "call\n" {
		t.Errorf("the calls are %q, want one", calls)
	}
}

func TestTheIndexFollowsAFailedInstallation(t *testing.T) {
	m := freshMachine(t)
	m.must(os.WriteFile(m.withMicromamba()+".fails", nil, 0o600))
	_ = m.wantError("no such package", "envtest's release index", "Set KUBEBUILDER_ASSETS")
	m.public.add(t, "1.34.0", platformSuffix, mockPrograms("1.34.0"))
	m.wantVersion("1.34.0")
}

func TestFetchingCanBeTurnedOff(t *testing.T) {
	m := freshMachine(t)
	mirror := m.withMirror("1.34.0")
	t.Setenv("MANIFESTFUZZ_OFFLINE", "1")
	if _, err := Start(t.Context(), m.options); err == nil || !strings.Contains(err.Error(), "turned off") || mirror.requests.Load() > 0 {
		t.Errorf("got %v after %d requests", err, mirror.requests.Load())
	}
}

func TestAServerThatDiesAsItStartsIsStartedAgain(t *testing.T) {
	bin, _ := realBinaries(t)
	m := freshMachine(t)
	// The first start of each program ends as given.
	wrap := func(program, first string) []byte {
		return fmt.Appendf(nil, "#!/bin/sh\ncase $1 in --version|--help) ;; *) [ -e \"$0.ran\" ] || { : > \"$0.ran\"; %s; };; esac\nexec %s \"$@\"\n",
			first, shellescape.Quote(program))
	}
	t.Setenv("KUBEBUILDER_ASSETS", m.put(t.TempDir(), programs{
		"etcd": wrap(bin.etcd, "exit 1"), "kube-apiserver": wrap(bin.apiServer, "kill -KILL $$"),
	}))
	server, err := Start(t.Context(), m.options)
	m.must(err)
	m.must(server.Stop())

	t.Setenv("KUBEBUILDER_ASSETS", m.put(t.TempDir(), programs{
		"etcd": wrap(bin.etcd, `rm "$0.ran"; echo disk full; exit 1`), "kube-apiserver": wrap(bin.apiServer, ":"),
	}))
	if _, err := Start(t.Context(), m.options); err == nil || !strings.Contains(err.Error(), "disk full") {
		t.Errorf("got %v, want the program's last words", err)
	}
}
