package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// sarifLimit is the number of results above which GitHub refuses a run.
const sarifLimit = 25000

// SARIF writes the report for code scanning: a result for each line that a
// finding hits, because a service shows only a result's first location.
func SARIF(w io.Writer, r *Report, o Options) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "manifestfuzz", Version: o.ToolVersion, InformationURI: "https://github.com/manifestfuzz/manifestfuzz"}
	for _, kind := range checks.Kinds() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{
			ID: string(kind.Name), Short: sarifText{kind.Summary}, Full: sarifText{kind.Summary}, Help: sarifText{kind.Doc},
		})
	}
	for _, f := range shown(r, o) {
		run.Results = append(run.Results, sarifResults(f, o.Root)...)
	}
	invocation := sarifInvocation{Successful: true}
	if extra := len(run.Results) - sarifLimit; extra > 0 {
		run.Results = run.Results[:sarifLimit]
		invocation.Notifications = []sarifNotification{{"warning", sarifText{"Left out the least severe " + Count(extra, "result") + "."}}}
	}
	for _, t := range r.Targets {
		if t.Error != "" {
			invocation.Successful = false
			invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(PlainLines(t.Problem()))})
		}
	}
	for _, g := range unchecked(r) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifMessage(Plain("Not checked: " + strings.Join(g.whats, ", ") + ": " + g.why))})
	}
	for _, s := range r.Skipped {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifMessage(Plain("Skipped " + s.Path + ": " + s.Why))})
	}
	run.Invocations = []sarifInvocation{invocation}
	return writeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

var sarifLevels = map[properties.Severity]string{properties.High: "error", properties.Medium: "warning", properties.Low: "note"}

func sarifResults(f located, root string) []sarifResult {
	var results []sarifResult
	seen := map[string]int{}
	sites := f.distinct()
	// In the order of the source, so that equal lines keep their numbers whichever the witness hits.
	slices.SortStableFunc(sites, func(a, b properties.Site) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for _, site := range sites {
		location := sarifLocation{}
		location.Physical.Artifact = artifact(root, f.target.fileOf(site))
		location.Physical.Region = sarifRegion{StartLine: max(site.Line, 1)}
		if info, err := os.Stat(f.target.fileOf(site)); (err != nil || info.IsDir()) && f.target.Home != "" {
			// A file inside an archive has no address in the repository.
			location.Physical.Artifact, location.Physical.Region.StartLine = artifact(root, f.target.Home), 1
		}
		identity := strings.Join([]string{f.ID, site.File, strings.TrimSpace(site.Source)}, "\x00")
		seen[identity]++
		// Targets of one name share their ids.
		digest := sha256.Sum256([]byte(artifact(root, f.target.Path).URI + "\x00" + identity))
		fingerprint := fmt.Sprintf("%x:%d", digest[:8], seen[identity])
		results = append(results, sarifResult{
			RuleID: string(f.Kind), Level: sarifLevels[f.Severity],
			Message:   sarifMessage(story(f.target, f.Finding, site)),
			Locations: []sarifLocation{location},
			// GitHub follows an alert by the first key alone.
			Fingerprints: map[string]string{"primaryLocationLineHash": fingerprint, "manifestfuzz/v1": fingerprint},
			State:        map[string]string{New: "new", Known: "unchanged"}[f.History],
			Fixes:        sarifFixes(f, root),
			Properties:   map[string]string{"id": f.ID, "severity": string(f.Severity), "input": f.Input},
		})
	}
	return results
}

func sarifFixes(f located, root string) []sarifFix {
	if len(f.Edits) == 0 {
		return nil
	}
	fix := sarifFix{Description: sarifText{cmp.Or(tasks[f.Cause], "mend the template")}}
	for _, edit := range f.Edits {
		file := artifact(root, f.target.locate(edit.File))
		i := slices.IndexFunc(fix.Changes, func(change sarifChange) bool { return change.Artifact == file })
		if i < 0 {
			i, fix.Changes = len(fix.Changes), append(fix.Changes, sarifChange{Artifact: file})
		}
		fix.Changes[i].Replacements = append(fix.Changes[i].Replacements, sarifReplacement{
			Deleted: sarifBytes{Offset: edit.Start, Length: edit.End - edit.Start}, Inserted: sarifText{edit.New},
		})
	}
	return []sarifFix{fix}
}

// sarifMessage escapes what SARIF would read as a link or a placeholder.
func sarifMessage(text string) sarifText {
	return sarifText{strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)}
}

// artifact addresses a file from the root, or else by its absolute path.
func artifact(root, file string) sarifArtifact {
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	if relative, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(relative) {
		return sarifArtifact{URI: (&url.URL{Path: filepath.ToSlash(relative)}).String(), Base: "%SRCROOT%"}
	}
	return sarifArtifact{URI: (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()}
}

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version,omitempty"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		State        string            `json:"baselineState,omitempty"`
		Fixes        []sarifFix        `json:"fixes,omitempty"`
		Properties   map[string]string `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifArtifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	sarifRegion struct {
		StartLine int `json:"startLine"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifBytes `json:"deletedRegion"`
		Inserted sarifText  `json:"insertedContent"`
	}
	sarifBytes struct {
		Offset int `json:"byteOffset"`
		Length int `json:"byteLength"`
	}
)
