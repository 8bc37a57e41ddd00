package nesting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// emptyParents finds a key that stays empty, where the next line has the key that the inputs hold inside it.
// It takes both names, so the template may build the content in any way.
func emptyParents(r, base *judge.Rendering) (faults []judge.Fault) {
	for _, object := range r.ChangedFrom(base) {
		for _, name := range r.Request.Values.Names() {
			path, _ := pipelines.ParsePath(name)
			if len(path) < 2 {
				continue
			}
			outer, inner := path[:len(path)-1].LastKey(), path.LastKey()
			if outer == inner || !standsBelow(object.Document.Text, outer, inner) {
				continue
			}
			model.Walk(object.Content, func(field pipelines.Path, value any) {
				if value != nil || field.LastKey() != outer {
					return
				}
				landed := slices.Clone(field[:len(field)-1]).Key(inner)
				if content, _ := landed.Get(object.Content); content != nil {
					faults = append(faults, judge.Fault{
						Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
						Message: fmt.Sprintf("%s of the %s stays empty, and its %s lands beside it", field.Field(), object.Kind(), inner),
						Advice:  fmt.Sprintf("Indent %s further than %s.", inner, outer),
					}.In(r, object, landed))
				}
			})
		}
	}
	return faults
}

// standsBelow reports whether a text has one key right below another that has nothing on its line.
func standsBelow(text, upper, lower string) bool {
	for _, rest, found := strings.Cut(text, " "+upper+":"); found; _, rest, found = strings.Cut(rest, " "+upper+":") {
		if strings.HasPrefix(strings.TrimSpace(rest), lower+":") {
			return true
		}
	}
	return false
}
