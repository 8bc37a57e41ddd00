package envsubst

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// optOut is the label or annotation that keeps Flux from substituting in a resource.
const optOut = "kustomize.toolkit.fluxcd.io/substitute"

type target struct {
	name     string
	sources  []*source
	isFolder bool
	// tool is the program that the target is for.
	tool *tool
	// printer is a shell command that prints the sources.
	printer string
	vars    vars
	// unset holds the variables for whose lack the tool refuses the target, and
	// refusal is that error.
	unset   []string
	refusal error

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
	t, dir, built := &target{isFolder: info.IsDir()}, path, info.IsDir() && hasKustomization(path)
	switch {
	case built:
		t.printer = shellescape.QuoteCommand([]string{"kustomize", "build", "--load-restrictor", "LoadRestrictionsNone", "--", dir})
		t.name, err = t.build(dir, dir)
	case info.IsDir():
		err = t.read(dir, manifestNames(dir))
	default:
		dir = filepath.Dir(path)
		err = t.read(dir, []string{filepath.Base(path)})
	}
	if err != nil {
		return nil, err
	}
	if len(t.sources) == 0 {
		return nil, fmt.Errorf("%s holds no manifests", path)
	}
	if t.tool = toolFor(dir, t.sources, built); t.tool.builds && !built {
		if err := t.buildFiles(dir); err != nil {
			return nil, err
		}
	}
	if t.vars, err = readVars(filepath.Join(dir, varsFile)); err != nil {
		return nil, err
	}
	for _, s := range t.sources {
		s.parse(t.tool)
	}
	t.describe()
	return t, nil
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
	var defined, left []string
	for _, s := range sources {
		if !together && len(sources) > 1 && len(s.uses) == 0 && bareAction.MatchString(s.text) {
			t.notes = append(t.notes, s.name+" is another tool's template, and is left out.")
			continue
		}
		if !together && slices.ContainsFunc(s.defines, func(id string) bool { return slices.Contains(defined, id) }) {
			left = append(left, s.name)
			continue
		}
		t.sources, defined = append(t.sources, s), append(defined, s.defines...)
	}
	if len(left) > 0 {
		t.notes = append(t.notes, "These files define the same objects as another, and are left out; check each as a target of its own: "+strings.Join(left, ", ")+".")
	}
	if len(t.sources) > 0 {
		t.name = t.sources[0].name
	}
	t.printer = "cat " + t.operands(dir)
	if len(t.sources) > 1 {
		t.printer = `awk 'FNR == 1 { print "---" } 1' ` + t.operands(dir)
	}
	return nil
}

// operand keeps a command from taking a path for a flag or an assignment.
func operand(path string) string {
	if filepath.IsLocal(path) {
		path = "./" + path
	}
	return shellescape.Quote(path)
}

func (t *target) operands(dir string) string {
	var words []string
	for _, s := range t.sources {
		words = append(words, operand(filepath.Join(dir, s.name)))
	}
	return strings.Join(words, " ")
}

// buildFiles puts the sources through a kustomization that lists them, as Flux
// does where a folder has none.
func (t *target) buildFiles(dir string) (err error) {
	copied, err := os.MkdirTemp("", "manifestfuzz-flux-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(copied)) }()
	var names []string
	for _, s := range t.sources {
		names, err = append(names, s.name), errors.Join(err, os.WriteFile(filepath.Join(copied, s.name), []byte(s.text), 0o600))
	}
	list, listErr := json.Marshal(types.Kustomization{Resources: names})
	if err = errors.Join(err, listErr, os.WriteFile(filepath.Join(copied, konfig.DefaultKustomizationFileName()), list, 0o600)); err != nil {
		return err
	}
	t.printer = `(d=$(mktemp -d) && cp ` + t.operands(dir) + ` "$d" && cd "$d" && kustomize create --autodetect && kustomize build)`
	t.sources = nil
	if _, err := t.build(copied, dir); err != nil {
		return fmt.Errorf("%s is for Flux, which builds it before it substitutes: %s", dir, strings.ReplaceAll(err.Error(), copied, dir))
	}
	return nil
}

// build takes the resources of a kustomization, whose files are written in dir, and returns its name.
func (t *target) build(kustomization, dir string) (string, error) {
	overlay := kustomize.Dir(kustomization, kustomize.Unrestricted())
	description, err := overlay.Describe()
	if err != nil {
		return "", err
	}
	output, err := overlay.Render(context.Background(), pipelines.Request{Trace: true})
	if err != nil {
		return "", err
	}
	written := map[string]*source{}
	for _, file := range output.Files {
		if optsOut(file.Text) {
			t.sources = append(t.sources, &source{name: file.Name, text: file.Text, rebuilt: file.Locate, optedOut: true})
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
	return description.Name, nil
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
