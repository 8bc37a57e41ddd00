package nightly

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// guide is the package whose code stands for a template's branches.
const guide = "github.com/manifestfuzz/manifestfuzz/fuzz/internal/drive"

// A goPackage is what go list says of a package.
type goPackage struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Module                    struct{ Path string }
}

// A target is one Fuzz function, in a test binary.
type target struct {
	goPackage
	name, binary string
}

func (t target) String() string { return t.ImportPath + "." + t.name }

// output runs a program, and puts what it complains of into the error.
func output(ctx context.Context, dir, program string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = dir
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

func fuzzingPackages(ctx context.Context, patterns []string) ([]goPackage, error) {
	out, err := output(ctx, "", "go", append([]string{"list", "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,Module", "--"}, patterns...)...)
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		if slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(name string) bool {
			// The build reports a file that cannot be read.
			text, err := os.ReadFile(filepath.Join(p.Dir, name))
			return err != nil || bytes.Contains(text, []byte("\nfunc Fuzz"))
		}) {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// build compiles a package's tests, and returns its targets. go test -fuzz would
// put counters into every dependency, and scan them all for each input.
func (p goPackage) build(ctx context.Context, binary string, cover []string) ([]target, error) {
	arguments := []string{"test", "-c", "-vet=off", "-o", binary}
	for _, pattern := range append([]string{p.Module.Path + "/...", p.ImportPath, guide}, cover...) {
		arguments = append(arguments, "-gcflags="+pattern+"=-d=libfuzzer")
	}
	if _, err := output(ctx, p.Dir, "go", arguments...); err != nil {
		return nil, fmt.Errorf("the tests do not build: %w", err)
	}
	out, err := output(ctx, p.Dir, binary, "-test.list=^Fuzz")
	if err != nil {
		return nil, fmt.Errorf("the tests do not start: %w", err)
	}
	var targets []target
	for line := range strings.Lines(string(out)) {
		// A TestMain may print lines of its own.
		if name := strings.TrimSpace(line); strings.HasPrefix(name, "Fuzz") && !strings.Contains(name, " ") {
			targets = append(targets, target{p, name, binary})
		}
	}
	return targets, nil
}
