package instrument_test

import (
	"context"
	"errors"
	"fmt"
	html "html/template"
	"io"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

type rendering struct {
	instrument.Printed
	program *instrument.Program
	covered []int
	err     error
}

func render(ctx context.Context, text string, data any, options instrument.Options) rendering {
	var run *instrument.Run
	set := template.New("main")
	funcs := sprig.TxtFuncMap()
	funcs["include"] = func(name string, data any) (string, error) {
		printed, err := run.Capture(func(w io.Writer) error { return set.ExecuteTemplate(w, name, data) })
		return printed.Text, err
	}
	template.Must(set.Funcs(funcs).Funcs(instrument.Guard(funcs, 1<<20)).Parse(text))
	var sources []instrument.Source
	for _, t := range set.Templates() {
		sources = append(sources, instrument.Source{Tree: t.Tree, File: "f", Text: text})
	}
	program := instrument.New(sources)
	run = program.Start(ctx, options)
	printed, err := run.Capture(func(w io.Writer) error { return set.Execute(w, data) })
	return rendering{printed, program, run.Covered(), err}
}

func TestBranches(t *testing.T) {
	const text = "{{if .a}}a\n{{else if .b}}b\n{{else}}c\n{{end}}{{range .l}}\n{{- else -}}\n{{with .b}}d{{end}}{{end}}"
	got := render(t.Context(), text, map[string]any{"b": true}, instrument.Options{})
	var branches []string
	for _, b := range got.program.Branches {
		branches = append(branches, fmt.Sprint(b.Keyword, b.Line))
	}
	if want := []string{"if1", "if2", "else3", "range4", "else5", "with6"}; !slices.Equal(branches, want) {
		t.Errorf("branches = %v, want %v", branches, want)
	}
	if got.err != nil || got.Text != "b\nd" || !slices.Equal(got.covered, []int{1, 4, 5}) {
		t.Errorf("got %q, covered %v, error %v", got.Text, got.covered, got.err)
	}
}

func TestHTMLTemplate(t *testing.T) {
	const text = "{{if .}}a: {{.}}{{end}}"
	set := html.Must(html.New("").Parse(text))
	run := instrument.New([]instrument.Source{{Tree: set.Tree, Text: text}}).Start(t.Context(), instrument.Options{Trace: true})
	got, err := run.Capture(func(w io.Writer) error { return set.Execute(w, "1+1") })
	if err != nil || got.Text != "a: 1&#43;1" || len(run.Covered()) != 1 {
		t.Fatalf("got %q, error %v", got.Text, err)
	}
	if origins := got.Locate(1, ""); len(origins) != 1 || text[origins[0].Start:origins[0].End] != "{{.}}" {
		t.Errorf("origins = %+v", origins)
	}
}

func TestLocate(t *testing.T) {
	const text = `{{define "labels" -}}
one: {{ .x }}
fixed: text
two: {{ .x | default "}}" }}
{{- end}}{{define "name"}}{{ .y }}{{end -}}
labels:
  {{- include "labels" . | nindent 2 }}
image: {{ .x }}:{{ .y }}
name: {{ template "name" . }}
{{- $n := include "name" . }}
again: {{ $n | quote }}
kind: Pod`
	got := render(t.Context(), text, map[string]any{"x": "XX", "y": "YY"}, instrument.Options{Trace: true})
	const include = `7[labels:]{{- include "labels" . | nindent 2 }} `
	for _, c := range []struct {
		line       int
		part, want string
	}{
		{1, "", "6[]"},
		{2, "XX", include + "2[one: ]{{ .x }}"},
		{3, "", include + "3[]"},
		{4, "XX", include + `4[two: ]{{ .x | default "}}" }}`},
		{5, "XX", "8[image: ]{{ .x }}"},
		{5, "YY", "8[image: XX:]{{ .y }}"},
		{6, "YY", `9[name: ]{{ template "name" . }} 5[]{{ .y }}`},
		{7, "YY", "11[again: ]{{ $n | quote }} 5[]{{ .y }}"},
		{8, "", "12[]"},
		{9, "", ""},
	} {
		var chain []string
		for _, o := range got.Locate(c.line, c.part) {
			chain = append(chain, fmt.Sprintf("%d[%s]%s", o.Line, o.Lead, text[o.Start:o.End]))
		}
		if got := strings.Join(chain, " "); got != c.want {
			t.Errorf("Locate(%d, %q) = %s, want %s", c.line, c.part, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	options := instrument.Options{Timeout: 50 * time.Millisecond, MaxOutput: 1000, Trace: true}
	for _, text := range []string{
		`{{range 1000000000000}}{{end}}`,
		`{{range 2000}}x{{end}}`,
		`{{until 2000000000}}`,
		`{{$_ := repeat 2000000000 "x"}}`,
		`{{$s := "x"}}{{range 64}}{{$s = print $s $s}}{{end}}`,
	} {
		if got := render(t.Context(), text, nil, options); !errors.Is(got.err, instrument.ErrLimit) {
			t.Errorf("%s: error %v, want a limit", text, got.err)
		}
	}
	if got := render(t.Context(), `{{range until 3}}{{repeat 2 "x"}}{{end}}`, nil, instrument.Options{MaxOutput: 6}); got.err != nil {
		t.Errorf("a small loop: %v", got.err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := render(ctx, "x", nil, options); !errors.Is(got.err, context.Canceled) {
		t.Errorf("error %v, want the context's", got.err)
	}
}
