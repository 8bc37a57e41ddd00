package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	fuzzSeconds = 30
	module      = "github.com/manifestfuzz/manifestfuzz"
)

// benchNative gives the loop one core, and each fuzzer one worker and an empty corpus. A value
// that comes up again counts once.
func benchNative(work string) error {
	loop, err := lastNumber(work, `([\d.]+) cases/s`, nil, "-test.bench=Template", fmt.Sprintf("-test.benchtime=%ds", fuzzSeconds), "-test.cpu=1")
	if err != nil {
		return err
	}
	fmt.Printf("a plain loop: %.0f cases a second\n", loop)
	for _, build := range []struct {
		name  string
		flags []string
	}{
		{"all packages", []string{"-fuzz=Template"}},
		{"chosen packages", []string{"-gcflags=" + module + "/fuzz/...=-d=libfuzzer", "-gcflags=" + module + "/properties=-d=libfuzzer"}},
	} {
		cases, err := lastNumber(work, `judged (\d+) cases`, build.flags, "-test.v", "-test.fuzz=Template", "-test.parallel=1",
			fmt.Sprintf("-test.fuzztime=%ds", fuzzSeconds), "-test.fuzzcachedir="+filepath.Join(work, build.name))
		if err != nil {
			return err
		}
		fmt.Printf("the fuzzer, with %s instrumented: %.0f a second, or %.2f of that\n", build.name, cases/fuzzSeconds, cases/fuzzSeconds/loop)
	}
	return nil
}

// lastNumber builds and runs the offline targets, and returns the last match in their output.
func lastNumber(work, pattern string, buildFlags []string, flags ...string) (float64, error) {
	binary := filepath.Join(work, "offline.test")
	build := append([]string{"test", "-C", *root, "./fuzz/offline", "-c", "-o", binary}, buildFlags...)
	if output, err := exec.Command("go", build...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	run := exec.Command(binary, append(flags, "-test.run=^$")...)
	run.Dir = work
	output, err := run.CombinedOutput()
	matches := regexp.MustCompile(pattern).FindAllSubmatch(output, -1)
	if err != nil || matches == nil {
		return 0, errors.Join(err, fmt.Errorf("%s printed:\n%s", flags[0], output))
	}
	return strconv.ParseFloat(string(matches[len(matches)-1][1]), 64)
}
