package report

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sample() *Report {
	namespace := func(line int) properties.Site {
		return properties.Site{
			File: "templates/pod.yaml", Line: line, Object: "Pod", Field: "metadata.namespace", Want: "111", Got: int64(111),
			Source: "  namespace: {{ .Release.Namespace }}", Rendered: "  namespace: 111",
		}
	}
	finding := func(f properties.Finding) Finding {
		f.Confirmed, f.Stage = true, pipelines.StageYAML
		return Finding{Finding: f, Fails: f.Severity != properties.Low}
	}
	findings := []Finding{
		finding(properties.Finding{
			ID: "00000001", Kind: properties.TypeChanged, Severity: properties.High, Cause: properties.CauseUnquoted,
			Input: "Release.Namespace", Value: "111", Message: `"111" arrives as a number: 111`, Server: "refused: not a string",
			Reproduce: "helm template rel shop --namespace 111", Sites: []properties.Site{namespace(5), namespace(25)},
		}),
		finding(properties.Finding{
			ID: "00000002", Kind: properties.TypeChanged, Severity: properties.High, Cause: properties.CauseUnquoted,
			Input: "metrics.namespace", Value: "111", Needs: pipelines.Values{"metrics.enabled": true},
			Message: `"111" arrives as a number: 111`, Sites: []properties.Site{namespace(45)},
		}),
		finding(properties.Finding{
			ID: "00000003", Kind: properties.DuplicateKey, Severity: properties.Medium, Cause: properties.CauseRepeated,
			Message: `the key "app" is written twice`, Sites: []properties.Site{{File: "templates/pod.yaml", Line: 8, Object: "Pod", Field: "metadata.labels.app"}},
		}),
		finding(properties.Finding{
			ID: "00000004", Kind: properties.TypeChanged, Severity: properties.Low, Cause: properties.CauseUnquoted,
			Input: "Release.Name", Value: "no", Message: `"no" arrives as a boolean: false`,
		}),
	}
	findings[0].Edits = []Edit{{File: "templates/pod.yaml", Start: 48, End: 85, Line: 5, New: "  namespace: {{ .Release.Namespace | quote }}"}}
	findings[0].Edits[0].After = findings[0].Edits[0].New
	return &Report{Version: Version, Targets: []Target{
		{Path: "shop", Dir: "shop", Findings: findings, Adviser: pipelines.Template("", nil).(advice.Adviser), Mends: func(f properties.Finding) bool { return f.Cause == properties.CauseUnquoted },
			Result: search.Result{
				Name: "shop", Pipeline: "helm", Server: "1.34.3", Seed: 1,
				Stats:     search.Stats{Inputs: 4, InputsReached: 3, Branches: 2, BranchesCovered: 1, Cases: 90, Renders: 40, ServerRequests: 20, Seconds: 2.5},
				Unreached: []search.Gap{{Input: "unused", Why: "no template reads it"}},
				Branches:  []search.BranchCoverage{{File: "templates/pod.yaml", Line: 40, Keyword: "if", Covered: true}, {File: "templates/pod.yaml", Line: 50, Keyword: "else"}},
			}},
		{Path: "old", Error: "values.yaml: line 2: not YAML"},
	}}
}

const markup = `<img src=x onerror="document.title='ran'"></dd></script>]]>`

// hostile returns a report with markup and terminal escapes wherever a target has a say.
func hostile() *Report {
	const text = markup + "\x1b[2J\u009b\u202e\x00\n \t::error::a\r::error::b ###[error]c ##vso[task.complete]"
	r := sample()
	t := &r.Targets[0]
	t.Path, t.Dir, t.Notes, t.Unreached, r.Targets[1].Error = text, text, []string{text}, []search.Gap{{Input: text, Why: text}}, text
	t.Branches[0].File, t.Fixed = text, []Gone{{Input: text}}
	r.Skipped, r.Unproved = []Skipped{{Path: "::error::a", Why: text}}, []Gone{{ID: "::error::a", Why: text}}
	for i := range t.Findings {
		f := &t.Findings[i]
		f.Input, f.Value, f.Message, f.Server, f.Reproduce, f.Dependency, f.Needs = text, text, text, text, text, text, pipelines.Values{text: text}
		site := properties.Site{File: text, Object: text, Field: text, Want: text, Got: text, Source: text, Rendered: text}
		f.Sites = append([]properties.Site{site}, f.Sites...)
	}
	return r
}

func written(t *testing.T, format string, r *Report) string {
	t.Helper()
	var out strings.Builder
	if err := Formats[format](&out, r, Options{Root: must(os.Getwd()), ToolVersion: "v1.0.0"}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGolden(t *testing.T) {
	for _, format := range []string{"text", "json", "junit"} {
		file, got := filepath.Join("testdata", "report."+format), written(t, format, sample())
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(must(os.ReadFile(file))), got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTextFromATargetStaysText(t *testing.T) {
	for format := range Formats {
		out := written(t, format, hostile())
		if strings.ContainsAny(out, "\x1b\u009b\u202e\x00") {
			t.Errorf("%s holds a character that a terminal obeys", format)
		}
		if command := regexp.MustCompile(`(?m)^\s*::|##(vso)?\[`).FindString(out); command != "" {
			t.Errorf("%s holds %q, which a CI system obeys", format, command)
		}
		if !strings.Contains(out, "img src=x") {
			t.Errorf("%s lost the text", format)
		}
	}
	var back Report
	if err := json.Unmarshal([]byte(written(t, "json", hostile())), &back); err != nil || back.Targets[0].Path != hostile().Targets[0].Path {
		t.Errorf("the JSON does not give the text back: %v", err)
	}
	var suites junitSuites
	if err := xml.Unmarshal([]byte(written(t, "junit", hostile())), &suites); err != nil || !strings.HasPrefix(suites.Suites[0].Name, markup) {
		t.Errorf("the XML does not give the text back: %v", err)
	}
}

func TestInputsThatFailInOneHelperAreOneEntry(t *testing.T) {
	for source, want := range map[string]int{"{{ trunc 63 .tag }}": 1, "{{ trunc 63 .Values.INPUT }}": 3} {
		r := &Report{Targets: []Target{{Path: "shop"}}}
		for _, input := range []string{"web.tag", "api.tag", "worker.tag"} {
			r.Targets[0].Findings = append(r.Targets[0].Findings, Finding{Finding: properties.Finding{
				Kind: properties.RenderError, Severity: properties.Medium, Cause: properties.CauseEngine, Input: input,
				Sites: []properties.Site{{File: "templates/_helpers.tpl", Line: 3, Source: strings.ReplaceAll(source, "INPUT", input)}},
			}})
		}
		text, page := written(t, "text", r), written(t, "html", r)
		if strings.Count(text, "medium[render-error]") != want || strings.Count(page, "<article") != want {
			t.Errorf("%s: want %d entries in\n%s\n%s", source, want, text, page)
		}
		if !strings.Contains(text, "worker.tag") || !strings.Contains(page, "worker.tag") {
			t.Errorf("%s: an input is lost", source)
		}
	}
}

func TestLookAlikesOfCommandsStayAsTheyAre(t *testing.T) {
	const text = "listen: [::]:80\n## [link]\nstd::map ${name##*[a]}"
	if got := PlainLines(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestEveryFormatNamesWhatWasSkipped(t *testing.T) {
	r := sample()
	r.Skipped = []Skipped{{Path: "vendor/chart", Why: "it is vendored"}}
	for format := range Formats {
		if out := written(t, format, r); !strings.Contains(out, "vendor/chart") || !strings.Contains(out, "it is vendored") {
			t.Errorf("%s does not", format)
		}
	}
}

func TestTargetsOfOneNameShareNoFingerprint(t *testing.T) {
	twin := sample()
	twin.Targets[0].Path, twin.Targets[0].Dir = "other/shop", "other/shop"
	for key, value := range sarifOf(t, sample()).Results[0].Fingerprints {
		if sarifOf(t, twin).Results[0].Fingerprints[key] == value {
			t.Errorf("both have the %s %s", key, value)
		}
	}
}

func sarifOf(t *testing.T, r *Report) sarifRun {
	t.Helper()
	var log sarifLog
	if err := json.Unmarshal([]byte(written(t, "sarif", r)), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestSARIFHasAResultForEachLine(t *testing.T) {
	run := sarifOf(t, sample())
	var lines []int
	for _, result := range run.Results {
		lines = append(lines, result.Locations[0].Physical.Region.StartLine)
	}
	if !slices.Equal(lines, []int{5, 25, 45, 8}) {
		t.Errorf("results are on lines %v", lines)
	}
	first := run.Results[0]
	if first.Level != "error" || first.Locations[0].Physical.Artifact.URI != "shop/templates/pod.yaml" ||
		first.Fixes[0].Changes[0].Replacements[0].Deleted != (sarifBytes{Offset: 48, Length: 37}) {
		t.Errorf("got %+v", first)
	}
	if run.Invocations[0].Successful {
		t.Error("a target could not be checked, and the run counts as a success")
	}
}

func TestFingerprintsAreDistinctAndSurviveMovedLines(t *testing.T) {
	moved := sample()
	for _, f := range moved.Targets[0].Findings {
		for i := range f.Sites {
			f.Sites[i].Line += 7
		}
	}
	before, after, seen := sarifOf(t, sample()).Results, sarifOf(t, moved).Results, map[string]bool{}
	for i := range before {
		was, is := before[i].Fingerprints["primaryLocationLineHash"], after[i].Fingerprints["primaryLocationLineHash"]
		if was == "" || was != is || seen[was] {
			t.Errorf("result %d has %q, then %q", i, was, is)
		}
		seen[was] = true
	}
}
