package search

import (
	"context"
	"maps"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A novelty is what a stage shows, and no earlier one. Only there can an input show in a new place.
type novelty struct {
	leaves map[judge.Leaf]bool
	// text holds the values and keys of the leaves in lower case, and numbers the runs of digits in that.
	text    string
	numbers map[string]bool
	// hasObject is true if an object is new.
	hasObject bool
	// swayedBy holds the filled inputs that may have a say in the leaves.
	swayedBy map[string]bool
}

var digits = regexp.MustCompile(`[0-9]+`)

// findNovelties compares each stage with those before it.
func (s *scenery) findNovelties(stages []*stage) {
	shown := map[judge.Leaf]bool{}
	type source struct{ file, kind string }
	count := func(r *judge.Rendering) map[source]int {
		return lo.CountValuesBy(r.Objects(), func(o judge.Object) source { return source{o.File, o.Kind()} })
	}
	most := count(s.Defaults)
	for _, st := range stages {
		n := novelty{leaves: lo.OmitBy(st.rendering.AddedLines(s.Defaults), func(leaf judge.Leaf, _ bool) bool { return shown[leaf] || s.Judge.IsDump(leaf) })}
		maps.Copy(shown, n.leaves)
		var text strings.Builder
		for leaf := range n.leaves {
			text.WriteString(leaf.Value + "\x00" + leaf.Place.Field[strings.LastIndexByte(leaf.Place.Field, '.')+1:] + "\x00")
		}
		n.text = strings.ToLower(text.String())
		n.numbers = lo.SliceToMap(digits.FindAllString(n.text, -1), func(number string) (string, bool) { return number, true })
		for from, objects := range count(st.rendering) {
			n.hasObject, most[from] = n.hasObject || objects > most[from], max(objects, most[from])
		}
		st.novelty = n
	}
}

func (n *novelty) holds(text string) bool {
	if strings.Trim(text, "0123456789") == "" {
		return n.numbers[text]
	}
	return strings.Contains(n.text, strings.ToLower(text))
}

// findSway learns which inputs reach each novelty. Many hold a 1 or a false that it holds by chance.
func (s *scenery) findSway(ctx context.Context, roles []role) error {
	if s.options.Exhaustive {
		return nil
	}
	suspects := map[*stage][]pipelines.Input{}
	for _, r := range roles {
		// A role is traced in its first part anyway.
		for _, p := range lo.Drop(r.parts, 1) {
			if !model.IsEmpty(p.value) && p.stage.holds(judge.Printed(p.value)) {
				suspects[p.stage] = append(suspects[p.stage], r.in(p))
			}
		}
	}
	return s.each(ctx, "", len(s.stages), func(ctx context.Context, i int) error {
		st := s.stages[i]
		swaying, err := s.Judge.Sway(ctx, st.rendering, st.leaves, suspects[st])
		st.swayedBy = lo.SliceToMap(swaying, func(input pipelines.Input) (string, bool) { return input.Name, true })
		return err
	})
}
