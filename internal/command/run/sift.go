package run

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/command/config"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A sieve says whether a site of a finding does not count, and why.
type sieve func(properties.Finding, properties.Site) (reason string, ok bool)

func knownTo(known baseline.Known) sieve {
	return func(f properties.Finding, site properties.Site) (string, bool) { return "", known.Has(f, site) }
}

// suppress takes from each finding the sites that the sieve catches, and moves
// the findings that have none left to the target's suppressed ones.
func suppress(t *report.Target, by string, caught sieve) {
	var kept []report.Finding
	for _, f := range t.Findings {
		sites := f.Sites
		if len(sites) == 0 {
			sites = []properties.Site{{}}
		}
		left := slices.DeleteFunc(slices.Clone(sites), func(site properties.Site) bool {
			_, ok := caught(f.Finding, site)
			return ok
		})
		if len(left) == 0 {
			f.Reason, _ = caught(f.Finding, sites[0])
			f.SuppressedBy = by
			t.Suppressed = append(t.Suppressed, f)
			continue
		}
		if len(left) < len(sites) {
			f.Sites = left
		}
		kept = append(kept, f)
	}
	t.Findings = kept
}

// fails reports whether a finding counts towards the exit status.
func (o *Options) fails(f properties.Finding, c *config.Config) bool {
	return o.FailOn.Rank() > 0 && f.Severity.Rank() >= o.FailOn.Rank() &&
		(f.Dependency == "" || o.FailOnDependencies || c.FailOnDependencies)
}

func plain(findings []report.Finding) []properties.Finding {
	var all []properties.Finding
	for _, f := range findings {
		all = append(all, f.Finding)
	}
	return all
}

// The exit statuses.
const (
	ExitClean    = 0
	ExitFindings = 1
	ExitBroken   = 2
)

// Status returns the exit status that a report calls for.
func Status(r *report.Report) int {
	status := ExitClean
	for _, t := range r.Targets {
		if t.Error != "" {
			return ExitBroken
		}
		if slices.ContainsFunc(t.Findings, func(f report.Finding) bool { return f.Fails }) {
			status = ExitFindings
		}
	}
	return status
}
