package survey

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// MayUse reports whether any entry may do something with the value at a path. To test
// a map that has defaults is not to use what is in it. It is false only on proof, so
// a template that the survey cannot see may use everything.
func (r *Result) MayUse(path model.Path) bool {
	return r.lost || slices.ContainsFunc(r.used, func(prefix model.Path) bool { return path.HasPrefix(prefix) || prefix.HasPrefix(path) })
}
