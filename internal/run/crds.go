package run

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/manifestfuzz/manifestfuzz/internal/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// definitions holds the CustomResourceDefinitions of a run.
type definitions struct {
	// flagged are the paths of --crds.
	flagged []string
	// shared are those that the targets hold, for each other's use.
	shared []map[string]any
	byPath map[string][]map[string]any
}

func (o *Options) definitions(ctx context.Context, targets []target) (*definitions, error) {
	d := &definitions{flagged: o.CRDs, byPath: map[string][]map[string]any{}}
	if _, err := d.named(ctx, nil); err != nil {
		return nil, err
	}
	if len(o.Targets) == 1 && len(targets) == 1 || o.Offline {
		return d, nil
	}
	for _, t := range targets {
		if t.err == nil && t.Pipeline != discover.GoSource && mayDefine(t.Path) {
			// What is wrong with a target is reported when its turn comes.
			found, _ := definedBy(ctx, t.Target)
			d.shared = append(d.shared, found...)
		}
	}
	return d, nil
}

// named returns the definitions at the paths of a configuration, and of --crds.
func (d *definitions) named(ctx context.Context, paths []string) ([]map[string]any, error) {
	var all []map[string]any
	for _, path := range slices.Concat(paths, d.flagged) {
		if d.byPath[path] == nil {
			source, err := discover.One(path, "")
			if err != nil {
				source = discover.Target{Path: path}
			}
			if d.byPath[path], err = definedBy(ctx, source); err != nil {
				return nil, fmt.Errorf("reading definitions from %s: %w", path, err)
			}
			if len(d.byPath[path]) == 0 {
				return nil, fmt.Errorf("%s holds no %s", path, model.DefinitionKind)
			}
		}
		all = append(all, d.byPath[path]...)
	}
	return all, nil
}

// definedBy returns the definitions that a target holds, or renders by default.
func definedBy(ctx context.Context, t discover.Target) ([]map[string]any, error) {
	var pipeline pipelines.Pipeline
	switch t.Pipeline {
	case discover.Helm:
		pipeline = helm.Chart(t.Path)
	case discover.Kustomize:
		pipeline = kustomize.Dir(t.Path)
	case discover.Template:
		pipeline = pipelines.TemplateDir(t.Path)
	default:
		return crd.Definitions(t.Path)
	}
	output, err := pipeline.Render(ctx, pipelines.Request{Exact: true})
	if err != nil {
		return nil, err
	}
	objects, err := pipelines.Decode(output)
	var found []map[string]any
	for _, object := range objects {
		if object.Kind() == model.DefinitionKind {
			found = append(found, object.Content)
		}
	}
	return found, err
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

// apiVersions returns what definitions add to a chart's .Capabilities.APIVersions.
func apiVersions(definitions []map[string]any) []string {
	var all []string
	for _, definition := range definitions {
		// The server refuses a definition whose fields have other types.
		group, _, _ := unstructured.NestedString(definition, "spec", "group")
		kind, _, _ := unstructured.NestedString(definition, "spec", "names", "kind")
		field, _, _ := unstructured.NestedFieldNoCopy(definition, "spec", "versions")
		versions, _ := field.([]any)
		for _, item := range versions {
			version, _ := item.(map[string]any)
			if name, ok := version["name"].(string); ok && version["served"] == true {
				all = append(all, group+"/"+name, group+"/"+name+"/"+kind)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
