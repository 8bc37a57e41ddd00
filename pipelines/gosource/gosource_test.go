package gosource_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/gosource"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// module writes a module, with ' for each backquote, and returns its folder app.
func module(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	files["go.mod"] = "module example.com/operator\n"
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.ReplaceAll(text, "'", "`")), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(root, "app")
}

// app is a package that imports a renderer from its module, and has these declarations.
func app(t *testing.T, engine, declarations string) string {
	t.Helper()
	return module(t, map[string]string{
		"app/app.go": `package app
import ("fmt"; "os"; "strconv"; "strings"; "text/template"; "example.com/operator/util"; "github.com/lithammer/dedent"; "github.com/Masterminds/sprig/v3")
` + declarations,
		"util/util.go": `package util
import ("bytes"; "` + engine + `/template")
const System = "hub-" + "system"
type Params struct { Value *int32; Unused string }
func Render(text string, data any) ([]byte, error) { return run(parse(text), data) }
func parse(text string) *template.Template { return template.Must(template.New("x").Parse(text)) }
func run(t *template.Template, data any) ([]byte, error) {
	var out bytes.Buffer
	err := t.Execute(&out, data)
	return out.Bytes(), err
}
func Same(text string) string { return text }
func Suffixed(text string) string { return text + "-store" }
`,
	})
}

const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n"

const settings = "const settings = '" + head + "  name: settings\ndata:\n  key: \"{{ .Value }}\"\n'\n"

func describe(t *testing.T, dir string) (*pipelines.Description, map[string]pipelines.Input) {
	t.Helper()
	d, err := gosource.Dir(dir).Describe()
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string]pipelines.Input{}
	for _, input := range d.Inputs {
		inputs[input.Name] = input
	}
	return d, inputs
}

func render(t *testing.T, dir string, values pipelines.Values) (text string, files []pipelines.File) {
	t.Helper()
	output, err := gosource.Dir(dir).Render(t.Context(), pipelines.Request{Values: values, Trace: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range output.Files {
		text += file.Text
	}
	return text, output.Files
}

func serious(t *testing.T, dir string) []properties.Finding {
	t.Helper()
	findings, err := fuzz.Find(t.Context(), gosource.Dir(dir), fuzz.Cases(5))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(findings, func(f properties.Finding) bool { return f.Severity == properties.Low })
}

func TestNumericNamespace(t *testing.T) {
	for _, c := range []struct {
		action, value string
		found         bool
	}{
		{`{{ .Namespace }}`, "namespace", true},
		{`"{{ .Namespace }}"`, "namespace", false},
		{`{{ .Namespace }}`, "util.System", false},
	} {
		findings := serious(t, app(t, "html", "const store = '"+head+"  name: store\n  namespace: "+c.action+"\n'\n"+
			"func Install(namespace string) { util.Render(store, struct{ Namespace string }{Namespace: "+c.value+"}) }"))
		if (len(findings) > 0) != c.found {
			t.Fatalf("%+v gives %+v", c, findings)
		}
		for _, f := range findings {
			if site := f.Sites[0]; f.Input != "Namespace" || f.Kind != properties.TypeChanged || site.File != "app.go" || site.Line != 7 {
				t.Errorf("%+v gives %+v", c, f)
			}
		}
	}
}

func TestEngineIsTheOneThatTheCodeCalls(t *testing.T) {
	for engine, want := range map[string]string{"html": "a&#43;b", "text": "a+b"} {
		// The package itself imports text/template in both cases.
		dir := app(t, engine, settings+`func F(v string) { util.Render(settings, map[string]string{"Value": v}) }`)
		if text, _ := render(t, dir, pipelines.Values{"Value": "a+b"}); !strings.Contains(text, want) {
			t.Errorf("%s/template prints %q", engine, text)
		}
		if d, _ := describe(t, dir); len(d.Notes) > 0 || d.Kind != "gosource" {
			t.Errorf("kind %q, notes %q", d.Kind, d.Notes)
		}
	}
}

func TestWhatTheCodeGivesAField(t *testing.T) {
	const record = "struct{ Value string }"
	for _, c := range []struct {
		body     string
		constant bool
		types    pipelines.Type
		value    any
	}{
		{body: "data := " + record + "{v}", types: pipelines.String},
		{body: "data := " + record + "{Value: util.Same(v)}", types: pipelines.String},
		{body: "data := " + record + `{Value: os.Getenv("V")}`, types: pipelines.String},
		{body: "data := " + record + `{Value: "a"}; data.Value = v`, types: pipelines.String, value: "a"},
		{body: `w := "a"; if v != "" { w = v }; data := ` + record + "{w}", types: pipelines.String, value: "a"},
		{body: "data := " + record + "{Value: flagged}", types: pipelines.String, value: "b"},
		{body: "data := given", types: pipelines.Integer},
		{body: `data := map[string]any{}; data["Value"] = v`, types: pipelines.String},
		{body: "data := " + record + "{Value: util.System}", constant: true, types: pipelines.String, value: "hub-system"},
		{body: `v = ""; { v := "a"; _ = v }; data := ` + record + "{v}", types: pipelines.String, value: ""},
		{body: "data := " + record + "{Value: util.Suffixed(v)}", constant: true, types: pipelines.String},
		{body: "data := " + record + `{Value: fmt.Sprintf("%s-0", v)}`, constant: true, types: pipelines.String},
		{body: "data := &util.Params{Value: new(int32(7))}", constant: true, types: pipelines.Integer, value: int64(7)},
		{body: `data := map[string]any{"Value": 8080}`, constant: true, types: pipelines.Integer, value: int64(8080)},
	} {
		_, inputs := describe(t, app(t, "text", settings+`var flagged = "b"
func F(v string, given util.Params) { `+c.body+"; util.Render(settings, data) }"))
		got := inputs["Value"]
		if len(inputs) != 1 || got.Constant != c.constant || got.Types != c.types || got.Default == nil || c.value != nil && got.Default != c.value {
			t.Errorf("%s: %+v", c.body, inputs)
		}
	}
}

func TestOriginsAreOffsetsInTheGoFile(t *testing.T) {
	escaped := strings.ReplaceAll(head, "\n", `\n`)
	for name, c := range map[string]struct {
		declaration, action string
		line                int
	}{
		"raw":         {"const m = '\n" + head + "  name: {{ .Name }}\n'", "{{ .Name }}", 7},
		"CRLF":        {strings.ReplaceAll("const m = '\n"+head+"  name: {{ .Name }}\n'", "\n", "\r\n"), "{{ .Name }}", 7},
		"interpreted": {`const m = "# \u00e9é\n` + escaped + `  name: {{ printf \"%s\" .Name }}\n"`, `{{ printf \"%s\" .Name }}`, 3},
		"joined":      {"const top = \"" + escaped + "\"\nconst m = top +\n'  name: {{ .Name }}'", "{{ .Name }}", 5},
		"dedented":    {"var m = dedent.Dedent('\n\t" + strings.ReplaceAll(head, "\n", "\n\t") + "  name: {{ .Name }}\n')", "{{ .Name }}", 7},
		"glued":       {"const m = '" + head + "  name: {{ .Na' + 'me }}'", "", 6},
	} {
		dir := app(t, "text", c.declaration)
		source, err := os.ReadFile(filepath.Join(dir, "app.go"))
		if err != nil {
			t.Fatal(err)
		}
		text, files := render(t, dir, pipelines.Values{"Name": "shop"})
		before, _, _ := strings.Cut(text, "shop")
		origins := files[0].Locate(1+strings.Count(before, "\n"), "shop")
		if len(files) != 1 || len(origins) != 1 {
			t.Fatalf("%s: %d files, origins %+v", name, len(files), origins)
		}
		if at := origins[0]; at.File != "app.go" || at.Line != c.line || string(source[at.Start:at.End]) != c.action {
			t.Errorf("%s: %+v holds %q", name, at, source[at.Start:at.End])
		}
	}
}

func TestTemplatesShareWhatTheCodeFillsAlike(t *testing.T) {
	const body = "'" + head + "  name: \"{{ .Name }}\"\n  namespace: \"{{ .Namespace }}\"\n'\n"
	dir := app(t, "text", "const first = "+body+"const second = "+body+`type data struct{ Name, Namespace string }
func F(a, b, namespace string) {
	util.Render(first, data{a, namespace})
	util.Render(second, data{b, namespace})
}`)
	text, _ := render(t, dir, pipelines.Values{"Namespace": "shop", "Name": "one", "second.Name": "two"})
	want := head + "  name: \"one\"\n  namespace: \"shop\"\n" + head + "  name: \"two\"\n  namespace: \"shop\"\n"
	if diff := cmp.Diff(want, text); diff != "" {
		t.Error(diff)
	}
	if findings := serious(t, dir); len(findings) > 0 {
		t.Errorf("%+v", findings)
	}
}

func TestAlternativesAreCheckedAndDoNotCollide(t *testing.T) {
	const top = "'" + head + "  name: store\n  namespace: "
	findings := serious(t, app(t, "text", "const local = "+top+"\"{{ .Namespace }}\"\n'\nconst remote = "+top+"{{ .Namespace }}\n'\n"))
	if len(findings) != 1 || findings[0].Input != "remote.Namespace" || findings[0].Needs["use-remote"] != true {
		t.Errorf("%+v", findings)
	}
}

func TestTheBranchesOfAnAlternativeAreReached(t *testing.T) {
	const top = "'" + head + "  name: store\n"
	d, _ := describe(t, app(t, "text", "const local = "+top+"data: {a: \"{{ .A }}\"}\n'\nconst remote = "+top+"{{ if .B }}immutable: true{{ end }}\n'\n"))
	way := d.Branches[len(d.Branches)-1].Ways[0]
	if len(way) != 2 || way[0].Input != "remote.B" || way[1].Input != "use-remote" {
		t.Errorf("the way is %+v", way)
	}
}

func TestAnAlternativeMovesWithTheOthers(t *testing.T) {
	constant := func(name, object, rest string) string {
		return "const " + name + " = '" + head + "  name: " + object + "\n  namespace: \"{{ .Namespace }}\"\n" + rest + "'\n"
	}
	dir := app(t, "text", constant("a", "a", "")+constant("b", "b", "")+constant("local", "store", "")+constant("remote", "store", "data: {remote: here}\n"))
	for _, input := range []string{"Namespace", "remote.Namespace"} {
		if text, _ := render(t, dir, pipelines.Values{"use-remote": true, input: "shop"}); strings.Count(text, `"shop"`) != 3 {
			t.Errorf("%s gives %s", input, text)
		}
	}
	if findings := serious(t, dir); len(findings) > 0 {
		t.Errorf("%+v", findings)
	}
}

func TestAPointerToZeroIsNotSwallowed(t *testing.T) {
	dir := app(t, "text", "const m = '"+head+"  name: a\n{{ with .Value }}data: {count: \"{{ . }}\"}{{ end }}'\n"+
		"func F(p util.Params) { util.Render(m, p) }")
	if text, _ := render(t, dir, pipelines.Values{"Value": int64(0)}); !strings.Contains(text, `count: "0"`) {
		t.Errorf("got %q", text)
	}
	if d, _ := describe(t, dir); len(d.Branches) != 1 || d.Branches[0].File != "app.go" || d.Branches[0].Line != 7 {
		t.Errorf("branches: %+v", d.Branches)
	}
}

func TestFunctionsAndDelimiters(t *testing.T) {
	dir := app(t, "text", "const known = '"+head+"  name: [[ .Name | lower | q ]]'\nconst own = '"+head+"  name: {{ clean .Other }}'\n"+`
func F(data any) {
	t, _ := template.New("").Delims("[[", "]]").Funcs(sprig.TxtFuncMap()).Funcs(template.FuncMap{"q": strconv.Quote}).Parse(known)
	t.Execute(os.Stdout, data)
	template.Must(template.New("").Funcs(template.FuncMap{"clean": util.Same}).Parse(own)).Execute(os.Stdout, data)
}`)
	if text, _ := render(t, dir, pipelines.Values{"Name": "Shop"}); text != head+`  name: "shop"` {
		t.Errorf("got %q", text)
	}
	if d, _ := describe(t, dir); len(d.Notes) != 1 || !strings.Contains(d.Notes[0], "app.go:7: own is not checked: it calls the program's own function clean") {
		t.Errorf("notes: %q", d.Notes)
	}
}

func TestMadeUpDataHasTheFormOfItsField(t *testing.T) {
	text, _ := render(t, app(t, "text", `const m = 'apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: {{ .Name }}
spec: {group: {{ .Group }}, version: {{ .Version }}, caBundle: {{ .Bundle }}}'`), nil)
	if want := "name: v1.example.com\nspec: {group: example.com, version: v1, caBundle: ZXhhbXBsZQ==}"; !strings.HasSuffix(text, want) {
		t.Errorf("got %q", text)
	}
}

func TestHolds(t *testing.T) {
	const named = "const m = '" + head + "  name: "
	for name, c := range map[string]struct {
		file, text string
		want       bool
	}{
		"a template":          {"a.go", "package a\n" + named + "{{ .Name }}'", true},
		"a test":              {"a_test.go", "package a\n" + named + "{{ .Name }}'", false},
		"an ignored file":     {"a.go", "//go:build ignore\n\npackage a\n" + named + "{{ .Name }}'", false},
		"no action":           {"a.go", "package a\nvar x = [][]int{{1}}\n" + named + "a'", false},
		"another engine":      {"a.go", "package a\n" + named + "{{cluster_name}}'", false},
		"a chart":             {"a.go", "package a\n" + named + "{{ .Release.Name }}'", false},
		"an unknown rest":     {"a.go", "package a\nfunc f(s string) string { return '" + head + "  name: {{ .Name }}' + s }", false},
		"a tool's settings":   {"a.go", "package a\nconst m = 'apiVersion: v1\nkind: Config\ncurrent-context: {{ .Name }}'", false},
		"a circular constant": {"a.go", "package a\nvar b, c = c + c, b + b\n" + named + "{{ .Name }}' + b", false},
	} {
		if got := goscan.Holds(module(t, map[string]string{"app/" + c.file: c.text})); got != c.want {
			t.Errorf("%s: Holds = %v", name, got)
		}
	}
}

func TestBadSourceNamesItsFile(t *testing.T) {
	for want, declarations := range map[string]string{
		"app.go:3:6: expected":     "func {",
		"no Go string holds":       "",
		"app.go:3: m is not check": "const m = '" + head + "{{ if .A }}'\nfunc F() { util.Render(m, nil) }",
	} {
		if _, err := gosource.Dir(app(t, "text", declarations)).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
