// Package kustomize is the pipeline for a folder with a kustomization.yaml.
//
// It builds with kustomize's own library, from a copy in memory, and varies what
// an overlay would set. It fetches nothing and runs no plugin.
package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An Option changes how a kustomization is built.
type Option func(*pipeline)

// Unrestricted lets a kustomization read files outside its own folder, as Flux
// does and as --load-restrictor LoadRestrictionsNone does.
func Unrestricted() Option { return func(p *pipeline) { p.unrestricted = true } }

// FixedNames leaves out the inputs namePrefix and nameSuffix, for a folder that is deployed as it stands.
func FixedNames() Option { return func(p *pipeline) { p.fixedNames = true } }

// Dir returns the pipeline for the kustomization in a folder. It is also a
// [pipelines.Reproducer].
func Dir(path string, options ...Option) pipelines.Pipeline {
	p := &pipeline{path: path}
	for _, option := range options {
		option(p)
	}
	p.load = sync.OnceValues(p.read)
	return p
}

type pipeline struct {
	path         string
	unrestricted bool
	fixedNames   bool
	charts       func(Chart) (string, error)
	load         func() (*target, error)
}

type target struct {
	*tree
	// dir and file are the real paths of the target and of its kustomization.
	dir, file string
	// source is the kustomization that is built, and written what its file holds.
	source, written []byte
	knobs           []knob
	defaults        []resource
	// schemas holds, for each resource, the schemas that quick builds leave out.
	// It is nil where that gains nothing or changes the result.
	schemas func() [][]string
}

func (p *pipeline) read() (*target, error) {
	tree := &tree{disk: newSnapshot(), unrestricted: p.unrestricted, charts: p.charts}
	root, err := tree.visit(p.path)
	if err != nil {
		return nil, err
	}
	t := tree.targetOf(root)
	if t.defaults, err = t.render(nil, false); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(p.path, filepath.Base(t.file)), err)
	}
	t.knobs = slices.DeleteFunc(knobsOf(root.Kustomization, t.defaults), func(k knob) bool {
		return p.fixedNames && (k.Name == "namePrefix" || k.Name == "nameSuffix")
	})
	t.schemas = sync.OnceValue(t.detachSchemas)
	return t, nil
}

func (t *tree) targetOf(k kustomization) *target {
	return &target{tree: t, dir: k.dir, file: k.file, source: k.source, written: k.written}
}

func (p *pipeline) Describe() (*pipelines.Description, error) {
	t, err := p.load()
	if err != nil {
		return nil, err
	}
	d := &pipelines.Description{Kind: "kustomize", Name: t.name(), Public: p.path + "\n", Installer: pipelines.Installer{Name: "kubectl", Leeway: pipelines.Placeholders}}
	d.Unmatched = sync.OnceValues(t.unmatched)
	for _, k := range t.knobs {
		d.Inputs = append(d.Inputs, k.Input)
		if strings.HasPrefix(k.Name, secretGenerator) {
			d.Given = append(d.Given, pipelines.Given{Input: k.Name, Value: k.Default, Place: k.Name})
		}
	}
	return d, nil
}

// name comes from what is built, since half of all such folders are called base or default.
func (t *target) name() string {
	if len(t.defaults) == 0 {
		return "kustomization"
	}
	objects := t.defaults[0].objects()
	for _, r := range t.defaults {
		if workloads[r.id.Kind] {
			objects = r.objects()
			break
		}
	}
	if len(objects) == 0 {
		return "kustomization"
	}
	return strings.TrimPrefix(objects[0].Namespace()+"/"+objects[0].Name(), "/")
}

func (p *pipeline) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	t, err := p.load()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	resources := t.defaults
	if len(req.Values) > 0 {
		if resources, err = t.render(req.Values, !req.Exact && t.schemas() != nil); err != nil {
			return nil, t.explain(err)
		}
	}
	output := &pipelines.Output{Files: make([]pipelines.File, len(resources))}
	for i, r := range resources {
		output.Files[i] = pipelines.File{Name: cmp.Or(r.file, filepath.Base(t.file)), Text: unknown.DecryptedText(r.text)}
		if file, _, ok := chartOf(r.file); ok {
			output.Files[i].Name = filepath.ToSlash(file)
		}
		if req.Trace {
			output.Files[i].Locate = t.locator(output.Files[i])
		}
	}
	return output, nil
}

func (t *target) explain(err error) error {
	switch {
	case errors.Is(err, pipelines.ErrRefused):
		return err
	case strings.Contains(err.Error(), "produces ID conflict"):
		// Kustomize declines to put objects of one name from several namespaces into one.
		return pipelines.Refuse("%w", err)
	}
	return &pipelines.Error{Stage: pipelines.StageRender, File: filepath.Base(t.file), Err: err}
}

// edited returns the target's kustomization with the values set.
func (t *target) edited(values pipelines.Values) (*types.Kustomization, error) {
	k := new(types.Kustomization)
	if err := k.Unmarshal(t.source); err != nil {
		return nil, err
	}
	k.FixKustomization()
	for _, name := range values.Names() {
		knob, ok := t.knob(name)
		if !ok {
			return nil, pipelines.Refuse("the kustomization has no input %s", name)
		}
		if err := knob.apply(k, values[name]); err != nil {
			return nil, err
		}
	}
	return k, nil
}

func (t *target) knob(name string) (knob, bool) {
	i := slices.IndexFunc(t.knobs, func(k knob) bool { return k.Name == name })
	if i < 0 {
		return knob{}, false
	}
	return t.knobs[i], true
}

func (t *target) render(values pipelines.Values, quick bool) ([]resource, error) {
	k, err := t.edited(values)
	if err != nil {
		return nil, err
	}
	resources, err := t.buildAs(k, quick)
	if err != nil || !quick {
		return resources, err
	}
	if !attachSchemas(resources, t.schemas()) {
		return t.render(values, false)
	}
	return resources, nil
}

// buildAs builds the target as if its kustomization were k, which it changes.
func (t *target) buildAs(k *types.Kustomization, withoutSchemas bool) ([]resource, error) {
	if err := k.CheckEmpty(); err != nil {
		return nil, err
	}
	keepOrigins := slices.Contains(k.BuildMetadata, types.OriginAnnotations)
	if !keepOrigins {
		k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	}
	// Sorting goes by name, so the order would depend on the inputs.
	k.SortOptions = nil
	text, err := json.Marshal(k)
	if err != nil {
		return nil, err
	}
	built, err := t.build(view{snapshot: t.disk, path: t.file, text: text, withoutSchemas: withoutSchemas}, t.dir)
	if err != nil {
		return nil, err
	}
	return resourcesOf(built, keepOrigins)
}

// Advise says how a fault is usually mended here.
func (*pipeline) Advise(cause, _ string) string {
	return map[string]string{
		"unquoted":  "Give the target field a quoted text value, so that the replacement keeps that type.",
		"placement": "Make the reference name an object of the kustomization, or set it with replacements.",
	}[cause]
}
