package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// An uncheckedGroup is all that went unchecked for one reason.
type uncheckedGroup struct {
	why   string
	whats []string
}

// unchecked puts the commonest reason first. What a target's error tells is not among them.
func unchecked(r *Report) []uncheckedGroup {
	all := lo.Uniq(lo.FlatMap(r.Targets, func(t Target, _ int) []model.Unchecked { return lo.Ternary(t.Error == "", t.Unchecked, nil) }))
	groups := lo.Map(lo.PartitionBy(all, func(u model.Unchecked) string { return u.Why }), func(same []model.Unchecked, _ int) uncheckedGroup {
		return uncheckedGroup{same[0].Why, lo.Map(same, func(u model.Unchecked, _ int) string { return u.What })}
	})
	slices.SortStableFunc(groups, func(a, b uncheckedGroup) int { return len(b.whats) - len(a.whats) })
	return groups
}

// remarks returns all that went unchecked in a target, as lines.
func (t *Target) remarks() []string {
	return append(lo.Map(t.Unchecked, func(u model.Unchecked, _ int) string { return "Not checked: " + u.What + ": " + u.Why }), t.Notes...)
}

func countUnchecked(r *Report) int {
	return lo.SumBy(unchecked(r), func(g uncheckedGroup) int { return len(g.whats) })
}

func (p *printer) unchecked(r *Report) {
	const named = 3
	var rows [][]string
	for _, g := range unchecked(r) {
		whats := strings.Join(g.whats, ", ")
		if len(g.whats) > named && !p.Verbose {
			whats = fmt.Sprintf("%s and %d more", strings.Join(g.whats[:named], ", "), len(g.whats)-named)
		}
		rows = append(rows, []string{whats + ": " + g.why})
	}
	if len(rows) > 0 {
		p.line("Not checked: %s.", Count(countUnchecked(r), "item"))
		p.table("    ", rows)
	}
}
