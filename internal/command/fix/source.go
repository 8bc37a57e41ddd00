package fix

import (
	"errors"
	"go/scanner"
	gotoken "go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const byteOrderMark = "\ufeff"

// A source is one of the target's files as it is on disk.
type source struct {
	text string
	// closed says why the file must not be edited, if it must not.
	closed error
}

var generatedMark = regexp.MustCompile(`(?im)^\W*(code generated\b|(this file (is|was|has been) )?(auto-? ?|automatically )generated\b|` +
	`this file (is|was|has been) generated\b|@generated\b|.*\bgenerated\b.*\bdo not (edit|modify)\b|do not (edit|modify)\b.*\bgenerated\b)`)

// headLines is how far down a file may say that it is generated.
const headLines = 30

func readSource(t Target, name string) source {
	folders := strings.Split(name, "/")
	switch {
	case folders[0] != "" && folders[0] == t.Reader().Dependencies, slices.Contains(folders, "vendor"):
		return source{closed: errors.New("the file belongs to a dependency")}
	case !filepath.IsLocal(name):
		return source{closed: errors.New("the file lies outside the target")}
	}
	data, err := userfile.Read(filepath.Join(t.Dir(), name))
	if err != nil {
		return source{closed: err}
	}
	text := string(data)
	root, rootErr := filepath.EvalSymlinks(t.Dir())
	path, pathErr := filepath.EvalSymlinks(filepath.Join(t.Dir(), name))
	lines := strings.SplitN(text, "\n", headLines+1)
	switch {
	case rootErr != nil || pathErr != nil:
		err = errors.Join(rootErr, pathErr)
	case path != filepath.Join(root, name):
		err = errors.New("the file is reached through a link, so others may use it too")
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		err = errors.New("the file is in UTF-16")
	case generatedMark.MatchString(strings.Join(lines[:min(len(lines), headLines)], "\n")):
		err = errors.New("the file is generated")
	}
	return source{text, err}
}

// A place is a line of a file. No edit adds or removes a line, so a place means
// the same before and after.
type place struct {
	file string
	line int
}

func placeOf(site properties.Site) place { return place{site.File, site.Line} }

func (p place) in(text string) span {
	at := 0
	for n := 1; n < p.line && strings.Contains(text[at:], "\n"); n++ {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	return lineAround(text, at)
}

// goDialects returns the dialect of each line of Go source that holds a template.
func goDialects(dir string) (map[place]dialect, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	scanned, err := goscan.Dir(dir)
	if err != nil {
		return nil, err
	}
	dialects := map[place]dialect{}
	for _, template := range scanned.Templates {
		d := builtins
		switch {
		// Quotes that are written by hand are right under any engine.
		case template.HTML, !template.Seen:
			d = html
		case template.Sprig:
			d = sprig
		}
		for i, at := range template.Text.Places {
			if i > 0 && template.Text.Value[i-1] != '\n' && template.Text.Places[i-1].Literal == at.Literal {
				continue
			}
			if file, err := filepath.Rel(dir, at.File.Path); err == nil {
				where := place{filepath.ToSlash(file), at.Line()}
				dialects[where] = max(dialects[where], d)
			}
		}
	}
	return dialects, nil
}

// ordinalOf returns how many actions come before a site's own on its line of
// text, or -1 if the site names no action.
func ordinalOf(site properties.Site, text string, d dialect) int {
	line := placeOf(site).in(text)
	for _, origin := range slices.Backward(site.Origins) {
		if origin.File != site.File || origin.Line != site.Line || origin.End == 0 {
			continue
		}
		// Most pipelines count from behind a byte-order mark.
		for _, start := range []int{origin.Start, origin.Start + len(byteOrderMark)} {
			if line.holds(start) && strings.HasPrefix(text[start:], d.opener()) {
				return strings.Count(text[line.start:start], d.opener())
			}
		}
	}
	return -1
}

// A template is the part of a file that an engine parses.
type template struct {
	span
	text string
	// encode returns what the file holds for a text, or false if it cannot hold it.
	encode func(string) (string, bool)
}

// templateAt returns the template around an offset of a file, and the offset in its text.
func templateAt(name, text string, at int) (t template, offset int, ok bool) {
	if filepath.Ext(name) != ".go" {
		t.text = strings.TrimPrefix(text, byteOrderMark)
		t.span = span{len(text) - len(t.text), len(text)}
		t.encode = func(text string) (string, bool) { return text, true }
		return t, at - t.start, t.holds(at)
	}
	literal, ok := literalAt(text, at)
	if !ok {
		return t, 0, false
	}
	if text[literal.start] == '`' {
		t.span = span{literal.start + 1, literal.end - 1}
		t.text, t.encode = t.of(text), func(text string) (string, bool) { return text, !strings.Contains(text, "`") }
		return t, at - t.start, t.holds(at)
	}
	value, valueErr := strconv.Unquote(literal.of(text))
	before, beforeErr := strconv.Unquote(text[literal.start:at] + `"`)
	t = template{literal, value, func(text string) (string, bool) { return strconv.Quote(text), true }}
	// Writing the literal again must not change how the rest of it is spelled.
	return t, len(before), valueErr == nil && beforeErr == nil && len(before) < len(value) && strconv.Quote(value) == literal.of(text)
}

func literalAt(text string, at int) (span, bool) {
	var s scanner.Scanner
	file := gotoken.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, []byte(text), nil, 0)
	for {
		position, kind, literal := s.Scan()
		start := file.Offset(position)
		if kind == gotoken.EOF || start > at {
			return span{}, false
		}
		if kind != gotoken.STRING {
			continue
		}
		found := span{start, start + len(literal)}
		if literal[0] == '`' {
			// The scanner drops carriage returns from a raw string.
			found.end = start + strings.IndexByte(text[start+1:], '`') + 2
		}
		if found.holds(at) {
			return found, true
		}
	}
}
