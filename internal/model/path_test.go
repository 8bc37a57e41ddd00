package model_test

import (
	"reflect"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

func TestAPathSurvivesItsTextForm(t *testing.T) {
	for _, key := range []string{"plain", "a.b", "example.com/team", "", "*", "[0]", `"`, "a b", "é", "1", "\n"} {
		path := model.Path{}.Key(key).Index(2).Every().Key(key)
		if got, err := model.ParsePath(path.String()); err != nil || !reflect.DeepEqual(got, path) {
			t.Errorf("%s reads as %#v, %v", path, got, err)
		}
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	for _, text := range []string{"", ".", "a.", "a..b", "a[", "a[-1]", "a[x]", `a["b]`, "a[0]b"} {
		if path, err := model.ParsePath(text); err == nil {
			t.Errorf("%q reads as %#v", text, path)
		}
	}
}

func TestWithLeavesTheDocumentAlone(t *testing.T) {
	document := func(name string) any {
		return map[string]any{"hosts": []any{map[string]any{"name": name, "tls": true}}}
	}
	old, path := document("a"), model.Path{}.Key("hosts").Index(0).Key("name")
	if got := path.With(old, "b"); !reflect.DeepEqual(got, document("b")) || !reflect.DeepEqual(old, document("a")) {
		t.Errorf("got %v from %v", got, old)
	}
	if _, found := (model.Path{}).Key("hosts").Index(1).Get(old); found {
		t.Error("an item past the end is found")
	}
}

func TestAWildcardIsAPrefixOfEveryItem(t *testing.T) {
	item, every := model.Path{}.Key("a").Index(3).Key("b"), model.Path{}.Key("a").Every()
	if !item.HasPrefix(every) || item.HasPrefix(model.Path{}.Key("a").Index(2)) || every.HasPrefix(item) {
		t.Error("HasPrefix is wrong")
	}
}

func TestDefaultsLeaveOutPatternsAndNulls(t *testing.T) {
	got := model.Defaults([]model.Input{{Name: "a.b", Default: int64(0)}, {Name: "c[*]", Default: "x"}, {Name: "d"}, {Name: "e[0]", Default: "y"}})
	if want := map[string]any{"a": map[string]any{"b": int64(0)}, "e": []any{"y"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyServedVersionsAreAPIs(t *testing.T) {
	definition := map[string]any{"spec": map[string]any{
		"group": "example.com", "names": map[string]any{"kind": "Shop"},
		"versions": []any{map[string]any{"name": "v1", "served": true}, map[string]any{"name": "v2", "served": false}},
	}}
	if got := model.DefinedAPIs([]map[string]any{definition}); !reflect.DeepEqual(got, []string{"example.com/v1", "example.com/v1/Shop"}) {
		t.Errorf("got %v", got)
	}
	if got := model.GroupKind(map[string]any{"apiVersion": "example.com/v2", "kind": "Shop"}); got != model.DefinedKind(definition) {
		t.Errorf("got %s", got)
	}
}
