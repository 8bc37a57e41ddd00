package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxWidth is the widest that an edit may make a line.
	maxWidth = 120
	// smallGrowth is what a line of any width may gain: a function or two.
	smallGrowth = 24
)

// keepReadable rejects the edits that nobody would merge. Of several on one
// line the first goes, since quotes come last and mend the most.
func (f *fixer) keepReadable(_ context.Context, d draft) error {
	for _, name := range slices.Sorted(maps.Keys(d.texts)) {
		old := f.source(name).text
		for _, edit := range editsOf(name, old, d.texts[name]) {
			m := d.authors[place{name, edit.Line}][0]
			if reason := unreadable(old[edit.Start:edit.End], edit.New); reason != "" && slices.Contains(f.active(), m) {
				// This way might be right, so its flaw says more than that of an earlier one.
				m.failure = reason
				f.reject(m, reason)
			}
		}
	}
	return nil
}

func unreadable(old, edited string) string {
	gains := func(text string) int { return strings.Count(edited, text) - strings.Count(old, text) }
	switch {
	case len(edited) > maxWidth && len(edited)-len(old) > smallGrowth:
		return fmt.Sprintf("the edit makes the line wider than %d columns", maxWidth)
	case gains("ternary ") > 1, gains("(ternary ") > 0:
		return "the edit nests a condition inside another call"
	}
	return ""
}
