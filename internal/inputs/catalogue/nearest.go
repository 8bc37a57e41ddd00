package catalogue

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Nearest returns the input, or the block of inputs, that a name is most likely a slip
// for: one with a key that is spelled nearly alike, or else one that has its keys in another place.
func Nearest(name string, among []pipelines.Input) (nearest string, found bool) {
	path, _ := pipelines.ParsePath(name)
	known := map[string]pipelines.Path{}
	for _, input := range among {
		whole, _ := pipelines.ParsePath(input.Name)
		for n := len(whole); n > 0 && known[whole[:n].String()] == nil; n-- {
			known[whole[:n].String()] = whole[:n]
		}
	}
	// A block that is there is no slip for another.
	right := 0
	for right < len(path)-1 && known[path[:right+1].String()] != nil {
		right++
	}
	const misplaced = 10
	least := math.MaxInt
	for _, other := range slices.Sorted(maps.Keys(known)) {
		whole := known[other]
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
		switch {
		case other == name || len(whole) == len(path) && strings.Contains(other, "*"):
			continue
		case len(whole) == len(path) && whole.HasPrefix(path[:right]) && isMisspelt(path[right:], distance):
		case isMisplaced(keysOf(path), keysOf(whole)):
			// One that keeps the most of the keys is the likeliest.
			distance += misplaced * (1 + len(lo.Without(keysOf(path), keysOf(whole)...)))
		default:
			continue
		}
		if distance < least {
			nearest, least = other, distance
		}
	}
	return nearest, nearest != ""
}

// isMisspelt reports whether some edits are few for the doubtful end of a name.
func isMisspelt(doubtful pipelines.Path, edits int) bool {
	longest := len(lo.MaxBy(keysOf(doubtful), func(a, b string) bool { return len(a) > len(b) }))
	return edits <= max(min(longest/4, 3), 2) && 2*edits <= longest
}

// isMisplaced reports whether two names have the same keys in another order, or end alike
// and differ by a block or two. Of two that share only their last key, one must lack the other's blocks.
func isMisplaced(a, b []string) bool {
	more, fewer := lo.Difference(a, b)
	if len(more)+len(fewer) == 0 {
		return true
	}
	shared := len(a) - len(more)
	return lo.LastOrEmpty(a) == lo.LastOrEmpty(b) && len(more)+len(fewer) <= 2 && (shared > 1 || len(more) == 0 || len(fewer) == 0)
}

func keysOf(path pipelines.Path) []string {
	return lo.FilterMap(path, func(step pipelines.Step, _ int) (string, bool) {
		key, isKey := step.Key()
		return strings.ToLower(key), isKey && !step.Wildcard()
	})
}
