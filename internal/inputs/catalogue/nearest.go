package catalogue

import (
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Names holds those of some inputs and of their blocks, in the order of the inputs.
type Names struct {
	all []spelt
	has map[string]bool
}

// spelt is a name in the forms that are compared.
type spelt struct {
	name, lower string
	path        pipelines.Path
	// keys are in lower case, without the marks between words.
	keys []string
}

var wordMarks = strings.NewReplacer("-", "", "_", "")

func spell(path pipelines.Path) spelt {
	name := path.String()
	return spelt{name, strings.ToLower(name), path, lo.FilterMap(path, func(step pipelines.Step, _ int) (string, bool) {
		key, isKey := step.Key()
		return wordMarks.Replace(strings.ToLower(key)), isKey && !step.Wildcard()
	})}
}

// NamesOf returns the names of inputs.
func NamesOf(inputs []pipelines.Input) *Names {
	names := &Names{has: map[string]bool{}}
	for _, input := range inputs {
		path, _ := pipelines.ParsePath(input.Name)
		for n := len(path); n > 0 && !names.has[path[:n].String()]; n-- {
			block := spell(path[:n])
			names.all, names.has[block.name] = append(names.all, block), true
		}
	}
	return names
}

// Has reports whether a name is that of an input or a block.
func (n *Names) Has(name string) bool { return n.has[name] }

// Nearest returns the input, or the block of inputs, that a name is most likely a slip
// for: one with a key that is spelled nearly alike, or else one that has its keys in another place.
func (n *Names) Nearest(name string) (nearest string, found bool) {
	path, _ := pipelines.ParsePath(name)
	own := spell(path)
	// A block that is there is no slip for another.
	right := 0
	for right < len(path)-1 && n.has[path[:right+1].String()] {
		right++
	}
	sound, mostEdits := spell(path[:right]).keys, editsAllowedIn(spell(path[right:]).keys)
	least := math.MaxInt
	for _, other := range n.all {
		sameDepth := len(other.path) == len(path)
		if other.name == name || sameDepth && strings.Contains(other.name, "*") {
			continue
		}
		distance := math.MaxInt
		if sameDepth && other.path.HasPrefix(path[:right]) {
			distance = levenshtein.ComputeDistance(own.lower, other.lower)
		}
		if distance > mostEdits {
			moves, ok := movesBetween(own.keys, other.keys, sound)
			distance = lo.Ternary(ok, mostEdits+1+moves, math.MaxInt)
		}
		if distance < least {
			nearest, least = other.name, distance
		}
	}
	return nearest, nearest != ""
}

// editsAllowedIn returns how many edits are few for the doubtful end of a name.
func editsAllowedIn(keys []string) int {
	longest := len(lo.MaxBy(keys, func(a, b string) bool { return len(a) > len(b) }))
	return min(max(min(longest/4, 3), 2), longest/2)
}

// movesBetween weighs the way from one name's keys to another's, if they are the same in another order, or end alike
// and differ by a block or two. To lose a key weighs more than to gain one. A block is exchanged
// for a stranger only if it is not sound, and two keys below it agree.
func movesBetween(own, other, sound []string) (weight int, ok bool) {
	last := lo.LastOrEmpty(own)
	if !slices.Contains(other, last) {
		return 0, false
	}
	strangers := func(keys, others []string) []string {
		return lo.Reject(keys, func(key string, _ int) bool {
			return slices.ContainsFunc(others, func(other string) bool { return areKin(key, other) })
		})
	}
	lost, gained := strangers(own, other), strangers(other, own)
	weight = 4*len(lost) + 2*len(gained) + min(len(lo.Without(own, other...)), 1)
	switch differing := len(lost) + len(gained); {
	case differing == 0:
		return weight, len(own) == len(other)
	case differing > 2 || last != lo.LastOrEmpty(other):
		return 0, false
	}
	return weight, len(lost) == 0 || len(gained) == 0 || slices.Index(own, lost[0]) < len(own)-2 && !slices.Contains(sound, lost[0])
}

// shortestKin keeps short words, which are part of many, from being taken for each other.
const shortestKin = 8

// areKin reports whether two keys are one, or are two names for one part, as nodeExporter and prometheus-node-exporter are.
func areKin(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || len(a) >= shortestKin && (strings.HasSuffix(b, a) || len(b)-len(a) <= 1 && levenshtein.ComputeDistance(a, b) == 1)
}
