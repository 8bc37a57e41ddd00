package main

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
)

// benchNative gives each side one core.
func benchNative() error {
	const seconds = 30
	loop, loopErr := lastNumber(`([\d.]+) inputs/s`, "-bench=Template", "-benchtime=10s", "-cpu=1")
	inputs, fuzzErr := lastNumber(`execs: (\d+)`, "-fuzz=Template", fmt.Sprintf("-fuzztime=%ds", seconds), "-parallel=1")
	if err := errors.Join(loopErr, fuzzErr); err != nil {
		return err
	}
	fmt.Printf("go test -fuzz: %.0f inputs a second, which is %.2f of a plain loop's %.0f\n", inputs/seconds, inputs/seconds/loop, loop)
	return nil
}

func lastNumber(pattern string, flags ...string) (float64, error) {
	output, err := exec.Command("go", append([]string{"test", "-C", *root, "./fuzz/offline", "-run=^$"}, flags...)...).CombinedOutput()
	matches := regexp.MustCompile(pattern).FindAllSubmatch(output, -1)
	if err != nil || matches == nil {
		return 0, errors.Join(err, fmt.Errorf("go test %s printed:\n%s", flags[0], output))
	}
	return strconv.ParseFloat(string(matches[len(matches)-1][1]), 64)
}
