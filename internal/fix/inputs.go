package fix

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/report"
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
	rigour rigour
	// mended holds the sites whose witness the sample has. They are meant to change.
	mended []properties.Site
}

// maxNames bounds the inputs that a reason lists.
const maxNames = 3

func (s sample) String() string {
	var words []string
	for _, name := range s.values.Names() {
		if len(words) == maxNames {
			return strings.Join(words, ", ") + " and more"
		}
		words = append(words, report.Witness(name, s.values[name]))
	}
	if len(words) == 0 {
		return "the defaults"
	}
	return strings.Join(words, ", ")
}

func (f *fixer) samples() []sample {
	var claims []claim
	for _, m := range f.active() {
		claims = append(claims, m.claims...)
	}
	var samples []sample
	add := func(r rigour, all ...pipelines.Values) {
		for _, values := range all {
			if slices.ContainsFunc(samples, func(s sample) bool { return len(s.values) == len(values) && reflect.DeepEqual(s.values, values) }) {
				continue
			}
			s := sample{values: values, rigour: r}
			for _, c := range claims {
				if c.finding.Input == "" || r != authors && gives(values, c.finding) {
					s.mended = append(s.mended, c.site)
				}
			}
			samples = append(samples, s)
		}
	}
	add(authors, pipelines.Values{})
	add(authors, f.description.Starts...)
	add(kept, f.Found.Kept...)
	for _, m := range f.active() {
		for _, c := range m.claims {
			add(probes, probesOf(m, c)...)
		}
	}
	return samples
}

// gives reports whether the inputs hold a finding's witness.
func gives(values pipelines.Values, finding properties.Finding) bool {
	document, overErr := values.Over(map[string]any{})
	path, pathErr := pipelines.ParsePath(finding.Input)
	value, ok := path.Get(document)
	return overErr == nil && pathErr == nil && ok && reflect.DeepEqual(value, finding.Value)
}

// awkwardTexts are what one kind of quotes or another mishandles.
var awkwardTexts = []string{`a"b`, `a\b`, "a'b"}

func (s sample) sets(text string) bool {
	return slices.Contains(slices.Collect(maps.Values(s.values)), any(text))
}

// probesOf returns inputs that work without a claim's edit, and that edits of its kind tend to break.
func probesOf(m *mend, c claim) []pipelines.Values {
	all := []pipelines.Values{c.needs()}
	domain, known := properties.DomainNamed(c.finding.Domain)
	if !known || domain.Name() == properties.Namespaces.Name() {
		return all
	}
	var values []any
	for _, text := range awkwardTexts {
		if domain.Legal(text) {
			values = append(values, text)
		}
	}
	switch m.cure {
	case quote:
		values = append(values, "", int64(8080))
	case indent:
		values = append(values, "", nil, int64(8080))
	case passZero:
		values = append(values, nil)
	case convertNumber, escape, unquote:
	}
	for _, value := range values {
		all = append(all, c.needs().With(c.finding.Input, value))
	}
	return all
}

func (f *fixer) compareFast(ctx context.Context, d draft) error  { return f.compare(ctx, d, false) }
func (f *fixer) compareExact(ctx context.Context, d draft) error { return f.compare(ctx, d, true) }

// compare rejects the edits that change the objects of a sample.
func (f *fixer) compare(ctx context.Context, d draft, exact bool) error {
	if len(d.texts) == 0 {
		return nil
	}
	samples := f.samples()
	var failed []sample
	differs := func(pipeline pipelines.Pipeline) (string, error) {
		i, reason, err := f.firstChanged(ctx, pipeline, samples, exact)
		if reason != "" && failed == nil {
			failed = samples[i : i+1]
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
			if reasons[i], err = f.comparer.changed(ctx, edited, s, exact); reasons[i] != "" {
				found.Store(true)
			}
			return err
		})
	}
	err := group.Wait()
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
