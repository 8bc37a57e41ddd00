// Fixcheck holds the edits of fix against real Helm and a real server. It shares
// no code with their proof. Run it through scripts/fixcheck.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

var command = flag.String("command", "manifestfuzz", "the program whose edits are checked")

// values are what each edited input is set to.
var values = []any{nil, "", "word", int64(7), true}

// A tally counts edited lines and inputs, and the comparisons by their outcome.
type tally struct {
	lines, inputs int
	outcomes      map[outcome]int
}

func (t tally) String() string {
	return fmt.Sprintf("%d lines edited, %d inputs, comparisons %v", t.lines, t.inputs, t.outcomes)
}

func main() {
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name a chart")
	}
	if err := run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, charts []string) (err error) {
	server, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	total := tally{outcomes: map[outcome]int{}}
	for _, chart := range charts {
		t, chartErr := checkChart(ctx, server, chart)
		if chartErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", chart, chartErr))
			continue
		}
		fmt.Printf("%s: %s\n", chart, t)
		total.lines, total.inputs = total.lines+t.lines, total.inputs+t.inputs
		for o, n := range t.outcomes {
			total.outcomes[o] += n
		}
	}
	fmt.Printf("all: %s\n", total)
	switch {
	case total.outcomes[changed] > 0:
		return errors.Join(err, errors.New("an edit changes what a working input means"))
	case total.outcomes[equal] == 0:
		return errors.Join(err, errors.New("nothing was compared"))
	}
	return err
}

func checkChart(ctx context.Context, server *envtest.Server, chart string) (t tally, err error) {
	work, err := os.MkdirTemp("", "manifestfuzz-fixcheck-")
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	edited := filepath.Join(work, "chart")
	if err := os.CopyFS(edited, os.DirFS(chart)); err != nil {
		return t, err
	}
	lines, inputs, err := edit(ctx, chart, edited, filepath.Join(work, "corpus"))
	if err != nil {
		return t, err
	}
	t = tally{lines, len(inputs), map[outcome]int{}}
	c := newComparison(server, chart, edited)
	for _, in := range inputs {
		for _, value := range values {
			o, where, err := c.compare(ctx, pipelines.Request{Values: in.needs.With(in.name, value)}, value)
			if err != nil {
				return t, err
			}
			if t.outcomes[o]++; o == changed || o == mended {
				fmt.Printf("  %s: %s = %#v: %s\n", o, in.name, value, where)
			}
		}
	}
	return t, nil
}
