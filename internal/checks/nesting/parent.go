package nesting

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// emptyParents finds a key that stays empty, where the next line has the key that the inputs hold inside it.
// It takes both names, so the template may build the content in any way.
func emptyParents(r, base *judge.Rendering) (faults []judge.Fault) {
	nested := map[keyPair]bool{}
	for name := range r.Request.Values {
		if path, _ := pipelines.ParsePath(name); len(path) > 1 {
			nested[keyPair{path[:len(path)-1].LastKey(), path.LastKey()}] = true
		}
	}
	for _, object := range r.ChangedFrom(base) {
		for _, pair := range emptyAbove(object.Document.Text) {
			if nested[pair] {
				faults = append(faults, pair.faults(r, object)...)
			}
		}
	}
	return faults
}

type keyPair struct{ upper, lower string }

func (p keyPair) faults(r *judge.Rendering, object judge.Object) (faults []judge.Fault) {
	model.Walk(object.Content, func(field pipelines.Path, value any) {
		if value != nil || field.LastKey() != p.upper {
			return
		}
		landed := field[:len(field)-1].Key(p.lower)
		if content, _ := landed.Get(object.Content); content != nil {
			faults = append(faults, judge.Fault{
				Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
				Message: fmt.Sprintf("%s of the %s stays empty, and its %s lands beside it", field.Field(), object.Kind(), p.lower),
				Advice:  fmt.Sprintf("Indent %s further than %s.", p.lower, p.upper),
			}.In(r, object, landed))
		}
	})
	return faults
}

// emptyAbove returns each key that has nothing on its line, with the key that follows it in the same column.
func emptyAbove(text string) (pairs []keyPair) {
	upper, column := "", 0
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if bare == "" {
			continue
		}
		indent := strings.IndexByte(line, bare[0])
		if upper != "" && indent == column && bare[0] != '-' {
			lower, _, _ := strings.Cut(bare, ":")
			pairs = append(pairs, keyPair{upper, lower})
		}
		key, isEmpty := strings.CutSuffix(bare, ":")
		upper, column = lo.Ternary(isEmpty, key, ""), indent
	}
	return lo.Uniq(pairs)
}
