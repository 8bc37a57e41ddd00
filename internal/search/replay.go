package search

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Status says what became of a saved finding.
type Status string

// The statuses.
const (
	Fails  Status = "fails"
	Passes Status = "passes"
	// Stale entries prove nothing: their input is gone or has no effect, or there is a [Replayed.Doubt].
	Stale Status = "stale"
)

// Replayed is the outcome of one corpus entry.
type Replayed struct {
	Entry  corpus.Entry
	Status Status
	// Finding is set if the entry fails.
	Finding properties.Finding
	// Hidden is true if the entry fails only because its needs, or the defaults, do.
	Hidden bool
	// Doubt says why a stale entry could not be judged. Its fault may still be there.
	Doubt string
}

// Entry returns the corpus entry of a finding.
func Entry(target, pipeline string, f properties.Finding) corpus.Entry {
	entry := corpus.Entry{
		Target: target, Pipeline: pipeline, ID: f.ID, Kind: string(f.Kind), Severity: string(f.Severity),
		Stage: string(f.Stage), Cause: string(f.Cause), Input: f.Input, Value: f.Value, Via: f.Via, Domain: f.Domain, Needs: f.Needs,
	}
	if len(f.Sites) > 0 {
		site := f.Sites[0]
		entry.Object, entry.Field = site.Object, site.Field
		// Exports can use a field only if it holds just the value.
		if want, isText := site.Want.(string); f.Input != "" && model.IsScalar(f.Value) && (site.Want == f.Value || isText && want == judge.Printed(f.Value)) {
			entry.Want, entry.Got = site.Want, site.Got
		}
	}
	return entry
}

// Saved reports whether an entry was saved for a pipeline of this name and kind.
func Saved(entry corpus.Entry, name, kind string) bool {
	return entry.Target == name && (entry.Pipeline == "" || SameKind(entry.Pipeline, kind))
}

// SameKind reports whether two kinds of pipeline read the same files. Plain
// manifests change theirs with their first definition.
func SameKind(a, b string) bool {
	plain := []string{"crd", "manifests"}
	return a == b || slices.Contains(plain, a) && slices.Contains(plain, b)
}

// Share returns a test for the entries that fall to the shard of the options. As
// a rule that is the shard which searches the input, so that only one reports it.
func Share(pipeline pipelines.Pipeline, options Options) (func(corpus.Entry) bool, error) {
	s, err := newSearch(pipeline, options)
	if err != nil {
		return nil, err
	}
	return func(entry corpus.Entry) bool {
		if entry.Domain == "" {
			return s.mine(shardOf(entry.ID))
		}
		family := s.inputs.family(entry.Input)
		i := slices.IndexFunc(s.inputs.scalarDefaults(), func(input pipelines.Input) bool { return input.Name == family })
		if i < 0 {
			i = shardOf(family)
		}
		return s.mine(i)
	}, nil
}

// Replay runs saved findings on the unmodified pipeline. An entry passes only if
// its case got a verdict, and that is good.
func Replay(ctx context.Context, pipeline pipelines.Pipeline, options Options, entries []corpus.Entry) ([]Replayed, error) {
	s, err := newSearch(pipeline, options)
	if err != nil {
		return nil, err
	}
	s.base = &scene{}
	if s.base.rendering, err = s.judge.Render(ctx, pipelines.Request{}, nil); err != nil {
		return nil, err
	}
	objects := s.base.rendering.Plain()
	for _, entry := range entries {
		r, err := s.judge.Render(ctx, pipelines.Request{Values: s.existing(entry.Needs)}, s.base.rendering)
		if err != nil {
			return nil, err
		}
		objects = append(objects, slices.DeleteFunc(r.Plain(), func(o pipelines.Object) bool { return !judge.IsDefinition(o) })...)
	}
	release, err := s.judge.Define(ctx, objects)
	if err != nil {
		return nil, err
	}
	defer release()
	replayed := make([]Replayed, len(entries))
	return replayed, s.each(ctx, "entries", len(entries), func(ctx context.Context, i int) (err error) {
		replayed[i], err = s.replay(ctx, entries[i])
		return err
	})
}

// existing leaves out the inputs that the pipeline no longer has.
func (s *Search) existing(values pipelines.Values) pipelines.Values {
	return values.Without(slices.DeleteFunc(values.Names(), s.inputs.exists)...)
}

// A rerun is the case of one entry, on its way to a verdict.
type rerun struct {
	*Search
	entry corpus.Entry
	sus   suspect
	// actual has the entry's value, and control is the same without it.
	actual, control *judge.Rendering
	doubt           string
	// idle is true if the case no longer exercises what it was saved for.
	idle bool
}

func (s *Search) replay(ctx context.Context, entry corpus.Entry) (Replayed, error) {
	outcome := Replayed{Entry: entry, Status: Stale}
	if entry.Input != "" && !s.inputs.exists(entry.Input) {
		return outcome, nil
	}
	r := &rerun{Search: s, entry: entry}
	if err := r.render(ctx); err != nil {
		return outcome, err
	}
	if r.actual.Refused() {
		// To refuse the value is one way to mend the fault, but to refuse all is none.
		if entry.Input != "" && r.control.Refused() {
			outcome.Doubt = "the target refuses the case whatever the value: " + r.control.Err.Error()
		} else {
			outcome.Status = Passes
		}
		return outcome, nil
	}
	examine := r.compare
	if entry.Domain == "" || r.control.Err != nil {
		examine = r.inspect
	}
	if err := examine(ctx); err != nil {
		return outcome, err
	}
	if len(r.sus.faults) == 0 {
		// An entry whose value never gets through has not passed.
		r.sus.faults = only(s.judge.Inspect(r.actual, nil), stopsOutput)
		outcome.Hidden = len(r.sus.faults) > 0 && len(judge.Without(slices.Clone(r.sus.faults), s.judge.Inspect(r.control, nil))) == 0
	}
	var err error
	if len(r.sus.faults) > 0 {
		outcome.Status = Fails
		outcome.Finding, err = s.finding(ctx, r.sus, nil)
	} else if err = r.doubtServer(ctx); r.doubt == "" && !r.idle {
		outcome.Status = Passes
	} else {
		outcome.Doubt = s.judge.Guard().Text(r.doubt)
	}
	return outcome, err
}

func (r *rerun) render(ctx context.Context) (err error) {
	entry, needs := r.entry, r.existing(r.entry.Needs)
	r.idle = len(needs) < len(entry.Needs)
	r.sus.Case = judge.Case{Needs: needs, Input: r.inputs.input(entry.Input), Value: entry.Value, Via: entry.Via, Exact: true}
	// The search names only the other ways of delivery, and the judge asks more of those.
	if slices.Index(r.description.Deliveries, entry.Via) == 0 {
		r.sus.Via = ""
	}
	// An entry that is written by hand is meant to count.
	r.sus.severity = cmp.Or(properties.Severity(entry.Severity), properties.Medium)
	values := needs
	if entry.Input != "" {
		values = needs.With(entry.Input, entry.Value)
	}
	if r.actual, err = r.judge.Render(ctx, pipelines.Request{Values: values, Via: r.sus.Via, Exact: true}, r.base.rendering); err != nil {
		return err
	}
	if r.control, err = r.judge.Render(ctx, pipelines.Request{Values: needs}, r.base.rendering); err != nil || entry.Domain == "" {
		return err
	}
	// Some targets render only while the input has a value.
	domain, _ := properties.DomainNamed(entry.Domain)
	for _, value := range slices.Concat(domain.Harmless(), []any{"example"}) {
		if r.control.Err == nil {
			break
		}
		filled, err := r.judge.Render(ctx, pipelines.Request{Values: needs.With(entry.Input, value)}, r.base.rendering)
		if err != nil {
			return err
		}
		if filled.Err == nil {
			r.control, r.sus.Needs = filled, filled.Request.Values
		}
	}
	return nil
}

// inspect judges an entry whose rendering shows the fault by itself.
func (r *rerun) inspect(ctx context.Context) error {
	faults, err := r.Search.inspect(ctx, r.actual, nil)
	if err != nil {
		return err
	}
	if r.entry.Input == "" {
		// The defaults have many findings. Their files tell them apart, unless the entry's was renamed.
		renamed := r.actual.Err == nil && !slices.ContainsFunc(r.actual.Output.Files, func(file pipelines.File) bool {
			return r.id("", judge.Fault{Cause: properties.Cause(r.entry.Cause), Place: judge.Place{File: file.Name}}) == r.entry.ID
		})
		r.sus.faults = only(faults, func(f judge.Fault) bool {
			if r.id("", f) == r.entry.ID {
				return r.samePlace(f) || !f.Doubtful || r.sus.severity == properties.Low
			}
			return renamed && r.sameCause(f) && r.samePlace(f) && !stopsOutput(f)
		})
		return nil
	}
	anyway, err := r.Search.inspect(ctx, r.control, nil)
	if err != nil {
		return err
	}
	added := judge.Without(slices.Clone(faults), anyway)
	r.settle(slices.Concat(
		only(faults, func(f judge.Fault) bool { return r.sameCause(f) && r.samePlace(f) && !stopsOutput(f) }),
		only(added, func(f judge.Fault) bool { return stopsOutput(f) || !r.sameCause(f) || !r.samePlace(f) }),
	), func(f judge.Fault) properties.Severity {
		severity, _ := r.rankScene(pipelines.Values{r.entry.Input: r.entry.Value}, nil, f)
		return severity
	})
	if r.entry.Domain != "" && !r.savedStop() {
		r.doubt = "the target does not render with a harmless value, so there is nothing to compare with"
	}
	return nil
}

// compare judges an entry whose value has to be held against a marker.
func (r *rerun) compare(ctx context.Context) error {
	for _, input := range r.inputs.scalars(r.sus.Needs) {
		if input.Name == r.entry.Input {
			r.sus.Input = input
		}
	}
	subject, err := r.trace(ctx, r.control, r.sus.Input)
	if err != nil {
		return err
	}
	moves := r.entry.Cause == string(properties.CausePlacement) || r.entry.Cause == string(properties.CauseRepeated)
	if subject.certainty == choose.Declared && !moves && !subject.Domain.Legal(r.entry.Value) {
		// To declare the value illegal mends the fault as a refusal does.
		r.actual, r.entry.Stage = r.control, ""
		return nil
	}
	r.sus.Domain, r.sus.Certainty = subject.Domain, subject.certainty
	if domain, ok := properties.DomainNamed(r.entry.Domain); ok {
		r.sus.Domain = domain
	}
	if r.entry.Cause == string(properties.CauseInvalid) {
		// The search saw more sinks than this small case has, and was sure of the domain.
		r.sus.Certainty = max(r.sus.Certainty, choose.FromName)
	}
	c, differs := r.sus.Case, false
	if r.entry.Cause == string(properties.CauseZeroAsUnset) && model.IsNumber(c.Value) && (c.Input.Default == nil || judge.IsZero(c.Input.Default)) {
		// The zero took the place of a number that the search had given, and that shrinking left out.
		c.Input.Default = int64(1)
	}
	c.Skip = func(f judge.Fault) bool {
		differs = differs || r.sameCause(f) && r.samePlace(f)
		return false
	}
	verdict, err := r.judge.Compare(ctx, subject.trace, c)
	if err == nil && moves && !slices.ContainsFunc(verdict.Faults, r.sameCause) {
		var moved []judge.Fault
		moved, err = r.judge.Move(ctx, subject.trace, r.sus.Case)
		verdict.Faults = append(verdict.Faults, only(moved, r.sameCause)...)
	}
	r.settle(verdict.Faults, func(f judge.Fault) properties.Severity {
		if f.Doubtful || f.Unheard {
			return properties.Low
		}
		if r.sameCause(f) {
			return r.sus.severity
		}
		return r.rankValue(subject.with(r.entry.Value, r.sus.Via), f)
	})
	// A template that tests the value's type may ignore the marker alone.
	reached := subject.trace.Reached || r.actual.Differs(r.control)
	r.idle = r.idle || !reached && r.entry.Cause != string(properties.CausePlacement)
	switch {
	case slices.ContainsFunc(verdict.Faults, func(f judge.Fault) bool { return r.sameCause(f) && (f.Unheard || r.samePlace(f)) }):
		r.doubt = "the value still arrives changed, but nothing tells whether that is meant"
	case differs && r.lacksServer():
		r.doubt = "the value still arrives changed, and only a server that knows the kind can tell whether that matters"
	case !r.idle && !moves && !subject.trace.HasSinks() && r.entry.Field != "" && !r.arrives():
		r.doubt = "the input changes the output, but can no longer be traced to " + r.entry.Field
	}
	return err
}

// arrives reports whether the entry's field holds just its value.
func (r *rerun) arrives() bool {
	field, err := pipelines.ParsePath(r.entry.Field)
	return err == nil && slices.ContainsFunc(r.actual.Objects(), func(o judge.Object) bool {
		got, _ := field.Get(o.Content)
		return o.Kind() == r.entry.Object && model.IsScalar(got) && (got == r.entry.Value || got == judge.Printed(r.entry.Value))
	})
}

// settle keeps the faults of the entry's cause. Without any, the case still fails
// for another cause that the search would report.
func (r *rerun) settle(faults []judge.Fault, rank func(judge.Fault) properties.Severity) {
	r.sus.faults = only(faults, func(f judge.Fault) bool {
		saved := r.entry.Domain == "" && r.samePlace(f)
		return r.sameCause(f) && (saved || stopsOutput(f) || rank(f).Rank() >= min(r.sus.severity.Rank(), properties.Medium.Rank()))
	})
	if len(r.sus.faults) > 0 {
		return
	}
	others := only(faults, func(f judge.Fault) bool { return stopsOutput(f) || rank(f).Rank() > properties.Low.Rank() })
	if len(others) > 0 {
		r.sus.faults = only(others, func(f judge.Fault) bool { return f.Cause == others[0].Cause })
		if !stopsOutput(others[0]) {
			r.sus.severity = rank(others[0])
		}
	}
}

// doubtServer withholds the pass of a fault that only the server sees, unless it has looked.
func (r *rerun) doubtServer(ctx context.Context) error {
	if r.entry.Stage != string(pipelines.StageServer) || r.doubt != "" {
		return nil
	}
	if r.options.Server == nil {
		r.doubt = "only an API server sees this fault, and none was asked"
		return nil
	}
	faults, err := r.Search.inspect(ctx, r.actual, nil)
	if r.lacksServer() {
		r.doubt = "the server has no definition of " + r.entry.Object + " (--crds supplies it)"
	}
	for _, f := range faults {
		// These end a request before any value is looked at, though a comparison gets past an unknown field.
		ends := f.Reason == properties.ReasonWrongType || f.Reason == properties.ReasonUnknownField && r.entry.Domain == ""
		if ends && f.Place.Object == r.entry.Object {
			r.doubt = "another fault hides the server's answer: " + f.Message
		}
	}
	return err
}

// lacksServer reports whether no server knows the entry's field. All kinds share their metadata.
func (r *rerun) lacksServer() bool {
	return r.options.Server == nil || !strings.HasPrefix(r.entry.Field, "metadata.") &&
		slices.ContainsFunc(r.judge.Unserved(), func(kind string) bool { return strings.HasPrefix(kind, r.entry.Object+" (") })
}

func (r *rerun) sameCause(f judge.Fault) bool {
	return r.entry.Cause == "" || string(f.Cause) == r.entry.Cause
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (r *rerun) samePlace(f judge.Fault) bool {
	return f.Place.Object == r.entry.Object &&
		(r.entry.Field == "" || listIndex.ReplaceAllString(r.judge.Guard().Text(f.Field.Field()), "") == listIndex.ReplaceAllString(r.entry.Field, ""))
}

func (r *rerun) savedStop() bool {
	return stopsOutput(judge.Fault{Kind: properties.Kind(r.entry.Kind)})
}

func stopsOutput(f judge.Fault) bool {
	return f.Kind == properties.RenderError || f.Kind == properties.ParseError
}

func only(faults []judge.Fault, keep func(judge.Fault) bool) []judge.Fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f judge.Fault) bool { return !keep(f) })
}
