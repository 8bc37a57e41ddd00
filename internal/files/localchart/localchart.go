// Package localchart loads a chart with its file:// dependencies, as if helm
// dependency build had run in each folder. It writes nothing.
package localchart

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// mostCharts ends a tree whose dependencies multiply at each level.
const mostCharts = 1000

// A Chart is a loaded chart, and what it took to load it.
type Chart struct {
	*chart.Chart
	// Unbuilt are the folders in which Helm needs a dependency build, innermost
	// first. Where there are any, the chart was read from more than its own folder.
	Unbuilt []string

	loaded int
	store  *Store
}

// Load reads a chart's folder or archive. A dependency that charts/ holds is
// taken from there, as helm install takes it.
func Load(path string) (*Chart, error) { return (*Store)(nil).Load(path) }

// Load is like the function, and takes the other dependencies from the store. If that
// lacks some, the error is a [*MissingError].
func (s *Store) Load(path string) (*Chart, error) {
	if !s.holds(path) {
		return s.load(path)
	}
	// Many releases may have one chart, and nobody edits those of the store.
	shared, err := s.loaded.Do(path, func() (*Chart, error) { return s.load(path) })
	if err != nil {
		return nil, err
	}
	own, top := *shared, *shared.Chart
	top.Values, top.Raw, own.Chart = maps.Clone(top.Values), slices.Clone(top.Raw), &top
	return &own, nil
}

func (s *Store) load(path string) (*Chart, error) {
	c := &Chart{store: s}
	var err error
	c.Chart, err = c.load(path, nil)
	return c, err
}

// Alone reads a chart's folder or archive, and nothing outside it.
func Alone(path string) (*chart.Chart, error) {
	if err := vet(path, "", 0); err != nil {
		return nil, err
	}
	return loader.Load(path)
}

// BuildCommand returns what must run before helm can render the chart, with a
// closing &&, or else "".
func (c *Chart) BuildCommand() string {
	var command strings.Builder
	for _, dir := range c.Unbuilt {
		command.WriteString("helm dependency build -- " + shellescape.Quote(dir) + " >&2 && ")
	}
	return command.String()
}

// load is given the folders of the charts that depend on this one.
func (c *Chart) load(path string, above []os.FileInfo) (*chart.Chart, error) {
	info, err := os.Stat(path)
	switch c.loaded++; {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(above, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil, errors.New("the dependencies form a cycle")
	case c.loaded > mostCharts:
		return nil, fmt.Errorf("there are more than %d dependencies", mostCharts)
	}
	parent, err := Alone(path)
	if err != nil {
		return nil, err
	}
	built := slices.Clone(parent.Dependencies())
	var missing []Ref
	for _, dependency := range parent.Metadata.Dependencies {
		dir, local := strings.CutPrefix(dependency.Repository, "file://")
		switch {
		case slices.ContainsFunc(built, func(sub *chart.Chart) bool { return sub.Name() == dependency.Name }):
		case !local || !info.IsDir():
			ref := RefOf(parent, dependency)
			if found, err := c.store.Find(ref); err != nil {
				missing = append(missing, ref)
			} else if err := c.add(parent, dependency, found, append(slices.Clip(above), info)); err != nil {
				return nil, fmt.Errorf("the dependency %s (%s): %w", dependency.Name, found, err)
			}
		default:
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(path, dir)
			}
			if err := c.add(parent, dependency, dir, append(slices.Clip(above), info)); err != nil {
				return nil, fmt.Errorf("the dependency %s (%s): %w", dependency.Name, dependency.Repository, err)
			}
		}
	}
	if len(missing) > 0 {
		names := lo.Uniq(lo.Map(missing, func(ref Ref, _ int) string { return ref.Name }))
		return nil, &MissingError{Refs: lo.Uniq(missing), text: fmt.Sprintf("charts/ lacks %s, which Chart.yaml depends on; run: helm dependency build %s%s",
			strings.Join(names, ", "), shellescape.Quote(path), lo.Ternary(c.store == nil, "", ", or manifestfuzz fetch"))}
	}
	if len(parent.Dependencies()) > len(built) && !slices.Contains(c.Unbuilt, path) {
		c.Unbuilt = append(c.Unbuilt, path)
	}
	return parent, nil
}

// RefOf returns the chart that a dependency asks for, in the version of Chart.lock if that still fits.
func RefOf(parent *chart.Chart, dependency *chart.Dependency) Ref {
	ref := Ref{Repository: dependency.Repository, Name: dependency.Name, Version: dependency.Version}
	if parent.Lock != nil {
		for _, locked := range parent.Lock.Dependencies {
			if locked != nil && locked.Name == ref.Name && locked.Repository == ref.Repository && fits(locked.Version, dependency.Version) {
				ref.Version = locked.Version
			}
		}
	}
	return ref
}

// RefsOf returns the dependencies that a chart takes from repositories, and that charts/ lacks.
func RefsOf(path string) (refs []Ref) {
	parent, err := Alone(path)
	if err != nil {
		return nil
	}
	for _, dependency := range parent.Metadata.Dependencies {
		built := slices.ContainsFunc(parent.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dependency.Name })
		if !built && !strings.HasPrefix(dependency.Repository, "file://") {
			refs = append(refs, RefOf(parent, dependency))
		}
	}
	return refs
}

func (c *Chart) add(parent *chart.Chart, dependency *chart.Dependency, dir string, above []os.FileInfo) error {
	sub, err := c.load(dir, above)
	switch {
	case err != nil:
		return err
	case sub.Name() != dependency.Name:
		return fmt.Errorf("the chart there is named %s", sub.Name())
	case !chartutil.IsCompatibleRange(dependency.Version, sub.Metadata.Version):
		return fmt.Errorf("its version is %s, and Chart.yaml asks for %q", sub.Metadata.Version, dependency.Version)
	}
	// Several aliases share one archive.
	if !slices.ContainsFunc(parent.Dependencies(), func(other *chart.Chart) bool {
		return other.Name() == sub.Name() && other.Metadata.Version == sub.Metadata.Version
	}) {
		parent.AddDependency(sub)
	}
	return nil
}
