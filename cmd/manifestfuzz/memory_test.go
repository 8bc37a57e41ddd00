package main

import "testing"

func TestTheMemoryLimitLeavesTheCollectorRoom(t *testing.T) {
	if got := memoryLimit(100<<20, 60<<20); got != mappedGoal {
		t.Errorf("a small heap has the limit %d, want the goal", got)
	}
	for live := uint64(100 << 20); live < heapLimit; live += 100 << 20 {
		if limit, needed := memoryLimit(live, live/2)-int64(live/2), int64(live*4/3); limit < needed {
			t.Errorf("with %d MB live, the limit leaves %d MB beside the holes, and the collector needs %d MB", live>>20, limit>>20, needed>>20)
		}
	}
}
