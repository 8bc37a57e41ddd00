package choose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// evidence is what is known of one input, in the form that the rules ask for.
type evidence struct {
	pipelines.Input
	sinks []Sink
	// own holds the words of the input's last key, and parent those of the key
	// above it. all holds the words of every key.
	own, parent, all nameWords
	// item is true for an item of a list, or for every value of a map.
	item bool
	// indexed is true for an item of a list, and inItem for a field of an item.
	indexed, inItem bool
	// named is true if the author has written the name, and so given the input a purpose.
	named bool
	// key is the input's last key, as it is written.
	key string
	// sample is the default, or else the author's first example, in a comment or in the description.
	sample any
	// text is the sample, if that is a string.
	text string
}

// shownInDoc matches a value that a description shows. A plain word there is more likely prose.
var shownInDoc = regexp.MustCompile("(?i)\\b(?:defaults? to|default is|default|e\\.g\\.|example)[:,]? +[\"'`]?([^\\s\"'`<{\\[(]*[:=/][^\\s\"'`<{]+)")

func newEvidence(in pipelines.Input, sinks []Sink) *evidence {
	e := &evidence{Input: in, sinks: sinks, sample: model.WidenInt(in.Default), named: in.Origin.File != ""}
	path, _ := pipelines.ParsePath(in.Name)
	for _, step := range path {
		key, isKey := step.Key()
		_, e.indexed = step.Index()
		e.inItem, e.item = e.item && isKey, !isKey
		if isKey {
			e.key = key
			e.parent, e.own = e.own, splitWords(key)
			e.all = append(e.all, e.own...)
		}
	}
	// imageTagOverride is an image tag.
	if n := len(e.own); n > 1 && e.own.endsIn("override") {
		e.own = e.own[:n-1]
	}
	if (e.sample == nil || e.sample == "") && len(in.Examples) > 0 && isSample(in.Examples[0]) {
		e.sample = model.WidenInt(in.Examples[0])
	}
	if shown := shownInDoc.FindStringSubmatch(in.Doc); e.unset() && shown != nil {
		e.sample = strings.TrimRight(shown[1], ".,;)")
	}
	e.text, _ = e.sample.(string)
	return e
}

// sentence matches what follows the key in a comment such as "proxyUrl: The proxy to scrape through."
var sentence = regexp.MustCompile(`^\p{Lu}\S*( \S+){3,}$`)

// isSample reports whether an example shows a value, and does not describe one.
func isSample(example any) bool {
	text, _ := example.(string)
	return model.IsScalar(example) && !sentence.MatchString(text)
}

func (e *evidence) isCollection() bool {
	return model.TypeOf(e.Default)&model.Collections != 0 || e.Types != 0 && e.Types&^model.Collections == 0
}

// allows reports whether the input's types leave something of the domain. A
// string may also spell a number, as every variable of a shell does.
func (e *evidence) allows(d properties.Domain) bool {
	return slices.ContainsFunc(d.Harmless(), e.Types.Allows) || slices.ContainsFunc(d.Common(), e.Types.Allows) ||
		d == properties.Ports && e.Types&model.String != 0
}

// unset reports whether the input has no value to go by.
func (e *evidence) unset() bool { return e.sample == nil || e.sample == "" }

// fits reports whether the sample, if there is one, is legal in the domain.
func (e *evidence) fits(d properties.Domain) bool {
	return e.unset() || model.HasTemplateSyntax(e.sample) || d.Legal(e.sample)
}

// says reports whether the description has one of the phrases.
func (e *evidence) says(phrases ...string) bool {
	doc := strings.ToLower(e.Doc)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(doc, phrase) })
}

// fills reports whether the input is the whole of a field that matches. The
// field is spelled with a dot before each key, and without its indexes.
func (e *evidence) fills(field *regexp.Regexp) bool {
	return slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Whole && !s.Key && field.MatchString(s.keys()) })
}

func (s Sink) keys() string {
	var keys strings.Builder
	for _, step := range s.Field {
		if key, ok := step.Key(); ok {
			keys.WriteString("." + strings.ReplaceAll(key, ".", "_"))
		}
	}
	return keys.String()
}

func (s Sink) inAnnotations() bool {
	return strings.Contains(strings.ToLower(s.keys()), "annotations.")
}

// fieldEnding matches the fields that end in one of the space-separated patterns.
func fieldEnding(patterns string) *regexp.Regexp {
	alternatives := strings.Join(strings.Fields(strings.ReplaceAll(patterns, ".", `\.`)), "|")
	return regexp.MustCompile(`\.(` + strings.ReplaceAll(alternatives, "*", `[^.]*`) + `)$`)
}

// nameWords are the lower-case words of a key. Its methods take space-separated sets.
type nameWords []string

var (
	// acronymPlural keeps externalIPs from splitting into "i" and "ps".
	acronymPlural = regexp.MustCompile(`([A-Z]{2,})s([A-Z]|$)`)
	wordBoundary  = regexp.MustCompile(`([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])`)
	// runTogether matches a last word that no other word ends in, as in adminpassword.
	runTogether = regexp.MustCompile(`([a-z]{2})(password|secret|token|username|namespace|timeout)$`)
)

func splitWords(key string) nameWords {
	words, _ := wordsOf(key)
	return slices.Clone(words)
}

// wordsOf remembers, since every trace of an input asks for the words of each of its keys.
var wordsOf = memo.Func1(func(key string) (nameWords, error) {
	key = wordBoundary.ReplaceAllString(acronymPlural.ReplaceAllString(key, "${1}S$2"), "$1$3 $2$4")
	return strings.FieldsFunc(runTogether.ReplaceAllString(strings.ToLower(key), "$1 $2"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), nil
})

// has reports whether any word, in the singular or the plural, is in the set.
func (w nameWords) has(set string) bool {
	for want := range strings.FieldsSeq(set) {
		for _, word := range w {
			if ending, ok := strings.CutPrefix(word, want); ok && (ending == "" || ending == "s" || ending == "es") {
				return true
			}
		}
	}
	return false
}

func (w nameWords) endsIn(set string) bool   { return w[max(len(w)-1, 0):].has(set) }
func (w nameWords) startsIn(set string) bool { return w[:min(len(w), 1)].has(set) }
func (w nameWords) is(set string) bool       { return len(w) == 1 && w.has(set) }

// qualifier returns the words that say what the last one is about: "secret" for
// both secretName and secret.name.
func (e *evidence) qualifier() nameWords {
	if len(e.own) > 1 {
		return e.own[:len(e.own)-1]
	}
	return e.parent
}
