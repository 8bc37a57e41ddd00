package gitops

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// leftOutByDefault are the patterns of the YAML that source-controller leaves out of an artifact, until the user gives any.
const leftOutByDefault = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml"

// scan lists the resources of a folder that has no kustomization. A subfolder that has one is taken whole.
// ignore holds the source's own patterns, which have the last word.
func (r *Repository) scan(dir, ignore string) (resources []string) {
	var written []gitignore.Pattern
	own, byDefault := patternsIn(ignore, nil), patternsIn(leftOutByDefault, nil)
	steps := func(path string) []string { return lo.Without(strings.Split(r.relative(path), "/"), ".") }
	read := func(dir string) {
		// Most folders have no such file.
		text, _ := userfile.ReadText(filepath.Join(dir, ".sourceignore"))
		written = append(written, patternsIn(text, steps(dir))...)
	}
	isLeftOut := func(path string, isDir bool) bool {
		return gitignore.NewMatcher(lo.CoalesceSliceOrEmpty(slices.Concat(written, own), byDefault)).Match(steps(path), isDir)
	}
	for n := range steps(dir) {
		read(filepath.Join(r.Root, filepath.Join(steps(dir)[:n]...)))
	}
	// What cannot be read is not in the artifact either.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(dir, name); {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		// A pattern may take back a file below a folder that an earlier one leaves out.
		case entry.IsDir() && kustomizationIn(path) != "" && !isLeftOut(kustomizationIn(path), false):
			resources = append(resources, "./"+name)
			return fs.SkipDir
		case entry.IsDir():
			read(path)
		case (filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml") && !isLeftOut(path, false):
			resources = append(resources, "./"+name)
		}
		return nil
	})
	return resources
}

func patternsIn(text string, domain []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}
