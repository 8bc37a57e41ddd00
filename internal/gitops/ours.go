package gitops

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// This file tells which Git sources are the checkout itself. Its remotes may say so, but
// forks, mirrors and copies are common. So a source is also ours if its paths are here.

// bootstrapName is that of the source, the namespace and the Kustomization that Flux makes for itself.
const bootstrapName = "flux-system"

// An ask is a path in a Git source, which is named by its address, or else by its name under Flux.
type ask struct{ source, path, branch string }

var urlNoise = regexp.MustCompile(`^\w+://|[^/@]*@|:\d+|(\.git)?/*$`)

func normalURL(url string) string {
	return strings.ToLower(strings.ReplaceAll(urlNoise.ReplaceAllString(url, ""), ":", "/"))
}

// asks returns the paths that an object, as it is written, asks of Git sources.
func (x *index) asks(o *object) (all []ask) {
	switch o.kind() {
	case kustomizationKind:
		if o.text("spec", "sourceRef", "kind") == "GitRepository" {
			all = append(all, x.askOf(o.text("spec", "sourceRef", "name"), o.text("spec", "path")))
		}
	case helmReleaseKind:
		if o.text("spec", "chart", "spec", "sourceRef", "kind") == "GitRepository" {
			all = append(all, x.askOf(o.text("spec", "chart", "spec", "sourceRef", "name"), o.text("spec", "chart", "spec", "chart")))
		}
	case generatorKind:
		var spec generatorSpec
		// The server tells what is wrong with it.
		_, _ = decode(o.Content["spec"], &spec)
		for _, artifact := range spec.Artifacts {
			for _, rule := range artifact.Copy {
				if _, from, _ := strings.Cut(rule.From, "/"); len(spec.Sources) == 1 && strings.HasSuffix(from, "/**") {
					all = append(all, x.askOf(spec.Sources[0].Name, strings.TrimSuffix(from, "/**")))
				}
			}
		}
	case applicationKind, applicationSetKind:
		model.Walk(o.Content["spec"], func(field model.Path, value any) {
			if url, _ := value.(string); field.LastKey() == "repoURL" {
				beside := func(key string) string {
					text, _ := o.get(slices.Concat(at("spec"), field[:len(field)-1], at(key))).(string)
					return text
				}
				all = append(all, ask{normalURL(url), beside("path"), beside("targetRevision")})
			}
		})
	}
	return slices.DeleteFunc(all, func(a ask) bool { return isRoot(a.path) || strings.ContainsAny(a.path, "{$") })
}

// askOf returns the ask for a path of the GitRepository of a name.
func (x *index) askOf(name, dir string) ask {
	a := ask{source: x.address(name), path: dir}
	if source, ok := lo.Find(x.named[name], func(o *object) bool { return o.kind() == gitKind }); ok {
		a.branch = revisionOf(source)
	}
	return a
}

func isRoot(dir string) bool { return path.Clean("/"+dir) == "/" }

// address returns that of the GitRepository of a name, or the name if no file has it.
func (x *index) address(name string) string { return cmp.Or(x.addresses[name], name) }

func (r *Repository) note(source, dir string) {
	if r.index.asked[source] == nil {
		r.index.asked[source] = map[string]bool{}
	}
	if !isRoot(dir) {
		// A slip for a long path is a sign too.
		r.index.asked[source][path.Clean("/"+dir)] = exists(inside(r.Root, dir)) || strings.Count(path.Clean("/"+dir), "/") > 1 && meantPath(inside(r.Root, dir)) != ""
	}
}

// isOurs reports whether a source, of which a path is asked, is this checkout.
func (r *Repository) isOurs(source, dir string) bool {
	r.note(source, dir)
	asked, remotes := r.index.asked[source], r.index.remotes
	here := lo.Count(lo.Values(asked), true)
	switch {
	case slices.Contains(remotes, source):
		return true
	case source == bootstrapName:
		return here > 0 || len(asked) == 0
	case 2*here < len(asked) || here == 0:
		return false
	}
	// One path may be here by chance, as ./deploy is.
	return here > 1 || len(remotes) == 0 || slices.ContainsFunc(remotes, func(remote string) bool { return path.Base(remote) == path.Base(source) })
}

var pinnedRevision = regexp.MustCompile(`^(refs/tags/.*|[0-9a-f]{7,64}|.*\d+\.(\d+|[x*]).*)$`)

// isOtherTree reports whether a revision may well hold paths that the checkout lacks: it is
// pinned, or it is a side branch of which nothing that is asked is here.
func (r *Repository) isOtherTree(revision string) bool {
	branch := strings.TrimPrefix(revision, "refs/heads/")
	return pinnedRevision.MatchString(revision) || !slices.Contains([]string{"", "HEAD", "main", "master"}, branch) && !r.index.branches[branch]
}
