// Bench measures the command on charts, beside the scripts that people use in
// its place. Run it through scripts/bench, on Linux.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
)

var (
	root       = flag.String("root", ".", "the checkout, with the command in bin")
	exhaustive = flag.Bool("exhaustive", false, "compare the findings with those of --exhaustive")
	scale      = flag.Bool("scale", false, "compare ten copies of each chart with one")
	native     = flag.Bool("native", false, "compare go test -fuzz with the same judge in a plain loop")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 && !*native {
		log.Fatal("name a chart")
	}
	work, err := os.MkdirTemp("", "manifestfuzz-bench-")
	if err != nil {
		log.Fatal(err)
	}
	for _, chart := range flag.Args() {
		err = errors.Join(err, benchChart(work, chart))
	}
	if *native {
		err = errors.Join(err, benchNative(work))
	}
	if err := errors.Join(err, os.RemoveAll(work)); err != nil {
		log.Fatal(err)
	}
}

// runs is how often a check is timed. The median counts.
const runs = 3

func benchChart(work, chart string) error {
	theirs, err := timeRivals(work, chart)
	if err != nil {
		return err
	}
	checks := make([]measured, runs)
	for i := range checks {
		if checks[i], err = check(work, chart); err != nil {
			return err
		}
	}
	slices.SortFunc(checks, func(a, b measured) int { return int(a.wall - b.wall) })
	ours := checks[runs/2]
	rate := float64(ours.cases) / ours.wall.Seconds()
	fmt.Printf("%s\n  check: %d cases in %.1f s, %.0f a second, peak %d MB\n", chart, ours.cases, ours.wall.Seconds(), rate, ours.peakMB)
	fmt.Printf("  helm template: %d ms, so a check takes as long as %.0f runs\n", theirs.helm.Milliseconds(), float64(ours.wall)/float64(theirs.helm))
	fmt.Printf("  helm | kubectl: %.1f a second; we judge %.0f times as many\n", 1/theirs.kubectl.Seconds(), rate*theirs.kubectl.Seconds())
	fmt.Printf("  helm | kubeconform: %.1f a second; we judge %.0f times as many\n", 1/theirs.kubeconform.Seconds(), rate*theirs.kubeconform.Seconds())
	if *exhaustive {
		reference, err := check(work, chart, "--exhaustive")
		if err != nil {
			return err
		}
		fmt.Printf("  --exhaustive: %.0f s, %d findings at medium or above; the same as check's: %t\n",
			reference.wall.Seconds(), len(reference.findings), slices.Equal(reference.findings, ours.findings))
	}
	if *scale {
		if err := benchScale(work, chart); err != nil {
			return err
		}
	}
	return printProfile(work, chart)
}

// benchScale makes a large chart of a real one, as its subchart under ten aliases.
func benchScale(work, chart string) error {
	var sizes []measured
	for _, copies := range []int{1, 10} {
		parent, err := umbrella(work, chart, copies)
		if err != nil {
			return err
		}
		size, err := check(work, parent)
		if err != nil {
			return err
		}
		sizes = append(sizes, size)
	}
	one, ten := sizes[0], sizes[1]
	fmt.Printf("  ten copies: %.1f s and %d MB, which is %.1f times the time and %.1f times the memory of one\n",
		ten.wall.Seconds(), ten.peakMB, float64(ten.wall)/float64(one.wall), float64(ten.peakMB)/float64(one.peakMB))
	return nil
}

func command() string { return filepath.Join(*root, "bin", "manifestfuzz") }
