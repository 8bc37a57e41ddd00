// Installcheck compares what we say of generated inputs with what helm install
// does on an empty server. Run it through scripts/installcheck.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand"
	"os"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

var (
	inputs = flag.Int("inputs", 300, "the number of inputs, of which half are faulty")
	seed   = flag.Int64("seed", 1, "picks the inputs")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name a chart")
	}
	agreed, err := compare(context.Background(), flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	if !agreed {
		os.Exit(1)
	}
}

func compare(ctx context.Context, charts []string) (agreed bool, err error) {
	ours, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, ours.Stop()) }()
	random := rand.New(rand.NewSource(*seed))
	var faulty, sound [][]trial
	for _, chart := range charts {
		bad, good, err := trialsOf(ctx, ours, chart, random, *inputs/len(charts)+1)
		if err != nil {
			return false, fmt.Errorf("%s: %w", chart, err)
		}
		faulty, sound = append(faulty, bad), append(sound, good)
	}
	theirs, err := cluster.Start(ctx)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, theirs.Stop()) }()
	trials := append(inTurn(faulty, *inputs/2), inTurn(sound, *inputs-*inputs/2)...)
	refused, differing := 0, 0
	for _, t := range trials {
		said, installed, err := theirs.Run(ctx, t.command)
		if err := errors.Join(err, theirs.Empty(ctx)); err != nil {
			return false, err
		}
		if t.obstacle != "" {
			refused++
		}
		if installed != (t.obstacle == "") {
			differing++
			fmt.Printf("%s\n  we:   %.400s\n  helm: %.400s\n", t.command, t.obstacle, strings.TrimSpace(said))
		}
	}
	fmt.Printf("%d inputs on %d charts, of which we call %d faulty; helm install disagrees on %d\n", len(trials), len(charts), refused, differing)
	return len(trials) > 0 && differing == 0, nil
}

// inTurn takes one of each chart's trials after the other, until it has n.
func inTurn(byChart [][]trial, n int) (taken []trial) {
	for round := 0; round < n; round++ {
		for _, trials := range byChart {
			if round < len(trials) && len(taken) < n {
				taken = append(taken, trials[round])
			}
		}
	}
	return taken
}
