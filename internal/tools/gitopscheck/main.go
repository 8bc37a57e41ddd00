// Gitopscheck holds the objects of each deployment of a repository against those of the real
// kustomize build or helm template, and says how long those took. It works on a copy.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
)

const kubeVersion = "1.34.3"

func main() {
	log.SetFlags(0)
	var charts []string
	flag.Func("charts", "a `folder` of charts (repeatable)", func(dir string) error { charts = append(charts, dir); return nil })
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: gitopscheck [-charts FOLDER] REPOSITORY")
	}
	if err := compareAll(context.Background(), flag.Arg(0), localchart.NewStore(charts, run.CacheDir())); err != nil {
		log.Fatal(err)
	}
}

func compareAll(ctx context.Context, repository string, store *localchart.Store) (err error) {
	scratch, err := os.MkdirTemp("", "gitopscheck-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	root := filepath.Join(scratch, "repository")
	if err := os.CopyFS(root, os.DirFS(repository)); err != nil {
		return err
	}
	r, err := gitops.Follow(ctx, root, root, gitops.Options{
		Charts: store, KubeVersion: kubeVersion, Files: func(dir string) []string { return discover.Files(dir, discover.Options{}, dir) },
	})
	if err != nil {
		return err
	}
	tools := &tools{store: store, scratch: scratch}
	if err := tools.learnAPIs(ctx); err != nil {
		return err
	}
	var equal, differing, left, objects int
	for _, d := range r.Deployments {
		recipe := d.Recipe()
		if recipe == nil {
			left++
			continue
		}
		switch differences, err := tools.compare(ctx, d, recipe); {
		case errors.Is(err, errRemoteSchema):
			left++
		case err != nil || len(differences) > 0:
			differing++
			fmt.Printf("DIFFERS %s: %v %v\n", d.Name(), differences, err)
		default:
			equal, objects = equal+1, objects+len(recipe.Made)
		}
	}
	fmt.Printf("%d equal (%d objects), %d differ, %d not compared; the tools took %s, %s of it on a processor\n",
		equal, objects, differing, left, tools.wall.Round(time.Millisecond), tools.processor.Round(time.Millisecond))
	if differing > 0 || equal == 0 {
		return errors.New("the comparison fails")
	}
	return nil
}
