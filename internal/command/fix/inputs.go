package fix

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A rigour says how alike two renderings of a sample must be.
type rigour int

const (
	// authors are the defaults and the author's own values files, whose objects must be equal.
	authors rigour = iota
	// kept inputs may differ where Kubernetes stores the same, or refused the old object.
	kept
	// probes try an input with an unusual type or value. They may change checksums too.
	probes
)

// A sample is a set of inputs whose objects the edits must leave alone.
type sample struct {
	values pipelines.Values
	via    string
	rigour rigour
	// shipped is true for a sample of the target as it is shipped, without the user's values.
	shipped bool
	// probe is the value that is tried.
	probe any
	// label names the sample in a reason. It holds no value but our own and the
	// author's, since the search mixes the user's into its inputs.
	label string
	// mended holds the sites whose witness the sample has. They are meant to change.
	mended []properties.Site
}

func (s sample) String() string {
	if s.shipped {
		return s.label + ", without -f and --set"
	}
	return s.label
}

// maxNames bounds the inputs that a reason lists.
const maxNames = 3

func labelled(r rigour, all ...pipelines.Values) []sample {
	var samples []sample
	for _, values := range all {
		names := values.Names()
		label := "a value of " + strings.Join(names[:min(len(names), maxNames)], ", ")
		if len(names) == 0 {
			label = "the defaults"
		} else if len(names) > maxNames {
			label += " and more"
		}
		samples = append(samples, sample{values: values, rigour: r, label: label})
	}
	return samples
}

// samples lists what the active mends must leave alone. Probes are many, so
// they stay with the fast engine.
func (f *fixer) samples(exact bool) []sample {
	others := labelled(kept, f.Found.Kept...)
	for _, m := range f.active() {
		for _, c := range m.claims {
			probes := f.probes(m, c)
			if exact {
				probes = probes[:1]
			}
			others = append(others, probes...)
		}
	}
	samples := slices.Concat(labelled(authors, pipelines.Values{}), labelled(authors, f.description.Starts...), others)
	if f.OpenShipped != nil {
		for _, s := range slices.Concat(labelled(authors, pipelines.Values{}), labelled(authors, f.shipped.Starts...), others) {
			s.shipped = true
			samples = append(samples, s)
		}
	}
	samples = lo.UniqBy(samples, func(s sample) string { return fmt.Sprintf("%v %s %#v", s.shipped, s.via, s.values) })
	for i := range samples {
		for _, m := range f.active() {
			for _, c := range m.claims {
				samples[i].expect(m, c)
			}
		}
	}
	return samples
}

// expect notes a claim's site if the sample has its fault.
func (s *sample) expect(m *mend, c claim) {
	switch {
	case c.finding.Input != "":
		if s.rigour != authors && gives(s.values, c.finding) {
			s.mended = append(s.mended, c.site)
		}
	case m.cure == escape, s.rigour != probes && s.probe == nil && !s.shipped:
		s.mended = append(s.mended, c.site)
	default:
		// These are other values than those that fail, so the fault has to show in the old object.
		s.rigour = max(s.rigour, kept)
	}
}

// gives reports whether the inputs hold a finding's witness.
func gives(values pipelines.Values, finding properties.Finding) bool {
	document, overErr := values.Over(map[string]any{})
	path, pathErr := pipelines.ParsePath(finding.Input)
	value, ok := path.Get(document)
	return overErr == nil && pathErr == nil && ok && reflect.DeepEqual(value, finding.Value)
}

func (f *fixer) compareFast(ctx context.Context, d draft) error  { return f.compare(ctx, d, false) }
func (f *fixer) compareExact(ctx context.Context, d draft) error { return f.compare(ctx, d, true) }

// compare rejects the edits that change the objects of a sample.
func (f *fixer) compare(ctx context.Context, d draft, exact bool) error {
	if len(d.texts) == 0 {
		return nil
	}
	// The samples after the last one that differed are the likeliest to differ next.
	samples := f.samples(exact)
	start := min(f.compared, len(samples))
	samples = slices.Concat(samples[start:], samples[:start])
	var failed []sample
	differs := func(pipeline pipelines.Pipeline) (string, error) {
		i, reason, err := f.firstChanged(ctx, pipeline, samples, exact)
		if reason != "" && failed == nil {
			failed, f.compared = samples[i:i+1], (start+i)%len(samples)
		}
		return reason, err
	}
	reason, err := f.try(f.active(), differs)
	if err != nil || reason == "" {
		return err
	}
	// One sample is enough to narrow down with, and none for a draft that does not load.
	samples = failed
	return f.narrow(reason, differs)
}

// firstChanged returns the first of the samples whose objects differ, and says how.
func (f *fixer) firstChanged(ctx context.Context, edited pipelines.Pipeline, samples []sample, exact bool) (int, string, error) {
	shipped, err := f.loadShipped()
	if err != nil {
		return 0, "", err
	}
	reasons := make([]string, len(samples))
	var found atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	if f.Options.Workers > 0 {
		group.SetLimit(f.Options.Workers)
	}
	for i, s := range samples {
		// All earlier samples have started, so the first one to differ is the same in every run.
		if found.Load() {
			break
		}
		if f.Options.Progress != nil && len(samples) > 1 {
			f.Options.Progress("proof", i, len(samples))
		}
		group.Go(func() (err error) {
			c, edited := f.comparer, edited
			if s.shipped {
				c, edited = f.shippedComparer, shipped
			}
			if reasons[i], err = c.changed(ctx, edited, s, exact); reasons[i] != "" {
				found.Store(true)
			}
			return err
		})
	}
	err = group.Wait()
	if i := slices.IndexFunc(reasons, func(reason string) bool { return reason != "" }); i >= 0 {
		return i, reasons[i], err
	}
	return 0, "", err
}

// render returns no output if the inputs are refused, or make the engine fail.
func render(ctx context.Context, pipeline pipelines.Pipeline, request pipelines.Request) (*pipelines.Output, error) {
	output, err := pipeline.Render(ctx, request)
	if _, failed := errors.AsType[*pipelines.Error](err); failed || errors.Is(err, pipelines.ErrRefused) {
		return nil, ctx.Err()
	}
	return output, err
}
