package catalogue

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// isNamed reports whether the author has written a name: in the defaults, a template or an example.
func (c *Catalogue) isNamed(path pipelines.Path) bool {
	isField := func(e entry) bool { return matches(e.path, path) && !e.path[len(path)-1].Wildcard() }
	if c.Lists(path.String()) || c.IsParent(path.String()) || slices.ContainsFunc(c.patternsNear(path), isField) {
		return true
	}
	for n := 1; n < len(path); n++ {
		if slices.ContainsFunc(c.byName[path[:n].String()].Examples, func(example any) bool { _, has := path[n:].Get(example); return has }) {
			return true
		}
	}
	return false
}

// asItem puts a wildcard for the key above a field, where the templates loop over the
// keys and we chose that one. It says no more of the field than a list's index would.
func (c *Catalogue) asItem(path pipelines.Path) pipelines.Path {
	at := len(path) - 2
	if at < 1 || c.isNamed(path[:at+1]) {
		return path
	}
	if _, isKey := path[at].Key(); isKey && slices.ContainsFunc(c.patternsNear(path), func(e entry) bool { return matches(e.path, path) && e.path[at].Wildcard() }) {
		return append(path[:at:at].Every(), path[at+1])
	}
	return path
}
