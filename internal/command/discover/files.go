package discover

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	chartFile = "Chart.yaml"
	varsFile  = "vars.env"
)

var kustomizationFiles = konfig.RecognizedKustomizationFileNames()

// kustomization returns the name of the kustomization among a folder's files, or "".
func kustomization(files []string) string {
	for _, name := range kustomizationFiles {
		if slices.Contains(files, name) {
			return name
		}
	}
	return ""
}

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func isArchive(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")
}

func isChartArchive(path string) bool {
	chart, err := localchart.Alone(path)
	return err == nil && chart.Metadata.Type != "library" || errors.Is(err, aliases.ErrExcessive)
}

// peek returns a YAML file's content, or nil. The pipeline reports what is wrong with it.
func peek(path string) map[string]any {
	var content map[string]any
	if text, err := userfile.ReadText(path); err != nil || aliases.Check(text) != nil || yaml.Unmarshal([]byte(text), &content) != nil {
		return nil
	}
	return content
}

// mentioned returns every path that a kustomization may mean by one of its strings.
func mentioned(dir string, kustomization map[string]any) []string {
	var paths []string
	model.Walk(kustomization, func(_ model.Path, value any) {
		if text, ok := value.(string); ok {
			// A generator's file may be written key=path.
			paths = append(paths, filepath.Join(dir, text[strings.Index(text, "=")+1:]))
		}
	})
	return paths
}

// lists reports whether a kustomization has a path among its resources.
func lists(dir string, kustomization map[string]any, path string) bool {
	return slices.Contains(mentioned(dir, map[string]any{"resources": kustomization["resources"], "bases": kustomization["bases"]}), path)
}

// isPlaceholder reports whether a folder has a sound kustomization that makes
// nothing, as Flux's has before its bootstrap. above are those that list it.
func isPlaceholder(dir string, above []string) bool {
	// The pipeline reports what cannot be read.
	files, _, _ := list(dir)
	text, err := userfile.ReadText(filepath.Join(dir, kustomization(files)))
	if err != nil || aliases.Check(text) != nil || slices.Contains(above, resolved(dir)) {
		return false
	}
	var k types.Kustomization
	if !isBlank(text) && k.Unmarshal([]byte(text)) != nil {
		return false
	}
	k.FixKustomization()
	if len(k.ConfigMapGenerator)+len(k.SecretGenerator)+len(k.Generators)+len(k.HelmCharts)+len(k.Components) > 0 {
		return false
	}
	return !slices.ContainsFunc(k.Resources, func(resource string) bool {
		path := filepath.Join(dir, resource)
		if text, err := userfile.ReadText(path); err == nil {
			return !isBlank(text)
		}
		return !isPlaceholder(path, append(slices.Clip(above), resolved(dir)))
	})
}

// isBlank reports whether YAML has nothing but comments and separators.
func isBlank(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "---")); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

var (
	apiVersionKey = regexp.MustCompile(`(?m)^\s*(?:\{\s*)?"?apiVersion"?\s*:|,\s*"apiVersion"\s*:`)
	kindKey       = regexp.MustCompile(`\bkind"?\s*:`)
	topLevelKind  = regexp.MustCompile(`(?m)^kind:`)
)

func readIfKubernetes(path string) (string, bool) {
	text, err := userfile.ReadText(path)
	return text, err == nil && strings.Contains(text, "apiVersion") && apiVersionKey.MatchString(text) && kindKey.MatchString(text)
}

func hasTemplateSyntax(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// isOtherToolsTemplate reports whether a file is YAML only once something has filled it in.
func isOtherToolsTemplate(path string) bool {
	// Whoever reads a file that cannot be read says so.
	text, _ := userfile.ReadText(path)
	err := pipelines.DecodeDocument(text).Err
	return hasTemplateSyntax(text) && err != nil && err.Stage == pipelines.StageYAML
}

func isTemplate(name string) bool { return strings.HasSuffix(name, ".tmpl") }

func holdsGoTemplates(dir string, files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool { return filepath.Ext(name) == ".go" }) && goscan.Holds(dir)
}

func hasValues(files []string) bool {
	return slices.Contains(files, "values.yaml") || slices.Contains(files, "values.yml")
}

// holdsTemplates reports whether a folder has a *.tmpl that makes a manifest.
// If deep, it looks in the subfolders that have no values of their own.
func holdsTemplates(dir string, deep bool) bool {
	// The walk reports a folder that cannot be read.
	files, dirs, _ := list(dir)
	for _, name := range files {
		if isTemplate(name) {
			if text, ok := readIfKubernetes(filepath.Join(dir, name)); ok && topLevelKind.MatchString(text) {
				return true
			}
		}
	}
	return deep && slices.ContainsFunc(dirs, func(name string) bool {
		below := filepath.Join(dir, name)
		files, _, _ := list(below)
		return !strings.HasPrefix(name, ".") && !isLink(below) && !hasValues(files) && holdsTemplates(below, true)
	})
}

// isManifest reports whether a file is plain YAML that is meant for a cluster.
// Tools' own settings have a kind too, but no name.
func isManifest(path string) bool {
	text, ok := readIfKubernetes(path)
	if !ok {
		return false
	}
	for _, part := range pipelines.Split(text) {
		document := pipelines.DecodeDocument(part.Text)
		if document.Err != nil && document.Err.Stage == pipelines.StageYAML {
			// Broken YAML is worth a report, unless it is some other tool's template.
			return topLevelKind.MatchString(text) && !hasTemplateSyntax(text)
		}
		for _, object := range document.Objects(path) {
			metadata, _ := object.Content["metadata"].(map[string]any)
			if metadata["name"] != nil || metadata["generateName"] != nil {
				return true
			}
		}
	}
	return false
}
