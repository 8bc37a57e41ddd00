// Survey checks public charts, and compares the findings with those of other tools.
// Run it through scripts/survey.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

//go:embed charts.tsv
var list string

var (
	command  = flag.String("command", "manifestfuzz", "the command under test")
	repos    = flag.String("repos", "", "the folder of clones, each named owner+name")
	out      = flag.String("out", "", "the folder for the charts and their results")
	listFile = flag.String("list", "", "a list of charts to take in place of charts.tsv")
	shard    = flag.String("shard", "1/1", "do part I of N")
	summary  = flag.Bool("summary", false, "sum up the results")
	draws    = flag.Int("draw", 0, "replay this many findings, spread over the kinds")
	atRandom = flag.Bool("at-random", false, "draw from all findings alike, but at most a quarter about a namespace, release name or tag")
	seed     = flag.Int64("seed", 1, "picks the findings")
	severity = flag.String("severity", "shown", "draw shown or low findings")
)

// A chart is a row of the list.
type chart struct{ Repository, Commit, Folder string }

func charts() []chart { return rowsOf(list) }

func rowsOf(list string) (all []chart) {
	for line := range strings.Lines(list) {
		fields := strings.Fields(line)
		all = append(all, chart{fields[0], fields[1], fields[2]})
	}
	return all
}

// dir is where the chart is unpacked. Its result lies beside that.
func (c chart) dir() string {
	return filepath.Join(*out, strings.NewReplacer("/.", "", "/", "+").Replace(c.Repository+"/"+c.Folder))
}

func main() {
	flag.Parse()
	if *out == "" || *repos == "" && !*summary && *draws == 0 {
		log.Fatal("give -out, and one of -repos, -summary and -draw")
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	if *out, err = filepath.Abs(*out); err != nil {
		return err
	}
	if *listFile != "" {
		data, err := os.ReadFile(*listFile)
		if err != nil {
			return err
		}
		list = string(data)
	}
	if *ofGitOps {
		return runGitOps(ctx)
	}
	if *summary {
		results, err := readResults()
		printSummary(results)
		return err
	}
	empty, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, empty.Stop()) }()
	if *draws > 0 {
		return draw(ctx, empty)
	}
	return survey(ctx, empty)
}

func shardOf() (part, parts int, _ error) {
	if _, err := fmt.Sscanf(*shard, "%d/%d", &part, &parts); err != nil || part < 1 || part > parts {
		return 0, 0, fmt.Errorf("-shard %s is not I/N", *shard)
	}
	return part, parts, nil
}

func survey(ctx context.Context, empty *cluster.Cluster) error {
	part, parts, err := shardOf()
	if err != nil {
		return err
	}
	if err := empty.WriteSchemas(); err != nil {
		return err
	}
	for i, c := range charts() {
		if _, err := os.Stat(c.dir() + ".json"); err == nil || i%parts != part-1 {
			continue
		}
		r, err := measure(ctx, empty, c)
		if err != nil {
			return fmt.Errorf("%s %s: %w", c.Repository, c.Folder, err)
		}
		data, err := json.Marshal(r)
		if err := errors.Join(err, maybe.WriteFile(c.dir()+".json", data, 0o644)); err != nil {
			return err
		}
		fmt.Println(r)
	}
	return nil
}

func readResults() (results []result, err error) {
	for _, c := range charts() {
		data, err := os.ReadFile(c.dir() + ".json")
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		var r result
		if err := errors.Join(err, json.Unmarshal(data, &r)); err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}
