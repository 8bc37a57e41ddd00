package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// A span is a stretch of text that gives a secret away.
type span struct {
	start, end int
	secret     *secret
}

// deepest bounds the encodings within each other. A registry's password lies under two.
const deepest = 2

// find returns the spans of a text in order, with none overlapping.
func (g *Guard) find(text string, depth int) []span {
	if g == nil || len(text) < shortestText {
		return nil
	}
	lowered := lower(text)
	spans := slices.Concat(g.wholes(lowered), g.pieces(lowered))
	if depth < deepest {
		spans = append(spans, g.encoded(text, depth)...)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	var joined []span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// wholes finds whole secrets. A short one counts only as a word of its own.
func (g *Guard) wholes(text string) (spans []span) {
	for i := range g.secrets {
		for _, spelling := range g.secrets[i].spellings {
			for from := 0; ; {
				offset := strings.Index(text[from:], spelling)
				if offset < 0 {
					break
				}
				start := from + offset
				if from = start + len(spelling); len(spelling) >= shortestPart || !inWord(text, start-1) && !inWord(text, from) {
					spans = append(spans, span{start, from, &g.secrets[i]})
				}
			}
		}
	}
	return spans
}

// pieces finds parts of secrets, and takes the rest of their word along. Of a value
// that only may be a secret, the punctuation between common words is none.
func (g *Guard) pieces(text string) (spans []span) {
	for start := 0; start+shortestPart <= len(text); start++ {
		piece := text[start : start+shortestPart]
		found := g.parts.Lookup([]byte(piece), 1)
		if len(found) == 0 || strings.Contains(g.public, piece) {
			continue
		}
		s := span{start, start + shortestPart, g.at(found[0])}
		if !s.secret.telling && !oneWord.MatchString(piece) {
			continue
		}
		for inWord(text, s.start) && inWord(text, s.start-1) {
			s.start--
		}
		for inWord(text, s.end-1) && inWord(text, s.end) {
			s.end++
		}
		spans, start = append(spans, s), max(start, s.end-shortestPart)
	}
	return spans
}

var (
	oneWord    = regexp.MustCompile(`^[a-z0-9]+$`)
	encodedRun = regexp.MustCompile(`[A-Za-z0-9+/]{4,}={0,6}`)
)

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && ('a' <= text[i] && text[i] <= 'z' || '0' <= text[i] && text[i] <= '9')
}

// An encoding turns each unit of so many characters into whole bytes.
var encodings = []struct {
	unit   int
	decode func(string) ([]byte, error)
}{
	{4, base64.RawStdEncoding.DecodeString},
	{8, base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString},
	{2, hex.DecodeString},
}

// encoded finds the runs that decode to a secret. A run may start or end in the middle of a unit.
func (g *Guard) encoded(text string, depth int) (spans []span) {
	for _, run := range encodedRun.FindAllStringIndex(text, -1) {
		if s := g.decoded(strings.TrimRight(text[run[0]:run[1]], "="), depth); s != nil {
			spans = append(spans, span{run[0], run[1], s})
		}
	}
	return spans
}

func (g *Guard) decoded(run string, depth int) *secret {
	for _, encoding := range encodings {
		for skip := range min(encoding.unit, len(run)) {
			// A decoder returns what it had read before an error.
			data, _ := encoding.decode(run[skip:])
			if !readable.Match(data) {
				continue
			}
			if inside := g.find(string(data), depth+1); len(inside) > 0 {
				return inside[0].secret
			}
		}
	}
	return nil
}

// readable spares the search of what a plain word decodes to.
var readable = regexp.MustCompile(`^[ -~]{3,}$|[ -~]{6}`)
