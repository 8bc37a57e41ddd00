package localchart

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
)

// A Ref names a chart in a repository.
type Ref struct {
	// Repository is an HTTP or OCI address, without the chart's name.
	Repository, Name string
	// Version is a version, a range, a tag or a digest. Empty means the newest.
	Version string
}

func (r Ref) String() string { return strings.TrimSpace(r.Name + " " + r.Version) }

// A MissingError lists the charts that are not here.
type MissingError struct {
	Refs []Ref
	text string
}

func (e *MissingError) Error() string { return e.text }

// A Store holds the charts that come from repositories. The nil Store holds none.
type Store struct {
	cache string
	// given lists the charts in the user's folders, by name.
	given func() map[string][]held
	// found holds the paths that Find has returned.
	found  sync.Map
	loaded memo.Once[string, *Chart]
}

type held struct{ path, version string }

// NewStore returns the store of the charts in the user's folders, and in the cache folder, which may be "".
func NewStore(dirs []string, cache string) *Store {
	return &Store{cache: cache, given: sync.OnceValue(func() map[string][]held { return list(dirs) })}
}

func list(dirs []string) map[string][]held {
	all := map[string][]held{}
	add := func(path string, metadata *chart.Metadata) {
		all[metadata.Name] = append(all[metadata.Name], held{path, metadata.Version})
	}
	for _, dir := range dirs {
		// What cannot be read is no chart, and whoever needs it is told that it is missing.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(dir, name)
			switch {
			case err != nil:
			case entry.Name() == ".git" && entry.IsDir():
				return fs.SkipDir
			case strings.HasSuffix(name, ".tgz"):
				if c, err := Alone(path); err == nil {
					add(path, c.Metadata)
				}
			case !entry.Type().IsRegular() && vet(path, "", 0) == nil:
				if metadata, err := chartutil.LoadChartfile(filepath.Join(path, chartutil.ChartfileName)); err == nil {
					if add(path, metadata); entry.IsDir() {
						return fs.SkipDir
					}
				}
			}
			return nil
		})
	}
	return all
}

// Find returns the folder or archive of a chart. The user's folders come first, and there
// the newest version that fits. The error is a [*MissingError].
func (s *Store) Find(ref Ref) (string, error) {
	path, err := s.find(ref)
	if err == nil {
		s.found.Store(path, true)
	}
	return path, err
}

func (s *Store) holds(path string) (is bool) {
	if s != nil {
		_, is = s.found.Load(path)
	}
	return is
}

func (s *Store) find(ref Ref) (string, error) {
	text := fmt.Sprintf("the chart %s is not here", ref)
	if s != nil {
		given := s.given()[ref.Name]
		if fitting := slices.DeleteFunc(slices.Clone(given), func(h held) bool { return !fits(h.version, ref.Version) }); len(fitting) > 0 {
			return slices.MaxFunc(fitting, byVersion).path, nil
		}
		if _, err := os.Stat(s.Cached(ref)); err == nil {
			return s.Cached(ref), nil
		}
		if len(given) > 0 {
			text += ", and --charts has only version " + slices.MaxFunc(given, byVersion).version
		}
	}
	return "", &MissingError{Refs: []Ref{ref}, text: text + "; manifestfuzz fetch gets it, or --charts names a folder that holds it"}
}

// fits takes any version for a tag or a digest, which a chart does not tell.
func fits(version, wanted string) bool {
	// A tag has an underscore for the plus of a version.
	constraint, err := semver.NewConstraint(strings.ReplaceAll(wanted, "_", "+"))
	if err != nil || wanted == "*" {
		return true
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}

func byVersion(a, b held) int {
	first, firstErr := semver.NewVersion(a.version)
	second, secondErr := semver.NewVersion(b.version)
	if firstErr != nil || secondErr != nil {
		return cmp.Compare(a.version, b.version)
	}
	return first.Compare(second)
}

var unsafeInName = regexp.MustCompile(`[^\w.+-]+`)

// Cached returns the place in the cache of what a reference asks for, or "" if there is no cache.
func (s *Store) Cached(ref Ref) string {
	if s.cache == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.TrimSuffix(ref.Repository, "/") + "\x00" + ref.Name + "\x00" + ref.Version))
	name := unsafeInName.ReplaceAllString(ref.String(), "-")
	return filepath.Join(s.cache, "charts", name[:min(len(name), 100)]+"-"+hex.EncodeToString(sum[:8])+".tgz")
}
