package helm

import (
	"regexp"
	"slices"
	"strings"
)

// A snippet is a list or a mapping that was commented out.
type snippet struct {
	value any
	// hash is the column of its comment sign, and indent the spaces after that.
	hash, indent int
	// afterProse is set if its block has words before it, and announced if they say "example".
	afterProse, announced bool
	// wordy is set if it may be prose that happens to parse, such as a list of points.
	wordy bool
	// closed is set if the next setting's description starts below it, with the -- of helm-docs.
	closed bool
}

// A comment is one line, cut at its comment signs.
type comment struct {
	hash, signs, indent int
	text                string
}

// column is where the text starts, counted so that "# a" and "## a" agree.
func (c comment) column() int { return c.hash + c.indent }

var (
	yamlStart  = regexp.MustCompile(`^(-|"[^"]+":|'[^']+':|[\w./-]+:)(\s|$)`)
	proseStart = regexp.MustCompile(`^((?i:refs?\.?|references?|see|notes?|docs?|e\.?g\.?|i\.?e\.?|ex|examples?|warning|todo|deprecated|important|info|usage):|` +
		`Defaults?:|[A-Z][a-z]+: \S+ \S+ |--)`)
	sentence   = regexp.MustCompile(`^[A-Z][a-z]+( \S*[^:\s]){4}`)
	blockStart = regexp.MustCompile(`[|>][-+]?$`)
	announces  = regexp.MustCompile(`(?i)\b(examples?|e\.?g)\b`)
	points     = regexp.MustCompile("^(- [^\\s:]+ [^\\s#]|- `|[^\\s:]+: [^\\s\"'\\[{#|>]\\S* [^\\s#]\\S* [^\\s#])")
)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (c comment) startsYAML() bool {
	return yamlStart.MatchString(c.text) && !proseStart.MatchString(c.text)
}

// readBlock sorts adjacent comment lines into snippets and prose.
func readBlock(lines []string) (snippets []snippet, prose []string) {
	var comments []comment
	annotation := false
	for _, line := range lines {
		c := comment{hash: indentOf(line)}
		rest := strings.TrimLeft(line[c.hash:], "#")
		c.signs, c.indent, c.text = len(line)-c.hash-len(rest), indentOf(rest), strings.TrimSpace(rest)
		// Schema generators keep YAML of their own between two such lines.
		if c.text == "@schema" {
			annotation = !annotation
		}
		if !annotation && !strings.HasPrefix(c.text, "@schema") {
			comments = append(comments, c)
		}
	}
	for len(comments) > 0 {
		c := comments[0]
		value, n := readSnippet(comments)
		if n == 0 {
			if text := strings.TrimLeft(c.text, "- "); text != "" && !strings.HasPrefix(text, "@") || strings.HasPrefix(text, "@param") {
				prose = append(prose, text)
			}
			comments = comments[1:]
			continue
		}
		snippets = append(snippets, snippet{
			value: value, hash: c.hash, indent: c.indent, afterProse: len(prose) > 0,
			announced: len(prose) > 0 && announces.MatchString(prose[len(prose)-1]),
			wordy:     slices.ContainsFunc(comments[:n], func(line comment) bool { return line.column() == c.column() && points.MatchString(line.text) }),
		})
		comments = comments[n:]
		snippets[len(snippets)-1].closed = slices.ContainsFunc(comments, func(line comment) bool { return strings.HasPrefix(line.text, "-- ") })
	}
	return snippets, prose
}

// maxRetries bounds the search for the last line that still belongs to a snippet.
const maxRetries = 12

// readSnippet parses the YAML at the start of comments, and returns the count of its lines, or zero.
func readSnippet(comments []comment) (value any, n int) {
	first := comments[0]
	if !first.startsYAML() {
		return nil, 0
	}
	list := first.text[0] == '-'
	var lines []string
	inText := false
	for _, c := range comments {
		depth := c.column() - first.column()
		inText = inText || blockStart.MatchString(c.text)
		if c.text == "" || c.text[0] == '#' || depth > 0 && (c.signs != first.signs || !inText && sentence.MatchString(c.text)) {
			lines = append(lines, "")
			continue
		}
		if depth < 0 || c.signs != first.signs || depth == 0 && (!c.startsYAML() || list && c.text[0] != '-') {
			break
		}
		lines = append(lines, strings.Repeat(" ", depth)+c.text)
	}
	for n = len(lines); n > 0 && len(lines)-n < maxRetries; n-- {
		value = nil
		if unmarshalYAML(strings.Join(lines[:n], "\n")+"\n", &value) == nil {
			return asInput(value), n
		}
	}
	return nil, 0
}
