package kustomize

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Leaf is a folder as a controller builds it: once, with its own edits, and with no load restrictions.
// It serves the command. All its paths, and those of what it builds, are absolute.
type Leaf struct {
	Dir string
	// Bare starts from an empty kustomization, and not from the folder's own.
	Bare bool
	// Edit changes the kustomization. It may be nil.
	Edit func(*types.Kustomization)
	// Texts take the place of files, which need not exist.
	Texts  map[string]string
	Charts func(Chart) (string, error)
	// Twin is its build in another checkout, whose objects it takes if it reads the same. It may be nil.
	Twin *Built
}

// Built is the outcome of a [Leaf]. After a failure it holds what was read until then.
type Built struct {
	Objects []Object
	// Steps has each kustomization after those that it includes.
	Steps []Step
	// Read lists the files on the disk that went into it.
	Read []string
	// Remote lists the addresses of the resources and data files that it was built without.
	Remote []string

	account *account
}

// An Object is one of a build.
type Object struct {
	Text string
	// File is a resource's own, or the kustomization that generates it. It is empty where a patch erased the trace.
	File string
	// Chart is its entry in the helmCharts of File, or -1.
	Chart int
}

// A Step is one kustomization of a build.
type Step struct {
	*types.Kustomization
	File string
	// Directives are its patches, images and replacements that pick objects.
	Directives []Directive
}

// A Directive is an entry of a kustomization that picks objects.
type Directive struct {
	pipelines.Unmatched
	Field pipelines.Path
	// Matches reports whether it picks any.
	Matches func() bool
}

// Build builds the leaf.
func (l Leaf) Build() (*Built, error) {
	t := &tree{disk: newSnapshot(), unrestricted: true, skipsRemotes: true, charts: l.Charts}
	for path, text := range l.Texts {
		t.disk.put(path, []byte(text))
	}
	built := &Built{}
	var resources []resource
	root, err := t.visitLeaf(l)
	switch {
	case err != nil:
	case l.Twin != nil && l.Twin.account.holdsFor(t.disk, root.dir):
		resources = l.Twin.account.resources
	default:
		resources, err = t.targetOf(root).render(nil, false)
	}
	if err == nil {
		built.account = &account{t.disk, root.dir, resources}
	}
	for _, r := range resources {
		object := Object{Text: r.text, Chart: -1}
		if r.file != "" {
			object.File = resolve(root.dir, filepath.FromSlash(r.file))
		}
		if file, index, ok := chartOf(object.File); ok {
			object.File, object.Chart = file, index
		}
		built.Objects = append(built.Objects, object)
	}
	for _, k := range t.visited {
		step := Step{Kustomization: k.Kustomization, File: k.file}
		for _, d := range directivesOf(k.Kustomization) {
			step.Directives = append(step.Directives, Directive{d.Unmatched, d.field, sync.OnceValue(func() bool {
				plainly := func(r resource) bool { return d.plainlyPicks(r, k.dir == root.dir && keepsNames(k.Kustomization)) }
				return slices.ContainsFunc(resources, plainly) || t.targetOf(k).matches(d)
			})})
		}
		built.Steps = append(built.Steps, step)
	}
	built.Read, built.Remote = t.disk.read(), t.remotes
	return built, err
}

func (t *tree) visitLeaf(l Leaf) (root kustomization, err error) {
	if l.Bare {
		dir, err := filesys.ConfirmDir(t.disk, l.Dir)
		if err != nil {
			return root, err
		}
		root = kustomization{Kustomization: &types.Kustomization{}, file: dir.Join(konfig.DefaultKustomizationFileName())}
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			t.disk.put(dir.Join(name), nil)
		}
	} else if root, err = t.open(l.Dir); err != nil {
		return root, err
	}
	root.FixKustomization()
	if l.Edit != nil {
		l.Edit(root.Kustomization)
	}
	// A controller builds an empty kustomization to nothing, where kustomize would refuse it. This changes no object.
	root.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder}
	source, err := json.Marshal(root.Kustomization)
	if err != nil {
		return root, err
	}
	t.disk.put(root.file, source)
	return t.visit(l.Dir)
}
