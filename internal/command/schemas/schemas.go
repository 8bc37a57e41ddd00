// Package schemas makes CustomResourceDefinitions of JSON schemas, such as kubeconform takes.
package schemas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

var (
	schemaName = regexp.MustCompile(`[-_]v\d\w*\.json$`)
	plainName  = regexp.MustCompile(`^[a-z0-9][-a-z0-9.]*/[a-z0-9]+_[a-z0-9]+\.json$`)
)

// Name returns the file of a custom kind in a catalogue, or "" for what is no such kind.
func Name(apiVersion, kind string) string {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	name := strings.ToLower(gvk.Group + "/" + gvk.Kind + "_" + gvk.Version + ".json")
	if !plainName.MatchString(name) || !strings.Contains(gvk.Group, ".") {
		return ""
	}
	return name
}

// Parse reads a schema.
func Parse(text string) (map[string]any, error) {
	var parsed map[string]any
	if kjson.Unmarshal([]byte(text), &parsed) != nil || parsed["properties"] == nil && parsed["type"] != "object" {
		return nil, errors.New("it is not the JSON schema of an object")
	}
	return parsed, nil
}

// Holds reports whether a folder, or one directly below it, has schemas.
func Holds(dir string) (found bool) {
	// What cannot be read holds none.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (strings.Contains(name, "/") || name == ".git") {
			return fs.SkipDir
		}
		if schemaName.MatchString(name) {
			text, _ := userfile.ReadText(filepath.Join(dir, name))
			if _, err := Parse(text); err == nil {
				found = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

// A Catalogue reads each schema when its kind is first asked for. The zero Catalogue is ready to use.
type Catalogue struct{ read sync.Map }

// Definition returns that of a kind from the first folder that has its schema, or nil.
func (c *Catalogue) Definition(dirs []string, apiVersion, kind string) (map[string]any, error) {
	name, gvk := Name(apiVersion, kind), schema.FromAPIVersionAndKind(apiVersion, kind)
	if name == "" {
		return nil, nil
	}
	short, _, _ := strings.Cut(gvk.Group, ".")
	for _, dir := range dirs {
		for _, file := range []string{name, strings.ToLower(kind + "-" + short + "-" + gvk.Version + ".json"), filepath.Base(name)} {
			path := filepath.Join(dir, file)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			once, _ := c.read.LoadOrStore(path+" "+apiVersion+" "+kind, sync.OnceValues(func() (map[string]any, error) { return read(path, gvk) }))
			return once.(func() (map[string]any, error))()
		}
	}
	return nil, nil
}

func read(path string, gvk schema.GroupVersionKind) (map[string]any, error) {
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	parsed, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	root := structural(parsed)
	properties, _ := root["properties"].(map[string]any)
	// The server has its own rules for these.
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(properties, key)
	}
	if root["type"] = "object"; properties != nil {
		properties["status"] = anything()
	}
	plural := strings.ToLower(gvk.Kind) + "s"
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": model.DefinitionKind,
		"metadata": map[string]any{"name": plural + "." + gvk.Group, "annotations": map[string]any{"api-approved.kubernetes.io": "unapproved"}},
		"spec": map[string]any{
			// A schema does not tell the scope, and this one takes an object with a namespace or without.
			"group": gvk.Group, "scope": "Namespaced", "names": map[string]any{"kind": gvk.Kind, "plural": plural},
			"versions": []any{map[string]any{"name": gvk.Version, "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": root}}},
		},
	}, nil
}
