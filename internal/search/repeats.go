package search

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// repeatSample is the number of components that stand for all whose key goes through the same lines.
const repeatSample = 2

// repeatedInput is why such an input keeps its default.
const repeatedInput = "other components have the same key, and the same lines print it"

// repeats returns the inputs that nobody offers, and that only repeat the key of other components in one helper.
// A chart that merges its globals into each of twenty components has thousands. Those that are offered count first.
func repeats(inputs *catalogue.Catalogue, all []pipelines.Input) map[string]bool {
	offered, unoffered := lo.FilterReject(all, func(input pipelines.Input, _ int) bool { return input.Origin.File != "" })
	seen, repeated := map[string]int{}, map[string]bool{}
	for _, input := range append(offered, unoffered...) {
		_, key, inComponent := strings.Cut(input.Name, ".")
		printers := inputs.Printers(input.Name)
		if !inComponent || len(printers) == 0 {
			continue
		}
		kin := fmt.Sprint(key, printers)
		if seen[kin]++; seen[kin] > repeatSample && input.Origin.File == "" {
			repeated[input.Name] = true
		}
	}
	return repeated
}
