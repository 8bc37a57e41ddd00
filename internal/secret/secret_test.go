package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

func guardOf(name string, value any) *Guard {
	return New([]model.Given{{Input: name, Value: value, Place: "f:1"}}, "type: ClusterIP # postgres, for production")
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEverySpellingIsHidden(t *testing.T) {
	const value = `Wombat77 "it's" & more`
	g := guardOf("note", value)
	for _, spelling := range []string{
		value, strings.ToUpper(value), `Wombat77 \"it's\" & more`, `Wombat77 "it''s" & more`, url.QueryEscape(value), "Wombat77",
		b64(value), b64("a" + value), b64("ab" + value), b64(value)[:14], b64(`{"auth":"` + b64("user:"+value) + `"}`),
		hex.EncodeToString([]byte(value)), base32.StdEncoding.EncodeToString([]byte(value)),
	} {
		if got := g.Text("got: " + spelling + "."); got != "got: <hidden f:1>." {
			t.Errorf("%s: %s", spelling, got)
		}
	}
}

func TestWhatIsASecret(t *testing.T) {
	for _, test := range []struct {
		name       string
		value      any
		text, want string
	}{
		{"service.type", "ClusterIP", "type: ClusterIP", "type: ClusterIP"},
		{"db.user", "postgres", "postgres://", "postgres://"},
		{"db.password", "postgres", "app:postgres@db", "app:<hidden f:1>@db"},
		{"inject-token", "true", "until it is true", "until it is true"},
		{"db.existingSecret", "postgres", "postgres", "postgres"},
		{"user", "ann", "ann has an annotation", "<hidden f:1> has an annotation"},
		{"host", "production.wombat.example", "for production", "for production"},
		{"replicas", int64(3), "3 of 33", "3 of 33"},
		{"port", int64(30080), "30080", "30080"},
		{"pin", int64(4711), "4711", "<hidden f:1>"},
		{"account", int64(482913771), "4.82913771e+08", "<hidden f:1>"},
		{"enabled", true, "true", "true"},
		{"config", "a: wombat\nb: quoll", "  b: quoll", "  <hidden f:1>"},
		{"password", "ab cd ef #gh", `"ab cd ef"`, `"<hidden f:1>"`},
	} {
		if got := guardOf(test.name, test.value).Text(test.text); got != test.want {
			t.Errorf("%s = %v: got %q, want %q", test.name, test.value, got, test.want)
		}
	}
}

func TestValuesAndErrors(t *testing.T) {
	g := guardOf("id", int64(482913))
	got := g.Value(map[string]any{"a": []any{int64(482913), int64(1), true}, "id-482913": nil})
	if diff := cmp.Diff(map[string]any{"a": []any{"<hidden f:1>", int64(1), true}, "id-<hidden f:1>": nil}, got); diff != "" {
		t.Error(diff)
	}
	if err := g.Error(&fs.PathError{Op: "open", Path: "482913", Err: fs.ErrNotExist}); strings.Contains(err.Error(), "482913") || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestYAMLErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"a: *Wombat": "needs quotes", "a: {{Wombat}}": "needs quotes", "a: !!int Wombat": "needs quotes", "Wombat": "needs quotes",
		"a: b\nc: Wombat: d": "line 2", "a: b\nc: @Wombat": "line 2",
	} {
		var values map[string]any
		if err := OfYAML(yaml.Unmarshal([]byte(text), &values)); strings.Contains(err.Error(), "Wombat") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
