package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// printSummary writes Markdown, for the manual's page of figures.
func printSummary(results []result) {
	rendered := lo.Filter(results, func(r result, _ int) bool { return r.Helm > 0 })
	ran, failed := lo.FilterReject(rendered, func(r result, _ int) bool { return r.Error == "" })
	fmt.Printf("%d of %d charts, from %d repositories. Helm renders the defaults of %d offline, and %d of those ran to their end.\n",
		len(results), len(charts()), len(lo.UniqBy(results, func(r result) string { return r.Repository })), len(rendered), len(ran))
	fmt.Printf("So did %d of the others.\n", lo.CountBy(results, func(r result) bool { return r.Helm == 0 && r.Error == "" }))
	for _, r := range failed {
		fmt.Println("- Failed:", r)
	}
	coverage := lo.FilterMap(ran, func(r result, _ int) (float64, bool) {
		return 100 * float64(r.Stats.BranchesCovered) / float64(max(r.Stats.Branches, 1)), r.Stats.Branches > 0
	})
	fmt.Printf("\nThe median chart: %.0f%% of its branches, in %.0f runs of helm template. %d charts took over 400. The slowest:\n",
		median(coverage), median(lo.Map(ran, func(r result, _ int) float64 { return r.cost() })), lo.CountBy(ran, func(r result) bool { return r.cost() > 400 }))
	slices.SortFunc(ran, func(a, b result) int { return cmp.Compare(b.cost(), a.cost()) })
	for _, r := range lo.Slice(ran, 0, 5) {
		fmt.Printf("- %.0f runs: %s\n", r.cost(), r)
	}

	printKinds(lo.FlatMap(results, func(r result, _ int) []finding { return r.Findings }))

	fmt.Print("\n| Tool | Our shown findings that it reports too |\n|---|---|\n")
	for _, rival := range rivals {
		shown := lo.FlatMap(results, func(r result, _ int) []finding {
			return lo.Filter(r.Findings, func(f finding, _ int) bool { return f.isShown() && slices.Contains(r.Rivals, rival.name) })
		})
		if len(shown) > 0 {
			fmt.Printf("| %s | %d of %d |\n", rival.name, lo.CountBy(shown, func(f finding) bool { return slices.Contains(f.AlsoBy, rival.name) }), len(shown))
		}
	}
}

func printKinds(findings []finding) {
	byKind := lo.GroupBy(findings, func(f finding) properties.Kind { return f.Kind })
	fmt.Print("\n| Kind | High | Medium | Low |\n|---|---|---|---|\n")
	row := func(name properties.Kind, findings []finding) {
		count := lo.CountValuesBy(findings, func(f finding) properties.Severity { return f.Severity })
		fmt.Printf("| %s | %d | %d | %d |\n", name, count[properties.High], count[properties.Medium], count[properties.Low])
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		row("`"+kind+"`", byKind[kind])
	}
	row("All", findings)
}
