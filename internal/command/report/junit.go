package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time  string      `xml:"time,attr"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func (all *junitSuites) include(suite junitSuite) {
	for _, test := range suite.Cases {
		suite.add(test)
		all.add(test)
	}
	all.Suites = append(all.Suites, suite)
}

// JUnit writes a suite for each target, with a test for the search and one for
// each finding. A finding that does not fail the run is a skipped test.
func JUnit(w io.Writer, r *Report, o Options) error {
	all := junitSuites{Name: "manifestfuzz"}
	for i := range r.Targets {
		t := &r.Targets[i]
		suite := junitSuite{Name: Plain(t.Path), Time: fmt.Sprintf("%.3f", t.Stats.Seconds), Cases: []junitCase{searchCase(t)}}
		for j := range t.Findings {
			if f := &t.Findings[j]; o.shows(f) {
				suite.Cases = append(suite.Cases, findingCase(located{f, t}))
			}
		}
		all.include(suite)
	}
	for _, s := range r.Skipped {
		test := junitCase{Name: "search", Class: Plain(s.Path), Skipped: &junitDetail{Message: Plain(s.Why)}}
		all.include(junitSuite{Name: Plain(s.Path), Time: "0.000", Cases: []junitCase{test}})
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func searchCase(t *Target) junitCase {
	test := junitCase{Name: "search", Class: Plain(t.Path)}
	switch {
	case t.Error != "":
		test.Error = &junitDetail{Message: "could not be checked", Text: PlainLines(t.Error)}
	case t.Unchanged:
		test.Skipped = &junitDetail{Message: "unchanged from the base"}
	default:
		lines := append([]string{extent(t)}, t.remarks()...)
		for _, f := range t.Fixed {
			lines = append(lines, fmt.Sprintf("fixed since the last run: %s %s %s", f.ID, f.Kind, f.Input))
		}
		test.Output = PlainLines(strings.Join(lines, "\n"))
	}
	return test
}

func findingCase(f located) junitCase {
	site := f.firstSite()
	test := junitCase{
		// The witness stays out of the name, by which CI systems follow a test.
		Name:  Plain(strings.TrimSpace(fmt.Sprintf("%s %s %s", f.ID, f.Cause, f.Input))),
		Class: Plain(f.target.Path), File: Plain(f.target.fileOf(site)), Line: site.Line,
	}
	text := story(f.target, f.Finding, site)
	for _, site := range f.distinct() {
		text += "\nat " + Plain(f.target.place(site))
	}
	detail := &junitDetail{Message: Plain(fmt.Sprintf("%s: %s", f.Severity, f.Message)), Type: string(f.Kind), Text: text}
	if f.Fails {
		test.Failure = detail
	} else {
		test.Skipped = detail
	}
	return test
}
