package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapGoal is the size that the heap may reach between collections.
const heapGoal = 320 << 20

// tuneMemory trades memory for speed. Rendering makes much garbage and keeps
// little, so Go's default would collect all the time. A fixed memory limit would
// do the same on a target whose live data comes near it; so the collector's
// percentage is set anew after each cycle.
func tuneMemory() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	var tune func(struct{})
	tune = func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
		runtime.AddCleanup(new([64]byte), tune, struct{}{})
	}
	tune(struct{}{})
}

// gcPercent returns the growth that takes a heap of live bytes to the goal.
func gcPercent(live uint64) int {
	return min(max(int(100*heapGoal/max(live, 1<<20))-100, 50), 800)
}
