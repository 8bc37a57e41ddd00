// Upgradecheck compares what we say of upgrades with what helm install and helm
// upgrade do on an empty server. Run it through scripts/upgradecheck.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

var findings = flag.Bool("findings", false, "replay the findings of each chart, in place of steps between pairs")

func main() {
	flag.Parse()
	if flag.NArg() == 0 || !*findings && flag.NArg()%2 == 1 {
		log.Fatal("name pairs of charts, or -findings and charts")
	}
	agreed, err := compare(context.Background(), flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	if !agreed {
		os.Exit(1)
	}
}

// A trial is two commands, and our verdict on the second.
type trial struct {
	install, upgrade string
	// obstacle says why the upgrade fails, and loses names the kind of what it loses. Either may be empty.
	obstacle, loses string
}

func compare(ctx context.Context, charts []string) (agreed bool, err error) {
	ours, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, ours.Stop()) }()
	theirs, err := cluster.Start(ctx)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, theirs.Stop()) }()
	count := map[string]int{}
	for some := range slices.Chunk(charts, lo.Ternary(*findings, 1, 2)) {
		trials, err := lo.Ternary(*findings, findingsOf, stepBetween)(ctx, ours, some)
		if err != nil {
			fmt.Printf("skipped %s: %.300v\n", some, err)
			count["skipped"]++
		}
		for _, t := range trials {
			outcome, said, err := t.run(ctx, theirs)
			if err := errors.Join(err, theirs.Empty(ctx)); err != nil {
				return false, err
			}
			count[outcome]++
			fmt.Printf("%s %s\n", outcome, some)
			if outcome == "differs" || outcome == "skipped" {
				fmt.Printf("  %s\n  we:   %.400s%s\n  helm: %.400s\n", t.upgrade, t.obstacle, t.loses, strings.TrimSpace(said))
			}
		}
	}
	fmt.Printf("helm agrees on %d that pass and %d that fail or lose state, and disagrees on %d; %d did not install\n",
		count["passes"], count["fails"], count["differs"], count["skipped"])
	return count["passes"]+count["fails"] > 0 && count["differs"] == 0, nil
}

func (t trial) run(ctx context.Context, c *cluster.Cluster) (outcome, said string, err error) {
	said, installed, err := c.Run(ctx, t.install)
	if err != nil || !installed {
		return "skipped", said, err
	}
	before, err := c.Holdings(ctx)
	if err != nil {
		return "", "", err
	}
	said, upgraded, err := c.Run(ctx, t.upgrade)
	if err != nil {
		return "", "", err
	}
	after, err := c.Holdings(ctx)
	lost := lo.PickBy(before, func(name string, value any) bool { return strings.HasPrefix(name, t.loses+"/") && after[name] != value })
	if t.loses != "" {
		return lo.Ternary(len(lost) > 0, "fails", "differs"), said, err
	}
	return lo.If(upgraded != (t.obstacle == ""), "differs").ElseIf(upgraded, "passes").Else("fails"), said, err
}
