// Package report writes what a run found, for people and for programs.
//
// Everything that comes from a target is untrusted, and stays text in every format.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Version is that of the JSON report.
const Version = 1

// A Report is the outcome of one run.
type Report struct {
	Version int      `json:"version"`
	Targets []Target `json:"targets"`
	// Gone lists the entries of the baseline whose case passes, or whose target is gone.
	Gone []Gone `json:"gone,omitempty"`
	// Unproved lists those that were not found, and are not known to be gone.
	Unproved []Gone `json:"unproved,omitempty"`
	// Skipped lists what DIR/... met, and did not check.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Idle counts those of them that are targets, in which nothing could be judged.
	Idle int `json:"-"`
}

// Skipped is a path that looks like a target, and is left out for a reason.
type Skipped struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// A Target is the outcome for one target.
type Target struct {
	Path string `json:"path"`
	search.Result
	// Findings takes the place of the result's own list.
	Findings []Finding `json:"findings"`
	// Suppressed holds the findings that are ignored or already known.
	Suppressed []Finding `json:"suppressed,omitempty"`
	// Fixed lists the saved findings that failed the night before, and pass now. Only fuzz tells.
	Fixed []Gone `json:"fixed,omitempty"`
	// Servers lists the servers' versions, if there was more than one.
	Servers []string `json:"servers,omitempty"`
	// Unchanged is true if the target was not checked because the base has the same.
	Unchanged bool `json:"unchanged,omitempty"`
	// Error says why the target could not be checked.
	Error string `json:"error,omitempty"`

	// Deployed is true for what Flux or Argo CD deploys. Several of those may share a path.
	Deployed bool `json:"-"`
	// Dir is what the sites' files are relative to.
	Dir string `json:"-"`
	// Home is the file that stands for the target where a site has none.
	Home string `json:"-"`
	// Adviser has the pipeline's own words on how to mend a fault. It may be nil.
	Adviser advice.Adviser `json:"-"`
	// Mends reports whether the fix command has a sort of edit for a finding. It may be nil.
	Mends func(properties.Finding) bool `json:"-"`
}

// A Finding adds what the command knows to what the search found.
type Finding struct {
	properties.Finding
	// Fails is true if the finding counts towards the exit status.
	Fails bool `json:"fails"`
	// Versions lists the servers on which it holds, if there was more than one.
	Versions []string `json:"versions,omitempty"`
	// Edits are proved to mend it.
	Edits []Edit `json:"edits,omitempty"`
	// Saved is its file in the corpus.
	Saved string `json:"saved,omitempty"`
	// History is [New] or [Known] for a finding that fuzz saves.
	History string `json:"history,omitempty"`
	// SuppressedBy is "config", "baseline" or "base"; Reason is the configuration's.
	SuppressedBy string `json:"suppressedBy,omitempty"`
	Reason       string `json:"reason,omitempty"`
}

// What a finding was to the nightly run before this one.
const (
	New   = "new"
	Known = "known"
)

// An Edit replaces the bytes from Start to End of a file.
type Edit struct {
	// File is relative to the target.
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
	// Line holds Start, and After is that line once it is mended.
	Line  int    `json:"line"`
	After string `json:"after"`
}

// Gone is a finding of an earlier run that this one does not have.
type Gone struct {
	Target string          `json:"target"`
	ID     string          `json:"id"`
	Kind   properties.Kind `json:"kind"`
	Input  string          `json:"input"`
	// Why says what keeps it from counting as gone.
	Why string `json:"why,omitempty"`
}

// SetResult stores what a search found.
func (t *Target) SetResult(result *search.Result) {
	t.Result, t.Findings = *result, nil
	for _, finding := range result.Findings {
		t.Findings = append(t.Findings, Finding{Finding: finding})
	}
	t.Result.Findings = nil
}

// Problem says why the target could not be checked, and names it once.
func (t *Target) Problem() string { return About(t.Path, t.Error) }

// title names the target for people.
func (t *Target) title() string {
	if t.Deployed {
		return t.Name
	}
	return t.Path
}

// locate returns the path of one of the target's files, with forward slashes.
func (t *Target) locate(file string) string {
	if file == "" {
		return filepath.ToSlash(t.Path)
	}
	return path.Join(filepath.ToSlash(t.Dir), file)
}

// fileOf returns the path of a site's file.
func (t *Target) fileOf(site properties.Site) string {
	if site.Given {
		return filepath.ToSlash(site.File)
	}
	return t.locate(site.File)
}

// place returns file:line for a site.
func (t *Target) place(site properties.Site) string {
	if site.File == "" || site.Line == 0 {
		return t.fileOf(site)
	}
	return fmt.Sprintf("%s:%d", t.fileOf(site), site.Line)
}

// firstSite returns the site that the witness shows, or an empty one.
func (f *Finding) firstSite() properties.Site {
	if len(f.Sites) == 0 {
		return properties.Site{}
	}
	return f.Sites[0]
}

// Options say how a report is written.
type Options struct {
	// Low includes low findings in text, SARIF and JUnit. JSON and HTML always have them.
	Low bool
	// Verbose lifts the limits on the length of lists in text.
	Verbose bool
	// Color allows terminal colours in text.
	Color bool
	// ErrorsApart leaves the reasons for errors out of text, because the caller prints them.
	ErrorsApart bool
	// Root is the folder that SARIF's paths are relative to.
	Root string
	// ToolVersion is the version of the command.
	ToolVersion string
}

func (o Options) shows(f *Finding) bool { return o.Low || f.Fails || f.Severity != properties.Low }

// A Writer writes a report in one format.
type Writer func(io.Writer, *Report, Options) error

// Formats holds the writers by name.
var Formats = map[string]Writer{"text": Text, "json": JSON, "sarif": SARIF, "junit": JUnit, "html": HTML, "markdown": Markdown}

// JSON writes the report for programs. Its lists and maps are never null.
func JSON(w io.Writer, r *Report, _ Options) error {
	full := *r
	full.Targets = append([]Target{}, r.Targets...)
	for i := range full.Targets {
		target := &full.Targets[i]
		target.Findings, target.Suppressed = withoutNulls(target.Findings), withoutNulls(target.Suppressed)
	}
	return writeJSON(w, full)
}

func withoutNulls(findings []Finding) []Finding {
	findings = append([]Finding{}, findings...)
	for i := range findings {
		if findings[i].Needs == nil {
			findings[i].Needs = pipelines.Values{}
		}
		findings[i].Sites = append([]properties.Site{}, findings[i].Sites...)
	}
	return findings
}

func writeJSON(w io.Writer, document any) error {
	var text, safe strings.Builder
	indenting := json.NewEncoder(&text)
	indenting.SetEscapeHTML(false)
	indenting.SetIndent("", "  ")
	if err := indenting.Encode(document); err != nil {
		return err
	}
	// The encoder escapes only the first 32 of the characters that a terminal obeys.
	for _, r := range text.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, Inert(safe.String()))
	return err
}
