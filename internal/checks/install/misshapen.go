package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

var (
	// missingField matches a template's look at a field or an item that our content lacks. A field in
	// capitals is a field of the root, which the template has lost.
	missingField = regexp.MustCompile(`can't evaluate field [a-z]\w* in type (string|interface)|range can't iterate over`)
	wantsText    = regexp.MustCompile(`expected string; got (\[\]|map\[)`)
)

// isMisshapen reports whether a render error says that we gave an input another shape than the templates expect.
func isMisshapen(p *check.Pass, own pipelines.Values, message string) bool {
	content := p.Content(own)
	if wantsText.MatchString(message) {
		return lo.SomeBy(lo.Entries(content), func(e lo.Entry[string, any]) bool {
			input := p.Inputs.Input(e.Key)
			return !model.IsScalar(e.Value) && model.TypeOf(input.Default) != model.TypeOf(e.Value) && len(input.Examples) == 0
		})
	}
	// A default of false may stand for a list that is not set.
	return len(content) > 0 && missingField.MatchString(message) || len(own) > 0 && strings.HasSuffix(message, "iterate over true")
}

// isWholeDocument reports whether a word of ours stands where the template wants the text of a manifest.
func isWholeDocument(content pipelines.Values, r *judge.Rendering) bool {
	words := lo.Values(catalogue.Leaves(content))
	return slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool {
		return slices.ContainsFunc(pipelines.Split(f.Text), func(part pipelines.Part) bool { return slices.Contains(words, any(strings.TrimSpace(part.Text))) })
	})
}

// wrapsItems reports whether the template writes the key of our items itself, so that the list takes bare values.
func wrapsItems(content pipelines.Values, r *judge.Rendering) bool {
	for _, value := range content {
		items, _ := value.([]any)
		item, _ := lo.FirstOrEmpty(items).(map[string]any)
		for key, field := range item {
			if slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool { return strings.Contains(f.Text, fmt.Sprintf("%s: %[1]s: %v", key, field)) }) {
				return true
			}
		}
	}
	return false
}
