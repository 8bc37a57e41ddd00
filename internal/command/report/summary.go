package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// summary ends the text report: what was checked, what was not, and the verdict.
func (p *printer) summary(r *Report) {
	p.unchecked(r)
	unchanged := 0
	var deployed []Target
	for i := range r.Targets {
		switch t := &r.Targets[i]; {
		case t.Unchanged:
			unchanged++
		case t.Error == "" && t.Stats.Renders == 0 && len(t.Unchecked) > 0:
		case t.Error == "" && t.Deployed && !p.Verbose:
			deployed = append(deployed, *t)
		case t.Error == "":
			p.coverage(t, p.Verbose || len(r.Targets) == 1)
		}
	}
	if judged := lo.Filter(deployed, func(t Target, _ int) bool { return t.Stats.Cases+t.Stats.ServerRequests > 0 }); len(judged) > 0 {
		p.line("Checked %s as given: %s, %s (--verbose lists them)", Count(len(judged), "deployment"),
			Count(lo.SumBy(judged, func(t Target) int { return t.Stats.Cases }), "value"),
			Count(lo.SumBy(judged, func(t Target) int { return t.Stats.ServerRequests }), "server request"))
	}
	if unchanged > 0 {
		p.line("Skipped %s that the base has unchanged.", Count(unchanged, "target"))
	}
	if len(r.Skipped) > 0 {
		p.line("Skipped %s:", Count(len(r.Skipped), "path"))
		p.table("    ", lo.Map(r.Skipped, func(s Skipped, _ int) []string { return []string{s.Path + ": " + s.Why} }))
	}
	p.former("No longer found, and safe to drop with --write-baseline: %s of the baseline.", r.Gone)
	p.former("Not found, and kept, since nothing proves them mended: %s of the baseline.", r.Unproved)
	p.history(r)
	for _, t := range r.Targets {
		if t.Error != "" {
			text := PlainLines(t.Problem())
			if p.ErrorsApart {
				text = Plain(t.title()) + " could not be checked"
			}
			p.line("%s: %s", p.paint("error", color.Bold, color.FgRed), strings.ReplaceAll(text, "\n", "\n    "))
		}
	}
	p.verdict(r)
}

func (p *printer) former(heading string, entries []Gone) {
	if len(entries) > 0 {
		p.line(heading, Count(len(entries), "entry"))
		p.table("    ", lo.Map(entries, func(e Gone, _ int) []string { return []string{e.ID, e.Target, string(e.Kind), e.Input, e.Why} }))
	}
}

// changes sums up a nightly run against the one before, with a row for each
// finding that is new or fixed. The heading is empty where there is nothing to tell.
func changes(r *Report) (heading string, rows [][]string) {
	var fresh, fixed [][]string
	known := 0
	for _, t := range r.Targets {
		for _, f := range t.Findings {
			switch f.History {
			case New:
				fresh = append(fresh, []string{New, f.ID, t.Path, string(f.Kind), f.Input})
			case Known:
				known++
			}
		}
		for _, f := range t.Fixed {
			fixed = append(fixed, []string{"fixed", f.ID, t.Path, string(f.Kind), f.Input})
		}
	}
	if len(fresh)+known+len(fixed) == 0 {
		return "", nil
	}
	return fmt.Sprintf("Since the last run: %d new, %d known, %d fixed.", len(fresh), known, len(fixed)), slices.Concat(fresh, fixed)
}

func (p *printer) history(r *Report) {
	if heading, rows := changes(r); heading != "" {
		p.line("%s", heading)
		p.table("    ", rows)
	}
}

// extent says how much of a target was checked.
func extent(t *Target) string {
	s := t.Stats
	text := fmt.Sprintf("%d of %s", s.InputsReached, Count(s.Inputs, "input"))
	if s.Branches > 0 {
		text += fmt.Sprintf(", %d of %d branches", s.BranchesCovered, s.Branches)
	}
	server := "no server"
	if t.Server != "" {
		server = "Kubernetes " + cmp.Or(strings.Join(t.Servers, " and "), t.Server)
	}
	if text += ", " + Count(s.Cases, "case"); s.Inputs == 0 {
		text = "no inputs, " + Count(s.ServerRequests, "server request")
	}
	return fmt.Sprintf("%s, %s, seed %d, %.1f s", text, server, t.Seed, s.Seconds)
}

func (p *printer) coverage(t *Target, detailed bool) {
	p.line("Checked %s (%s): %s", p.paint(Plain(t.title()), color.Bold), t.Pipeline, extent(t))
	if !detailed {
		if len(t.Notes) > 0 {
			p.line("  %s on what went unchecked (--verbose shows all)", Count(len(t.Notes), "note"))
		}
		return
	}
	var rows [][]string
	for _, gaps := range gapsByReason(t.Unreached) {
		if !p.Verbose {
			name := gapName(gaps[0])
			if len(gaps) > 1 {
				name += fmt.Sprintf(" and %d more", len(gaps)-1)
			}
			rows = append(rows, []string{name + ": " + clip(gaps[0].Why, longWidth)})
			continue
		}
		for _, gap := range gaps {
			rows = append(rows, []string{gapName(gap) + ": " + gap.Why})
		}
	}
	if len(rows) > 0 {
		p.line("  Not reached:")
		p.table("    ", rows)
	}
	if p.Verbose && len(t.Rules) > 0 {
		p.line("  Lowered and dropped, by rule:")
		p.table("    ", lo.Map(t.Rules, func(r search.RuleCount, _ int) []string {
			return []string{r.Rule, lo.Ternary(r.Dropped > 0, fmt.Sprint("dropped ", r.Dropped), fmt.Sprint("lowered ", r.Lowered)), r.Why}
		}))
	}
	rows = nil
	for _, note := range t.Notes {
		rows = append(rows, []string{"Note: " + note})
	}
	p.table("  ", rows)
}

func gapName(gap search.Gap) string {
	if gap.Input != "" {
		return gap.Input
	}
	return fmt.Sprintf("%s:%d", gap.File, gap.Line)
}

// gapsByReason puts the commonest reason first.
func gapsByReason(gaps []search.Gap) [][]search.Gap {
	groups := lo.PartitionBy(gaps, func(gap search.Gap) string { return gap.Why })
	slices.SortStableFunc(groups, func(a, b []search.Gap) int { return len(b) - len(a) })
	return groups
}

func (p *printer) verdict(r *Report) {
	var hidden, excused, ignored, known, broken, saved int
	severities := map[properties.Severity]int{}
	for _, t := range r.Targets {
		if t.Error != "" {
			broken++
		}
		for _, f := range t.Suppressed {
			switch {
			case !p.shows(&f):
			case f.SuppressedBy == "config":
				ignored++
			default:
				known++
			}
		}
		for _, f := range t.Findings {
			if !p.shows(&f) {
				hidden++
				continue
			}
			severities[f.Severity]++
			if f.Dependency != "" && !f.Fails {
				excused++
			}
			if f.Saved != "" {
				saved++
			}
		}
	}
	aside := func(n int, noun, format string) {
		if n > 0 {
			p.line(format, Count(n, noun))
		}
	}
	aside(hidden, "low finding", "Not shown: %s (--show low).")
	aside(ignored, "finding", "Ignored by the configuration: %s.")
	aside(known, "finding", "Already known: %s.")
	aside(excused, "finding", "In dependencies, and not failing the run: %s (--fail-on-dependencies).")
	aside(saved, "finding", "Saved for manifestfuzz replay: %s.")

	var parts []string
	for _, s := range []properties.Severity{properties.High, properties.Medium, properties.Low} {
		if severities[s] > 0 {
			parts = append(parts, p.severity(s, fmt.Sprintf("%d %s", severities[s], s)))
		}
	}
	switch {
	case len(parts) > 0:
		p.line("Findings: %s.", strings.Join(parts, ", "))
	case broken > 0:
	case countUnchecked(r)+r.Idle > 0:
		p.line("%s", p.paint(fmt.Sprintf("%s went unchecked. The rest has no %s.", Count(countUnchecked(r)+r.Idle, "item"),
			lo.If(known > 0, "new findings").ElseIf(hidden > 0, "findings at medium or above").Else("findings")), color.Bold, color.FgYellow))
	case known > 0 || slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Unchanged }):
		p.line("%s", p.paint("No new findings.", color.Bold, color.FgGreen))
	case hidden > 0:
		p.line("%s", p.paint("No findings at medium or above.", color.Bold, color.FgGreen))
	default:
		p.line("%s", p.paint("No findings.", color.Bold, color.FgGreen))
	}
	if broken > 0 {
		p.line("Could not check %d of %s.", broken, Count(len(r.Targets), "target"))
	}
}
