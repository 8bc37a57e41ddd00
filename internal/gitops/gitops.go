// Package gitops follows a repository as Flux and Argo CD do, from the files that are
// applied by hand to all that they deploy. Each [Deployment] is a pipeline, whose
// objects know the line that each of their fields comes from.
//
// It fetches nothing. What lies in another repository, or only in the cluster, is unknown.
package gitops

import (
	"context"
	"crypto/sha256"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Options say where a repository's parts are.
type Options struct {
	// Files lists the YAML files below a folder that count.
	Files func(dir string) []string
	// Charts may be nil.
	Charts *localchart.Store
	// KubeVersion and APIVersions are told to charts.
	KubeVersion string
	APIVersions []string
	// Earlier lends what it has made of the files and charts that the two checkouts share. It may be nil.
	Earlier *Repository
}

// A Repository is a checkout, and all that it deploys.
type Repository struct {
	// Root is an absolute path without links. The files of deployments are relative to it.
	Root        string
	Deployments []*Deployment

	options  Options
	index    *index
	clusters []*cluster
	// territories are the folders in which the clusters keep what they deploy.
	territories []string
	// written holds each file's documents.
	written *memo.Once[string, []document]
	*shared
}

// shared is the work that two checkouts do once.
type shared struct {
	previews memo.Once[[sha256.Size]byte, *pipelines.Output]
	decoded  memo.Once[string, *pipelines.Document]
	// builds holds the last *kustomize.Built of each [buildName].
	builds sync.Map
}

func (s *shared) decode(text string) *pipelines.Document {
	document, _ := s.decoded.Do(text, func() (*pipelines.Document, error) { return pipelines.DecodeDocument(text), nil })
	return document
}

func newRepository(o Options) *Repository {
	r := &Repository{options: o, index: &index{}, written: &memo.Once[string, []document]{}, shared: &shared{}}
	if o.Earlier != nil {
		r.shared = o.Earlier.shared
	}
	return r
}

// Follow reads the repository that holds a path. top is the folder that is taken for
// its root unless its own paths say otherwise. What is wrong in it is told by its deployments.
func Follow(ctx context.Context, top, path string, o Options) (*Repository, error) {
	r := newRepository(o)
	r.survey(Resolved(top), Resolved(path))
	for _, e := range r.entries() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !r.reaches(e, nil) {
			r.clusters = append(r.clusters, r.follow(ctx, e))
		}
	}
	r.joinSiblings(ctx)
	// An entry may turn out to be a part of one that was followed later.
	for _, c := range slices.Clone(r.clusters) {
		if r.reaches(c.entry, c) {
			r.clusters = slices.DeleteFunc(r.clusters, func(other *cluster) bool { return other == c })
		}
	}
	for _, c := range r.clusters {
		r.Deployments = append(r.Deployments, c.deployments...)
	}
	r.findTerritories()
	return r, ctx.Err()
}

// Deploys reports whether a file, by its resolved path, goes into a deployment's build.
func (r *Repository) Deploys(file string) bool { return r.reaches(entry{files: []string{file}}, nil) }

// reaches reports whether the clusters, but for one, deploy all of an entry.
func (r *Repository) reaches(e entry, but *cluster) bool {
	return !slices.ContainsFunc(e.files, func(file string) bool {
		return !slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c != but && c.read[file] })
	})
}

// Resolved returns a path in the form of [Repository.Root], as far as it exists.
func Resolved(path string) string {
	// Without a working directory, the path stays as it is.
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// relative returns an absolute path as deployments name it.
func (r *Repository) relative(path string) string {
	if relative, err := filepath.Rel(r.Root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// Path returns the absolute path of a deployment's file.
func (r *Repository) Path(file string) string { return filepath.Join(r.Root, filepath.FromSlash(file)) }

// inside returns the path that a controller makes of one in a source. It cannot lead out.
func inside(root, path string) string {
	return filepath.Join(root, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(path)))
}

// Within reports whether a path is a folder or lies below it. Both are clean and absolute.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}
