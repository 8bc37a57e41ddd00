package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type drawn struct {
	chart
	finding
}

// draw prints findings beside what the real tools say, for a reader to label.
func draw(ctx context.Context, empty *cluster.Cluster) error {
	results, err := readResults()
	if err != nil {
		return err
	}
	for i, d := range pick(results) {
		site := lo.FirstOrEmpty(d.Sites)
		fmt.Printf("%d. %s %s: %s %s, with %s and %.200s\n   %.300s\n   %s:%d %.200s\n", i+1, d.Repository, d.Folder, d.Severity, d.Kind,
			report.Witness(d.Input, d.Value), fmt.Sprint(d.Needs), d.Message, site.File, site.Line, strings.TrimSpace(site.Source))
		fmt.Printf("   => %.400s\n", replay(ctx, empty, d))
		if err := empty.Empty(ctx); err != nil {
			return err
		}
	}
	return nil
}

func pick(results []result) []drawn {
	var all []drawn
	for _, r := range results {
		for _, f := range r.Findings {
			if r.Helm > 0 && f.isShown() == (*severity == "shown") {
				all = append(all, drawn{r.chart, f})
			}
		}
	}
	return lo.Ternary(*atRandom, pickAtRandom, pickByKind)(all, rand.New(rand.NewSource(*seed)))
}

// commonplace matches the inputs that nearly every chart mangles, and that would fill a draw with easy cases.
var commonplace = regexp.MustCompile(`(?i)(namespace|^Release\.Name|tag)$`)

func pickAtRandom(all []drawn, random *rand.Rand) (picked []drawn) {
	room := *draws / 4
	for _, i := range random.Perm(len(all)) {
		if commonplace.MatchString(all[i].Input) {
			if room--; room < 0 {
				continue
			}
		}
		picked = append(picked, all[i])
	}
	return lo.Slice(picked, 0, *draws)
}

// pickByKind takes one finding of each kind in turn.
func pickByKind(all []drawn, random *rand.Rand) (picked []drawn) {
	byKind := lo.GroupBy(all, func(d drawn) properties.Kind { return d.Kind })
	for len(byKind) > 0 && len(picked) < *draws {
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			i := random.Intn(len(byKind[kind]))
			picked = append(picked, byKind[kind][i])
			if byKind[kind] = slices.Delete(byKind[kind], i, i+1); len(byKind[kind]) == 0 {
				delete(byKind, kind)
			}
		}
	}
	return lo.Slice(picked, 0, *draws)
}

func replay(ctx context.Context, empty *cluster.Cluster, d drawn) string {
	said, passed := empty.Shell(ctx, d.Reproduce)
	lines := slices.Collect(strings.Lines(said))
	switch site := lo.FirstOrEmpty(d.Sites); {
	case !passed:
		complaints := lo.Reject(lines, func(line string, _ int) bool {
			return strings.Contains(line, "(server dry run)") || strings.HasSuffix(line, " created\n")
		})
		return "fails: " + strings.Join(strings.Fields(strings.Join(complaints, " ")), " ")
	case d.Kind == properties.ValueIgnored:
		without, _ := empty.Shell(ctx, helm.Chart(d.dir()).(pipelines.Reproducer).Reproduce(pipelines.Request{Values: d.Needs}))
		return fmt.Sprintf("passes; %d lines differ from those without the value", len(lo.Without(lines, slices.Collect(strings.Lines(without))...)))
	case site.Got != nil:
		got, _, _ := strings.Cut(judge.Printed(site.Got), "\n")
		line, _ := lo.Find(lines, func(line string) bool { return strings.Contains(line, got) })
		return "passes, and prints: " + strings.TrimSpace(line)
	}
	return "passes"
}
