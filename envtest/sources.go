package envtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"
)

const (
	indexVariable = "MANIFESTFUZZ_SERVER_INDEX"
	// fetchTimeout is what one source may take.
	fetchTimeout = 15 * time.Minute
	// largestDownload is several times the size of a release.
	largestDownload = 512 << 20
)

// longestSilence is how long a download may get no byte.
var longestSilence = time.Minute

// A source fetches its newest patch of a version below work, and returns the folder of the binaries.
type source struct {
	name  string
	fetch func(ctx context.Context, want, work string) (dir string, err error)
}

func sources() []source {
	conda := source{"conda-forge", install}
	if mirror := os.Getenv(indexVariable); mirror != "" {
		return []source{{indexVariable, releaseIndex(mirror).download}, conda}
	}
	return []source{conda, {"envtest's release index", releaseIndex(envtest.DefaultBinaryAssetsIndexURL).download}}
}

func install(ctx context.Context, want, work string) (string, error) {
	prefix := filepath.Join(work, "env")
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet",
		"--root-prefix", filepath.Join(work, "root"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+want, "etcd")
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("%v\n%s", err, lastLines(string(out)))))
	}
	return filepath.Join(prefix, "bin"), nil
}

// A releaseIndex is the URL of envtest's list of archives. envtest's own
// downloader can neither be stopped nor time out, so no next source could follow it.
type releaseIndex string

func (r releaseIndex) download(ctx context.Context, want, work string) (string, error) {
	link, hash, err := r.newest(ctx, want)
	if err != nil {
		return "", err
	}
	archive, err := get(ctx, link)
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(fmt.Sprintf("%x", sha512.Sum512(archive)), hash) {
		return "", fmt.Errorf("%s does not have the checksum that the index gives", link.Redacted())
	}
	if err := unpack(archive, work); err != nil {
		return "", fmt.Errorf("unpacking %s: %w", link.Redacted(), err)
	}
	return work, nil
}

// newest returns the archive of the newest patch that exists for this platform.
func (r releaseIndex) newest(ctx context.Context, want string) (link *url.URL, hash string, err error) {
	base, err := url.Parse(string(r))
	if err != nil {
		// The error would show a password.
		return nil, "", errors.New("it is not a URL")
	}
	text, err := get(ctx, base)
	if err != nil {
		return nil, "", err
	}
	var index struct {
		Releases map[string]map[string]struct{ Hash, SelfLink string }
	}
	if err := yaml.Unmarshal(text, &index); err != nil || len(index.Releases) == 0 {
		return nil, "", fmt.Errorf("%s is not a release index", base.Redacted())
	}
	var versions []string
	for tag := range index.Releases {
		versions = append(versions, strings.TrimPrefix(tag, "v"))
	}
	for _, have := range newestFirst(versions, want) {
		if archive, ok := index.Releases["v"+have]["envtest-v"+have+platformSuffix+".tar.gz"]; ok {
			link, err = base.Parse(archive.SelfLink)
			return link, archive.Hash, err
		}
	}
	return nil, "", fmt.Errorf("%s lists no %s", base.Redacted(), want+platformSuffix)
}

func get(ctx context.Context, link *url.URL) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(longestSilence, func() { cancel(fmt.Errorf("no answer for %s", longestSilence)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", link.Redacted(), response.Status)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, watchedBody{response.Body, silence}, largestDownload))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", link.Redacted(), err)
	}
	return data, nil
}

// A watchedBody puts off a timer for as long as bytes arrive.
type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
}

func (w watchedBody) Read(p []byte) (int, error) {
	w.silence.Reset(longestSilence)
	return w.ReadCloser.Read(p)
}

// unpack writes the two programs into dir, wherever they lie in the archive.
func unpack(archive []byte, dir string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := path.Base(header.Name)
		if program := strings.TrimSuffix(name, ".exe"); header.Typeflag == tar.TypeReg && (program == "kube-apiserver" || program == "etcd") {
			if err := writeProgram(filepath.Join(dir, name), files); err != nil {
				return err
			}
		}
	}
}

func writeProgram(file string, content io.Reader) error {
	// A child forked during the write would keep the file busy (golang/go#22315).
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	out, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
