package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
)

func baselineOf(t *testing.T, path string) []baseline.Entry {
	t.Helper()
	file, err := baseline.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file.Findings
}

func wantAllKept(t *testing.T, when string, before, after []baseline.Entry) {
	t.Helper()
	for _, old := range before {
		if !slices.ContainsFunc(after, func(e baseline.Entry) bool { return e.Target == old.Target && e.Covers(old) && e.Case != nil }) {
			t.Fatalf("%s, the baseline lost %+v; %d of %d entries are left", when, old, len(after), len(before))
		}
	}
}

func TestNothingIsLostToASignal(t *testing.T) {
	const points = 42
	target, seeded, random := manyFaults(t, 30), t.TempDir(), rand.New(rand.NewSource(1))
	start(t, filepath.Join(seeded, "corpus"), "check", target, "--server", "off").finish(1)
	first := start(t, t.TempDir(), "check", target, "--server", "off", "--baseline", filepath.Join(seeded, "baseline.json"), "--write-baseline")
	first.await("Checking")
	began := time.Now()
	first.finish(0)
	// The points spread over one run, however fast the machine is.
	length, known := time.Since(began), baselineOf(t, filepath.Join(seeded, "baseline.json"))
	if len(known) < 30 {
		t.Fatalf("the baseline has only %d entries", len(known))
	}
	saved := entriesOf(t, filepath.Join(seeded, "corpus"))
	for point := range points {
		dir := t.TempDir()
		store, file := filepath.Join(dir, "corpus"), filepath.Join(dir, "baseline.json")
		if err := os.CopyFS(dir, os.DirFS(seeded)); err != nil {
			t.Fatal(err)
		}
		// Half of the entries are missing, so that the run has some to write. Every
		// third run has none to find the baseline's findings with.
		var kept []string
		for _, entry := range saved {
			path := filepath.Join(store, filepath.Base(entry.Path))
			if point%3 != 0 && random.Intn(2) == 0 {
				kept = append(kept, path)
			} else if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
		write := []string{"--baseline", file, "--write-baseline"}
		args := [][]string{{"check"}, {"fuzz", "--time", "2m"}, append([]string{"check"}, write...), append([]string{"fuzz", "--time", "2m"}, write...)}[point%4]
		// One run asks a server, and is interrupted while that starts.
		signal, server := os.Interrupt, "on"
		if point != points-3 {
			signal, server = []os.Signal{os.Interrupt, os.Kill, syscall.SIGTERM, os.Kill}[point/4%4], "off"
		}
		p := start(t, store, append(args, target, "--server", server, "--seed", "1")...)
		p.await(map[string]string{"check": "Checking", "fuzz": "Fuzzing"}[args[0]])
		time.Sleep(time.Duration(random.Float64() * 1.2 * float64(length)))
		if err := p.command.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			t.Fatal(err)
		}
		if signal == os.Kill {
			// The run may have ended by itself.
			_ = p.command.Wait()
		} else if _, err := statusOf(p.command.Wait()); err != nil {
			t.Fatal(err)
		}

		when := fmt.Sprintf("after %v at point %d of %v", signal, point, args)
		wantAllKept(t, when, known, baselineOf(t, file))
		entriesOf(t, store)
		for _, path := range kept {
			if _, err := os.Stat(path); err != nil {
				t.Fatalf("%s: %v", when, err)
			}
		}
		if files, err := fs.Glob(os.DirFS(target), "*"); err != nil || len(files) != 2 {
			t.Fatalf("%s, the target holds %v (%v)", when, files, err)
		}
	}
}

func TestAFuzzRunThatEndsBeforeItsCheckIsNoPass(t *testing.T) {
	p := start(t, t.TempDir(), "fuzz", shop, "--time", "2m", "--fail-on", "never")
	p.await("Fuzzing")
	p.signal(os.Interrupt)
	if got := p.finish(2)[0].Error; got != "interrupted" {
		t.Errorf("the error is %q", got)
	}
}

func TestRunsShareABaseline(t *testing.T) {
	file := filepath.Join(t.TempDir(), "baseline.json")
	var runs []*process
	for range 4 {
		runs = append(runs, start(t, t.TempDir(), "check", manyFaults(t, 6), "--server", "off", "--baseline", file, "--write-baseline"))
	}
	want := 0
	for _, p := range runs {
		want += len(p.finish(0)[0].Suppressed)
	}
	if got := len(baselineOf(t, file)); got != want || want < 24 {
		t.Errorf("the baseline has %d of %d entries", got, want)
	}
}

func TestALargeTargetKeepsItsLowEntries(t *testing.T) {
	values := "namespace: web\nlogLevel: info\n"
	for i := range 2001 {
		values += fmt.Sprintf("unused%d: a\n", i)
	}
	target := templateDir(t, values, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: {{ .namespace }}\ndata:\n  level: {{ .logLevel }}\n")
	file := filepath.Join(t.TempDir(), "baseline.json")
	args := []string{"check", target, "--server", "off", "--baseline", file, "--write-baseline"}
	start(t, t.TempDir(), append(args, "--show", "low")...).finish(0)
	before := baselineOf(t, file)
	second := start(t, t.TempDir(), args...).finish(0)[0]
	if len(before) != 2 || len(second.Suppressed) != 1 || !strings.Contains(fmt.Sprint(second.Notes), "--show low") {
		t.Fatalf("the second run did not spare the low finding of %+v: %+v", before, second.Suppressed)
	}
	wantAllKept(t, "after a run without --show low", before, baselineOf(t, file))
}

func TestEachSavedFindingShowsInOneShard(t *testing.T) {
	target, store := manyFaults(t, 12), t.TempDir()
	whole, parts := len(start(t, store, "check", target, "--server", "off").finish(1)[0].Findings), 0
	for _, shard := range []string{"1/3", "2/3", "3/3"} {
		parts += len(start(t, store, "check", target, "--server", "off", "--shard", shard).finish(0, 1)[0].Findings)
	}
	if parts != whole {
		t.Errorf("the shards report %d findings, and one run %d", parts, whole)
	}
}
