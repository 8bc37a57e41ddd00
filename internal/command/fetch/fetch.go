// Package fetch gets charts and schemas into the cache. Nothing else in the command reaches for them.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/manifestfuzz/manifestfuzz/internal/command/schemas"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
)

// DefaultCatalog is the address of the schemas of datreeio/CRDs-catalog.
const DefaultCatalog = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main"

// A Fetcher is safe for concurrent use.
type Fetcher struct {
	// Catalog is the address below which each schema is GROUP/KIND_VERSION.json.
	Catalog string
	// Timeout limits one chart or schema.
	Timeout time.Duration
	// PlainHTTP talks to OCI registries without TLS.
	PlainHTTP bool

	indexes memo.Once[string, *repo.IndexFile]
}

func (f *Fetcher) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.Timeout, fmt.Errorf("no answer within %s (--timeout)", f.Timeout))
}

// clientTimeout ends Helm's clients, which take no context. It comes later than ours, whose message names the flag.
func (f *Fetcher) clientTimeout() time.Duration { return f.Timeout + time.Minute }

// IsFixed reports whether a version always means the same chart.
func IsFixed(version string) bool {
	_, err := semver.StrictNewVersion(strings.ReplaceAll(strings.TrimPrefix(version, "v"), "_", "+"))
	return err == nil || strings.HasPrefix(version, "sha256:")
}

// Chart stores a chart's archive at a path. A failure leaves what was there.
func (f *Fetcher) Chart(ctx context.Context, ref localchart.Ref, path string) error {
	ctx, cancel := f.limited(ctx)
	defer cancel()
	pulled := lo.Async2(func() ([]byte, error) { return f.pull(ref) })
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case outcome := <-pulled:
		if outcome.B != nil {
			return discreet(outcome.B)
		}
		return store(path, outcome.A, func(file string) error {
			if _, err := localchart.Alone(file); err != nil {
				return errors.New("what the server sent is not a chart")
			}
			return nil
		})
	}
}

func (f *Fetcher) pull(ref localchart.Ref) ([]byte, error) {
	settings := cli.New()
	if registry.IsOCI(ref.Repository) {
		return f.pullOCI(ref, settings)
	}
	entry, err := entryOf(ref.Repository, settings)
	if err != nil {
		return nil, err
	}
	providers := getter.All(settings, getter.WithTimeout(f.clientTimeout()))
	index, err := f.indexes.Do(entry.URL, func() (*repo.IndexFile, error) { return readIndex(entry, providers) })
	if err != nil {
		return nil, err
	}
	found, err := index.Get(ref.Name, ref.Version)
	if err != nil || len(found.URLs) == 0 {
		return nil, fmt.Errorf("%s does not list it", entry.URL)
	}
	address, err := repo.ResolveReferenceURL(entry.URL, found.URLs[0])
	if err != nil {
		return nil, err
	}
	if repository, tag, _ := strings.Cut(address, "/"+ref.Name+":"); registry.IsOCI(address) {
		return f.pullOCI(localchart.Ref{Repository: repository, Name: ref.Name, Version: tag}, settings)
	}
	scheme, _, _ := strings.Cut(address, ":")
	client, err := providers.ByScheme(scheme)
	if err != nil {
		return nil, err
	}
	// Helm sends the credentials only to the repository's own host, unless its entry says otherwise.
	body, err := client.Get(address, getter.WithURL(entry.URL), getter.WithBasicAuth(entry.Username, entry.Password), getter.WithPassCredentialsAll(entry.PassCredentialsAll),
		getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, entry.CAFile), getter.WithInsecureSkipVerifyTLS(entry.InsecureSkipTLSVerify))
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(body.Bytes()); found.Digest != "" && strings.TrimPrefix(found.Digest, "sha256:") != hex.EncodeToString(sum[:]) {
		return nil, errors.New("the archive does not have the digest that the index gives")
	}
	return body.Bytes(), nil
}

// entryOf returns what helm repo add has stored for an address or an alias, or else a bare entry.
func entryOf(repository string, settings *cli.EnvSettings) (*repo.Entry, error) {
	alias := strings.TrimPrefix(strings.TrimPrefix(repository, "@"), "alias:")
	// Without the file, there are no credentials.
	known, _ := repo.LoadFile(settings.RepositoryConfig)
	for _, entry := range known.Repositories {
		if entry != nil && (strings.TrimSuffix(entry.URL, "/") == strings.TrimSuffix(repository, "/") || alias != repository && entry.Name == alias) {
			return entry, nil
		}
	}
	if !strings.Contains(repository, "://") {
		return nil, errors.New("its repository is not known; helm repo add names one, and --charts takes the chart from a folder")
	}
	return &repo.Entry{URL: repository}, nil
}

func readIndex(entry *repo.Entry, providers getter.Providers) (_ *repo.IndexFile, err error) {
	repository, err := repo.NewChartRepository(entry, providers)
	if err != nil {
		return nil, err
	}
	// Helm's own cache stays as it is.
	if repository.CachePath, err = os.MkdirTemp("", "manifestfuzz-index-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(repository.CachePath)) }()
	file, err := repository.DownloadIndexFile()
	if err != nil {
		return nil, fmt.Errorf("reading the index of %s: %w", entry.URL, err)
	}
	return repo.LoadIndexFile(file)
}

func (f *Fetcher) pullOCI(ref localchart.Ref, settings *cli.EnvSettings) ([]byte, error) {
	options := []registry.ClientOption{
		registry.ClientOptCredentialsFile(settings.RegistryConfig), registry.ClientOptEnableCache(true),
		registry.ClientOptHTTPClient(&http.Client{Transport: registry.NewTransport(false), Timeout: f.clientTimeout()}),
	}
	if f.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	name, tag := strings.TrimPrefix(strings.TrimSuffix(ref.Repository, "/"), "oci://")+"/"+ref.Name, ref.Version
	if _, err := semver.NewConstraint(tag); !IsFixed(tag) && (err == nil || tag == "") {
		tags, err := client.Tags(name)
		if err != nil {
			return nil, err
		}
		if tag, err = registry.GetTagMatchingVersionOrConstraint(tags, tag); err != nil {
			return nil, fmt.Errorf("%s does not list it", ref.Repository)
		}
	}
	result, err := client.Pull(name + lo.Ternary(strings.HasPrefix(tag, "sha256:"), "@", ":") + tag)
	if err != nil {
		return nil, err
	}
	return result.Chart.Data, nil
}

// Schema stores the catalogue's file of a name below a folder. It reports false if there is none.
func (f *Fetcher) Schema(ctx context.Context, name, dir string) (found bool, err error) {
	ctx, cancel := f.limited(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(f.Catalog, "/")+"/"+name, nil)
	if err != nil {
		return false, errors.New("--catalog is not an address")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, discreet(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return false, lo.Ternary(response.StatusCode == http.StatusNotFound, nil, fmt.Errorf("the catalogue answers %s", response.Status))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, userfile.MaxInput))
	if err != nil {
		return false, discreet(err)
	}
	if _, err := schemas.Parse(string(data)); err != nil {
		return false, err
	}
	return true, store(filepath.Join(dir, filepath.FromSlash(name)), data, func(string) error { return nil })
}

// store gives a file its name only once it is whole, and has passed a test.
func store(path string, data []byte, vet func(file string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".part-*"+filepath.Ext(path))
	if err != nil {
		return err
	}
	// After the rename, there is nothing to remove.
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = vet(file.Name())
	}
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// credentials matches the user and the query of an address.
var credentials = regexp.MustCompile(`(://)[^/\s]*@|(\S)\?[^\s"]+`)

// discreet keeps what an address may hold of secrets out of an error.
func discreet(err error) error { return errors.New(credentials.ReplaceAllString(err.Error(), "$1$2")) }
