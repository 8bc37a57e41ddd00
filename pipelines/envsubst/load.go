package envsubst

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/manifestfuzz/manifestfuzz/internal/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

const (
	varsFile = "vars.env"
	// optOut is the label or annotation that keeps Flux from substituting in a resource.
	optOut = "kustomize.toolkit.fluxcd.io/substitute"
)

type target struct {
	name    string
	sources []*source
	// built is true if the sources come out of kustomize.
	built bool
	// printer is a command that prints the sources.
	printer []string

	inputs   []pipelines.Input
	defaults environment
	notes    []string
}

// Holds reports whether a folder or a file is a target for [Dir]: it has a vars.env beside
// manifests, or manifests with a ${VAR} that cannot be meant for a container.
func Holds(path string) bool {
	dir, names := path, manifestNames(path)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		dir, names = filepath.Dir(path), []string{filepath.Base(path)}
	}
	sources, err := readManifests(dir, names)
	if exists(filepath.Join(dir, varsFile)) {
		return err != nil || len(sources) > 0 || hasKustomization(dir)
	}
	return slices.ContainsFunc(sources, func(s *source) bool { return slices.ContainsFunc(s.uses, (*use).telling) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func hasKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return exists(filepath.Join(dir, name)) })
}

func load(path string) (*target, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	t, dir := new(target), path
	switch {
	case !info.IsDir():
		dir = filepath.Dir(path)
		err = t.read(dir, []string{filepath.Base(path)})
	case hasKustomization(dir):
		err = t.build(dir)
	default:
		err = t.read(dir, manifestNames(dir))
	}
	if err != nil {
		return nil, err
	}
	if len(t.sources) == 0 {
		return nil, fmt.Errorf("%s holds no manifests", path)
	}
	given, err := readVars(filepath.Join(dir, varsFile))
	if err != nil {
		return nil, err
	}
	t.describe(given)
	return t, nil
}

// readVars returns nil if there is no such file.
func readVars(path string) (map[string]string, error) {
	text, err := userfile.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	given, err := godotenv.Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return given, nil
}

// manifestNames lists the YAML and JSON files of a folder. One that cannot be read has none.
func manifestNames(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && name[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) &&
			!slices.Contains(konfig.RecognizedKustomizationFileNames(), name) {
			names = append(names, name)
		}
	}
	return names
}

// manifestMark tells a manifest from a file of settings, before either can be parsed.
var manifestMark = regexp.MustCompile(`(?m)^(apiVersion|kind) *:|"apiVersion" *:|^\{.*apiVersion *:`)

func readManifests(dir string, names []string) ([]*source, error) {
	var sources []*source
	for _, name := range names {
		text, err := userfile.ReadText(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if manifestMark.MatchString(text) && strings.Contains(text, "apiVersion") {
			sources = append(sources, newSource(name, text))
		}
	}
	return sources, nil
}

// bareAction matches a {{ outside quotes.
var bareAction = regexp.MustCompile(`(?m)^[^"'#\n]*\{\{`)

// read takes the files as one set of manifests, but for those that define an
// object again: the flavours of a Cluster API template are never applied together.
func (t *target) read(dir string, names []string) error {
	sources, err := readManifests(dir, names)
	if err != nil {
		return err
	}
	together := exists(filepath.Join(dir, varsFile))
	// The plain flavour has the shortest name.
	slices.SortStableFunc(sources, func(a, b *source) int { return len(a.name) - len(b.name) })
	var defined, paths, left []string
	for _, s := range sources {
		if !together && len(sources) > 1 && len(s.uses) == 0 && bareAction.MatchString(s.text) {
			t.notes = append(t.notes, s.name+" is another tool's template, and is left out.")
			continue
		}
		if !together && slices.ContainsFunc(s.defines, func(id string) bool { return slices.Contains(defined, id) }) {
			left = append(left, s.name)
			continue
		}
		path := filepath.Join(dir, s.name)
		if filepath.IsLocal(path) {
			path = "./" + path // Keeps awk from seeing a flag or an assignment.
		}
		t.sources, defined, paths = append(t.sources, s), append(defined, s.defines...), append(paths, path)
	}
	if len(left) > 0 {
		t.notes = append(t.notes, "These files define the same objects as another, and are left out; check each as a target of its own: "+strings.Join(left, ", ")+".")
	}
	if len(t.sources) > 0 {
		t.name = t.sources[0].name
	}
	t.printer = append([]string{"cat"}, paths...)
	if len(paths) > 1 {
		t.printer = append([]string{"awk", `FNR == 1 { print "---" } 1`}, paths...)
	}
	return nil
}

func (t *target) build(dir string) error {
	overlay := kustomize.Dir(dir, kustomize.Unrestricted())
	description, err := overlay.Describe()
	if err != nil {
		return err
	}
	output, err := overlay.Render(context.Background(), pipelines.Request{Trace: true})
	if err != nil {
		return err
	}
	t.name, t.built = description.Name, true
	t.printer = []string{"kustomize", "build", "--load-restrictor", "LoadRestrictionsNone", "--", dir}
	written := map[string]*source{}
	for _, file := range output.Files {
		if optsOut(file.Text) {
			t.sources = append(t.sources, &source{name: file.Name, text: file.Text, rebuilt: file.Locate})
			continue
		}
		if _, ok := written[file.Name]; !ok {
			// Where the file cannot be read again, only the offsets in findings are lost.
			text, _ := userfile.ReadText(filepath.Join(dir, filepath.FromSlash(file.Name)))
			written[file.Name] = newSource(file.Name, text)
		}
		s := newSource(file.Name, file.Text)
		s.rebuilt = file.Locate
		s.link(written[file.Name])
		t.sources = append(t.sources, s)
	}
	return nil
}

func optsOut(text string) bool {
	if !strings.Contains(text, optOut) {
		return false
	}
	for _, object := range pipelines.DecodeDocument(text).Objects("") {
		for _, field := range []string{"labels", "annotations"} {
			if value, _ := (pipelines.Path{}).Key("metadata").Key(field).Key(optOut).Get(object.Content); value == "disabled" {
				return true
			}
		}
	}
	return false
}
