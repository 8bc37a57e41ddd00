package placement

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
)

// row returns a rule's cells in the manual: its holders, its target, and the field that it reads.
func (r rule) row() (from, to, field string) {
	from = cmp.Or(map[string]string{pods: "any pod's spec", everyKind: "any object"}[r.holders], strings.Join(strings.Fields(r.holders), ", "))
	to = r.kind
	switch {
	case r.own:
		return from, "a port of that container", r.at + "." + r.port
	case r.kindAt != "":
		to = strings.TrimPrefix(r.kind+", or the `kind` that it gives", ", or ")
	case r.selector != "":
		to += " by label"
	}
	to += lo.Ternary(r.port != "", ", and its port", "") + lo.Ternary(r.key != "", ", and its key", "")
	return from, to, strings.TrimPrefix(r.at+"."+cmp.Or(r.name, r.qualified, r.selector), ".")
}

func TestTheManualListsEveryRule(t *testing.T) {
	var table strings.Builder
	table.WriteString("| From | To | Fields |\n|---|---|---|\n")
	for _, group := range lo.PartitionBy(rules, func(r rule) string { from, to, _ := r.row(); return from + to }) {
		from, to, _ := group[0].row()
		fields := lo.Map(group, func(r rule, _ int) string { _, _, field := r.row(); return "`" + field + "`" })
		fmt.Fprintf(&table, "| %s | %s | %s |\n", from, to, strings.Join(fields, ", "))
	}
	manual, err := os.ReadFile("../../../docs/references.md")
	if err != nil || !strings.Contains(string(manual), "\n\n"+table.String()+"\n") {
		t.Errorf("docs/references.md (%v) must have this table:\n%s", err, &table)
	}
}
