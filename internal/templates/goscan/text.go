package goscan

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// A Place is where one byte of a string is written: a character, or an escape sequence.
type Place struct {
	File       *File
	Start, End int
	// Literal is the offset of the quote that opens the string literal.
	Literal int
}

// Line counts from 1.
func (p Place) Line() int { return 1 + strings.Count(p.File.Text[:p.Start], "\n") }

// Source returns the line of Go source.
func (p Place) Source() string {
	line, _, _ := strings.Cut(p.File.Text[strings.LastIndexByte(p.File.Text[:p.Start], '\n')+1:], "\n")
	return strings.TrimSuffix(line, "\r")
}

// A Text is the value of a string expression, with a place for each byte.
type Text struct {
	Value  string
	Places []Place
}

// maxLiterals ends a concatenation that refers to itself, or doubles again and again.
const maxLiterals = 500

// text folds a string expression that has one possible value.
func (t term) text() (Text, bool) { return t.fold(new(maxLiterals)) }

func (t term) fold(budget *int) (Text, bool) {
	sources := t.sources()
	if *budget--; len(sources) != 1 || *budget < 0 {
		return Text{}, false
	}
	switch t = sources[0]; e := t.expr.(type) {
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			return t.file.literal(t.file.offset(e.Pos())), true
		}
	case *ast.BinaryExpr:
		if e.Op != token.ADD {
			break
		}
		if left, ok := t.term(e.X).fold(budget); ok {
			right, ok := t.term(e.Y).fold(budget)
			if ok && len(left.Value)+len(right.Value) <= userfile.MaxInput>>4 {
				return Text{left.Value + right.Value, slices.Concat(left.Places, right.Places)}, true
			}
		}
	case *ast.CallExpr:
		importPath, name := t.term(e.Fun).qualified()
		if edit := edits[importPath[strings.LastIndexByte(importPath, '/')+1:]+"."+name]; edit != nil && len(e.Args) == 1 {
			text, ok := t.term(e.Args[0]).fold(budget)
			return edit(text), ok
		}
	}
	return Text{}, false
}

// edits are the functions that people tidy an indented literal with.
var edits = map[string]func(Text) Text{
	"strings.TrimSpace": Text.trimmed,
	"dedent.Dedent":     Text.dedented,
	"heredoc.Doc":       Text.dedented,
}

func (t Text) trimmed() Text {
	value := strings.TrimSpace(t.Value)
	start := strings.Index(t.Value, value)
	return Text{value, t.Places[start : start+len(value)]}
}

func (t Text) dedented() Text {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	margin := len(t.Value)
	for line := range strings.Lines(t.Value) {
		if strings.TrimSpace(line) != "" {
			margin = min(margin, indent(line))
		}
	}
	var value strings.Builder
	var places []Place
	start := 0
	for line := range strings.Lines(t.Value) {
		cut := margin
		if strings.TrimSpace(line) == "" {
			cut = indent(line)
		}
		value.WriteString(line[cut:])
		places = append(places, t.Places[start+cut:start+len(line)]...)
		start += len(line)
	}
	return Text{value.String(), places}
}

// literal reads the string literal at an offset, which the parser has found well-formed.
func (f *File) literal(open int) Text {
	var value []byte
	var places []Place
	quote := f.Text[open]
	for at := open + 1; f.Text[at] != quote; {
		end := at + 1
		switch c := f.Text[at]; {
		case c == '\r' && quote == '`':
		case c == '\\' && quote == '"':
			char, multibyte, rest, _ := strconv.UnquoteChar(f.Text[at:], quote)
			if end = len(f.Text) - len(rest); multibyte {
				value = utf8.AppendRune(value, char)
			} else {
				value = append(value, byte(char))
			}
		default:
			value = append(value, c)
		}
		for len(places) < len(value) {
			places = append(places, Place{File: f, Start: at, End: end, Literal: open})
		}
		at = end
	}
	return Text{string(value), places}
}

// constant returns the value of a term that has just one, as a decoded value, or nil.
func (t term) constant() any {
	sources := t.sources()
	if len(sources) != 1 {
		return nil
	}
	switch e := sources[0].expr.(type) {
	case *ast.Ident:
		if e.Name == "true" || e.Name == "false" {
			return e.Name == "true"
		}
	case *ast.BasicLit:
		if whole, err := strconv.ParseInt(e.Value, 0, 64); err == nil {
			return whole
		}
		if fraction, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return fraction
		}
	}
	if text, ok := sources[0].text(); ok {
		return text.Value
	}
	return nil
}
