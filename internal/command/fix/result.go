package fix

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Result holds the proved edits for one target.
type Result struct {
	Files []File
	// Lines counts the lines that change.
	Lines int
	// Edits holds the changed lines by the id of each finding that they serve.
	Edits map[string][]report.Edit
	// LeftOut lists the faults of a kind that edits mend, for which none was proved.
	LeftOut []LeftOut
	// Remaining are the wanted findings that the target has with the edits made.
	Remaining []properties.Finding
}

// A File is one of the target's files, before and after its edits.
type File struct{ Path, Old, New string }

// LeftOut says why a line stays as it is.
type LeftOut struct {
	Path   string
	Line   int
	Reason string
}

func (f *fixer) result(d draft, findings []properties.Finding) *Result {
	r := &Result{Edits: map[string][]report.Edit{}}
	for _, name := range slices.Sorted(maps.Keys(d.texts)) {
		file := File{filepath.Join(f.Dir(), name), f.source(name).text, d.texts[name]}
		r.Files = append(r.Files, file)
		for _, edit := range editsOf(name, file.Old, file.New) {
			r.Lines++
			for _, id := range served(d.authors[place{name, edit.Line}]) {
				r.Edits[id] = append(r.Edits[id], edit)
			}
		}
	}
	for _, finding := range findings {
		claims := f.wanted(finding)
		if len(claims) > 0 {
			r.Remaining = append(r.Remaining, finding)
		}
		for _, c := range claims {
			if m := f.mendFor(c, d); m != nil {
				r.LeftOut = append(r.LeftOut, LeftOut{filepath.Join(f.Dir(), m.file), m.line, f.guard.Text(m.failure)})
			}
		}
	}
	slices.SortFunc(r.LeftOut, func(a, b LeftOut) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason))
	})
	r.LeftOut = slices.Compact(r.LeftOut)
	return r
}

// served returns the ids of the findings that need these mends.
func served(mends []*mend) []string {
	var ids []string
	for _, m := range mends {
		for _, c := range m.claims {
			ids = append(ids, c.finding.ID)
		}
		ids = append(ids, served(m.follows)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// editsOf compares two texts that have the same number of lines.
func editsOf(file, old, edited string) []report.Edit {
	var edits []report.Edit
	after, start := strings.Split(edited, "\n"), 0
	for i, line := range strings.Split(old, "\n") {
		if line != after[i] {
			text := strings.TrimSuffix(after[i], "\r")
			end := start + len(strings.TrimSuffix(line, "\r"))
			edits = append(edits, report.Edit{File: file, Start: start, End: end, New: text, Line: i + 1, After: text})
		}
		start += len(line) + 1
	}
	return edits
}

// Diff returns the edits as a unified diff, for git apply or patch -p1 in the working directory.
func (r *Result) Diff() string {
	var text strings.Builder
	for _, file := range r.Files {
		name := file.Path
		if working, err := os.Getwd(); err == nil {
			if relative, err := filepath.Rel(working, name); err == nil && filepath.IsLocal(relative) {
				name = relative
			}
		}
		name = strings.TrimPrefix(filepath.ToSlash(name), "/")
		if strings.Contains(name, " ") {
			// Only a tab tells patch where such a name ends.
			name += "\t"
		}
		text.Write(diff.Diff("a/"+name, []byte(file.Old), "b/"+name, []byte(file.New)))
	}
	return text.String()
}

// Summary says what the edits do to a target, and what they leave.
func (r *Result) Summary(target string, written bool) string {
	var text strings.Builder
	for _, left := range r.LeftOut {
		text.WriteString(report.Plain(fmt.Sprintf("%s:%d: left out: %s", left.Path, left.Line, left.Reason)) + "\n")
	}
	size := report.Count(r.Lines, "line") + " in " + report.Count(len(r.Files), "file")
	done := "no edit to make"
	if r.Lines > 0 && written {
		done = "changed " + size
	} else if r.Lines > 0 {
		done = "--write would change " + size
	}
	fmt.Fprintf(&text, "%s: %s, which leaves %s.\n", report.Plain(target), done, report.Count(len(r.Remaining), "finding"))
	return text.String()
}
