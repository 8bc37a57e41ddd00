package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

//go:embed report.html
var pageText string

type page struct {
	Low        bool
	Severities []tally
	Kinds      []tally
	Findings   []pageFinding
	Targets    []pageTarget
	Skipped    []string
	// History heads the Changes since the last nightly run.
	History string
	Changes []string
}

type tally struct {
	Name  string
	Count int
}

type pageFinding struct {
	ID, Severity, Kind, Message, Place, Witness string
	// Task and Size are for the overview.
	Task, Size string
	// Stages stand side by side, and Facts below them.
	Stages, Facts []fact
	// Others are more lines that the input hits, and Alike more findings with the same remedy.
	Others, Alike []string
}

type pageTarget struct {
	Path, Extent, Error string
	Notes               []string
	Files               []pageFile
}

type pageFile struct {
	Name           string
	Covered, Total int
	Lines          []pageLine
}

type pageLine struct {
	Number int
	// Class is "ran", "missed", "partly", or empty where no branch starts.
	Class, Text string
}

// HTML writes one page that needs no other file.
func HTML(w io.Writer, r *Report, o Options) error {
	layout, err := template.New("report").Parse(pageText)
	if err != nil {
		return err
	}
	content := page{Low: o.Low}
	severities, kinds := map[properties.Severity]int{}, map[string]int{}
	type entry struct {
		groupKey
		kind properties.Kind
	}
	for _, g := range lo.PartitionBy(shown(r, Options{Low: true}), func(f located) entry { return entry{byRemedy(f), f.Kind} }) {
		severities[g[0].Severity] += len(g)
		kinds[string(g[0].Kind)] += len(g)
		content.Findings = append(content.Findings, newPageFinding(g))
	}
	for _, severity := range []properties.Severity{properties.High, properties.Medium, properties.Low} {
		content.Severities = append(content.Severities, tally{string(severity), severities[severity]})
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		content.Kinds = append(content.Kinds, tally{kind, kinds[kind]})
	}
	for i := range r.Targets {
		content.Targets = append(content.Targets, newPageTarget(&r.Targets[i]))
	}
	for _, s := range r.Skipped {
		content.Skipped = append(content.Skipped, Plain(s.Path+": "+s.Why))
	}
	var rows [][]string
	content.History, rows = changes(r)
	for _, row := range rows {
		content.Changes = append(content.Changes, Plain(strings.Join(row, " ")))
	}
	return layout.Execute(w, content)
}

func newPageFinding(g group) pageFinding {
	f := g[0]
	site := f.firstSite()
	view := pageFinding{
		Task: task(f), Size: Count(len(g), "finding") + ", " + Count(g.lines(), "line"),
		ID: f.ID, Severity: string(f.Severity), Kind: string(f.Kind), Message: Plain(f.Message),
		Place: Plain(f.target.place(site)), Witness: Plain(Witness(f.Input, f.Value)),
		Stages: []fact{{"source", Plain(strings.TrimSpace(site.Source))}, {Label: "rendered"}, {Label: "wanted"}, {Label: "got"}, {Label: "server"}},
	}
	for _, known := range facts(f.target, f.Finding, site) {
		if i := slices.IndexFunc(view.Stages, func(stage fact) bool { return stage.Label == known.Label }); i >= 0 {
			view.Stages[i] = known
		} else {
			view.Facts = append(view.Facts, known)
		}
	}
	for _, other := range f.distinct()[1:] {
		view.Others = append(view.Others, Plain(f.target.place(other)+"  "+fieldOf(other)))
	}
	for _, alike := range g[1:] {
		view.Alike = append(view.Alike, Plain(alike.ID+"  "+Witness(alike.Input, alike.Value)))
		for _, site := range alike.distinct() {
			view.Alike = append(view.Alike, Plain("    "+alike.target.place(site)+"  "+fieldOf(site)))
		}
	}
	return view
}

func newPageTarget(t *Target) pageTarget {
	view := pageTarget{Path: Plain(t.Path)}
	switch {
	case t.Error != "":
		view.Error = PlainLines(t.Problem())
	case t.Unchanged:
		view.Extent = "Unchanged from the base."
	default:
		view.Extent = t.Pipeline + ": " + extent(t)
	}
	if len(t.Suppressed) > 0 {
		view.Extent += "; " + Count(len(t.Suppressed), "finding") + " ignored or already known"
	}
	for _, note := range t.remarks() {
		view.Notes = append(view.Notes, Plain(note))
	}
	for _, gap := range t.Unreached {
		view.Notes = append(view.Notes, Plain(fmt.Sprintf("Not reached: %s: %s", gapName(gap), gap.Why)))
	}
	byFile := map[string][]search.BranchCoverage{}
	for _, branch := range t.Branches {
		byFile[branch.File] = append(byFile[branch.File], branch)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		view.Files = append(view.Files, newPageFile(t, name, byFile[name]))
	}
	return view
}

func newPageFile(t *Target, name string, branches []search.BranchCoverage) pageFile {
	file := pageFile{Name: Plain(name), Total: len(branches)}
	classes, keywords := map[int]string{}, map[int]string{}
	for _, branch := range branches {
		class := "missed"
		if branch.Covered {
			class = "ran"
			file.Covered++
		}
		if earlier := classes[branch.Line]; earlier != "" && earlier != class {
			class = "partly"
		}
		classes[branch.Line] = class
		keywords[branch.Line] += branch.Keyword + " "
	}
	source, err := userfile.ReadText(t.locate(name))
	if err != nil {
		// The file is inside an archive: its branches stand in for it.
		for _, number := range slices.Sorted(maps.Keys(classes)) {
			file.Lines = append(file.Lines, pageLine{number, classes[number], keywords[number]})
		}
		return file
	}
	for line := range strings.Lines(source) {
		number := len(file.Lines) + 1
		file.Lines = append(file.Lines, pageLine{number, classes[number], Plain(strings.TrimRight(line, "\r\n"))})
	}
	return file
}
