package run

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/reader"
	"github.com/manifestfuzz/manifestfuzz/internal/command/schemas"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
)

// definitions holds the CustomResourceDefinitions of a run.
type definitions struct {
	// flagged are the paths of --crds.
	flagged []string
	// shared are those that the targets hold, for each other's use.
	shared []map[string]any
	// deployed are those that the repository installs.
	deployed []map[string]any
	byPath   *memo.Once[string, source]
	schemas  *schemas.Catalogue
	charts   *localchart.Store
	// definers holds, for each defined kind, a shell command that prints its definition.
	definers map[string]string
}

// schemasFolder is that of the cache.
const schemasFolder = "schemas"

// A source is what a path of --crds holds.
type source struct {
	definitions []map[string]any
	hasSchemas  bool
}

func (o *Options) definitions(ctx context.Context, targets []target) (*definitions, error) {
	d := &definitions{flagged: o.CRDs, deployed: o.deployedDefinitions(), byPath: &memo.Once[string, source]{}, schemas: &schemas.Catalogue{}, charts: o.store(), definers: map[string]string{}}
	if _, err := d.named(ctx, nil); err != nil {
		return nil, err
	}
	if len(o.Targets) == 1 && len(targets) == 1 || o.Offline {
		return d, nil
	}
	for _, t := range targets {
		if t.err == nil && t.deployed == nil && t.Reader().Defines != reader.Nowhere && mayDefine(t.Path) {
			// What is wrong with a target is reported when its turn comes.
			found, _ := d.read(ctx, t.Target)
			d.shared = append(d.shared, found...)
		}
	}
	return d, nil
}

// named returns the definitions at the paths of a configuration, and of --crds.
func (d *definitions) named(ctx context.Context, paths []string) ([]map[string]any, error) {
	var all []map[string]any
	for _, path := range slices.Concat(paths, d.flagged) {
		found, err := d.at(ctx, path)
		if err != nil {
			return nil, err
		}
		all = append(all, found.definitions...)
	}
	return all, nil
}

func (d *definitions) at(ctx context.Context, path string) (source, error) {
	return d.byPath.Do(path, func() (found source, _ error) {
		if found.hasSchemas = schemas.Holds(path); found.hasSchemas {
			// A catalogue is too large to be searched for manifests, so only those at its top count.
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				if extension := filepath.Ext(entry.Name()); extension == ".yaml" || extension == ".yml" {
					more, _ := d.read(ctx, discover.Target{Path: filepath.Join(path, entry.Name())})
					found.definitions = append(found.definitions, more...)
				}
			}
			return found, nil
		}
		t, err := discover.One(path, "")
		if err != nil {
			t = discover.Target{Path: path}
		}
		if found.definitions, err = d.read(ctx, t); err != nil {
			return found, fmt.Errorf("reading definitions from %s: %w", path, err)
		} else if len(found.definitions) == 0 {
			return found, fmt.Errorf("%s holds no %s, and no JSON schema", path, model.DefinitionKind)
		}
		return found, nil
	})
}

func (d *definitions) schemaFolders(paths []string) []string {
	return lo.Filter(slices.Concat(d.flagged, paths), func(path string, _ int) bool {
		// named has told of any error.
		found, _ := d.at(context.Background(), path)
		return found.hasSchemas
	})
}

// schemasFor returns the way to the schemas of --crds, of a configuration's paths, and of the cache. It follows named.
func (d *definitions) schemasFor(paths []string) func(apiVersion, kind string) (map[string]any, error) {
	dirs := d.schemaFolders(paths)
	if cache := CacheDir(); cache != "" {
		dirs = append(dirs, filepath.Join(cache, schemasFolder))
	}
	return func(apiVersion, kind string) (map[string]any, error) {
		return d.schemas.Definition(dirs, apiVersion, kind)
	}
}

// read returns the definitions that a target holds, and notes where they came from.
func (d *definitions) read(ctx context.Context, t discover.Target) ([]map[string]any, error) {
	found, command, err := definedBy(ctx, t, d.charts)
	for _, definition := range found {
		d.definers[model.DefinedKind(definition)] = command
	}
	return found, err
}

// definedBy returns the definitions that a target holds, or renders by default,
// and a shell command that prints them if there is one.
func definedBy(ctx context.Context, t discover.Target, charts *localchart.Store) (found []map[string]any, command string, err error) {
	if t.Reader().Defines != reader.InOutput {
		found, err = crd.Definitions(t.Path)
		return found, "kubectl create --dry-run=client --validate=false -o yaml -R -f " + shellescape.Quote(t.Path) + " 2>/dev/null", err
	}
	pipeline := t.Reader().Open(t.Path, reader.Settings{Charts: charts})
	output, err := pipeline.Render(ctx, pipelines.Request{Exact: true})
	if err != nil {
		return nil, "", err
	}
	if reproducer, ok := pipeline.(pipelines.Reproducer); ok {
		command = reproducer.Reproduce(pipelines.Request{})
	}
	objects, err := pipelines.Decode(output)
	for _, object := range objects {
		if object.Kind() == model.DefinitionKind {
			found = append(found, object.Content)
		}
	}
	return found, command, err
}

// mayDefine spares the rendering of a target that nowhere spells out a definition.
func mayDefine(root string) bool {
	found := false
	// A folder that cannot be read defines nothing.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if err == nil && entry.Name() == ".git" {
				return fs.SkipDir
			}
			return nil
		}
		data, _ := userfile.Read(path)
		if found = path == root || filepath.Ext(path) == ".tgz" || bytes.Contains(data, []byte(model.DefinitionKind)); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
