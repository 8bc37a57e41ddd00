package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// Options narrow a search for targets.
type Options struct {
	// Corpus is a folder that is never part of a target.
	Corpus string
	// Excluded reports whether to leave out a file or folder. It may be nil.
	Excluded func(path string) bool
	// Deployed reports whether a file is judged with what Flux or Argo CD makes of it. It may be nil.
	Deployed func(path string) bool
	// Leaves leaves out the kustomizations that others include.
	Leaves bool
}

// Below returns the targets in and below a folder, in the order of their paths,
// and all else there that looks like one.
func Below(root string, o Options) ([]Target, []Skipped, error) {
	w, err := walk(root, o)
	if err == nil {
		err = w.enterHidden()
	}
	if err != nil {
		return nil, nil, err
	}
	found := slices.DeleteFunc(w.found(), func(t Target) bool {
		return o.Leaves && t.Pipeline == Kustomize && w.included[t.Path]
	})
	return found, w.skipped(), nil
}

// walk visits all but the hidden folders.
func walk(root string, o Options) (*walker, error) {
	w, start, err := newWalker(root, o)
	if err == nil {
		_, err = w.visit(w.root, start)
	}
	return w, err
}

// newWalker also returns the place of the root.
func newWalker(root string, o Options) (*walker, place, error) {
	root = filepath.Clean(root)
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, place{}, err
	}
	w := &walker{root: root, excluded: o.Excluded, deployed: o.Deployed, owned: map[string]bool{}, included: map[string]bool{}}
	if o.Corpus != "" {
		// A corpus that does not exist yet hides nothing.
		w.corpus, _ = os.Stat(o.Corpus)
	}
	var place place
	for i, dir := range config.Lineage(absolute) {
		if i == 0 {
			place = place.reading(filepath.Join(dir, ".git", "info", "exclude"))
		} else {
			place = place.into(filepath.Base(dir))
		}
		if dir != absolute {
			place = place.reading(filepath.Join(dir, ".gitignore"))
		}
	}
	return w, place, nil
}

// A place is what a folder inherits from those above it.
type place struct {
	// steps lead to the folder from the repository's root.
	steps   []string
	ignored []gitignore.Pattern
	// inChart is true below a chart, whose other files are its own data.
	inChart bool
	// inTemplates is true below a folder of templates, which reads its subfolders too.
	inTemplates bool
}

func (p place) into(name string) place {
	p.steps = append(slices.Clip(p.steps), name)
	return p
}

func (p place) reading(ignoreFile string) place {
	// Like git, take a file that cannot be read for an empty one.
	text, _ := userfile.ReadText(ignoreFile)
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			p.ignored = append(slices.Clip(p.ignored), gitignore.ParsePattern(line, p.steps))
		}
	}
	return p
}

type walker struct {
	root               string
	corpus             os.FileInfo
	excluded, deployed func(string) bool
	// included holds those of the owned paths that are another kustomization's.
	included map[string]bool
	// owned holds the paths that kustomizations name.
	owned   map[string]bool
	targets []Target
	// links are symbolic links to charts.
	links []string
	left  []leftOut
}

func (w *walker) add(path, pipeline string) {
	w.targets = append(w.targets, Target{Path: path, Pipeline: pipeline, Root: w.root})
}

func (w *walker) leave(path, why string, at place) {
	w.left = append(w.left, leftOut{Skipped{path, why}, at})
}

// leavesOut reports whether to pass over a path, and notes why.
func (w *walker) leavesOut(path string, at place, isDir bool) bool {
	switch name := filepath.Base(path); {
	case name == ".git" || isDir && w.isCorpus(path):
	case w.excluded != nil && w.excluded(path):
		w.leave(path, whyExcluded, at)
	case gitignore.NewMatcher(at.ignored).Match(at.into(name).steps, isDir):
		w.leave(path, whyIgnored, at)
	case isDir && (name == "vendor" || name == "node_modules"):
		w.leave(path, whyVendored, at)
	case strings.HasPrefix(name, "."):
		w.leave(path, whyHidden, at)
	default:
		return false
	}
	return true
}

func (w *walker) isDeployed(path string) bool { return w.deployed != nil && w.deployed(path) }

func (w *walker) isCorpus(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && w.corpus != nil && os.SameFile(info, w.corpus)
}

// visit adds the targets in and below a folder. It reports whether all that it
// holds is plain YAML, which the crd pipeline can then read as one target.
func (w *walker) visit(dir string, at place) (plain bool, err error) {
	all, dirs, err := list(dir)
	if err != nil {
		return false, err
	}
	at = at.reading(filepath.Join(dir, ".gitignore"))
	plain = true
	var files []string
	for _, name := range all {
		if !w.leavesOut(filepath.Join(dir, name), at, false) {
			files = append(files, name)
			if path := filepath.Join(dir, name); w.isDeployed(path) {
				w.owned[path] = true
			}
		} else if isYAML(name) && !strings.HasPrefix(name, ".") {
			plain = false
		}
	}
	pipeline := w.claim(dir, files, at)
	at.inTemplates = at.inTemplates || pipeline == Template
	at.inChart = at.inChart || pipeline == Helm
	plain = plain && pipeline == ""
	if !at.inChart {
		for guest := range claimants(dir, files, true) {
			w.add(dir, guest)
			plain = false
		}
	}

	first := len(w.targets)
	for _, name := range dirs {
		path := filepath.Join(dir, name)
		switch {
		case pipeline == Helm && slices.Contains([]string{"charts", "templates", "crds"}, name):
		case w.leavesOut(path, at, true):
			plain = plain && strings.HasPrefix(name, ".")
		case isLink(path):
			// A link may lead anywhere, so it is followed only to a chart.
			w.links, plain = append(w.links, path), false
			w.leave(path, whyLink, at)
		default:
			below, err := w.visit(path, at.into(name))
			if err != nil {
				return false, err
			}
			plain = plain && below
		}
	}
	var manifests []string
	for _, name := range files {
		switch path := filepath.Join(dir, name); {
		case isMarker(name):
			if pipeline == Helm && name != chartFile {
				w.leave(path, whyBesides, at)
			}
		case at.inChart:
			w.leave(path, whyChartData, at)
		case isArchive(name) && isChartArchive(path):
			w.add(path, Helm)
			plain = false
		case isYAML(name) && reads(pipeline, name):
		case w.owned[path]:
			plain = plain && !isYAML(name)
		case renderedBy(path) != "":
			w.leave(path, renderedBy(path), at)
			plain = false
		case !isYAML(name) || !isManifest(path):
			w.leave(path, cmp.Or(misnamed(path), whyOtherTool), at)
		case pipeline == Kustomize:
			w.leave(path, whyUnlisted, at)
		default:
			manifests = append(manifests, path)
		}
	}
	plain = plain && !at.inChart
	if plain && len(manifests) > 0 {
		w.targets, manifests = w.targets[:first], []string{dir}
	}
	for _, path := range manifests {
		w.add(path, CRD)
	}
	return plain, nil
}

// claim returns the renderer that owns a folder, and adds the folder as a target
// unless it makes nothing by itself.
func (w *walker) claim(dir string, files []string, at place) string {
	pipeline := renderer(dir, files)
	switch name := kustomization(files); {
	case pipeline == "":
	case w.isDeployed(filepath.Join(dir, lo.Ternary(pipeline == Helm, chartFile, name))):
	case pipeline == Helm:
		if peek(filepath.Join(dir, chartFile))["type"] == "library" {
			w.leave(dir, whyLibrary, at)
		} else {
			w.add(dir, Helm)
		}
	case name != "":
		content := peek(filepath.Join(dir, name))
		for _, path := range mentioned(dir, content) {
			w.owned[path] = true
			w.included[path] = w.included[path] || path != dir && lists(dir, content, path)
		}
		switch {
		case isOtherToolsTemplate(filepath.Join(dir, name)):
			w.leave(dir, whyOtherTool, at)
		case content["kind"] == "Component":
			w.leave(dir, whyComponent, at)
		case isPlaceholder(dir, nil):
			w.leave(dir, whyEmpty, at)
		default:
			w.add(dir, pipeline)
		}
	case pipeline == Template && at.inTemplates && !hasValues(files):
	case !at.inChart && !slices.ContainsFunc(files, func(name string) bool { return w.owned[filepath.Join(dir, name)] }):
		w.add(dir, pipeline)
	}
	return pipeline
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// found sorts the targets, and adds the linked charts that are not targets under another path.
func (w *walker) found() []Target {
	slices.SortStableFunc(w.targets, func(a, b Target) int { return cmp.Compare(a.Path, b.Path) })
	for _, link := range w.links {
		info, err := os.Stat(link)
		chart := peek(filepath.Join(link, chartFile))
		if err == nil && chart != nil && chart["type"] != "library" && !slices.ContainsFunc(w.targets, func(t Target) bool {
			other, err := os.Stat(t.Path)
			return err == nil && os.SameFile(info, other)
		}) {
			w.add(link, Helm)
		}
	}
	return w.targets
}
