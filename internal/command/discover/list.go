package discover

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Files returns the YAML files below a folder that a search for targets would look at, in the order
// of their paths. named is looked at wherever it lies.
func Files(root string, o Options, named string) (all []string) {
	w, start, err := newWalker(root, o)
	if err != nil {
		return nil
	}
	var visit func(string, place)
	visit = func(dir string, at place) {
		// The search for targets reports a folder that cannot be read.
		files, dirs, _ := list(dir)
		at = at.reading(filepath.Join(dir, ".gitignore"))
		for _, name := range files {
			path := filepath.Join(dir, name)
			if (isMarker(name) || isYAML(name) && !strings.HasSuffix(name, ".json")) && (path == named || !w.leavesOut(path, at, false)) {
				all = append(all, path)
			}
		}
		for _, name := range dirs {
			if path := filepath.Join(dir, name); within(path, named) || !isLink(path) && w.enters(path, at) {
				visit(path, at.into(name))
			}
		}
	}
	visit(root, start)
	return all
}

// IsSmall reports whether a folder holds few enough files to be read whole.
func IsSmall(dir string) bool {
	_, whole := holds(dir, func(string) bool { return false })
	return whole
}

// enters reports whether the search goes into a folder, at once or as [walker.enterHidden] does.
func (w *walker) enters(dir string, at place) bool {
	before := len(w.left)
	if !w.leavesOut(dir, at, true) {
		return true
	}
	if len(w.left) == before || w.left[before].Why != whyHidden {
		return false
	}
	found, _ := holds(dir, isMarker)
	return found
}

// renderers holds, by the name of their file, the tools whose output check reads from standard input.
var renderers = map[string]string{
	"helmfile.yaml": "helmfile template", "helmfile.yml": "helmfile template", "helmfile.yaml.gotmpl": "helmfile template",
	"cdk8s.yaml": "cdk8s synth --stdout", "spec.json": "tk show --dangerous-allow-redirect .",
}

// renderedBy says how to check what a file of another tool makes, or returns "".
func renderedBy(path string) string {
	command := renderers[filepath.Base(path)]
	if command == "" || filepath.Base(path) == "spec.json" && !strings.HasPrefix(fmt.Sprint(peek(path)["apiVersion"]), "tanka.dev/") {
		return ""
	}
	return "another tool renders it; run in its folder: " + command + " | manifestfuzz check -"
}
