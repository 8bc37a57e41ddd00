package fuzz_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A witness stands in for a test that is meant to fail.
type witness struct {
	testing.TB
	failures, logs []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.failures = append(w.failures, fmt.Sprintf(format, args...))
}

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func (w *witness) Logf(format string, args ...any) { w.Log(fmt.Sprintf(format, args...)) }
func (w *witness) Log(args ...any)                 { w.logs = append(w.logs, fmt.Sprint(args...)) }

func check(t *testing.T, pipeline pipelines.Pipeline, options ...fuzz.Option) *witness {
	w := &witness{TB: t}
	var done sync.WaitGroup
	done.Go(func() { fuzz.Check(w, pipeline, append([]fuzz.Option{fuzz.Corpus(t.TempDir())}, options...)...) })
	done.Wait()
	return w
}

func TestCheckFindsTheNumericNamespaceForEverySeed(t *testing.T) {
	t.Setenv("MANIFESTFUZZ_SEED", "")
	for seed := range int64(20) {
		p := newProject(t, numericNamespace().Broken)
		w := check(t, pipelines.TemplateDir(p.store()), fuzz.Against(envtest.Shared(t)), fuzz.Seed(seed), fuzz.Corpus(p.corpus()))
		if len(w.failures) != 1 || !strings.Contains(w.failures[0], "metadata.namespace") {
			t.Errorf("seed %d: got %q, want one finding", seed, w.failures)
		}
		if rerun := fmt.Sprintf("MANIFESTFUZZ_SEED=%d go test -run '^%s$'", seed, t.Name()); !strings.Contains(strings.Join(w.logs, "\n"), rerun) {
			t.Errorf("got %q, want %q", w.logs, rerun)
		}
		p.wantShortNamespace(p.corpus())
	}
}

func TestReplayFailsUntilMended(t *testing.T) {
	p := newProject(t, numericNamespace().Broken)
	options := []fuzz.Option{fuzz.Against(envtest.Shared(t)), fuzz.Corpus(p.corpus())}
	replay := func() string {
		w := &witness{TB: t}
		fuzz.Replay(w, pipelines.TemplateDir(p.store()), options...)
		return strings.Join(w.failures, "\n")
	}
	if got := replay(); !strings.Contains(got, "nothing was checked") {
		t.Errorf("with no entry: %q", got)
	}
	check(t, pipelines.TemplateDir(p.store()), options...)
	if got := replay(); !strings.Contains(got, "still fails") {
		t.Errorf("broken: %q", got)
	}
	p.put(numericNamespace().Mended)
	if got := replay(); got != "" {
		t.Errorf("mended: %q", got)
	}
}

func TestCheckPassesTheMendedTemplate(t *testing.T) {
	p := newProject(t, numericNamespace().Mended)
	fuzz.Check(t, pipelines.TemplateDir(p.store()), fuzz.Against(envtest.Shared(t)), fuzz.Corpus(p.corpus()), fuzz.FailOn(properties.Low))
	p.wantNothingSaved()
}

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\n"

func TestOptions(t *testing.T) {
	level := pipelines.Template(configMap+"data:\n  level: {{ .Level }}\n", map[string]any{"Level": "info"})
	server := fuzz.Against(envtest.Shared(t))
	findings, err := fuzz.Find(t.Context(), level, server)
	if err != nil || len(findings) != 1 || findings[0].Severity != properties.Low {
		t.Fatalf("got %+v, %v, want one low finding", findings, err)
	}
	low := fuzz.FailOn(properties.Low)
	for name, c := range map[string]struct {
		options []fuzz.Option
		want    string
	}{
		"low findings pass":      {nil, ""},
		"unless asked for":       {[]fuzz.Option{low}, "Level"},
		"and not ignored":        {[]fuzz.Option{low, fuzz.Ignore(findings[0].ID)}, ""},
		"a harmless domain":      {[]fuzz.Option{low, fuzz.Domain("Level", properties.OneOf("info", "debug"))}, ""},
		"an awkward domain":      {[]fuzz.Option{fuzz.Domain("Level", properties.OneOf("info", "off"))}, `"off"`},
		"an expectation is met":  {[]fuzz.Option{fuzz.Expect(properties.Expectation{Kind: "ConfigMap", Name: "shop"})}, ""},
		"an expectation is not":  {[]fuzz.Option{fuzz.Expect(properties.Expectation{Kind: "ConfigMap", Name: "store"})}, "store"},
		"an unknown severity":    {[]fuzz.Option{fuzz.FailOn("severe")}, `not "severe"`},
		"a negative case number": {[]fuzz.Option{fuzz.Cases(-1)}, "negative"},
	} {
		got := strings.Join(check(t, level, append(c.options, server)...).failures, "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCheckFailsIfItCannotCheck(t *testing.T) {
	data := map[string]any{"Namespace": "shop"}
	for name, c := range map[string]struct {
		pipeline pipelines.Pipeline
		want     string
	}{
		"no object":      {pipelines.Template("# {{ .Namespace }}", data), "nothing was checked"},
		"no input shows": {pipelines.Template(configMap, data), "nothing was checked"},
		"always refused": {pipelines.Func(data, func(map[string]any) ([]byte, error) { return nil, pipelines.Refuse("no") }), "could not run"},
		"no template":    {pipelines.Template("{{ .Namespace", data), "unclosed action"},
		"no folder":      {pipelines.TemplateDir("missing"), "missing"},
	} {
		if w := check(t, c.pipeline); len(w.failures) != 1 || !strings.Contains(w.failures[0], c.want) {
			t.Errorf("%s: got %q, want %q", name, w.failures, c.want)
		}
	}
}

func TestFindingsSurviveACorpusThatCannotBeWritten(t *testing.T) {
	p := newProject(t, numericNamespace().Broken)
	file := filepath.Join(p.dir, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(check(t, pipelines.TemplateDir(p.store()), fuzz.Corpus(file)).failures, "\n")
	if !strings.Contains(got, "metadata.namespace") || !strings.Contains(got, file) {
		t.Errorf("got %q, want the finding and the error", got)
	}
}

func TestEveryDriverAsksTheRealServerByDefault(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nmetadata:\n  namespace: {{ printf \"%q\" .Namespace }}\n"
	for rest, want := range map[string]string{
		"  name: a\nspec: {ports: [{port: 80}]}":                   "",
		"  name: a\nspec: {portz: [{port: 80}]}":                   "portz",
		"  name: Bad_Name\nspec: {ports: [{port: 80}]}":            "Bad_Name",
		"  name: a\nspec: {ports: [{port: eighty}]}":               "eighty",
		"  name: a\n  labels: {v: 1}\nspec: {ports: [{port: 80}]}": "labels",
	} {
		pipeline, saved := pipelines.Template(service+rest, map[string]any{"Namespace": "shop"}), fuzz.Corpus(t.TempDir())
		if got := strings.Join(check(t, pipeline, saved).failures, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("Check of %q: got %q, want %q", rest, got, want)
		}
		if findings, err := fuzz.Find(t.Context(), pipeline); err != nil || (len(findings) == 0) != (want == "") {
			t.Errorf("Find of %q: got %+v, %v", rest, findings, err)
		}
		replayed := &witness{TB: t}
		if fuzz.Replay(replayed, pipeline, saved); strings.Contains(strings.Join(replayed.failures, "\n"), stillFails) != (want != "") {
			t.Errorf("Replay of %q: got %q", rest, replayed.failures)
		}
	}
}
