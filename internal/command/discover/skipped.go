package discover

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Skipped is a path that looks like a target, and is none of those found.
type Skipped struct{ Path, Why string }

// The reasons for which a path is skipped.
const (
	whyIgnored   = "git ignores it"
	whyHidden    = "it is hidden"
	whyVendored  = "it holds other projects' files"
	whyExcluded  = "the configuration excludes it"
	whyLink      = "it is a link that leads out of the folder"
	whyLibrary   = "a library chart makes no manifests"
	whyComponent = "no kustomization uses this component"
	whyEmpty     = "the kustomization has no resources yet"
	whyUnlisted  = "no kustomization lists it"
	whyChartData = "it lies in a chart, outside its templates"
	whyOtherTool = "another tool must render it; --exec checks what that prints"
	whyChartName = "Helm reads only a file named " + chartFile
	whyKustName  = "kustomize does not read a file of this name"
	whyBesides   = "its folder is taken for a chart; --pipeline kustomize checks the kustomization"
)

// A leftOut is a path that the walk passed over, whatever it holds.
type leftOut struct {
	Skipped
	// at is the place of the folder that it lies in.
	at place
}

// enterHidden searches the hidden folders that hold a chart or a kustomization,
// as .helm and .deploy do. The others mostly belong to some tool.
func (w *walker) enterHidden() error {
	for i := 0; i < len(w.left); i++ {
		left := w.left[i]
		if left.Why != whyHidden || isLink(left.Path) {
			continue
		}
		if found, _ := holds(left.Path, isMarker); found {
			w.left[i].Why = ""
			if _, err := w.visit(left.Path, left.at.into(filepath.Base(left.Path))); err != nil {
				return err
			}
		}
	}
	return nil
}

// skipped returns what was left out, looks like a target, and is no part of one.
func (w *walker) skipped() []Skipped {
	var all []Skipped
	for _, left := range w.left {
		if left.Why == "" {
			continue
		}
		if found, whole := holds(left.Path, looksLikeTarget); (found || !whole) && !w.covers(left.Skipped) {
			all = append(all, left.Skipped)
		}
	}
	slices.SortStableFunc(all, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
	return grouped(all)
}

// covers reports whether a path is checked, or spoken of, by way of some target.
func (w *walker) covers(s Skipped) bool {
	if s.Why == whyLink && within(resolved(w.root), resolved(s.Path)) {
		return true
	}
	return w.owned[s.Path] && s.Why != whyEmpty || slices.ContainsFunc(w.targets, func(t Target) bool {
		return t.Path == s.Path && !t.Reader().Guest || s.Why == whyOtherTool && reads(t.Pipeline, s.Path) && within(t.Path, s.Path)
	})
}

func resolved(path string) string {
	// A path that cannot be resolved is within nothing.
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// mostSiblings is how many paths of one folder are named for one reason.
const mostSiblings = 3

func grouped(all []Skipped) []Skipped {
	folder := func(s Skipped) Skipped { return Skipped{filepath.Dir(s.Path), s.Why} }
	siblings := map[Skipped]int{}
	for _, s := range all {
		siblings[folder(s)]++
	}
	var lines []Skipped
	for _, s := range all {
		switch n := siblings[folder(s)]; {
		case n > mostSiblings:
			lines = append(lines, Skipped{s.Path, fmt.Sprintf("%s (and %d more beside it)", s.Why, n-1)})
			siblings[folder(s)] = 0
		case n > 0:
			lines = append(lines, s)
		}
	}
	return lines
}

// mostLookedAt bounds the look into a folder that was left out. Such folders are the largest.
const mostLookedAt = 50_000

// holds reports whether a path is, or has below it, a file that matches.
// whole is false if it gave up before the end.
func holds(root string, matches func(path string) bool) (found, whole bool) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return err == nil && matches(root), true
	}
	seen := 0
	// What cannot be read holds nothing that could be checked.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			found = matches(filepath.Join(root, name))
		}
		if found || seen > mostLookedAt {
			return fs.SkipAll
		}
		return nil
	})
	return found, seen <= mostLookedAt
}

func isMarker(path string) bool {
	name := filepath.Base(path)
	return name == chartFile || slices.Contains(kustomizationFiles, name)
}

func looksLikeTarget(path string) bool {
	return isMarker(path) || misnamed(path) != "" || renderedBy(path) != "" || isForOtherTool(path) ||
		isYAML(path) && isManifest(path) || isArchive(path) && isChartArchive(path)
}

// misnamed says what is wrong with a file that is meant to mark a chart or a kustomization, or returns "".
func misnamed(path string) string {
	if isMarker(path) || !isYAML(path) {
		return ""
	}
	switch name := strings.ToLower(filepath.Base(path)); strings.TrimSuffix(name, filepath.Ext(name)) {
	case "chart":
		if content := peek(path); content["name"] != nil && content["version"] != nil {
			return whyChartName
		}
	case "kustomization", "kustomize":
		if content := peek(path); content["resources"] != nil || content["bases"] != nil {
			return whyKustName
		}
	}
	return ""
}

// templateExtensions are those of the languages in which people write manifests.
var templateExtensions = []string{".jsonnet", ".cue", ".j2", ".jinja", ".jinja2", ".erb", ".tpl", ".tmpl", ".gotmpl", ".tftpl", ".template"}

// isForOtherTool reports whether a file becomes a manifest only once it is rendered.
func isForOtherTool(path string) bool {
	if !isYAML(path) && !slices.Contains(templateExtensions, filepath.Ext(path)) {
		return false
	}
	text, ok := readIfKubernetes(path)
	return ok && (!isYAML(path) || topLevelKind.MatchString(text) && hasTemplateSyntax(text) && !isManifest(path))
}
