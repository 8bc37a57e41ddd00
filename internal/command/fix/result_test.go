package fix

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDiffCountsTheLinesBetweenJoinedEdits(t *testing.T) {
	old := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	edited := slices.Clone(old)
	edited[3], edited[5], edited[19] = "D", "F", "T"
	r := Result{Files: []File{{Path: "a.yaml", Old: strings.Join(old, "\n"), New: strings.Join(edited, "\n")}}}
	got := regexp.MustCompile(`@@.*@@`).FindAllString(r.Diff(), -1)
	if want := []string{"@@ -1,9 +1,9 @@", "@@ -17,7 +17,7 @@"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
