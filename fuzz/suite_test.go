package fuzz_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The suite's templates are correct, so any finding on them is a false alarm or
// news about Kubernetes.

func FuzzNames(f *testing.F)        { names.run(f) }
func FuzzNamespaces(f *testing.F)   { namespaces.run(f) }
func FuzzNumbers(f *testing.F)      { numbers.run(f) }
func FuzzBooleans(f *testing.F)     { booleans.run(f) }
func FuzzText(f *testing.F)         { text.run(f) }
func FuzzSchemaBounds(f *testing.F) { bounds.run(f) }

// A suite is files of testdata/suite, and their data.
type suite struct {
	files []string
	data  any
}

var (
	names = suite{[]string{"names.yaml.tmpl"}, struct {
		Name      string `fuzz:"name"`
		Component string `fuzz:"dns-label"`
		LabelKey  string `fuzz:"label-key"`
		Track     string `fuzz:"label-value"`
	}{"shop", "web", "example.com/origin", "stable"}}

	namespaces = suite{[]string{"namespaces.yaml.tmpl"}, struct {
		Namespace string `fuzz:"namespace"`
	}{"storage"}}

	numbers = suite{[]string{"widget.yaml", "numbers.yaml.tmpl"}, struct {
		Replicas int32   `fuzz:"count"`
		Port     int32   `fuzz:"port"`
		MaxBytes int64   `fuzz:"size"`
		Offset   int64   `fuzz:"integer"`
		Weight   float64 `fuzz:"float"`
		Scratch  string  `fuzz:"quantity"`
	}{2, 80, 4096, 7, 1.5, "2Gi"}}

	booleans = suite{[]string{"widget.yaml", "booleans.yaml.tmpl"}, struct {
		ServiceLinks bool `fuzz:"boolean"`
		Debug        bool `fuzz:"boolean"`
		Immutable    bool `fuzz:"boolean"`
		Enabled      bool `fuzz:"boolean"`
	}{ServiceLinks: true, Enabled: true}}

	text = suite{[]string{"widget.yaml", "text.yaml.tmpl"}, struct {
		Owner    string `fuzz:"annotation"`
		Config   string `fuzz:"file"`
		Password string `fuzz:"password"`
		Argument string `fuzz:"argument"`
		Options  string `fuzz:"env-value"`
		Note     string `fuzz:"text"`
	}{"ops", "quiet", "changeme", "--verbose", "fast", "hello"}}

	bounds = suite{[]string{"bounds.yaml.tmpl"}, struct {
		Level    float64 `fuzz:"float"`
		Floor    int32   `fuzz:"count"`
		MaxItems int64   `fuzz:"size"`
	}{2.5, 4, 16}}
)

func (s suite) source(tb testing.TB) string {
	tb.Helper()
	var documents []string
	for _, name := range s.files {
		data, err := os.ReadFile(filepath.Join("testdata", "suite", name))
		if err != nil {
			tb.Fatal(err)
		}
		documents = append(documents, string(data))
	}
	return strings.Join(documents, "---\n")
}

func (s suite) run(f *testing.F) {
	fuzz.Run(f, pipelines.Template(s.source(f), s.data, pipelines.WithSprig()), roundTrip(f)...)
}

func TestSuiteFailsOnBrokenTemplates(t *testing.T) {
	for _, c := range []struct {
		name           string
		suite          suite
		mended, broken string
		input          string
		kind           properties.Kind
	}{
		{"names/unquoted", names, "name: {{ quote .Component }}", "name: {{ .Component }}", "Component", properties.TypeChanged},
		{"names/too long", names, " | trunc 63", "", "Component", properties.ServerRejected},
		{"namespaces/unquoted", namespaces, "{{ quote .Namespace }}}", "{{ .Namespace }}}", "Namespace", properties.TypeChanged},
		{"numbers/exponent", numbers, "quote .MaxBytes", "float64 .MaxBytes | quote", "MaxBytes", properties.ValueChanged},
		{"numbers/zero", numbers, ".Replicas", ".Replicas | default 2", "Replicas", properties.ValueDropped},
		{"booleans/swallowed", booleans, ".Enabled", ".Enabled | default true", "Enabled", properties.ValueDropped},
		{"text/unquoted", text, "quote .Note", ".Note", "Note", properties.ParseError},
		{"text/unindented", text, "{{ quote .Config }}", "|\n    {{ .Config }}", "Config", properties.ParseError},
		{"bounds/zero", bounds, "{{ .MaxItems }}", "{{ .MaxItems | default 16 }}", "MaxItems", properties.ValueDropped},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := strings.Replace(c.suite.source(t), c.mended, c.broken, 1)
			broken := pipelines.Template(source, c.suite.data, pipelines.WithSprig())
			findings, err := fuzz.Find(t.Context(), broken, append(roundTrip(t), fuzz.Cases(0))...)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(findings, func(f properties.Finding) bool { return f.Input == c.input && f.Kind == c.kind && f.Confirmed }) {
				t.Errorf("got %+v, want %s of %s", findings, c.kind, c.input)
			}
		})
	}
}
