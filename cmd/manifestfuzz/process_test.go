package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

const (
	shop        = "testdata/targets/shop"
	threeInputs = "testdata/targets/three"
)

// A process is a run of the command that writes a JSON report.
type process struct {
	*testing.T
	command  *exec.Cmd
	report   bytes.Buffer
	progress *bufio.Reader
}

func start(t *testing.T, store string, args ...string) *process {
	t.Helper()
	p := &process{T: t, command: exec.CommandContext(t.Context(), "manifestfuzz", append(args, "--format", "json", "--corpus", store)...)}
	p.command.Stdout = &p.report
	progress, err := p.command.StderrPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	p.progress = bufio.NewReader(progress)
	return p
}

// await reads the progress up to a line that starts with prefix.
func (p *process) await(prefix string) {
	p.Helper()
	for {
		line, err := p.progress.ReadString('\n')
		if err != nil {
			p.Fatalf("no line starts with %q: %v", prefix, err)
		}
		if strings.HasPrefix(line, prefix) {
			return
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		p.Fatal(err)
	}
}

// finish waits for one of the exit statuses, and returns the report.
func (p *process) finish(statuses ...int) []report.Target {
	p.Helper()
	progress, readErr := io.ReadAll(p.progress)
	status, err := statusOf(p.command.Wait())
	if readErr != nil || err != nil || !slices.Contains(statuses, status) {
		p.Fatalf("exit status %d, want %v (%v, %v)\n%s", status, statuses, readErr, err, progress)
	}
	var r report.Report
	if err := json.Unmarshal(p.report.Bytes(), &r); err != nil {
		p.Fatal(err)
	}
	return r.Targets
}

func entriesOf(t *testing.T, store string) []corpus.Stored {
	t.Helper()
	entries, err := corpus.Open(store).Load()
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// manyFaults writes a target with n inputs, each of which lacks its quotes.
func manyFaults(t *testing.T, n int) string {
	t.Helper()
	values, text := "", ""
	for i := range n {
		values += fmt.Sprintf("namespace%d: web\n", i)
		text += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c%d\n  namespace: {{ .namespace%[1]d }}\n", i)
	}
	return templateDir(t, values, text)
}

func templateDir(t *testing.T, values, text string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"values.yaml": values, "maps.yaml.tmpl": text} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestShardsAddUpToOneRun(t *testing.T) {
	target := manyFaults(t, 12)
	add := func(to map[string]string, result report.Target) {
		for _, f := range result.Findings {
			to[f.ID] = fmt.Sprint(f.Input, f.Value, f.Severity, f.Sites)
		}
	}
	want, got := map[string]string{}, map[string]string{}
	whole := start(t, t.TempDir(), "check", target, "--server", "off").finish(1)[0]
	add(want, whole)
	for i := 1; i <= 4; i++ {
		part := start(t, t.TempDir(), "check", target, "--server", "off", "--shard", fmt.Sprintf("%d/4", i)).finish(0, 1)[0]
		add(got, part)
		if 10*part.Stats.Cases > 4*whole.Stats.Cases {
			t.Errorf("shard %d has %d of %d cases", i, part.Stats.Cases, whole.Stats.Cases)
		}
	}
	if len(want) < 12 || !maps.Equal(got, want) {
		t.Errorf("the shards found\n%v\nand one run\n%v", got, want)
	}
}

func TestFuzzFindsWhatCheckMisses(t *testing.T) {
	start(t, t.TempDir(), "check", threeInputs, "--server", "off").finish(0)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		store := t.TempDir()
		first := start(t, store, "fuzz", threeInputs, "--server", "off", "--time", "2m", "--seed", "1")
		first.await("Found medium[duplicate-key]")
		first.signal(signal)
		found := first.finish(1)[0].Findings[0]
		if got := fmt.Sprint(found.Request().Values); got != "map[mode:tls tier:db zone:west]" {
			t.Errorf("after %v, the finding sets %s", signal, got)
		}
		if entries := entriesOf(t, store); len(entries) != 1 || entries[0].ID != found.ID {
			t.Errorf("after %v, the corpus holds %v", signal, entries)
		}
		if starts, err := corpus.Open(store).Starts("settings.yaml.tmpl"); err != nil || len(starts) == 0 {
			t.Errorf("after %v, no input is kept for its coverage (%v)", signal, err)
		}
	}
}

func TestFuzzResumesFromKeptInputs(t *testing.T) {
	// No search can guess its way into this branch.
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata: {word: {{ toJson .word }}}\n{{ if eq (sha256sum .word) \"%x\" }}immutable: true{{ end }}\n"
	target, store := templateDir(t, "word: shut", fmt.Sprintf(text, sha256.Sum256([]byte("sesame")))), t.TempDir()
	fuzz := func() report.Target {
		return start(t, store, "fuzz", target, "--server", "off", "--time", "1s").finish(0)[0]
	}
	before := fuzz()
	if err := corpus.Open(store).SaveStart(before.Name, map[string]any{"word": "sesame"}); err != nil {
		t.Fatal(err)
	}
	if after := fuzz(); before.Stats.BranchesCovered != 0 || after.Stats.BranchesCovered != 1 {
		t.Errorf("covered %d branches without the kept input and %d with it, want 0 and 1", before.Stats.BranchesCovered, after.Stats.BranchesCovered)
	}
}

func TestKillsLeaveEveryEntryReadable(t *testing.T) {
	target, random := manyFaults(t, 12), rand.New(rand.NewSource(1))
	for range 10 {
		store := t.TempDir()
		p := start(t, store, "fuzz", target, "--server", "off", "--time", "2m", "--seed", "1")
		announced := 1 + random.Intn(6)
		for range announced {
			p.await("Found")
		}
		time.Sleep(time.Duration(random.Intn(2000)) * time.Microsecond)
		p.signal(os.Kill)
		if p.command.Wait() == nil {
			t.Fatal("the run outlived the kill")
		}
		if saved := len(entriesOf(t, store)); saved < announced {
			t.Errorf("%d findings were announced, and %d saved", announced, saved)
		}
	}
}

func TestEightRunsShareACorpus(t *testing.T) {
	store := t.TempDir()
	var runs []*process
	for seed := range 8 {
		runs = append(runs, start(t, store, "check", shop, "--server", "off", "--seed", fmt.Sprint(seed)))
	}
	for _, p := range runs {
		p.finish(1)
	}
	files, err := os.ReadDir(store)
	if entries := entriesOf(t, store); err != nil || len(entries) != 3 || len(files) != 3 {
		t.Errorf("%d entries in %d files, want 3 (%v)", len(entries), len(files), err)
	}
}
