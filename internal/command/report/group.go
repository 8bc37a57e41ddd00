package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A located finding knows its target.
type located struct {
	*Finding
	target *Target
}

// A group is findings that one explanation serves.
type group []located

// shown returns the findings that the options let through: the worst first, the
// user's own before a dependency's, and those of the defaults before the rest.
func shown(r *Report, o Options) group {
	var all group
	for i := range r.Targets {
		target := &r.Targets[i]
		for j := range target.Findings {
			if o.shows(&target.Findings[j]) {
				all = append(all, located{&target.Findings[j], target})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b located) int {
		return cmp.Or(
			trueFirst(a.Dependency == "" || a.Fails, b.Dependency == "" || b.Fails),
			b.Severity.Rank()-a.Severity.Rank(),
			trueFirst(a.Input == "", b.Input == ""),
			len(b.Sites)-len(a.Sites),
			len(a.Needs)-len(b.Needs),
		)
	})
	return all
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

type groupKey struct {
	severity   properties.Severity
	cause      properties.Cause
	dependency bool
	detail     string
}

func byCause(f located) groupKey {
	return groupKey{severity: f.Severity, cause: f.Cause, dependency: f.Dependency != ""}
}

// byRemedy keeps apart the findings that each need thought of their own.
func byRemedy(f located) groupKey {
	key := byCause(f)
	switch f.Cause {
	case properties.CauseUnquoted, properties.CauseUnindented, properties.CauseNumberFormat,
		properties.CauseEscaped, properties.CauseSubstituted, properties.CauseZeroAsUnset:
	case properties.CauseRepeated, properties.CauseWrongType:
		key.detail = string(f.Kind)
	default:
		// Inputs that fail on one line of a helper have one remedy.
		site := f.firstSite()
		key.detail = string(f.Kind) + " " + cmp.Or(strings.TrimSpace(site.Source), lo.Ternary(site.Line > 0, f.target.place(site), ""), f.Input, f.Message)
	}
	return key
}

// lines counts the distinct lines of source that the group hits.
func (g group) lines() int {
	seen := map[string]bool{}
	for _, f := range g {
		seen[f.target.place(f.firstSite())] = true
		for _, site := range f.Sites {
			seen[f.target.place(site)] = true
		}
	}
	return len(seen)
}

// distinct returns the first site at each line of source, and one site at least.
func (f located) distinct() []properties.Site {
	sites := []properties.Site{f.firstSite()}
	seen := map[string]bool{f.target.place(sites[0]): true}
	for _, site := range f.Sites {
		if place := f.target.place(site); !seen[place] {
			seen[place], sites = true, append(sites, site)
		}
	}
	return sites
}
