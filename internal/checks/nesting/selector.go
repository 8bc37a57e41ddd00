package nesting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// emptySelectors finds the labels that stand beside their matchLabels. A label selector has one form in every kind.
func emptySelectors(r, base *judge.Rendering) (faults []judge.Fault) {
	for _, object := range r.ChangedFrom(base) {
		if !strings.Contains(object.Document.Text, "matchLabels:") || judge.IsDefinition(object.Object) {
			continue
		}
		model.Walk(object.Content, func(field pipelines.Path, value any) {
			if value != nil || field.LastKey() != "matchLabels" {
				return
			}
			parent := slices.Clone(field[:len(field)-1])
			node, _ := parent.Get(object.Content)
			siblings, _ := node.(map[string]any)
			labels := lo.Keys(lo.PickBy(siblings, func(_ string, value any) bool { return model.TypeOf(value) == model.String }))
			if len(labels) > 0 && strings.HasSuffix(strings.ToLower(parent.LastKey()), "selector") {
				faults = append(faults, judge.Fault{
					Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
					Message: fmt.Sprintf("%s of the %s stays empty, and its labels land beside it", field.Field(), object.Kind()),
					Advice:  "Indent the labels further than matchLabels.",
				}.In(r, object, parent.Key(slices.Min(labels))))
			}
		})
	}
	return faults
}
