package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// TestMain puts the command on the PATH of all tests.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"manifestfuzz": main})
}

// TestScripts runs each script in an empty folder. Beside testscript's own
// commands there are:
//
//	status N ARG...        run manifestfuzz, and expect this exit status
//	target NAME [FOLDER]   copy a folder of testdata/targets
//	replace FILE OLD NEW   edit a file; NEW may hold Go's escapes
func TestScripts(t *testing.T) {
	targets, err := filepath.Abs("testdata/targets")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("KUBEBUILDER_ASSETS", os.Getenv("KUBEBUILDER_ASSETS"))
			env.Setenv("MANIFESTFUZZ_SERVER_INDEX", os.Getenv("MANIFESTFUZZ_SERVER_INDEX"))
			env.Setenv("MANIFESTFUZZ_CACHE", os.Getenv("MANIFESTFUZZ_CACHE"))
			env.Setenv("MANIFESTFUZZ_CATALOG", "none")
			// The server's binaries may be in the user's cache.
			env.Setenv("HOME", os.Getenv("HOME"))
			env.Setenv("XDG_CACHE_HOME", os.Getenv("XDG_CACHE_HOME"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status":  scriptStatus,
			"replace": scriptReplace,
			"target": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.CopyFS(ts.MkAbs(args[len(args)-1]), os.DirFS(filepath.Join(targets, args[0]))))
			},
		},
	})
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	status, err := statusOf(ts.Exec("manifestfuzz", args[1:]...))
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	// A panic exits with 2 as well.
	if strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("printed a stack trace")
	}
}

func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	replacement, err := strconv.Unquote(`"` + strings.ReplaceAll(args[2], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], replacement, 1)), 0o666))
}

// statusOf turns the error of a process that ran into its exit status.
func statusOf(err error) (int, error) {
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		return exit.ExitCode(), nil
	}
	return 0, err
}
