package gitops

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type argoDirectory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

// matchesAnywhere is a glob as Argo CD has it here: a star also matches a slash.
func matchesAnywhere(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	ok, _ := doublestar.Match(flat.Replace(pattern), flat.Replace(name))
	return ok
}

// readDirectory returns the plain manifests of a source.
func (a *application) readDirectory(d *argoDirectory) (objects []*object) {
	// What cannot be read is not in the repository that Argo CD clones.
	_ = fs.WalkDir(os.DirFS(a.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(a.dir, name); {
		case err != nil || name == ".":
		case entry.IsDir() && (!d.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir() || d.Exclude != "" && matchesAnywhere(d.Exclude, name) || d.Include != "" && !matchesAnywhere(d.Include, name):
		case filepath.Ext(name) == ".jsonnet":
			a.leave(a.cluster.relative(path), "Jsonnet is not evaluated")
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)):
			objects = append(objects, a.readManifests(path)...)
		}
		return nil
	})
	return objects
}

// readManifests passes over a file that does not look like manifests, as Argo CD does.
func (a *application) readManifests(path string) (objects []*object) {
	text, err := userfile.ReadText(path)
	if err != nil {
		a.leave(a.cluster.relative(path), "it cannot be read")
	}
	if a.use(path); strings.Contains(text, "+argocd:skip-file-rendering") {
		return nil
	}
	meant := strings.Contains(text, "apiVersion:") && strings.Contains(text, "kind:") && strings.Contains(text, "metadata:")
	for _, d := range a.cluster.documents(path) {
		if d.Err != nil && meant {
			a.refuse(d, d.Err.Stage != pipelines.StageYAML, false)
		}
		for _, o := range objectsIn(d) {
			if o.isKustomizes() {
				message := "Argo CD takes " + o.File + " for a manifest, and no cluster has that kind"
				a.slipAt(properties.ServerRejected, properties.CauseInstaller, o.File, a.declared.locate(a.field.Key("directory")), message, "Remove directory, so that kustomize builds the folder, or exclude the file.")
			} else if o.Content["metadata"] != nil || meant {
				objects = append(objects, o.decrypted())
			}
		}
	}
	return objects
}
