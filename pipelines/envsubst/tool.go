package envsubst

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A tool is the program that substitutes in a target. All that differs between them is here.
type tool struct {
	name string
	// command substitutes in its standard input.
	command []string
	// builds is true if manifests pass through kustomize even without a kustomization.
	builds bool
	// oneLine is true if line breaks are stripped from the values.
	oneLine bool
	// spaces is true if ${ VAR } means ${VAR}.
	spaces bool
	// demands returns the variables of one text that must be set, each with its first use.
	demands func([]*use) []demand
	// supplies lists the variables that the tool sets from its own arguments.
	supplies []string
	// installer takes the result to a cluster, where that is known.
	installer pipelines.Installer
}

// A demand is a variable without which a tool refuses to substitute.
type demand struct {
	name string
	use  *use
}

var (
	// fluxTool is kustomize-controller, which is strict by default since its version 1.9.
	fluxTool = &tool{
		name: "Flux", command: []string{"flux", "envsubst", "--strict"}, builds: true, oneLine: true, demands: fluxDemands,
		installer: pipelines.Installer{Name: "Flux", Applies: true},
	}

	clusterctl = &tool{
		name: "clusterctl", command: []string{"clusterctl", "generate", "yaml"}, spaces: true, demands: clusterctlDemands,
		supplies: []string{"CLUSTER_NAME", "NAMESPACE", "KUBERNETES_VERSION", "CONTROL_PLANE_MACHINE_COUNT", "WORKER_MACHINE_COUNT"},
	}

	// textFilter substitutes in the files as they are written, and takes what is unset for empty.
	// It is one step of a script, whose other steps may fill in more.
	textFilter = &tool{
		name: "envsubst", command: []string{"flux", "envsubst"}, demands: func([]*use) []demand { return nil },
		installer: pipelines.Installer{Leeway: pipelines.Placeholders},
	}
)

// fluxDemands wants the variable of each expression, at any depth, that has no default.
func fluxDemands(uses []*use) []demand {
	var all []demand
	var visit func(parse.Node, *use)
	visit = func(node parse.Node, u *use) {
		if node, ok := node.(*parse.FuncNode); ok {
			for _, arg := range node.Args {
				visit(arg, u)
			}
			if !slices.Contains(defaultOperators, node.Name) {
				all = append(all, demand{node.Param, u})
			}
		}
	}
	for _, u := range uses {
		visit(u.FuncNode, u)
	}
	return all
}

// clusterctlDemands goes by a variable's first expression alone, and takes an empty default for none.
func clusterctlDemands(uses []*use) []demand {
	var all []demand
	seen := map[string]bool{}
	for _, u := range uses {
		if !seen[u.Param] && len(u.Args) == 0 {
			all = append(all, demand{u.Param, u})
		}
		seen[u.Param] = true
	}
	return all
}

var (
	// clusterctlFile matches the names under which clusterctl looks for a provider's files.
	clusterctlFile = regexp.MustCompile(`^(?:cluster-template(?:-.+)?|clusterclass-.+|(?:core|infrastructure|bootstrap|control-plane|ipam|runtime-extension|addon)-components)\.yaml$`)
	clusterAPI     = regexp.MustCompile(`(?m)^apiVersion: *["']?(?:[-\w.]+\.)?cluster\.x-k8s\.io/`)
	fluxMark       = regexp.MustCompile(`(?m)^apiVersion: *["']?\w+\.toolkit\.fluxcd\.io/|^ +["']?kustomize\.toolkit\.fluxcd\.io/\w+["']?:`)
)

// toolFor tells the tool by the strongest sign of one. Flux may apply Cluster
// API's objects, and a file of clusterctl's may hold Flux's.
func toolFor(dir string, sources []*source, built bool) *tool {
	some := func(has func(*source) bool) bool { return slices.ContainsFunc(sources, has) }
	likeClusterctl := some(func(s *source) bool {
		return clusterAPI.MatchString(s.text) || slices.ContainsFunc(s.uses, func(u *use) bool { return u.spaced() && u.Param == strings.ToUpper(u.Param) })
	})
	switch {
	case some(func(s *source) bool { return clusterctlFile.MatchString(filepath.Base(s.name)) }):
		return clusterctl
	case built && !likeClusterctl, some(func(s *source) bool { return fluxMark.MatchString(s.text) }), appliedByFlux(dir):
		return fluxTool
	case likeClusterctl:
		return clusterctl
	}
	return textFilter
}

// appliedByFlux reports whether the folder's repository has a Flux
// Kustomization that substitutes in it, or in a folder above it.
func appliedByFlux(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false
	}
	levels := []string{dir}
	for root := dir; !exists(filepath.Join(root, ".git")); levels = append(levels, root) {
		if root == filepath.Dir(root) {
			return false
		}
		root = filepath.Dir(root)
	}
	names := func(file string) bool {
		return slices.ContainsFunc(substitutedPaths(file), func(path string) bool {
			return slices.Contains(levels, filepath.Join(levels[len(levels)-1], filepath.FromSlash(path)))
		})
	}
	// Level by level, so that a link beside the folder or above it is followed, and no other.
	for _, level := range levels {
		entries, _ := os.ReadDir(level)
		for _, entry := range entries {
			if path := filepath.Join(level, entry.Name()); entry.Name() != ".git" && !slices.Contains(levels, path) && someFile(path, names) {
				return true
			}
		}
	}
	return false
}

// someFile reports whether a file, or one below a folder, passes a test. What cannot be read does not.
func someFile(path string, test func(string) bool) bool {
	found := test(path)
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error {
		if found = found || test(filepath.Join(path, name)); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// substitutedPaths returns the path of each Flux Kustomization in a file that has a postBuild.
func substitutedPaths(file string) []string {
	if extension := filepath.Ext(file); extension != ".yaml" && extension != ".yml" {
		return nil
	}
	text, _ := userfile.ReadText(file)
	if !strings.Contains(text, "postBuild") {
		return nil
	}
	var paths []string
	for _, part := range pipelines.Split(text) {
		for _, object := range pipelines.DecodeDocument(part.Text).Objects(file) {
			if spec, _ := object.Content["spec"].(map[string]any); strings.HasPrefix(object.APIVersion(), "kustomize.toolkit.fluxcd.io/") && spec["postBuild"] != nil {
				path, _ := spec["path"].(string)
				paths = append(paths, path)
			}
		}
	}
	return paths
}
