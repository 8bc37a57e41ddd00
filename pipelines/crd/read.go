package crd

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// otherTargets are the files that make a folder another pipeline's.
var otherTargets = []string{"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization", "vars.env"}

// A source is a YAML or JSON file. Its name is relative to the target.
type source struct{ name, text string }

func (s source) origin(line int) []pipelines.Origin {
	origin := pipelines.Origin{File: s.name}
	if lines := strings.SplitN(s.text, "\n", line+1); line >= 1 && line <= len(lines) {
		origin.Line, origin.Text = line, strings.TrimRight(lines[line-1], "\r")
	}
	return []pipelines.Origin{origin}
}

// readSources returns the files that hold the given word. It does not enter a
// subfolder that has one of the marks.
func readSources(root, word string, marks []string) ([]source, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		text, err := userfile.ReadText(root)
		return []source{{filepath.Base(root), text}}, err
	}
	var sources []source
	size := 0
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(root, name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case name == ".":
			return nil
		case entry.IsDir() && isForeignDir(full, marks):
			return fs.SkipDir
		case !isDataFile(full):
			return nil
		}
		text, err := userfile.ReadText(full)
		if err != nil || !strings.Contains(text, word) {
			return err
		}
		if size += len(text); size > userfile.MaxOutput {
			return fmt.Errorf("%s: the manifests are larger than the limit of %d MiB", root, userfile.MaxOutput>>20)
		}
		sources = append(sources, source{name, text})
		return nil
	})
	return sources, err
}

func isForeignDir(dir string, marks []string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || name == "vendor" || name == "node_modules" || slices.ContainsFunc(marks, func(mark string) bool {
		_, err := os.Lstat(filepath.Join(dir, mark))
		return err == nil
	})
}

func isDataFile(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	if strings.HasPrefix(name, ".") || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
		return false
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// manifests are what a target holds for a cluster.
type manifests struct {
	// files holds one document each.
	files       []pipelines.File
	definitions []definition
	omitted     map[omission][]string
}

func readManifests(root string) (*manifests, error) {
	sources, err := readSources(root, "apiVersion", otherTargets)
	if err != nil {
		return nil, err
	}
	m := &manifests{omitted: map[omission][]string{}}
	for _, s := range sources {
		for _, part := range pipelines.Split(s.text) {
			document := pipelines.DecodeDocument(part.Text)
			if why := omit(s, document, filepath.Base(root)); why != "" {
				m.omitted[why] = append(m.omitted[why], s.name)
				continue
			}
			m.files = append(m.files, s.file(part))
			m.definitions = addDefinitions(m.definitions, s, part, document)
		}
	}
	if len(m.files) == 0 {
		return nil, fmt.Errorf("%s: %w%s", root, model.ErrNoManifests, strings.Join(append([]string{""}, m.notes()...), "; "))
	}
	return m, nil
}

func (s source) file(part pipelines.Part) pipelines.File {
	if plain := unknown.DecryptedText(part.Text); plain != part.Text {
		return pipelines.File{Name: s.name, Text: plain, Locate: func(int, string) []pipelines.Origin { return s.origin(part.Line) }}
	}
	return pipelines.File{Name: s.name, Text: part.Text, Locate: func(line int, _ string) []pipelines.Origin {
		return s.origin(part.Line + line - 1)
	}}
}

func readDefinitions(root string) ([]definition, error) {
	sources, err := readSources(root, model.DefinitionKind, nil)
	if err != nil {
		return nil, err
	}
	var definitions []definition
	for _, s := range sources {
		for _, part := range pipelines.Split(s.text) {
			if !strings.Contains(part.Text, model.DefinitionKind) {
				continue
			}
			document := pipelines.DecodeDocument(part.Text)
			if omit(s, document, "") != "" {
				continue
			}
			if document.Err != nil {
				failure := *document.Err
				failure.File, failure.Line = s.name, part.Line+max(failure.Line, 1)-1
				return nil, &failure
			}
			definitions = addDefinitions(definitions, s, part, document)
		}
	}
	return definitions, nil
}
