package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// runOns finds the items that are indented too far. YAML reads such a line as more text of the item above.
func runOns(r, base *Rendering) (faults []Fault) {
	for _, object := range r.ChangedFrom(base) {
		for _, pair := range object.stepped() {
			model.Walk(object.Content, func(field pipelines.Path, value any) {
				if text, _ := value.(string); strings.HasPrefix(text, pair.above+" - "+pair.below) {
					faults = append(faults, Fault{
						Kind: properties.ValueChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout,
						Want: pair.above, Got: text, Evidence: evidence.Set{evidence.Silent},
						Message: fmt.Sprintf("the item %s is indented too far, and runs into the one above", shown(pair.below)),
					}.In(r, object, slices.Clone(field)))
				}
			})
		}
	}
	return faults
}

type itemPair struct{ above, below string }

// steppedItems returns the text of each scalar item, and of one that stands further right on the next line.
func steppedItems(text string) (pairs []itemPair) {
	above, depth := "", 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		item, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		indent := strings.IndexByte(line, '-')
		if isItem && above != "" && indent > depth {
			pairs = append(pairs, itemPair{above, item})
		}
		if above, depth = "", indent; isItem && !strings.HasSuffix(item, ":") {
			above = item
		}
	}
	return pairs
}
