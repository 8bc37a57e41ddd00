package model

import (
	"reflect"
	"testing"
)

func TestCompactJoinsOnlyWhatIsEqual(t *testing.T) {
	document := func() map[string]any {
		return map[string]any{
			"a":     map[string]any{"items": []any{int64(1), "x"}},
			"b":     map[string]any{"items": []any{int64(1), "x"}},
			"typed": map[string]any{"items": []any{1.0, "x"}},
			"order": map[string]any{"items": []any{"x", int64(1)}},
			"empty": []any{map[string]any{}, []any{}, nil},
		}
	}
	got := Compact(document()).(map[string]any)
	if !reflect.DeepEqual(got, document()) {
		t.Errorf("the content has changed: %v", got)
	}
	if !isShared(got["a"], got["b"]) {
		t.Error("two equal maps are still two")
	}
}
