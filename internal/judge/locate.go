package judge

import (
	"context"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Sites traces each fault back to the source. It also returns the dependency
// that holds all of them, if there is one.
func (j *Judge) Sites(ctx context.Context, faults []Fault) (sites []properties.Site, dependency string, err error) {
	traced := map[*Rendering]*pipelines.Output{}
	locate := func(fault Fault, site *properties.Site) (err error) {
		r := fault.rendering
		if _, ok := traced[r]; !ok {
			if traced[r], err = j.traced(ctx, r); err != nil {
				return err
			}
		}
		fault.locate(site, traced[r])
		return nil
	}
	var dependencies []string
	for _, fault := range faults {
		site := properties.Site{
			File: fault.Place.File, Line: fault.source.Line, Object: fault.Place.Object,
			Field: fault.Field.Field(), Want: fault.Want, Got: fault.Got, Source: fault.source.Text, Given: fault.given, Was: fault.Was,
		}
		r := fault.rendering
		if r == nil {
			sites, dependencies = append(sites, site), append(dependencies, j.dependencyOf(fault.Place.File))
			continue
		}
		if err := locate(fault, &site); err != nil {
			return nil, "", err
		}
		if other := fault.Other; other != nil {
			end := properties.Site{File: other.Place.File}
			if err := locate(*other, &end); err != nil {
				return nil, "", err
			}
			site.Other = &properties.Site{File: end.File, Line: end.Line, Object: other.Place.Object}
		}
		sites, dependencies = append(sites, site), append(dependencies, r.file(fault.at).Dependency)
	}
	if dependencies = slices.Compact(dependencies); len(dependencies) == 1 {
		dependency = dependencies[0]
	}
	return sites, dependency, nil
}

// traced renders again, this time with the means to locate a line.
func (j *Judge) traced(ctx context.Context, r *Rendering) (*pipelines.Output, error) {
	request := r.Request
	request.Trace, request.Exact = true, false
	again, err := j.Render(ctx, request, r)
	if err != nil {
		return nil, err
	}
	if again.Err != nil || len(again.Output.Files) != len(r.Output.Files) {
		return r.Output, nil
	}
	return again.Output, nil
}

func (j *Judge) dependencyOf(file string) string {
	name, _ := j.dependencies.Load(file)
	dependency, _ := name.(string)
	return dependency
}

func (f Fault) locate(site *properties.Site, traced *pipelines.Output) {
	file := traced.Files[f.at.file]
	line := f.line()
	lines := strings.Split(f.rendering.file(f.at).Text, "\n")
	// A block scalar starts on its key's line, and holds the value further down.
	if f.part != "" && line <= len(lines) && opensBlock.MatchString(lines[line-1]) {
		line += max(slices.IndexFunc(lines[line-1:], func(text string) bool { return strings.Contains(text, f.part) }), 0)
	}
	if line <= len(lines) {
		// A finding lasts, and a copy lets go of the file.
		site.Rendered = strings.Clone(strings.TrimRight(f.rendered(lines, line-1), "\r"))
	}
	if file.Locate == nil {
		return
	}
	if site.Origins = file.Locate(line, f.part); len(site.Origins) == 0 {
		site.Origins = file.Locate(line, "")
	}
	if len(site.Origins) > 0 {
		origin := f.culprit(site.Origins)
		site.File, site.Line, site.Source = origin.File, origin.Line, origin.Text
	}
}

// rendered returns what the witness makes of a line, or nothing if that is not known.
func (f Fault) rendered(lines []string, i int) string {
	actual := strings.Split(f.actual, "\n")
	switch {
	case f.pasted == "":
		return lines[i]
	case len(actual) == len(lines):
		return actual[i]
	case strings.Contains(f.pasted, "\n"):
		return strings.ReplaceAll(lines[i], f.part, f.pasted)
	}
	return ""
}

var opensBlock = regexp.MustCompile(`(:|[|>][-+0-9]*)\s*$`)

// line returns the output line of the fault.
func (f Fault) line() int {
	object, ok := f.rendering.object(f.object)
	if !ok {
		return f.stumble()
	}
	spelling, _ := object.Spelling(f.Field)
	return f.at.below(spelling.Line).line
}

// blamesBlock matches the errors for which the parser names the start of a block.
var blamesBlock = regexp.MustCompile(`did not find expected (key|'-' indicator)`)

// stumble returns the line at which a document stops being YAML.
func (f Fault) stumble() int {
	for _, document := range f.rendering.broken {
		if !document.holds(f.at) {
			continue
		}
		lines := strings.SplitAfter(document.Text, "\n")
		if open := unclosed(lines); open >= 0 {
			return document.at.below(open + 1).line
		}
		if document.at.below(document.Err.Line) != f.at || !blamesBlock.MatchString(document.Err.Error()) {
			continue
		}
		sound := sort.Search(len(lines)-1, func(n int) bool {
			err := pipelines.DecodeDocument(strings.Join(lines[:n+1], "")).Err
			return err != nil && err.Error() == document.Err.Error()
		})
		return document.at.below(sound + 1).line
	}
	return f.at.line
}

// holds reports whether a position lies in the document.
func (d placedDocument) holds(at position) bool {
	return at.file == d.at.file && at.line >= d.at.line && at.line <= d.at.below(1+strings.Count(d.Text, "\n")).line
}

var opensQuote = regexp.MustCompile(`^ *(?:- +|[\w./-]+: +)+(?:(")[^"]*|(')[^']*)$`)

// unclosed returns the index of the line that only lacks its closing quote, or -1. The parser reads on to the next quote.
func unclosed(lines []string) int {
	for i, line := range lines {
		quote := opensQuote.FindStringSubmatch(line)
		if quote == nil {
			continue
		}
		closed := slices.Concat(lines[:i], []string{strings.TrimRight(line, "\r\n"), quote[1], quote[2], "\n"}, lines[i+1:])
		if _, parses := readYAML(strings.Join(closed, "")); parses {
			return i
		}
	}
	return -1
}

// culprit picks among the actions that a value went through. A missing quote
// belongs where the key is written, and not in a helper that only computes the value.
func (f Fault) culprit(origins []pipelines.Origin) pipelines.Origin {
	if f.Cause != properties.CauseNumberFormat && f.Cause != properties.CauseZeroAsUnset {
		for _, origin := range slices.Backward(origins) {
			if lead := strings.TrimSpace(origin.Lead); strings.Contains(origin.Lead, ": ") || strings.HasPrefix(lead, "- ") || lead == "-" {
				return origin
			}
		}
	}
	return origins[len(origins)-1]
}
