package envsubst

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// unused returns the variables that are given, and that no manifest or other variable names.
func (t *target) unused() (all []pipelines.Unmatched, _ error) {
	// The other files of the folder may use what a single one does not.
	if !t.isFolder {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(t.vars.values)) {
		use := regexp.MustCompile(`\$(\{[\s#!]*)?` + regexp.QuoteMeta(name) + `\b`)
		if use.MatchString(t.vars.text) || slices.ContainsFunc(t.sources, func(s *source) bool { return use.MatchString(s.text) }) {
			continue
		}
		origin := pipelines.Origin{File: varsFile}
		if at := regexp.MustCompile(`(?m)^[ \t]*(export +)?` + regexp.QuoteMeta(name) + `\b`).FindStringIndex(t.vars.text); at != nil {
			origin.Line = 1 + strings.Count(t.vars.text[:at[0]], "\n")
		}
		all = append(all, pipelines.Unmatched{What: "the variable " + name, Origin: origin})
	}
	return all, nil
}
