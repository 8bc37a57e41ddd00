package gitops

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An index is what a repository's files say before anything is built. Its paths are absolute.
type index struct {
	files []string
	// objects are those of Flux and Argo CD as they are written, by file and by name.
	objects map[string][]*object
	named   map[string][]*object
	// users holds the folders whose kustomization lists a path, and components those that are a Component.
	users      map[string][]string
	components map[string]bool
	// opaque are the kustomizations with helmCharts or a resource outside the root, and charts the folders of those that may make Applications.
	opaque, charts []string
	// apis are the custom kinds that the files use, as a cluster lists them.
	apis []string
	// asked holds the paths that are asked of each Git source, and whether they are here.
	asked   map[string]map[string]bool
	remotes []string
	// branches holds those of which a path that is here is asked.
	branches map[string]bool
	// addresses holds that of each GitRepository but the first, by its name.
	addresses map[string]string
}

var (
	ourAPIs    = regexp.MustCompile(`apiVersion"?: *["']?([\w.]+\.fluxcd\.(controlplane\.)?io|argoproj\.io)/`)
	apiLine    = regexp.MustCompile(`(?m)^apiVersion: *["']?([-\w.]+\.[a-z]+/v\w+)`)
	kindLine   = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	remoteLine = regexp.MustCompile(`(?m)^\s*url\s*=\s*(\S+)`)
)

// survey finds the repository's root, and reads its files.
func (r *Repository) survey(top, path string) {
	r.Root = top
	r.index = r.readIndex()
	if root := r.likeliestRoot(path); root != top {
		// Documents know their files by the way from the root.
		r.Root, r.written = root, &memo.Once[string, []document]{}
		r.index = r.readIndex()
	}
	// A checkout without remotes is told by its paths alone.
	config, _ := userfile.ReadText(filepath.Join(r.Root, ".git", "config"))
	for _, remote := range remoteLine.FindAllStringSubmatch(config, -1) {
		r.index.remotes = append(r.index.remotes, normalURL(remote[1]))
	}
	for _, o := range r.index.all() {
		for _, a := range r.index.asks(o) {
			if r.note(a.source, a.path); exists(inside(r.Root, a.path)) {
				r.index.branches[strings.TrimPrefix(a.branch, "refs/heads/")] = true
			}
		}
	}
}

func (r *Repository) readIndex() *index {
	x := &index{
		files: r.options.Files(r.Root), objects: map[string][]*object{}, users: map[string][]string{},
		components: map[string]bool{}, asked: map[string]map[string]bool{}, branches: map[string]bool{},
	}
	var charts []string
	for _, path := range x.files {
		if filepath.Base(path) == "Chart.yaml" {
			charts = append(charts, filepath.Dir(path))
		}
	}
	for _, path := range x.files {
		// Whoever deploys a file that cannot be read says so.
		text, _ := userfile.ReadText(path)
		chart, inChart := lo.Find(charts, func(dir string) bool { return Within(dir, path) })
		switch {
		case isKustomization(path):
			x.addKustomization(r.Root, path, text)
		case inChart && (Within(filepath.Join(chart, "templates"), path) || filepath.Base(path) == "values.yaml"):
			if strings.Contains(text, "repoURL") && !slices.Contains(x.charts, chart) {
				x.charts = append(x.charts, chart)
			}
		case ourAPIs.MatchString(text):
			x.objects[path] = r.objectsOf(path)
			fallthrough
		default:
			x.addAPIs(text)
		}
	}
	x.named = lo.GroupBy(x.all(), (*object).Name)
	x.addresses = lo.FilterSliceToMap(x.all(), func(o *object) (string, string, bool) {
		return o.Name(), normalURL(o.text("spec", "url")), o.kind() == gitKind && o.Name() != bootstrapName
	})
	slices.Sort(x.apis)
	x.apis = slices.Compact(x.apis)
	return x
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationIn returns the path of a folder's kustomization, or "".
func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (x *index) addKustomization(root, path, text string) {
	var k types.Kustomization
	if aliases.Check(text) != nil || k.Unmarshal([]byte(text)) != nil {
		return
	}
	k.FixKustomization()
	dir := filepath.Dir(path)
	x.components[dir] = k.Kind == types.ComponentKind
	if len(k.HelmCharts) > 0 || slices.ContainsFunc(k.Resources, func(listed string) bool { return !Within(root, filepath.Join(dir, listed)) }) {
		x.opaque = append(x.opaque, path)
	}
	patches := lo.Map(k.Patches, func(p types.Patch, _ int) string { return p.Path })
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Repositories still use it.
		patches = append(patches, string(patch))
	}
	for _, listed := range lo.Compact(slices.Concat(k.Resources, k.Components, patches)) {
		x.users[filepath.Join(dir, listed)] = append(x.users[filepath.Join(dir, listed)], dir)
	}
}

func (x *index) addAPIs(text string) {
	for _, part := range pipelines.Split(text) {
		if api, kind := apiLine.FindStringSubmatch(part.Text), kindLine.FindStringSubmatch(part.Text); api != nil && kind != nil && !IsBuiltIn(api[1]) {
			x.apis = append(x.apis, api[1], api[1]+"/"+kind[1])
		}
	}
}

// all returns the objects in the order of their files.
func (x *index) all() []*object {
	return lo.FlatMap(x.files, func(path string, _ int) []*object { return x.objects[path] })
}

// likeliestRoot returns the folder from which most of the declared paths lead somewhere.
// It goes by the files below path, if they declare any.
func (r *Repository) likeliestRoot(path string) string {
	declaring := lo.Filter(r.index.all(), func(o *object, _ int) bool { return len(r.index.asks(o)) > 0 })
	if below := lo.Filter(declaring, func(o *object, _ int) bool { return Within(path, r.Path(o.File)) }); len(below) > 0 {
		declaring = below
	}
	votes, best := map[string]int{}, r.Root
	for _, o := range declaring {
		for dir := filepath.Dir(r.Path(o.File)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			votes[dir] += lo.CountBy(r.index.asks(o), func(a ask) bool { return exists(inside(dir, a.path)) })
			if exists(filepath.Join(dir, ".git")) {
				break
			}
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(lo.Keys(votes)))) {
		if votes[dir] > votes[best] {
			best = dir
		}
	}
	return best
}
