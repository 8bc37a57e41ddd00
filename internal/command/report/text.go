package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"
	"github.com/fatih/color"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	// listLimit is the length of a list that is not asked for in full.
	listLimit = 8
	// overviewFrom is the number of findings that no longer fit on a screen.
	overviewFrom = 3
	// storyLimit is the number of findings of one cause and severity that are told in full.
	storyLimit = 3
)

// Text writes the report for people.
func Text(w io.Writer, r *Report, o Options) error {
	p := &printer{Options: o}
	findings := shown(r, o)
	if len(findings) >= overviewFrom {
		p.overview(findings)
	}
	for _, g := range lo.PartitionBy(findings, byCause) {
		p.cause(g)
	}
	p.summary(r)
	if len(findings) >= overviewFrom {
		// On a terminal, the overview has scrolled away by now.
		p.line("Start at %s: %s.", Plain(findings[0].target.place(findings[0].firstSite())), task(findings[0]))
	}
	_, err := p.out.WriteTo(w)
	return err
}

type printer struct {
	Options
	out bytes.Buffer
}

func (p *printer) line(format string, args ...any) {
	p.out.WriteString(Inert(strings.TrimRight(fmt.Sprintf(format, args...), " ")) + "\n")
}

func (p *printer) paint(text string, attributes ...color.Attribute) string {
	if !p.Color {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

func (p *printer) severity(s properties.Severity, text string) string {
	hue := map[properties.Severity]color.Attribute{properties.High: color.FgRed, properties.Medium: color.FgYellow}
	return p.paint(text, color.Bold, cmp.Or(hue[s], color.FgCyan))
}

// table prints rows in columns, and cuts a long list short.
func (p *printer) table(indent string, rows [][]string) {
	hidden := 0
	if !p.Verbose && len(rows) > listLimit+1 {
		rows, hidden = rows[:listLimit], len(rows)-listLimit
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
		}
		// A strings.Builder cannot fail.
		_, _ = io.WriteString(columns, strings.Join(row, "\t")+"\n")
	}
	_ = columns.Flush()
	for row := range strings.Lines(aligned.String()) {
		p.line("%s%s", indent, strings.TrimSuffix(row, "\n"))
	}
	if hidden > 0 {
		p.line("%sand %d more (--verbose lists them)", indent, hidden)
	}
}

// overview is the first screen: what to do, in which order, and where to begin.
func (p *printer) overview(findings group) {
	p.line("%s", p.paint(fmt.Sprintf("%s on %s. In this order:", Count(len(findings), "finding"), Count(findings.lines(), "line")), color.Bold))
	p.line("")
	groups := lo.PartitionBy(findings, byCause)
	for i, g := range groups {
		if i == listLimit && !p.Verbose {
			p.line("     and %d more below", len(groups)-i)
			break
		}
		first := g[0]
		p.line("%3d. %s %s: %s, %s", i+1, p.severity(first.Severity, fmt.Sprintf("%-6s", first.Severity)),
			task(first), Count(len(g), "finding"), Count(g.lines(), "line"))
		p.line("            first %s, %s %s", Plain(first.target.place(first.firstSite())), lo.Ternary(first.target.Deployed, "in", "with"), Plain(first.witness()))
	}
	if i := slices.IndexFunc(findings, mendable); i >= 0 {
		p.line("")
		p.line("For edits that are proved to work, run: manifestfuzz fix %s", Plain(shellescape.Quote(findings[i].target.Path)))
	}
	p.line("")
}

// witness says what shows a finding.
func (f located) witness() string {
	return lo.Ternary(f.target.Deployed, f.target.Name, Witness(f.Input, f.Value))
}

func task(f located) string {
	text := cmp.Or(tasks[f.Cause], Plain(string(f.Kind)))
	if f.Dependency != "" {
		text += ", in dependencies"
	}
	return text
}

// cause tells the first few stories of one cause, and lists the other findings.
func (p *printer) cause(findings group) {
	stories := lo.PartitionBy(findings, byRemedy)
	var untold group
	if !p.Verbose && len(stories) > storyLimit+1 {
		stories, untold = stories[:storyLimit], slices.Concat(stories[storyLimit:]...)
	}
	for _, g := range stories {
		p.finding(g[0])
		if len(g) > 1 {
			p.line("  The same cause is behind %s:", Count(len(g)-1, "more finding"))
			p.list(g[1:])
		}
		p.line("")
	}
	if len(untold) > 0 {
		first := untold[0]
		p.line("%s: %s, in %s (--verbose explains each)", p.severity(first.Severity, string(first.Severity)), task(first), Count(len(untold), "more finding"))
		p.list(untold)
		p.line("")
	}
}

func (p *printer) finding(f located) {
	site := f.firstSite()
	p.line("%s: %s", p.severity(f.Severity, Plain(fmt.Sprintf("%s[%s]", f.Severity, f.Kind))), p.paint(Plain(clip(f.Message, 2*longWidth)), color.Bold))
	p.line("  %s %s  (id %s)", p.paint("-->", color.FgBlue), Plain(f.target.place(site)), Plain(f.ID))
	if site.Source != "" {
		number := ""
		if site.Line > 0 {
			number = strconv.Itoa(site.Line)
		}
		p.line("%s %s", p.paint(fmt.Sprintf("%11s |", number), color.FgBlue), Plain(clip(strings.TrimRight(site.Source, "\r\n"), longWidth)))
	}
	for _, fact := range facts(f.target, f.Finding, site) {
		p.line("%s  %s", p.paint(fmt.Sprintf("%11s:", fact.Label), color.Bold), fact.Text)
	}
	var rows [][]string
	for _, other := range f.distinct()[1:] {
		rows = append(rows, []string{f.target.place(other), fieldOf(other)})
	}
	if len(rows) > 0 {
		p.line("  The same input also hits %s:", Count(len(rows), "other line"))
		p.table("    ", rows)
	}
}

// list gives each finding a line.
func (p *printer) list(findings group) {
	var rows [][]string
	for _, f := range findings {
		sites := f.distinct()
		place := f.target.place(sites[0])
		if len(sites) > 1 && !p.Verbose {
			place += fmt.Sprintf(" (+%d)", len(sites)-1)
		}
		rows = append(rows, []string{f.ID, place, f.witness()})
		if p.Verbose {
			for _, site := range sites[1:] {
				rows = append(rows, []string{"", f.target.place(site), ""})
			}
		}
	}
	p.table("    ", rows)
}
