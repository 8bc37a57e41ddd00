package choose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	// answer matches the words that programs take as words, and YAML as booleans.
	answer     = regexp.MustCompile(`^([Oo]n|ON|[Oo]ff|OFF|[Yy]es|YES|[Nn]o|NO)$`)
	quotedWord = regexp.MustCompile("[`\"'](\\w+)[`\"']")
	// modeFields take Off, among other words.
	modeFields = fieldEnding("updatePolicy.updateMode containerPolicies.mode")
)

// chooseAnswer takes the inputs of text that are known to take such a word. Beside a
// default, a word of the description counts only where the default is written in the same way.
func chooseAnswer(e *evidence) choice {
	if e.text == "" && !e.unset() {
		return choice{}
	}
	quoted := lo.Map(quotedWord.FindAllStringSubmatch(e.Doc, -1), func(match []string, _ int) string { return match[1] })
	offered := []string{e.text}
	for _, list := range append(wordList.FindAllString(e.Doc, -1), strings.Join(quoted, "|")) {
		if words := listWord.FindAllString(list, -1); slices.Contains(words, e.text) || e.unset() && len(words) > 2 {
			offered = append(offered, words...)
		}
	}
	if e.fills(modeFields) {
		offered = append(offered, "Off")
	}
	if word, ok := lo.Find(offered, answer.MatchString); ok {
		return likely(properties.Words.WithCommon(word))
	}
	return choice{}
}
