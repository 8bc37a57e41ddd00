package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A result is what became of one chart.
type result struct {
	chart
	// Helm is the time of one helm template, or zero if Helm does not render the defaults offline.
	Helm, Check time.Duration
	// Error says why our check did not run to its end.
	Error    string
	Stats    search.Stats
	Findings []finding
	// Rivals names the tools that ran.
	Rivals []string
}

type finding struct {
	properties.Finding
	// AlsoBy names the tools that report it too.
	AlsoBy []string
}

func (f finding) isShown() bool { return f.Severity != properties.Low }

func (r result) cost() float64 { return float64(r.Check) / float64(r.Helm) }

func (r result) String() string {
	return fmt.Sprintf("%s %s: %.1f s against Helm's %d ms, %d of %d branches, %d shown findings %s", r.Repository, r.Folder,
		r.Check.Seconds(), r.Helm.Milliseconds(), r.Stats.BranchesCovered, r.Stats.Branches, lo.CountBy(r.Findings, finding.isShown), r.Error)
}

const render = `helm template rel "$CHART" --namespace default --kube-version ` + envtest.DefaultVersion

// rivals are run as people run them, on the chart's defaults.
var rivals = []struct{ name, program, script string }{
	{"helm lint --strict", "helm", `helm lint --strict --kube-version ` + envtest.DefaultVersion + ` "$CHART"`},
	{"server dry run", "kubectl", render + ` | kubectl apply --server-side --dry-run=server -f - 2>&1 >/dev/null`},
	{"kubeconform", "kubeconform", render + ` | kubeconform -strict -ignore-missing-schemas -schema-location "$SCHEMAS/{{.ResourceKind}}.json"`},
	{"kube-linter", "kube-linter", render + ` | kube-linter lint -`},
}

func measure(ctx context.Context, empty *cluster.Cluster, c chart) (r result, err error) {
	if r.chart = c; unpack(ctx, c) != nil {
		return r, fmt.Errorf("%s has no clone with the commit %s", *repos, c.Commit)
	}
	on := func(script string) (string, bool) {
		return empty.Shell(ctx, "CHART="+shellescape.Quote(c.dir())+"; "+script)
	}
	if !cluster.FetchesSchema(c.dir()) {
		r.Helm = median(lo.Times(3, func(int) time.Duration {
			began := time.Now()
			_, renders := on(render + " >/dev/null")
			return lo.Ternary(renders, time.Since(began), 0)
		}))
	}
	r.check(ctx)
	for _, rival := range rivals {
		if _, err := exec.LookPath(rival.program); err != nil || r.Helm == 0 {
			continue
		}
		said, passed := on(rival.script)
		r.Rivals = append(r.Rivals, rival.name)
		for i, f := range r.Findings {
			if !passed && f.Input == "" && slices.ContainsFunc(f.Sites, func(site properties.Site) bool { return mentions(said, site) }) {
				r.Findings[i].AlsoBy = append(f.AlsoBy, rival.name)
			}
		}
	}
	return r, nil
}

// mentions errs on the other tool's side: the site's file, its kind or its field's key is enough.
func mentions(said string, site properties.Site) bool {
	key := site.Field[strings.LastIndexByte(site.Field, '.')+1:]
	return slices.ContainsFunc(lo.Compact([]string{site.File, site.Object, key}), func(word string) bool { return strings.Contains(said, word) })
}

func unpack(ctx context.Context, c chart) error {
	clone := filepath.Join(*repos, strings.Replace(c.Repository, "/", "+", 1))
	if inner := filepath.Join(clone, "repo"); isDir(inner) {
		clone = inner
	}
	const script = `mkdir -p "$3" && git -C "$1" archive "$2" | tar -x -C "$3"`
	return exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script, "", clone, c.Commit+":"+strings.TrimPrefix(c.Folder, "."), c.dir()).Run()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// hang is the time after which a check counts as one.
const hang = 15 * time.Minute

func (r *result) check(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, hang)
	defer cancel()
	corpus := r.dir() + ".corpus"
	defer func() { _ = os.RemoveAll(corpus) }()
	var stderr strings.Builder
	run := exec.CommandContext(ctx, *command, "check", r.dir(), "--format=json", "--fail-on=never", "--corpus", corpus)
	run.Stderr, run.Cancel = &stderr, func() error { return run.Process.Signal(os.Interrupt) }
	began := time.Now()
	stdout, err := run.Output()
	r.Check = time.Since(began)
	var parsed report.Report
	if err := cmp.Or(err, json.Unmarshal(stdout, &parsed)); err != nil {
		r.Error = fmt.Sprintf("%v: %.600s", err, stderr.String())
		return
	}
	r.Stats = parsed.Targets[0].Stats
	r.Findings = lo.Map(parsed.Targets[0].Findings, func(f report.Finding, _ int) finding { return finding{Finding: f.Finding} })
}

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) > 0 {
		middle = slices.Sorted(slices.Values(values))[len(values)/2]
	}
	return middle
}
