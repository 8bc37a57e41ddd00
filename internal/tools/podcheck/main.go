// Podcheck compares our pod-rejected with what a real kube-controller-manager makes
// of generated workloads. Run it through scripts/podcheck.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/pods"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	count = flag.Int("workloads", 200, "the number of workloads, half of them ones whose pods we refuse")
	seed  = flag.Uint64("seed", 1, "the number that picks them")
)

func main() {
	flag.Parse()
	agreed, err := compare(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if !agreed {
		os.Exit(1)
	}
}

func compare(ctx context.Context) (agreed bool, err error) {
	workloads, err := draw(ctx)
	if err != nil {
		return false, err
	}
	theirs, err := cluster.Start(ctx)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, theirs.Stop()) }()
	outcomes, err := control(ctx, theirs, workloads)
	if err != nil {
		return false, err
	}
	var run, refused, lucky, differ int
	for _, w := range workloads {
		switch o := outcomes[w.namespace]; {
		case w.refusal == "" && o.pods >= w.pods:
			run++
		// A DaemonSet without a revision gets no pod, and no event says why.
		case w.refusal != "" && (o.refusal != "" || o.pods == 0 && w.content["kind"] == "DaemonSet"):
			refused++
		case w.refusal != "" && o.lucky:
			lucky++
		default:
			differ++
			fmt.Printf("differs: %v\n  we:          %s\n  controllers: %d pods; %s\n", w.content, w.refusal, o.pods, o.refusal)
		}
	}
	fmt.Printf("the controllers agree on %d that get their pods and %d that are refused, and disagree on %d; %d more that we refuse fit only by a short hash\n",
		run, refused, differ, lucky)
	return run > 0 && refused > 0 && differ == 0, nil
}

// draw returns workloads that the server accepts, each with our verdict on its pods.
func draw(ctx context.Context) (workloads []workload, err error) {
	server, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	d, have := dice{rand.New(rand.NewPCG(*seed, 0))}, map[bool]int{}
	for tries := 0; len(workloads) < *count/2*2; tries++ {
		if tries > 50**count {
			return nil, fmt.Errorf("we refuse only %d, and accept %d", have[true], have[false])
		}
		w, err := d.workload(len(workloads))
		if err != nil {
			return nil, err
		}
		verdict, err := server.Submit(ctx, w.content, properties.Strict)
		if err == nil && verdict.Accepted() {
			w.refusal, err = judge(ctx, server, w)
		}
		if err != nil {
			return nil, err
		}
		if refused := w.refusal != ""; verdict.Accepted() && have[refused] < *count/2 {
			have[refused]++
			workloads = append(workloads, w)
		}
	}
	return workloads, nil
}

func judge(ctx context.Context, server properties.Server, w workload) (refusal string, err error) {
	text, err := json.Marshal(w.content)
	if err != nil {
		return "", err
	}
	result, err := search.Check(ctx, pipelines.Template(string(text), struct{}{}), search.Options{Server: server, Checks: []*check.Check{pods.Check}})
	if err != nil {
		return "", err
	}
	for _, f := range result.Findings {
		if f.Kind == properties.PodRejected {
			refusal = f.Server
		}
	}
	return refusal, nil
}
