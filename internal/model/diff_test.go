package model

import (
	"slices"
	"testing"
)

func TestDifferences(t *testing.T) {
	old := map[string]any{"same": int64(1), "gone": nil, "list": []any{"a", "b"}, "map": map[string]any{"k": "1"}, "shape": []any{}}
	new := map[string]any{"same": 1.0, "list": []any{"c"}, "map": map[string]any{"k": int64(1)}, "shape": map[string]any{}}
	fields := func(found []Difference) (names []string) {
		for _, d := range found {
			names = append(names, d.Field.String())
		}
		return names
	}
	if got, want := fields(Differences(old, new)), []string{"gone", "list[0]", "list[1]", "map.k", "shape"}; !slices.Equal(got, want) {
		t.Errorf("item by item: got %q, want %q", got, want)
	}
	if got, want := fields(WholeListDifferences(old, new)), []string{"gone", "list", "map.k", "shape"}; !slices.Equal(got, want) {
		t.Errorf("whole lists: got %q, want %q", got, want)
	}
}
