package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

// heapGoal is the size that the heap may reach between collections.
const heapGoal = 224 << 20

// mappedGoal also counts the holes in the heap, and the pages that it has yet to give back.
// With the program's code and the server, a run then takes about 800 MB at most.
const mappedGoal = 350 << 20

// heapLimit is the live data at which the run gives up. A template's functions can
// build data of any size, and cannot be stopped.
const heapLimit = 2 << 30

// tuneMemory trades memory for speed. Rendering makes much garbage and keeps
// little, so Go's default would collect all the time. A fixed memory limit would
// do the same on a target whose live data comes near it; so the collector's
// goals are set anew after each cycle. Whoever sets GOGC or GOMEMLIMIT takes
// over, and lifts heapLimit too.
func tuneMemory() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// A kustomize build swaps os.Stderr while it runs.
	stderr := os.Stderr
	var tune func(struct{})
	tune = func(struct{}) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}}
		metrics.Read(samples)
		live, holes := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if live > heapLimit {
			_, _ = fmt.Fprintf(stderr, "manifestfuzz: the target needs more than the limit of %d GiB of memory; if its size explains that, set GOMEMLIMIT\n", heapLimit>>30)
			os.Exit(run.ExitBroken)
		}
		debug.SetGCPercent(gcPercent(live))
		debug.SetMemoryLimit(memoryLimit(live, holes))
		runtime.AddCleanup(new([64]byte), tune, struct{}{})
	}
	tune(struct{}{})
}

// memoryLimit gives way to a heap of live bytes that leaves the collector no room below the goal.
// Holes count against Go's limit as data does.
func memoryLimit(live, holes uint64) int64 {
	const overhead = 48 << 20
	return max(mappedGoal, int64(live*4/3+max(overhead, holes)))
}

// gcPercent returns the growth that takes a heap of live bytes to the goal.
func gcPercent(live uint64) int {
	return min(max(int(100*heapGoal/max(live, 1<<20))-100, 50), 800)
}
