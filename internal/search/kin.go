package search

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// kinSample is the number of components that stand for all whose key goes through the same lines.
const kinSample = 2

// surplusInput is why such an input keeps its default.
const surplusInput = "other components have the same key, and the same lines print it"

// surplusKin returns the inputs that nobody offers, and that only repeat the key of other components in one helper.
// A chart that merges its globals into each of twenty components has thousands. Those that are offered count first.
func surplusKin(inputs *catalogue.Catalogue, all []pipelines.Input) map[string]bool {
	offered, unoffered := lo.FilterReject(all, func(input pipelines.Input, _ int) bool { return input.Origin.File != "" })
	seen, surplus := map[string]int{}, map[string]bool{}
	for _, input := range append(offered, unoffered...) {
		_, key, inComponent := strings.Cut(input.Name, ".")
		printers := inputs.Printers(input.Name)
		if !inComponent || len(printers) == 0 {
			continue
		}
		kin := fmt.Sprint(key, printers)
		if seen[kin]++; seen[kin] > kinSample && input.Origin.File == "" {
			surplus[input.Name] = true
		}
	}
	return surplus
}
