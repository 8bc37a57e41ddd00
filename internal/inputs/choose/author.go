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

var (
	// awkward matches a text that YAML reads as something else, and standIn one that only stands for a value.
	awkward = regexp.MustCompile(`^(true|false|\d+(\.\d+)?)$|^[*#@\[{]|: | #`)
	standIn = regexp.MustCompile(`<[^>]*>|\.\.\.|\{\{|\$\{|\n`)
	// quotedInDoc matches a number or a boolean that a description gives as a value, and with no unit behind it.
	quotedInDoc = regexp.MustCompile("(?i)\\b(?:defaults? to|default is|default|e\\.g\\.|example)[:,]? +[\"'`]?(\\d+|true|false)[\"'`]?(?:\\)|\\.?$|\\. )")
)

// chooseShown takes an input of unknown purpose for which the author shows a value that needs quotes. People give that one.
// It has to fill a field for text, since anywhere else the author may count on YAML to read it.
func chooseShown(e *evidence) choice {
	if !e.fills(envValueFields) && !e.fills(dataFields) && !e.fills(argumentFields) {
		return choice{}
	}
	shown := slices.Clone(e.Examples)
	if match := quotedInDoc.FindStringSubmatch(e.Doc); match != nil {
		shown = append(shown, strings.ToLower(match[1]))
	}
	for _, value := range shown {
		if text, _ := value.(string); awkward.MatchString(text) && !standIn.MatchString(text) && isSample(text) && value != e.Default {
			return likely(properties.Words.WithCommon(text))
		}
	}
	return choice{}
}
