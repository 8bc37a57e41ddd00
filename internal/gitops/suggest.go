package gitops

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"
)

// suggestPath returns advice on a path that is not there. from is where its writer starts.
func suggestPath(path, from string) string {
	if relative, err := filepath.Rel(from, meantPath(path)); meantPath(path) != "" && err == nil {
		return "Did you mean " + filepath.ToSlash(relative) + "?"
	}
	return "Correct the path, or commit what it names."
}

// meantPath returns the path that is there, and that a missing one is a slip of the pen for, or "".
func meantPath(path string) string {
	rest, dir := "", path
	for !exists(filepath.Dir(dir)) && dir != filepath.Dir(dir) {
		rest, dir = filepath.Join(filepath.Base(dir), rest), filepath.Dir(dir)
	}
	// A folder that cannot be read suggests nothing.
	entries, _ := os.ReadDir(filepath.Dir(dir))
	name := nearest(filepath.Base(dir), lo.Map(entries, func(entry os.DirEntry, _ int) string { return entry.Name() }))
	meant := filepath.Join(filepath.Dir(dir), name, rest)
	return lo.Ternary(name != "" && exists(meant), meant, "")
}

var digits = regexp.MustCompile(`\d+`)

// nearest returns the name that another is a slip of the pen for, or "".
func nearest(name string, among []string) (found string) {
	least := min(len(name)/5+1, 2) + 1
	for _, other := range slices.Sorted(slices.Values(among)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
		// Names that differ in a number are those of siblings.
		if other != name && distance < least && digits.ReplaceAllString(name, "") != digits.ReplaceAllString(other, "") {
			found, least = other, distance
		}
	}
	return found
}
