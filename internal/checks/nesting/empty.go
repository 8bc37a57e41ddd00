package nesting

import (
	"fmt"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A keyPair is a key with nothing on its line, and the key that follows it in the same column.
type keyPair struct{ upper, lower string }

// emptyKeys finds the keys whose content has landed beside them, by the names alone. The lower key belongs inside
// the upper one if the inputs hold it there, or if it is a label: a label selector has one form in every kind.
func emptyKeys(r, base *judge.Rendering) (faults []judge.Fault) {
	nested := sync.OnceValue(func() map[keyPair]bool { return nestedIn(r.Request.Values) })
	for _, object := range r.ChangedFrom(base) {
		if judge.IsDefinition(object.Object) {
			continue
		}
		for _, pair := range pairsIn(object.Document.Text) {
			if nested()[pair] || pair.upper == "matchLabels" {
				faults = append(faults, pair.faults(r, object, nested()[pair])...)
			}
		}
	}
	return faults
}

// nestedIn returns the last two keys of each input.
func nestedIn(values pipelines.Values) map[keyPair]bool {
	nested := map[keyPair]bool{}
	for name := range values {
		if path, _ := pipelines.ParsePath(name); len(path) > 1 {
			nested[keyPair{path[:len(path)-1].LastKey(), path.LastKey()}] = true
		}
	}
	return nested
}

func (p keyPair) faults(r *judge.Rendering, object judge.Object, isNested bool) (faults []judge.Fault) {
	model.Walk(object.Content, func(field pipelines.Path, value any) {
		if value != nil || field.LastKey() != p.upper {
			return
		}
		parent := field[:len(field)-1]
		content, _ := parent.Key(p.lower).Get(object.Content)
		isLabel := model.TypeOf(content) == model.String && strings.HasSuffix(strings.ToLower(parent.LastKey()), "selector")
		if content != nil && (isNested || isLabel) {
			faults = append(faults, judge.Fault{
				Kind: properties.FieldPruned, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
				Message: fmt.Sprintf("%s of the %s stays empty, and its %s lands beside it", field.Field(), object.Kind(), p.lower),
				Advice:  fmt.Sprintf("Indent %s further than %s.", p.lower, p.upper),
			}.In(r, object, parent.Key(p.lower)))
		}
	})
	return faults
}

func pairsIn(text string) (pairs []keyPair) {
	upper, column := "", 0
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if bare == "" || bare[0] == '#' {
			continue
		}
		indent := strings.IndexByte(line, bare[0])
		if upper != "" && indent == column && bare[0] != '-' {
			lower, _, _ := strings.Cut(bare, ":")
			pairs = append(pairs, keyPair{upper, strings.Trim(lower, `"'`)})
		}
		key, isEmpty := strings.CutSuffix(bare, ":")
		upper, column = lo.Ternary(isEmpty, key, ""), indent
	}
	return lo.Uniq(pairs)
}
