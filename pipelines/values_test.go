package pipelines_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestValuesApplyFromTheOutsideIn(t *testing.T) {
	defaults := map[string]any{"hosts": []any{"old"}, "image": map[string]any{"name": "app", "tag": "1"}}
	values := pipelines.Values{"hosts[1].name": "b", "hosts": []any{"a"}, "gone": true}
	got, err := values.With("image.tag", "2").Without("gone").Over(defaults)
	want := map[string]any{"hosts": []any{"a", map[string]any{"name": "b"}}, "image": map[string]any{"name": "app", "tag": "2"}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	inputs := []pipelines.Input{{Name: "hosts[0]", Default: "old"}, {Name: "image.name", Default: "app"}, {Name: "image.tag", Default: "1"}}
	if diff := cmp.Diff(inputs, pipelines.InputsOf(defaults)); diff != "" || len(values) != 3 || values["gone"] != true {
		t.Errorf("the defaults or the values changed: %v %s", values, diff)
	}
	if _, err := (pipelines.Values{"[0]": "a"}).Over(defaults); !errors.Is(err, pipelines.ErrRefused) {
		t.Errorf("an index at the top gives %v", err)
	}
}

func TestOutputBecomesObjects(t *testing.T) {
	object := func(name string) string { return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}}" }
	list := func(items ...string) string {
		return "{apiVersion: v1, kind: List, items: [" + strings.Join(items, ",") + "]}"
	}
	for text, want := range map[string]string{
		"---\n# nothing\n---\n" + object("a") + "\n--- # b\n" + object("b") + "\n---": "a b",
		list(object("a"), list(object("b"))) + "\r\n---\r\n" + object("c"):            "a b c",
		list():                           "",
		list(object("a"), "{kind: Pod}"): "unstructured: f.yaml: items[1].apiVersion: the object has no apiVersion",
		"text":                           "unstructured: f.yaml: the document is not a mapping",
		"a:\n\tb: c":                     "yaml: f.yaml: yaml: line 2: found character that cannot start any token",
	} {
		objects, err := pipelines.Decode(&pipelines.Output{Files: []pipelines.File{{Name: "f.yaml", Text: text}}})
		var got []string
		for _, o := range objects {
			got = append(got, o.Name())
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestDocumentKnowsLinesAndDoubledKeys(t *testing.T) {
	document := pipelines.DecodeDocument("apiVersion: v1\nkind: Secret\ndata:\n  a: 1\n  a: 0x1f\n")
	field := pipelines.Path{}.Key("data").Key("a")
	if len(document.Duplicates) != 1 || document.Duplicates[0].Field.String() != "data.a" || document.Duplicates[0].Line != 5 {
		t.Errorf("duplicates: %+v", document.Duplicates)
	}
	object := document.Objects("")[0]
	value, _ := field.Get(object.Content)
	if spelling, _ := object.Spelling(field); value != int64(31) || spelling.Line != 5 || spelling.Text != "0x1f" {
		t.Errorf("%#v is spelled %+v", value, spelling)
	}
}
