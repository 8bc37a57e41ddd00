package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// crowdSample is the number of objects that stand for a crowd: those of one kind that change in the very same way.
const crowdSample = 4

// crowds counts the members of each crowd in which the server has seen no fault.
type crowds struct {
	base   *Rendering
	kinds  map[string]int
	passed map[string]int
}

// crowdsAmong is for objects that differ from base. Without a base there are no crowds.
func crowdsAmong(objects []Object, base *Rendering) crowds {
	return crowds{base, lo.CountValuesBy(objects, func(o Object) string { return o.id.kind }), map[string]int{}}
}

// of names an object's crowd, or returns "" if it is in none.
func (c crowds) of(object Object) string {
	old, existed := c.base.object(object.id)
	if !existed || c.kinds[object.id.kind] <= crowdSample {
		return ""
	}
	changes := lo.UniqMap(model.UnsortedDifferences(old.Content, object.Content), func(d model.Difference, _ int) string {
		return fmt.Sprintf("%s %t %t %#v", unindexed(d.Field), d.HasOld, d.HasNew, d.New)
	})
	slices.Sort(changes)
	return object.APIVersion() + " " + object.id.kind + " " + strings.Join(changes, "\n")
}

func (c crowds) isSampled(crowd string) bool { return crowd != "" && c.passed[crowd] >= crowdSample }

var plainWords = regexp.MustCompile(`[a-z0-9]+(-+[a-z0-9]+)*`)

// nameLimits are the lengths at which Kubernetes refuses the names of some kinds.
var nameLimits = []int{52, 63, 253}

// formOfName returns all that the rules for names go by: the first letter, where the dots
// and other signs stand, and the limits that it passes. Objects of one form are a crowd too.
func formOfName(name string) string {
	passed, _ := slices.BinarySearch(nameLimits, len(name))
	return fmt.Sprintf("%.1s %s %d", name, plainWords.ReplaceAllString(name, "a"), passed)
}
