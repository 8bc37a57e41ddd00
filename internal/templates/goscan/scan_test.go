package goscan_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
)

const manifest = "`apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Name }}\n`"

func folder(t *testing.T, name, source string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("package shop\n"+strings.ReplaceAll(source, "MANIFEST", manifest)), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheEngineIsThatOfTheCallWhichParses(t *testing.T) {
	for name, c := range map[string]struct {
		imports, call     string
		seen, html, sprig bool
	}{
		"text":     {`"text/template"`, `template.New("").Parse(config)`, true, false, false},
		"html":     {`"html/template"`, `template.New("").Parse(config)`, true, true, false},
		"sprig":    {`"text/template"; "github.com/Masterminds/sprig/v3"`, `template.New("").Funcs(sprig.TxtFuncMap()).Parse(config)`, true, false, true},
		"not seen": {`"html/template"`, `template.New("")`, false, true, false},
	} {
		p, err := goscan.Dir(folder(t, "a.go", "import ("+c.imports+")\nconst config = MANIFEST\nfunc f() { "+c.call+" }\n"))
		if err != nil || len(p.Templates) != 1 {
			t.Fatalf("%s: got %+v, %v", name, p, err)
		}
		if got := p.Templates[0]; got.Name != "config" || got.Seen != c.seen || got.HTML != c.html || got.Sprig != c.sprig {
			t.Errorf("%s: got %s with %+v", name, got.Name, got.Engine)
		}
	}
}

func TestEachByteKnowsItsLine(t *testing.T) {
	p, err := goscan.Dir(folder(t, "a.go", "const tail = \"data: {}\\n\"\nconst config = MANIFEST + tail\n"))
	if err != nil || len(p.Templates) != 1 {
		t.Fatalf("got %+v, %v", p, err)
	}
	text := p.Templates[0].Text
	for part, want := range map[string]int{"apiVersion": 3, "{{": 6, "data: {}": 2} {
		if got := text.Places[strings.Index(text.Value, part)].Line(); got != want {
			t.Errorf("%s is on line %d, want %d", part, got, want)
		}
	}
}

func TestHolds(t *testing.T) {
	for name, c := range map[string]struct {
		file, source string
		want         bool
	}{
		"a template":   {"a.go", "const config = MANIFEST", true},
		"in a test":    {"a_test.go", "const config = MANIFEST", false},
		"in a comment": {"a.go", "/* MANIFEST */", false},
		"a fragment":   {"a.go", "const config = `  apiVersion: v1\n  kind: {{ .Kind }}`", false},
	} {
		if got := goscan.Holds(folder(t, c.file, c.source)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
