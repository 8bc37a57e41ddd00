package search

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// unexplored is the outcome of a search that takes the values as they are given.
func (s *scenery) unexplored() *explore.Result {
	result := &explore.Result{Base: explore.Scene{Values: pipelines.Values{}, Covered: model.BranchSetOf(s.Defaults.Covered()...)}, Covered: make([]bool, len(s.Description.Branches))}
	for _, branch := range s.Defaults.Covered() {
		result.Covered[branch] = true
	}
	return result
}

// withUsersLine puts the line of the user's that a fault comes from before its other sites.
func (s *prover) withUsersLine(ctx context.Context, sus suspect, sites []properties.Site) ([]properties.Site, error) {
	if !s.AsGiven || sites[0].Given {
		return sites, nil
	}
	origin := s.OriginOf(sus.Input.Name)
	if sus.Via != pipelines.AsGiven {
		given, found, err := s.culprit(ctx, sus)
		if err != nil || !found {
			return sites, err
		}
		origin = given.Origin
	}
	own := sites[0]
	own.File, own.Line, own.Source, own.Origins, own.Given = origin.File, origin.Line, "", nil, true
	return append([]properties.Site{own}, sites...), nil
}

// culprit returns the user's value without which a fault goes away. It tries those
// that the fault seems to speak of first, and switches last: they only let it show.
func (s *prover) culprit(ctx context.Context, sus suspect) (pipelines.Given, bool, error) {
	lead := sus.faults[0]
	all := lo.Filter(s.Description.Given, func(g pipelines.Given, _ int) bool { return g.Holder != "" && g.OverriddenBy == "" })
	slices.SortStableFunc(all, func(a, b pipelines.Given) int { return likeness(b, lead) - likeness(a, lead) })
	for _, given := range lo.UniqBy(all, func(g pipelines.Given) string { return g.Holder }) {
		c := sus.Case
		c.Needs, c.Exact = c.Needs.With(given.Holder, given.Preset), false
		reset, stays, err := s.retry(ctx, sus, c)
		if err != nil {
			return given, false, err
		}
		// A key that the target lacks can only be made null, which a schema or a template may refuse too.
		if !stays || lead.StopsOutput() && (names(lead.Message, given.Holder) || reset.faults[0].Message != lead.Message) {
			return given, true, nil
		}
	}
	return pipelines.Given{}, false, nil
}

func names(message, input string) bool {
	path, _ := pipelines.ParsePath(input)
	return strings.Contains(message, "'"+path.LastKey()+"'")
}

func likeness(given pipelines.Given, fault judge.Fault) (points int) {
	path, _ := pipelines.ParsePath(given.Input)
	for _, step := range path {
		if key, isKey := step.Key(); isKey && (slices.Contains(fault.Field, step) || strings.Contains(fault.Message, key)) {
			points += 2
		}
	}
	if model.IsScalar(fault.Got) && fault.Got != nil && strings.Contains(judge.Printed(fault.Got), judge.Printed(given.Value)) {
		points += 4
	}
	if model.TypeOf(given.Value) == model.Boolean {
		points--
	}
	return points
}
