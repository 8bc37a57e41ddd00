// Bench measures the command on charts, in runs of real helm template. Run it
// through scripts/bench, on Linux.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

var (
	root       = flag.String("root", ".", "the checkout, with the command in bin")
	runs       = flag.Int("runs", 3, "time each check so often, and take the median")
	exhaustive = flag.Bool("exhaustive", false, "compare the findings with those of --exhaustive")
	scale      = flag.Bool("scale", false, "compare ten times the chart, the targets and the keys with one")
	scripts    = flag.Bool("scripts", false, "compare the cases a second with those of kubectl and kubeconform")
	native     = flag.Bool("native", false, "compare go test -fuzz with the same judge in a plain loop")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 && !*native && !*scale || *runs < 1 {
		log.Fatal("name a chart, and at least one run")
	}
	work, err := os.MkdirTemp("", "manifestfuzz-bench-")
	if err != nil {
		log.Fatal(err)
	}
	if flag.NArg() > 0 {
		err = benchCharts(work, flag.Args())
	}
	if *scale {
		err = errors.Join(err, benchKeys(work))
	}
	if *native {
		err = errors.Join(err, benchNative(work))
	}
	if err := errors.Join(err, os.RemoveAll(work)); err != nil {
		log.Fatal(err)
	}
}

// A cost is what one chart takes. Times count runs of helm template.
type cost struct {
	check, asGiven float64
	peakMB         int
}

func benchCharts(work string, charts []string) error {
	start, err := timeServerStart()
	if err != nil {
		return err
	}
	fmt.Printf("the server starts in %.1f s\n", start.Seconds())
	var costs []cost
	for _, chart := range charts {
		c, failed := benchChart(work, chart, start)
		if err = errors.Join(err, failed); failed == nil {
			costs = append(costs, c)
		}
	}
	if len(costs) > 1 {
		fmt.Printf("%d charts\n", len(costs))
		printRange(costs, "check, in runs", func(c cost) float64 { return c.check })
		printRange(costs, "MB with the server", func(c cost) float64 { return float64(c.peakMB) })
		printRange(costs, "--as-given, in runs after the server's start", func(c cost) float64 { return c.asGiven })
	}
	return err
}

func printRange(costs []cost, name string, of func(cost) float64) {
	values := lo.Map(costs, func(c cost, _ int) float64 { return of(c) })
	fmt.Printf("  %s: median %.0f, most %.0f\n", name, median(values, cmp.Compare), slices.Max(values))
}

func benchChart(work, chart string, serverStart time.Duration) (c cost, _ error) {
	if cluster.FetchesSchema(chart) {
		return c, fmt.Errorf("%s is left out, since helm would fetch its schema", chart)
	}
	helm, err := timeScript(render, "CHART="+chart)
	if err != nil {
		return c, err
	}
	whole, err := medianCheck(work, chart)
	if err != nil {
		return c, err
	}
	given, err := medianCheck(work, chart, "--as-given")
	if err != nil {
		return c, err
	}
	c = cost{check: float64(whole.wall) / float64(helm), asGiven: float64(given.wall-serverStart) / float64(helm), peakMB: whole.peakMB}
	fmt.Printf("%s: helm template takes %d ms\n", chart, helm.Milliseconds())
	fmt.Printf("  check: %d cases in %.1f s, or %.0f runs; %d MB with the server\n", whole.cases, whole.wall.Seconds(), c.check, c.peakMB)
	fmt.Printf("  --as-given: %.1f s, or the server's start and %.0f runs\n", given.wall.Seconds(), c.asGiven)
	if *exhaustive {
		err = compareExhaustive(work, chart, whole)
	}
	if *scale {
		err = errors.Join(err, benchCopies(work, chart))
	}
	if *scripts {
		err = errors.Join(err, compareScripts(chart, whole), printProfile(work, chart))
	}
	return c, err
}

func compareExhaustive(work, chart string, ours measured) error {
	reference, err := check(work, chart, "--exhaustive")
	if err != nil {
		return err
	}
	missed, more := lo.Difference(reference.findings, ours.findings)
	fmt.Printf("  --exhaustive: %.0f s and %d findings at medium or above; check lacks %d, and has %d more\n",
		reference.wall.Seconds(), len(reference.findings), len(missed), len(more))
	for _, f := range missed {
		fmt.Println("    lacks", f)
	}
	for _, f := range more {
		fmt.Println("    more ", f)
	}
	return nil
}

func median[T any](values []T, compare func(a, b T) int) T {
	return slices.SortedFunc(slices.Values(values), compare)[len(values)/2]
}

func command() string { return filepath.Join(*root, "bin", "manifestfuzz") }
