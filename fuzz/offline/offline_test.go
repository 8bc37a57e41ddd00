package offline_test

import (
	"math/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/fuzz/offline"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const storeText = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
  namespace: {{ quote .Namespace }}
  annotations:
    example.com/note: {{ quote .Note }}
spec:
  selector:
    matchLabels:
      track: {{ quote .Track }}
  template:
    metadata:
      labels:
        track: {{ quote .Track }}
    spec:
      containers:
        - name: main
          image: registry.example.com/store:1.4
`

type storeData struct {
	Namespace string `fuzz:"namespace"`
	Note      string `fuzz:"annotation"`
	Track     string `fuzz:"label-value"`
}

func store(text string) pipelines.Pipeline {
	return pipelines.Template(text, storeData{Namespace: "shop", Note: "managed", Track: "stable"}, pipelines.WithSprig())
}

func FuzzTemplate(f *testing.F) { offline.Run(f, store(storeText), offline.FailOn(properties.Low)) }

func TestTemplateFailsWithoutQuotes(t *testing.T) {
	findings, err := offline.Find(t.Context(), store(strings.Replace(storeText, "quote .Namespace", ".Namespace", 1)))
	if err != nil {
		t.Fatal(err)
	}
	if len(findings) != 1 || findings[0].Input != "Namespace" || findings[0].Kind != properties.TypeChanged {
		t.Errorf("got %+v, want a changed type of Namespace", findings)
	}
}

// BenchmarkTemplate is FuzzTemplate's judge in a plain loop, on the same sort of
// values. Compare its cases/s with the cases that go test -v -fuzz Template logs.
func BenchmarkTemplate(b *testing.B) {
	searching, err := search.Open(b.Context(), store(storeText), search.Options{AskAlways: true})
	if err != nil {
		b.Fatal(err)
	}
	defer searching.Close()
	traces, err := searching.Traces(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	random := rand.New(rand.NewSource(1))
	for i := 0; b.Loop(); i++ {
		traced := traces[i%len(traces)]
		findings, err := searching.Try(b.Context(), traced, traced.Spliced(random, traced.Domain.Draw(random)))
		if err != nil || len(findings) > 0 {
			b.Fatal(findings, err)
		}
	}
	b.ReportMetric(float64(searching.Result().Stats.Cases)/b.Elapsed().Seconds(), "cases/s")
}

// The manual's faster build rests on a debug flag of the compiler.
func TestChosenPackagesGuideTheFuzzer(t *testing.T) {
	const module = "github.com/manifestfuzz/manifestfuzz"
	dir := t.TempDir()
	binary := filepath.Join(dir, "offline.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", binary,
		"-gcflags="+module+"/fuzz/...=-d=libfuzzer", "-gcflags="+module+"/properties=-d=libfuzzer")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := exec.CommandContext(t.Context(), binary, "-test.run=^$", "-test.fuzz=Template", "-test.fuzztime=1x", "-test.fuzzcachedir=cache")
	run.Dir = dir
	if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), "gathering baseline coverage") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestLinksNoServerAndNoHelm(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(out), "manifestfuzz/fuzz/offline\n") {
		t.Fatalf("the list lacks the package offline:\n%s", out)
	}
	for name := range strings.Lines(string(out)) {
		for _, heavy := range []string{"/envtest", "k8s.io/client-go", "sigs.k8s.io/controller-runtime", "helm.sh/"} {
			if strings.Contains(name, heavy) {
				t.Errorf("the offline targets link %s", strings.TrimSpace(name))
			}
		}
	}
}
