package checks

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEveryCheckAndKind(t *testing.T) {
	page, err := os.ReadFile("../../docs/kinds.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, c := range All {
		rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", c.Name, c.Doc))
	}
	for _, kind := range Kinds() {
		rows = append(rows, fmt.Sprintf("| `%s` | ", kind.Name))
	}
	for _, row := range rows {
		if !strings.Contains(string(page), "\n"+row) {
			t.Errorf("kinds.md lacks the row %q", row)
		}
	}
	if got := strings.Count(string(page), "\n| `") - len([]string{"high", "medium", "low"}); got != len(rows) {
		t.Errorf("kinds.md has %d rows for %d checks and kinds", got, len(rows))
	}
}
