package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// Spared says why a borrowed input or branch was not reached.
const Spared = "it belongs to a dependency of a large target"

// explain says of each branch that never ran why not.
func (e *explorer) explain() {
	for i, branch := range e.description.Branches {
		if !e.result.Covered[i] {
			e.result.Why[i] = cmp.Or(deadEnd(branch), lo.Ternary(e.spares && branch.Borrowed, Spared, ""), e.obstacle[i], unknownIn(branch), "no known way reaches it")
		}
	}
}

func deadEnd(branch model.Branch) string {
	switch {
	case branch.Ways == nil:
		return "no template calls the helper that holds it"
	case len(branch.Ways) == 0:
		return "the conditions around it never hold together"
	case !slices.ContainsFunc(branch.Ways, func(way []model.Condition) bool { return !needsLookup(way) }):
		return "it needs lookup to find an object in a cluster"
	}
	return ""
}

func unknownIn(branch model.Branch) string {
	for _, c := range slices.Concat(branch.Ways...) {
		if reason, ok := c.Value.(survey.Unknown); ok && reason != survey.Lookup && reason != "" {
			return "it depends on something that the search cannot steer: " + string(reason)
		}
	}
	return ""
}

func obstacleOf(r trial) string {
	switch {
	case bySchema(r.err):
		return "the schema refuses the values that lead to it"
	case errors.Is(r.err, instrument.ErrLimit):
		return "the values that lead to it pass a limit of time or size"
	case r.refused():
		return "fail or required refuses the values that lead to it"
	}
	return "the values that lead to it fail to render"
}

// describe puts a demand into words that follow "makes".
func describe(want demand) string {
	phrases := map[model.Test][2]string{
		model.Truthy:   {"non-empty", "empty"},
		model.Present:  {"set", "unset"},
		model.Equals:   {"equal to %v", "other than %v"},
		model.Above:    {"greater than %v", "at most %v"},
		model.Contains: {"hold %v", "lack %v"},
		model.IsType:   {"of another type", "of another type"},
		model.InRange:  {"a version in %v", "a version outside %v"},
	}[want.Test]
	phrase := phrases[0]
	if want.Not {
		phrase = phrases[1]
	}
	return want.path.String() + " " + strings.Replace(phrase, "%v", fmt.Sprint(want.Value), 1)
}

func listOf(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
