package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A file is one manifestfuzz.yaml. None of its keys names a command or a place to write.
type file struct {
	Expect             []properties.Expectation `json:"expect"`
	References         []properties.Reference   `json:"references"`
	Domains            map[string]any           `json:"domains"`
	Properties         []property               `json:"properties"`
	Ignore             []rule                   `json:"ignore"`
	Exclude            []string                 `json:"exclude"`
	CRDs               []string                 `json:"crds"`
	FailOnDependencies *bool                    `json:"failOnDependencies"`

	dir        string
	properties []check.Property
	domains    map[string]properties.Domain
}

// readDir returns the file of a folder, or nil if it has none.
func readDir(dir string) (*file, error) {
	var paths []string
	for _, name := range []string{"manifestfuzz.yaml", "manifestfuzz.yml"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	if len(paths) > 1 {
		return nil, fmt.Errorf("%s and %s: keep only one", paths[0], paths[1])
	}
	text, err := userfile.ReadText(paths[0])
	if err != nil {
		return nil, err
	}
	f := &file{dir: dir}
	if err := f.parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", paths[0], err)
	}
	return f, nil
}

func (f *file) parse(text string) error {
	if err := aliases.Check(text); err != nil {
		return err
	}
	var document map[string]any
	for _, part := range pipelines.Split(text) {
		// Errors then count lines from the start of the file.
		padded := []byte(strings.Repeat("\n", part.Line-1) + part.Text)
		data, err := yaml.YAMLToJSONStrict(padded)
		if err != nil {
			// A strict reader also refuses a key that overrides a merged one.
			if len(pipelines.DecodeDocument(part.Text).Duplicates) > 0 {
				return err
			}
			if data, err = yaml.YAMLToJSON(padded); err != nil {
				return err
			}
		}
		if string(data) == "null" {
			continue
		}
		if document != nil {
			return errors.New("holds more than one document")
		}
		if kjson.Unmarshal(data, &document) != nil {
			return errors.New("is not a mapping of keys to values")
		}
	}
	// A key whose items are all commented out is as good as absent.
	maps.DeleteFunc(document, func(_ string, value any) bool { return value == nil })
	if len(document) == 0 {
		return nil
	}
	if err := validate(document); err != nil {
		return err
	}
	data, err := kjson.Marshal(document)
	if err != nil {
		return err
	}
	if err := kjson.Unmarshal(data, f); err != nil {
		return err
	}
	return errors.Join(f.resolveDomains(), f.checkRules(), f.checkReferences(), f.compileProperties(text))
}

func (f *file) resolveDomains() error {
	f.domains = map[string]properties.Domain{}
	for _, input := range slices.Sorted(maps.Keys(f.Domains)) {
		path, err := pipelines.ParsePath(input)
		if err != nil {
			return fmt.Errorf("domains: %w", err)
		}
		switch declared := f.Domains[input].(type) {
		case []any:
			f.domains[path.String()] = properties.OneOf(declared...)
		case string:
			domain, ok := properties.DomainNamed(declared)
			if !ok {
				var names []string
				for _, known := range properties.Domains() {
					names = append(names, known.Name())
				}
				return fmt.Errorf("domains: %s: %w", input, Unknown("domain", declared, names))
			}
			f.domains[path.String()] = domain
		}
	}
	return nil
}

func (f *file) checkReferences() error {
	for i, r := range f.References {
		switch {
		case (r.Name == "") == (r.Selector == ""):
			return fmt.Errorf("references[%d]: give either name or selector", i)
		case strings.Contains(r.Name+r.Selector+r.Namespace, "*"), strings.Contains(r.At+r.Name+r.Selector+r.Namespace+r.Port+r.Key, "["):
			return fmt.Errorf("references[%d]: write a list as in spec.items.*, and only in at, port or key", i)
		}
	}
	return nil
}

func (f *file) checkRules() error {
	patterns := slices.Clone(f.Exclude)
	for i, rule := range f.Ignore {
		patterns = append(patterns, rule.File, rule.Target)
		if rule.Kind == "" {
			continue
		}
		if _, err := KindNamed(rule.Kind); err != nil {
			return fmt.Errorf("ignore[%d]: %w", i, err)
		}
	}
	for _, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a valid glob", pattern)
		}
	}
	return nil
}

// KindNamed returns the kind of finding that a user has typed.
func KindNamed(name string) (check.Kind, error) {
	var names []string
	for _, kind := range checks.Kinds() {
		if string(kind.Name) == name {
			return kind, nil
		}
		names = append(names, string(kind.Name))
	}
	return check.Kind{}, Unknown("kind", name, names)
}
