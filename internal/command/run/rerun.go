package run

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// given names the flags that change a target's defaults. It leaves out their
// values, which are the user's secrets.
func (o *Options) given(t target) []string {
	if !t.Reader().TakesValues {
		return nil
	}
	var flags []string
	for _, file := range o.ValuesFiles {
		flags = append(flags, "-f "+filepath.Base(file))
	}
	for _, assignment := range o.Set {
		name, _, _ := strings.Cut(assignment, "=")
		flags = append(flags, "--set "+name)
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

func versionFlag(version string) string {
	parts := strings.Split(version, ".")
	return "--kube-version " + strings.Join(parts[:min(len(parts), 2)], ".")
}

// rerun replays entries. One that was found with flags which this run lacks can fail, but not pass.
func (o *Options) rerun(ctx context.Context, t target, p pipelines.Pipeline, so search.Options, entries []corpus.Entry) ([]search.Replayed, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	replayed, err := search.Replay(ctx, p, so, entries)
	if err != nil {
		return nil, err
	}
	flags := o.given(t)
	for _, version := range o.KubeVersions {
		flags = append(flags, versionFlag(version))
	}
	if so.Server != nil {
		flags = append(flags, versionFlag(so.Server.Version()))
	}
	for i, outcome := range replayed {
		if missing := lo.Without(outcome.Entry.Flags, flags...); len(missing) > 0 && outcome.Status != search.Fails {
			replayed[i].Status, replayed[i].Doubt = search.Stale, "it was found with "+strings.Join(missing, " ")+", which this run lacks"
		}
	}
	return replayed, nil
}
