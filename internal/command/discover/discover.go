// Package discover tells which pipeline a path belongs to, and finds the
// targets below a folder.
package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
)

// A Target is a path and the pipeline that reads it.
type Target struct {
	Path     string
	Pipeline string
	// Root is the DIR of the DIR/... that found the target, or else its Path.
	Root string
}

// Stdin is the path that stands for the manifests on standard input.
const Stdin = "-"

// One returns the target at a path. An empty pipeline is told from what is there.
func One(path, pipeline string) (Target, error) {
	path = filepath.Clean(path)
	target := Target{Path: path, Pipeline: pipeline, Root: path}
	if path == Stdin {
		return Target{Path: path, Pipeline: CRD, Root: path}, nil
	}
	info, err := os.Stat(path)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return target, pathErr.Err
	}
	if err != nil {
		return target, err
	}
	if name := filepath.Base(path); !info.IsDir() && (name == chartFile || slices.Contains(kustomizationFiles, name)) {
		return One(filepath.Dir(path), pipeline)
	}
	switch {
	case pipeline != "":
	case !info.IsDir():
		target.Pipeline, err = ofFile(path)
	default:
		target.Pipeline, err = ofDir(path)
	}
	return target, err
}

func ofFile(path string) (string, error) {
	if how := renderedBy(path); how != "" {
		return "", errors.New(how)
	}
	for _, r := range readers {
		if r.File != nil && r.File(path) {
			return r.Name, nil
		}
	}
	return "", errors.New("a file must be a chart archive, YAML or JSON; for templates and Go source, name the folder")
}

func ofDir(dir string) (string, error) {
	files, _, err := list(dir)
	if err != nil {
		return "", err
	}
	if pipeline := renderer(dir, files); pipeline != "" {
		return pipeline, nil
	}
	for pipeline := range claimants(dir, files, true) {
		return pipeline, nil
	}
	// Plain YAML may lie in subfolders, as long as no renderer shares them.
	w, err := walk(dir, Options{})
	if err != nil {
		return "", err
	}
	below := w.found()
	if i := slices.IndexFunc(below, func(t Target) bool { return t.Pipeline != CRD }); i >= 0 {
		return "", fmt.Errorf("not a target, but it holds some, such as %s; to check them all, name %s", below[i].Path, filepath.Join(dir, "..."))
	}
	if slices.ContainsFunc(files, isTemplate) && len(below) == 0 {
		return Template, nil
	}
	if len(below) > 0 {
		return CRD, nil
	}
	if skipped := w.skipped(); len(skipped) > 0 {
		return "", fmt.Errorf("nothing to check; %s is left out: %s", skipped[0].Path, skipped[0].Why)
	}
	return "", errors.New("nothing to check: no Chart.yaml, kustomization.yaml, *.tmpl, Go templates or Kubernetes manifests")
}

// renderer returns the pipeline that makes manifests from a folder's own files,
// or "" if there is none.
func renderer(dir string, files []string) string {
	for pipeline := range claimants(dir, files, false) {
		return pipeline
	}
	return ""
}

// list returns the names of a folder's files and of its subfolders, links included.
func list(dir string) (files, dirs []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		mode := entry.Type()
		if mode&fs.ModeSymlink != 0 {
			if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil {
				mode = info.Mode()
			}
		}
		switch {
		case mode.IsDir():
			dirs = append(dirs, entry.Name())
		case mode.IsRegular():
			files = append(files, entry.Name())
		}
	}
	return files, dirs, err
}

// Label returns the pipeline as a report names it before the target is loaded.
func (t Target) Label() string {
	if t.Pipeline == CRD {
		// What is wrong with the target is reported when its turn comes.
		if definitions, _ := crd.Definitions(t.Path); len(definitions) == 0 {
			return "manifests"
		}
	}
	return t.Pipeline
}

// Dir returns the folder that the target's files are relative to.
func (t Target) Dir() string {
	if info, err := os.Stat(t.Path); t.Path == Stdin || err == nil && !info.IsDir() && !isArchive(t.Path) {
		return filepath.Dir(t.Path)
	}
	return t.Path
}

// Home returns the file that best stands for the target, or "" if it has none.
func (t Target) Home() string {
	files, _, err := list(t.Path)
	if err != nil {
		return t.Path
	}
	for _, name := range slices.Concat([]string{chartFile}, kustomizationFiles, []string{"values.yaml", varsFile}, files) {
		if slices.Contains(files, name) {
			return filepath.Join(t.Path, name)
		}
	}
	return ""
}
