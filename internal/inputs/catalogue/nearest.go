package catalogue

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Nearest returns the input, or the block of inputs, that a name is most likely a slip
// for: one that is spelled nearly alike, or else one that ends alike in another place.
func Nearest(name string, among []pipelines.Input) (nearest string, found bool) {
	path, _ := pipelines.ParsePath(name)
	const misplaced = 10
	least := 2 * misplaced
	for _, input := range among {
		whole, _ := pipelines.ParsePath(input.Name)
		for n := len(whole); n > 0; n-- {
			other := whole[:n].String()
			distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
			switch {
			case other == name || n == len(path) && strings.Contains(other, "*"):
				continue
			case n == len(path) && distance <= max(min(len(path.LastKey())/4, 3), 2) && distance < len(path.LastKey()):
			case strings.EqualFold(whole[:n].LastKey(), path.LastKey()):
				distance = misplaced + min(distance, 5*misplaced)/6
			default:
				continue
			}
			if distance < least {
				nearest, least = other, distance
			}
		}
	}
	return nearest, nearest != ""
}
