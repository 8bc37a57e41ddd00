package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A tree is a kustomization and all that it includes. Kustomize's loader would
// clone and download what it is told to, so the tree is vetted before any build.
type tree struct {
	disk         *snapshot
	unrestricted bool
	// dirs are the real paths of the kustomizations' folders.
	dirs []string
	// reached are the paths that the kustomizations give, links not followed.
	reached []string
	// deprecated and ownSchema say whether any of them has a deprecated field, or an openapi field.
	deprecated, ownSchema bool
	growth                aliases.Meter
	// visited has each kustomization after those that it includes.
	visited []kustomization

	// charts renders an entry of helmCharts, and inflated says whether there was one.
	charts   func(Chart) (string, error)
	inflated bool
	// skipsRemotes builds without what is remote, whose addresses go to remotes.
	skipsRemotes bool
	remotes      []string
	// namespace is the innermost one that is set, during a visit.
	namespace string
}

type kustomization struct {
	*types.Kustomization
	dir, file string
	// source is what is built, and written what the file holds.
	source, written []byte
}

// visit vets the kustomization in a folder, and those that it includes.
func (t *tree) visit(path string) (kustomization, error) {
	k, err := t.open(path)
	if err != nil || slices.Contains(t.dirs, k.dir) {
		return k, err
	}
	t.dirs = append(t.dirs, k.dir)
	t.deprecated = t.deprecated || len(*k.CheckDeprecatedFields()) > 0
	t.ownSchema = t.ownSchema || len(k.OpenAPI) > 0
	k.FixKustomization()
	defer func(outer string) { t.namespace = outer }(t.namespace)
	t.namespace = cmp.Or(k.Namespace, t.namespace)
	if t.skipsRemotes {
		err = t.standInForRemotes(&k)
	}
	if err == nil {
		err = t.vet(k)
	}
	if err == nil {
		err = t.inflate(&k)
	}
	if t.visited = append(t.visited, k); err != nil {
		return k, fmt.Errorf("%s: %w", filepath.Join(path, filepath.Base(k.file)), err)
	}
	return k, nil
}

func (t *tree) open(path string) (kustomization, error) {
	dir, err := filesys.ConfirmDir(t.disk, path)
	if err != nil {
		return kustomization{}, fmt.Errorf("%s: %w", path, err)
	}
	k := kustomization{Kustomization: new(types.Kustomization), dir: dir.String()}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		source, err := t.disk.ReadFile(dir.Join(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return k, err
		case k.file != "":
			return k, fmt.Errorf("%s holds more than one kustomization file", path)
		}
		k.file, k.source, k.written = dir.Join(name), source, source
	}
	if k.file == "" {
		return k, fmt.Errorf("%s holds no kustomization.yaml", path)
	}
	// The loader follows a link before it reads, unless it is unrestricted.
	if at, name, err := t.disk.CleanedAbs(k.file); err == nil && !t.unrestricted {
		k.file = at.Join(name)
	}
	if err = t.growth.Add(string(k.source)); err == nil {
		err = k.Unmarshal(k.source)
	}
	if err != nil {
		return k, fmt.Errorf("%s: %w", filepath.Join(path, filepath.Base(k.file)), err)
	}
	return k, nil
}

func (t *tree) vet(k kustomization) error {
	parsed := parsedFilesOf(k.Kustomization)
	for _, path := range slices.Concat(parsed, dataFilesOf(k.Kustomization)) {
		if isURL(path) {
			return remote(path)
		}
		t.reached = append(t.reached, filepath.Join(k.dir, path))
	}
	for _, path := range parsed {
		if err := t.vetYAML(k.dir, path); err != nil {
			return err
		}
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		if err := t.growth.Add(patch.Patch); err != nil {
			return fmt.Errorf("a patch: %w", err)
		}
	}
	for _, path := range slices.Concat(k.Resources, k.Components) {
		if _, err := t.include(k.dir, path); err != nil {
			return err
		}
	}
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		if err := t.vetPlugins(k.dir, entry); err != nil {
			return err
		}
	}
	return nil
}

// vetYAML bounds the aliases of an entry that is YAML itself, or names a file of it.
func (t *tree) vetYAML(dir, entry string) error {
	if err := t.growth.Add(entry); err != nil {
		return err
	}
	// The build reports a file that cannot be read.
	data, _ := t.disk.ReadFile(resolve(dir, entry))
	if err := t.growth.Add(string(data)); err != nil {
		return fmt.Errorf("%s: %w", entry, err)
	}
	return nil
}

// include vets a file or folder that a kustomization lists. A missing one is
// left for the build to report.
func (t *tree) include(dir, path string) (isDir bool, err error) {
	if isRemote(path) {
		return false, remote(path)
	}
	if err := t.vetYAML(dir, path); err != nil {
		return false, err
	}
	path = resolve(dir, path)
	t.reached = append(t.reached, path)
	if _, file, err := t.disk.CleanedAbs(path); err != nil || file != "" {
		return false, nil
	}
	_, err = t.visit(path)
	return true, err
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// parsedFilesOf lists the YAML that a kustomization reads besides its resources, components and plugins.
func parsedFilesOf(k *types.Kustomization) []string {
	paths := slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		paths = append(paths, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge {
		paths = append(paths, string(patch))
	}
	for _, replacement := range k.Replacements {
		paths = append(paths, replacement.Path)
	}
	return paths
}

// dataFilesOf lists what a kustomization's generators read as mere text.
func dataFilesOf(k *types.Kustomization) (paths []string) {
	for _, g := range generatorsOf(k) {
		paths = append(paths, g.EnvSources...)
		for _, source := range g.FileSources {
			paths = append(paths, withoutKey(source))
		}
	}
	return paths
}

// withoutKey returns the path of a generator's source, which is written [key=]path.
func withoutKey(source string) string {
	if _, path, ok := strings.Cut(source, "="); ok {
		return path
	}
	return source
}

var (
	// fileKeys are the fields in which the built-in plugins take a file.
	fileKeys = []string{"path", "paths", "files", "env", "envs", "targetfilepath"}
	// yamlKeys are those in which they take YAML, or a file of it.
	yamlKeys = []string{"path", "paths", "targetfilepath", "patch", "patches", "jsonop"}
)

// vetPlugins allows the built-in plugins only, and only on local files.
func (t *tree) vetPlugins(dir, entry string) error {
	configs, err := t.pluginConfigs(dir, entry)
	if err != nil {
		return err
	}
	for _, config := range configs.Resources() {
		if config.GetApiVersion() != konfig.BuiltinPluginApiVersion || config.GetKind() == "HelmChartInflationGenerator" {
			return unsupported(fmt.Sprintf("%s %s is a plugin that runs a program, and none is ever run", config.GetKind(), config.GetName()))
		}
		fields, err := config.Map()
		if err != nil {
			return err
		}
		model.Walk(fields, func(field pipelines.Path, value any) {
			// Plugins read their fields in any case.
			key := strings.ToLower(field.LastKey())
			switch text, _ := value.(string); {
			case err != nil:
			case slices.Contains(fileKeys, key) && (isURL(text) || isURL(withoutKey(text))):
				err = remote(text)
			case slices.Contains(yamlKeys, key):
				err = t.vetYAML(dir, text)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pluginConfigs reads an entry that is YAML itself, a file, or a folder to build.
func (t *tree) pluginConfigs(dir, entry string) (resmap.ResMap, error) {
	if err := t.growth.Add(entry); err != nil {
		return nil, err
	}
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	building.Lock() // Reading a resource looks up the global schema.
	configs, err := factory.NewResMapFromBytes([]byte(entry))
	building.Unlock()
	if err == nil {
		return configs, nil
	}
	isDir, err := t.include(dir, entry)
	if err != nil {
		return nil, err
	}
	if isDir {
		return t.build(view{snapshot: t.disk}, resolve(dir, entry))
	}
	data, err := t.disk.ReadFile(resolve(dir, entry))
	if err != nil {
		return nil, err
	}
	building.Lock()
	defer building.Unlock()
	return factory.NewResMapFromBytes(data)
}

func isURL(path string) bool {
	u, err := url.Parse(path)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

func remote(path string) error {
	return unsupported(path + " is remote, and nothing is ever fetched; make a local copy with kustomize localize, and check that")
}

// An unsupported error is no fault of the kustomization's.
type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }
