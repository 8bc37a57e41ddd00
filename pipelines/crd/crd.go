// Package crd checks plain YAML and JSON: CustomResourceDefinitions, their
// samples, and any other manifests. It also checks that a Go type survives its
// definition.
//
// These pipelines have no inputs, and only a server sees what they look for.
package crd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Dir returns the pipeline of one file, or of the manifests in a folder and
// below it. To these it adds resources that it generates from each definition.
//
// It leaves out hidden folders, charts, kustomizations, patches, other tools'
// templates, and documents that are not meant for a cluster.
func Dir(path string) pipelines.Pipeline {
	return fixed(sync.OnceValues(func() (*target, error) {
		m, err := readManifests(path)
		if err != nil {
			return nil, err
		}
		t := &target{Description: pipelines.Description{Kind: m.kind(), Name: m.name(), Notes: m.notes(), Installer: pipelines.Installer{Leeway: pipelines.Samples | pipelines.Placeholders}}, files: m.files}
		for _, d := range m.definitions {
			for _, v := range d.served() {
				generated, err := v.generate()
				if err != nil {
					return nil, fmt.Errorf("%s: generating a %s: %w", d.File, v.kind, err)
				}
				t.files = append(t.files, generated...)
			}
		}
		return t, nil
	}))
}

// Stream returns the pipeline of the manifests that some tool has printed for a cluster. name stands for their file.
func Stream(name string, read func() (string, error)) pipelines.Pipeline {
	return fixed(sync.OnceValues(func() (*target, error) {
		text, err := read()
		t := &target{Description: pipelines.Description{Kind: "manifests", Name: name, Installer: pipelines.Installer{Name: "kubectl"}}}
		for _, part := range pipelines.Split(text) {
			t.files = append(t.files, source{name, text}.file(part))
		}
		return t, err
	}))
}

// Definitions returns the CustomResourceDefinitions in one file, or in a folder
// and below it. Of two with one name, the first counts.
func Definitions(path string) ([]map[string]any, error) {
	definitions, err := readDefinitions(path)
	var all []map[string]any
	for _, d := range definitions {
		all = append(all, d.Content)
	}
	return all, err
}

type target struct {
	pipelines.Description
	files []pipelines.File
}

// fixed is a pipeline that has one rendering.
type fixed func() (*target, error)

func (f fixed) Describe() (*pipelines.Description, error) {
	t, err := f()
	if err != nil {
		return nil, err
	}
	return &t.Description, nil
}

func (f fixed) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	t, err := f()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if len(req.Values) > 0 {
		return nil, pipelines.Refuse("plain manifests have no input %s", req.Values.Names()[0])
	}
	return &pipelines.Output{Files: t.files}, nil
}

func (m *manifests) kind() string {
	if len(m.definitions) == 0 {
		return "manifests"
	}
	return "crd"
}

// name stays the same when the folder moves, and while samples come and go.
func (m *manifests) name() string {
	if len(m.definitions) > 0 {
		return cmp.Or(m.definitions[0].Name(), m.files[0].Name)
	}
	return m.files[0].Name
}

func (m *manifests) notes() []string {
	var notes []string
	for _, why := range []omission{aPatch, aTemplate} {
		if names := slices.Compact(m.omitted[why]); len(names) > 0 {
			const shown = 5
			text := strings.Join(names[:min(len(names), shown)], ", ")
			if len(names) > shown {
				text += fmt.Sprintf(" and %d more files", len(names)-shown)
			}
			notes = append(notes, fmt.Sprintf("%s went unchecked in %s", why, text))
		}
	}
	return notes
}

// Advise says how a fault is usually mended here.
func (fixed) Advise(cause, _ string) string {
	return map[string]string{
		"zero-as-unset": "Mark the field nullable: true, or remove its default.",
		"layout":        "Declare the field in the schema, or set x-kubernetes-preserve-unknown-fields: true on its parent.",
	}[cause]
}
