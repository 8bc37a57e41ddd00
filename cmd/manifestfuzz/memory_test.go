package main

import "testing"

func TestTheMemoryLimitLeavesTheCollectorRoom(t *testing.T) {
	if got := memoryLimit(100<<20, 60<<20); got != mappedGoal {
		t.Errorf("a small heap has the limit %d, want the goal", got)
	}
	for live := uint64(100 << 20); live < heapLimit; live += 100 << 20 {
		if limit, next := memoryLimit(live, live/2)-int64(live/2), int64(live)*int64(100+gcPercent(live))/100; limit < next {
			t.Errorf("with %d MB live, the limit leaves %d MB beside the holes, which is below the next goal of %d MB", live>>20, limit>>20, next>>20)
		}
	}
}
