package gitops

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
)

// An entry is where a chain starts: what somebody applies by hand. Its paths are absolute.
type entry struct {
	// path is a kustomization's folder, a chart's, a folder of plain files, or one file.
	path string
	form form
	// files are those that make it an entry. If another chain reads them all, it is none.
	files []string
	// deploys is true if it leads to further folders, and covered if it lies in a folder that is built without it.
	deploys, covered bool
	// own is the path of its Flux Kustomization that deploys the entry itself, or "".
	own string
}

type form uint8

const (
	plainFiles form = iota
	kustomized
	charted
	// scanned is for a folder without a kustomization, which Flux builds.
	scanned
)

func deploysFolders(o *object) bool {
	return slices.Contains([]string{kustomizationKind, applicationKind, applicationSetKind}, o.kind())
}

func declares(o *object) bool {
	return deploysFolders(o) || o.kind() == resourceSetKind && o.get(at("spec")) != nil || o.kind() == helmReleaseKind && !isPatchOfRelease(o)
}

func isPatchOfRelease(o *object) bool {
	return o.maker == nil && o.get(at("spec", "chartRef")) == nil && o.get(at("spec", "chart", "spec", "chart")) == nil
}

// entries returns all that may be one, the likeliest first.
func (r *Repository) entries() []entry {
	x := r.index
	var all []entry
	var plain []string
	for _, file := range x.files {
		if !slices.ContainsFunc(x.objects[file], declares) && !slices.Contains(x.opaque, file) {
			continue
		}
		if len(x.users[file]) == 0 && !isKustomization(file) {
			plain = append(plain, file)
		}
		for _, dir := range x.leaves(lo.Ternary(isKustomization(file), []string{filepath.Dir(file)}, x.users[file]), nil) {
			all = add(all, entry{path: dir, form: kustomized, files: []string{kustomizationIn(dir)}}, x.objects[file])
		}
	}
	for _, file := range plain {
		all = add(all, entry{path: r.folderOf(file, plain), files: []string{file}}, x.objects[file])
	}
	for i, e := range all {
		// What lies below a kustomization that does not list it is switched off.
		for dir := filepath.Dir(e.path); Within(r.Root, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			all[i].covered = all[i].covered || kustomizationIn(dir) != ""
		}
	}
	for _, o := range x.all() {
		for _, a := range x.asks(o) {
			for i := range all {
				all[i].relate(inside(r.Root, a.path), r.Path(o.File), o.kind() == kustomizationKind)
			}
		}
	}
	for _, dir := range x.charts {
		all = append(all, entry{path: dir, form: charted, files: []string{filepath.Join(dir, "Chart.yaml")}, deploys: true, covered: true})
	}
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(a.rank(), b.rank()) })
	return all
}

func (e entry) rank() int {
	return slices.Index([]bool{e.own != "", e.deploys && !e.covered, e.deploys, true}, true)
}

func add(all []entry, e entry, objects []*object) []entry {
	i := slices.IndexFunc(all, func(other entry) bool { return other.path == e.path && other.form == e.form })
	if i < 0 {
		i, all = len(all), append(all, e)
	}
	all[i].files, all[i].deploys = lo.Union(all[i].files, e.files), all[i].deploys || slices.ContainsFunc(objects, deploysFolders)
	return all
}

// leaves returns the kustomizations that include some, and that none includes.
func (x *index) leaves(dirs, below []string) (all []string) {
	for _, dir := range lo.Without(dirs, below...) {
		if users := x.users[dir]; len(users) > 0 {
			all = append(all, x.leaves(users, append(slices.Clip(below), dir))...)
		} else if !x.components[dir] {
			all = append(all, dir)
		}
	}
	return lo.Uniq(all)
}

// folderOf returns the outermost folder whose files are applied along with one. Files that
// declare the same object are alternatives, or for different clusters, and stay apart.
func (r *Repository) folderOf(file string, plain []string) string {
	deploying := lo.Filter(plain, func(other string, _ int) bool { return slices.ContainsFunc(r.index.objects[other], deploysFolders) })
	folder := file
	for dir := filepath.Dir(file); Within(r.Root, dir) && kustomizationIn(dir) == ""; dir = filepath.Dir(dir) {
		together := lo.Filter(plain, func(other string, _ int) bool { return Within(dir, other) })
		ids := lo.FlatMap(together, func(other string, _ int) []id {
			return lo.FilterMap(r.index.objects[other], func(o *object, _ int) (id, bool) { return o.id(), declares(o) })
		})
		if len(lo.FindDuplicates(ids)) > 0 || dir == r.Root && dir != filepath.Dir(file) {
			break
		}
		if dir == filepath.Dir(file) || slices.ContainsFunc(deploying, func(other string) bool { return filepath.Dir(other) == dir }) {
			folder = dir
		}
		if dir == r.Root {
			break
		}
	}
	return folder
}

// relate notes whether a folder, which a file asks for, holds the entry.
func (e *entry) relate(dir, file string, byFlux bool) {
	switch {
	case !Within(dir, e.path):
	case !Within(e.path, file):
		e.covered = true
	case byFlux:
		e.own = dir
	}
}

// isCovered reports whether some declared path holds a file.
func (r *Repository) isCovered(path string) bool {
	for _, asked := range r.index.asked {
		for dir := range asked {
			if Within(inside(r.Root, dir), path) {
				return true
			}
		}
	}
	return false
}
