package choose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	// wordList matches "debug, info or error", and "disk|bucket".
	wordList = regexp.MustCompile("(?:[`\"']?[\\w.-]+[`\"']?(?: *[,|] *(?:or +)?| +or +))+[`\"']?[\\w.-]+")
	listWord = regexp.MustCompile(`[\w.-]+`)
	// hexadecimal matches the sample of an id with both letters and digits, and a description of one.
	hexadecimal = regexp.MustCompile(`(?i)^(0x[0-9a-f]+|[0-9a-f]*(\d[a-f]|[a-f]\d)[0-9a-f]*) |\bhex(adecimal)?\b`)
	uuid        = regexp.MustCompile(`(?i)\b[0-9a-fx]{8}(-[0-9a-fx]{4}){3}-[0-9a-fx]{12}\b|\b[ug]uid\b`)
)

// chooseByAuthor takes the inputs whose author has said what they hold: one of a few
// words, a UUID or a hexadecimal id. Nobody gives those anything that YAML could mistake.
func chooseByAuthor(e *evidence) choice {
	listsDefault := func(list string) bool {
		words := listWord.FindAllString(list, -1)
		return slices.Contains(words, e.text) && (len(words) > 2 || strings.Contains(list, "|"))
	}
	switch {
	case e.text != "" && !e.own.endsIn(passwordWords) && slices.ContainsFunc(wordList.FindAllString(e.Doc, -1), listsDefault),
		e.isIdentifier() && (uuid.MatchString(e.text+" "+e.Doc) || hexadecimal.MatchString(e.text+" "+e.Doc) || slices.Concat(e.all, splitWords(e.Doc)).has("azure microsoft entra")):
		return guess(properties.Words)
	}
	return choice{}
}
