package instrument

import (
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Locate returns the source of a line of the text, counted from 1: the action in
// the template itself first, then those in the templates that it called. It
// follows the actions that printed part, or any if part is empty. It returns nil
// unless the run was traced.
func (p Printed) Locate(line int, part string) []model.Origin {
	from, to, ok := lineBounds(p.Text, line)
	if !ok {
		return nil
	}
	best, bestRank := -1, 0
	for i, s := range p.spans {
		// Of equals the last action wins, since a value follows its key.
		rank := p.rank(s, from, to, part)
		if rank > bestRank || rank == bestRank && rank > 0 && s.probe.kind != textProbe {
			best, bestRank = i, rank
		}
	}
	if best < 0 {
		return nil
	}
	s := p.spans[best]
	from, to = max(from, s.start), min(to, s.end)
	source := s.probe.source
	if s.probe.kind == textProbe {
		return []model.Origin{source.origin(source.line(s.probe.pos) + strings.Count(p.Text[s.start:from], "\n"))}
	}
	start := source.actionStart(s.probe.pos)
	origin := source.origin(source.line(start))
	origin.Start, origin.End = start, source.actionEnd(s.probe.pos)
	origin.Lead = p.Text[strings.LastIndexByte(p.Text[:s.start], '\n')+1 : s.start]
	calls := s.calls
	if len(calls) == 0 {
		calls = p.assigned(best, source.Text[origin.Start:origin.End])
	}
	return append([]model.Origin{origin}, descend(calls, p.Text[s.start:from], p.Text[from:to], part)...)
}

// rank says how well a span explains the line between from and to. Zero is not at all.
func (p Printed) rank(s span, from, to int, part string) int {
	if s.probe.kind == assignProbe || s.start > to || s.end < from || s.end == from && s.start < s.end {
		return 0
	}
	start, end := max(from, s.start), min(to, s.end)
	onLine := p.Text[start:end]
	blank := strings.TrimSpace(onLine) == ""
	holds := part != "" && strings.Contains(onLine, part)
	action := s.probe.kind != textProbe
	switch {
	case action && holds && strings.Trim(onLine, ` "'`) == part:
		return 9
	case action && holds:
		return 8
	case action && part != "" && !blank && strings.Contains(p.Text[s.start:s.end], part):
		return 7
	case holds:
		return 6
	case action && !blank:
		return 5
	case action && s.start == s.end:
		return 4
	case !blank:
		return 3
	case action:
		return 2
	}
	return 1
}

// assigned returns the calls that last gave a variable of the action its value.
func (p Printed) assigned(before int, action string) []Printed {
	words := strings.FieldsFunc(action, func(r rune) bool { return strings.ContainsRune(" \t\r\n(){}|.", r) })
	for _, s := range slices.Backward(p.spans[:before]) {
		if s.probe.variable != "" && slices.Contains(words, s.probe.variable) {
			return s.calls
		}
	}
	return nil
}

// descend finds a line that an action printed, after above, in the output of
// the templates that it called. Functions such as nindent and quote may lie between.
func descend(calls []Printed, above, line, part string) []model.Origin {
	line = strings.TrimSpace(line)
	if line == "" {
		return nil
	}
	same := func(text string) bool { return text == line }
	near := func(text string) bool { return text != "" && strings.Contains(line, text) }
	if part != "" && strings.Contains(line, part) {
		near = func(text string) bool { return strings.Contains(text, part) }
	}
	for _, matches := range []func(string) bool{same, near} {
		skip := 0
		for text := range strings.Lines(above) {
			if matches(strings.TrimSpace(text)) {
				skip++
			}
		}
		if call, n := nthMatch(calls, skip, matches); n > 0 {
			return call.Locate(n, part)
		}
	}
	return nil
}

// nthMatch returns the matching line that follows skip others, or else the last.
func nthMatch(calls []Printed, skip int, matches func(string) bool) (found Printed, line int) {
	for _, call := range calls {
		for i, text := range strings.Split(call.Text, "\n") {
			if matches(strings.TrimSpace(text)) {
				found, line = call, i+1
				if skip--; skip < 0 {
					return found, line
				}
			}
		}
	}
	return found, line
}

func (s *Source) origin(line int) model.Origin {
	from, to, _ := lineBounds(s.Text, line)
	return model.Origin{File: s.File, Line: line, Text: strings.TrimSuffix(s.Text[from:to], "\r")}
}

// lineBounds returns the offsets of a line, without its line feed.
func lineBounds(text string, line int) (from, to int, ok bool) {
	for n := 1; n < line; n++ {
		i := strings.IndexByte(text[from:], '\n')
		if i < 0 {
			return 0, 0, false
		}
		from += i + 1
	}
	first, _, _ := strings.Cut(text[from:], "\n")
	return from, from + len(first), line > 0
}
