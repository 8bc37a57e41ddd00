// Package checks lists the checks. Each has a package of its own below this one.
package checks

import (
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/absence"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/chain"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/conduct"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/encoding"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/given"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/ignored"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/install"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/leak"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/nesting"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/placement"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/pods"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/quotes"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/references"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/releases"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/repeat"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/roundtrip"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/selectors"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/switches"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/upgrade"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/user"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// All holds every check, in the order in which they propose cases.
var All = []*check.Check{
	chain.Check,
	install.Check,
	placement.Check,
	roundtrip.Check,
	switches.Check,
	absence.Check,
	leak.Check,
	nesting.Check,
	quotes.Check,
	encoding.Check,
	references.Check,
	selectors.Check,
	pods.Check,
	releases.Check,
	user.Check,
	repeat.Check,
	conduct.Check,
	ignored.Check,
	given.Check,
	upgrade.Check,
}

// OfValues holds those for a release whose objects are judged further on, once a kustomization has changed them.
var OfValues = []*check.Check{chain.Check, given.Check}

// OfBuild holds those whose findings are about a build's own files, whatever objects it makes.
var OfBuild = []*check.Check{chain.Check, ignored.Check}

// Kinds returns the kinds of finding that the checks have, each once.
func Kinds() []check.Kind {
	kinds := lo.FlatMap(All, func(c *check.Check, _ int) []check.Kind { return c.Kinds })
	return lo.UniqBy(kinds, func(kind check.Kind) properties.Kind { return kind.Name })
}
