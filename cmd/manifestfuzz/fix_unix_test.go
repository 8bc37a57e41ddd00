//go:build unix

package main

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const unquotedNamespace = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c%d\n  namespace: {{ .Release.Namespace }}\n"

func withQuotes(text string) string { return strings.Replace(text, " }}", " | quote }}", 1) }

// chartOfFiles writes a chart whose n templates each need an edit, and returns them in the order of their writing.
func chartOfFiles(t *testing.T, n int) (chart string, paths []string) {
	t.Helper()
	chart = chartWith(t, "", "")
	for i := range n {
		paths = append(paths, filepath.Join(chart, "templates", fmt.Sprintf("c%02d.yaml", i)))
		if err := os.WriteFile(paths[i], fmt.Appendf(nil, unquotedNamespace, i), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return chart, paths
}

func TestFixKeepsOwnerModeAndLinks(t *testing.T) {
	chart, paths := chartOfFiles(t, 3)
	hard, behind := filepath.Join(t.TempDir(), "hard"), filepath.Join(t.TempDir(), "behind")
	err := errors.Join(os.Chmod(paths[0], 0o750), os.Chmod(paths[1], 0o604), os.Link(paths[1], hard), os.Rename(paths[2], behind), os.Symlink(behind, paths[2]))
	if os.Getuid() == 0 {
		err = errors.Join(err, os.Chown(paths[0], 1234, 5678), os.Chown(paths[1], 1234, 5678))
	}
	if err != nil {
		t.Fatal(err)
	}
	describe := func() (all string) {
		for _, path := range paths {
			info, err := os.Lstat(path)
			if err != nil {
				t.Fatal(err)
			}
			stat := info.Sys().(*syscall.Stat_t)
			all += fmt.Sprintln(info.Mode(), stat.Uid, stat.Gid, stat.Nlink)
		}
		return all
	}
	before := describe()
	fixOffline(t, chart)
	if after := describe(); after != before {
		t.Errorf("before:\n%safter:\n%s", before, after)
	}
	for i, path := range []string{paths[0], hard, behind} {
		want := fmt.Sprintf(unquotedNamespace, i)
		if path != behind {
			want = withQuotes(want)
		}
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, %v", path, got, err)
		}
	}
}

func TestKillsOfFixLeaveEveryFileWhole(t *testing.T) {
	const files = 12
	random := rand.New(rand.NewSource(1))
	for point := range 18 {
		chart, paths := chartOfFiles(t, files)
		// Every third file has a second link, and so is written in place.
		for i := 1; i < files; i += 3 {
			if err := os.Link(paths[i], filepath.Join(t.TempDir(), "link")); err != nil {
				t.Fatal(err)
			}
		}
		signal, awaited := []os.Signal{os.Kill, os.Interrupt, os.Kill}[point%3], random.Intn(files+2)-2
		command := exec.CommandContext(t.Context(), "manifestfuzz", "fix", chart, "--write", "--server", "off")
		command.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
		diff, err := command.StdoutPipe()
		if err = errors.Join(err, command.Start()); err != nil {
			t.Fatal(err)
		}
		// The diff is printed just before the first file is written.
		if _, err := diff.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- command.Wait() }()
		for awaited >= 0 && len(ended) == 0 {
			if text, err := os.ReadFile(paths[awaited]); err != nil {
				t.Fatal(err)
			} else if strings.Contains(string(text), "quote") {
				break
			}
		}
		if err := command.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			t.Fatal(err)
		}
		<-ended
		for i, path := range paths {
			old := fmt.Sprintf(unquotedNamespace, i)
			if got, err := os.ReadFile(path); string(got) != withQuotes(old) && (string(got) != old || i <= awaited) {
				t.Errorf("after %v at file %d, %s holds %q, %v", signal, awaited, path, got, err)
			}
		}
		top, topErr := os.ReadDir(chart)
		templates, err := os.ReadDir(filepath.Join(chart, "templates"))
		if len(top) != 3 || len(templates) != files+1 {
			t.Errorf("after %v at file %d, the chart holds %v and %v, %v", signal, awaited, top, templates, errors.Join(topErr, err))
		}
	}
}
