package run

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
)

// A checkout has at theirs what we have at ours. Both are absolute.
type checkout struct{ ours, theirs string }

// twin returns the other checkout's path for one of ours. What lies outside is shared.
func (c checkout) twin(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(c.ours, absolute)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return filepath.Join(c.theirs, relative)
}

// twins leaves out the files that the other checkout does not have.
func (c checkout) twins(paths []string) []string {
	var all []string
	for _, path := range paths {
		if _, err := os.Stat(c.twin(path)); err == nil {
			all = append(all, c.twin(path))
		}
	}
	return all
}

// counterpart returns a target as another checkout has it. The checkout may stand
// for the repository's root, the working directory, or the path that was named.
func counterpart(t discover.Target, dir, forced string) (discover.Target, checkout, bool) {
	path, pathErr := filepath.Abs(t.Path)
	theirs, err := filepath.Abs(dir)
	if pathErr != nil || err != nil {
		return discover.Target{}, checkout{}, false
	}
	top := config.Lineage(path)[0]
	for _, root := range []string{top, ".", t.Root} {
		root, err := filepath.Abs(root)
		if err != nil {
			continue
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) {
			continue
		}
		other, err := discover.One(filepath.Join(dir, relative), forced)
		if err != nil || !search.SameKind(other.Pipeline, t.Pipeline) {
			continue
		}
		// A folder in the middle of a whole checkout leads to the rest of it.
		if above, ok := strings.CutSuffix(theirs, strings.TrimPrefix(root, top)); ok && strings.HasPrefix(root, top) {
			return other, checkout{top, above}, true
		}
		return other, checkout{root, theirs}, true
	}
	return discover.Target{}, checkout{}, false
}
