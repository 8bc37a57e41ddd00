package fuzz_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// programs is the folder of what the tests build.
var programs string

func TestMain(m *testing.M) {
	m.Run()
	if err := os.RemoveAll(programs); err != nil {
		fmt.Println(err)
	}
}

var buildPrograms = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "manifestfuzz-programs-"); err != nil {
		return err
	}
	for _, arguments := range [][]string{
		{"test", "-c", "-vet=off", "-ldflags=-w", "-o", programs + "/", "./testdata/subject"},
		{"build", "-buildvcs=false", "-ldflags=-w", "-o", programs + "/", "../cmd/manifestfuzz"},
	} {
		if out, err := exec.Command("go", arguments...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	return nil
})

func numericNamespace() corpus.Case {
	cases := corpus.Cases()
	return cases[slices.IndexFunc(cases, func(c corpus.Case) bool { return c.Name == "template-numeric-namespace" })]
}

// A project is a user's folder, with templates in store.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, templates fs.FS, env ...string) project {
	t.Helper()
	p := project{t, t.TempDir(), env}
	p.put(templates)
	return p
}

func (p project) store() string  { return filepath.Join(p.dir, "store") }
func (p project) corpus() string { return filepath.Join(p.dir, "testdata", "manifestfuzz") }

func (p project) put(templates fs.FS) {
	p.Helper()
	if err := errors.Join(os.RemoveAll(p.store()), os.CopyFS(p.store(), templates)); err != nil {
		p.Fatal(err)
	}
}

// run fails the test unless a program ends with this status, and prints this text.
func (p project) run(status int, text, program string, arguments ...string) string {
	p.Helper()
	if err := buildPrograms(); err != nil {
		p.Fatal(err)
	}
	command := exec.CommandContext(p.Context(), filepath.Join(programs, program), arguments...)
	command.Dir = p.dir
	command.Env = slices.Concat(os.Environ(), []string{"MANIFESTFUZZ_CORPUS=", "MANIFESTFUZZ_COLLECT=", "MANIFESTFUZZ_SEED="}, p.env)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || !strings.Contains(string(out), text) {
		p.Fatalf("%s %s: got %v, want status %d and %q in:\n%s", program, arguments, err, status, text, out)
	}
	return string(out)
}

func (p project) test(status int, text, name string) string {
	p.Helper()
	return p.run(status, text, "subject.test", "-test.run=^"+name+"$")
}

func (p project) fuzz(status int, text, name string, inputs int) string {
	p.Helper()
	return p.run(status, text, "subject.test", "-test.run=^$", "-test.fuzz=^"+name+"$", "-test.parallel=1", "-test.v",
		fmt.Sprintf("-test.fuzztime=%dx", inputs), "-test.fuzzcachedir="+filepath.Join(p.dir, "cache"))
}

func (p project) entries(dir string) []corpus.Stored {
	p.Helper()
	stored, err := corpus.Open(dir).Load()
	if err != nil {
		p.Fatal(err)
	}
	return stored
}

func (p project) wantShortNamespace(dir string) {
	p.Helper()
	stored := p.entries(dir)
	if len(stored) != 1 {
		p.Fatalf("got the entries %+v, want one", stored)
	}
	if value, _ := stored[0].Value.(string); stored[0].Input != "Namespace" || len(value) > 3 || !properties.Namespaces.Legal(value) {
		p.Errorf("got %+v, want a legal namespace of at most 3 characters", stored[0])
	}
}

// wantNothingSaved covers our corpus and Go's.
func (p project) wantNothingSaved() {
	p.Helper()
	if saved, err := os.ReadDir(filepath.Join(p.dir, "testdata")); !errors.Is(err, fs.ErrNotExist) {
		p.Errorf("an input was blamed: testdata holds %v (%v)", saved, err)
	}
}
