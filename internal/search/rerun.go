package search

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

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
	// An earlier version may have an input that the target lacks.
	if entry.Input != "" && !s.Inputs.Exists(entry.Input) && !slices.ContainsFunc(entry.Before, func(step corpus.Step) bool { return step.Revision != "" }) {
		return outcome, nil
	}
	r := &rerun{Search: s, entry: entry}
	if r.sus.check = s.checkOf(entry); r.sus.check == nil {
		outcome.Doubt = "its check is not part of this run"
		return outcome, nil
	}
	if LacksProperty(*s.options, entry) {
		outcome.Doubt = "its property, " + entry.Subject + ", is not part of this run"
		return outcome, nil
	}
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
	if !r.compares() || r.control.Err != nil {
		examine = r.inspect
	}
	if err := examine(ctx); err != nil {
		return outcome, err
	}
	if len(r.sus.faults) == 0 {
		// An entry whose value never gets through has not passed.
		r.sus.faults = only(s.Judge.Inspect(r.actual, nil), judge.Fault.StopsOutput)
		outcome.Hidden = len(r.sus.faults) > 0 && len(judge.Without(slices.Clone(r.sus.faults), s.Judge.Inspect(r.control, nil))) == 0
	}
	var err error
	if len(r.sus.faults) > 0 {
		sites, dependency, err := s.Judge.Sites(ctx, r.sus.faults)
		if err != nil {
			return outcome, err
		}
		outcome.Status = Fails
		outcome.Finding, err = s.finding(ctx, r.sus, sites, dependency)
		return outcome, err
	} else if err = r.doubtServer(ctx); r.doubt == "" && !r.idle {
		outcome.Status = Passes
	} else {
		outcome.Doubt = s.Judge.Guard().Text(r.doubt)
	}
	return outcome, err
}

// LacksProperty reports whether an entry is about a property of the user's that the options do not hold.
func LacksProperty(options Options, entry corpus.Entry) bool {
	return entry.Kind == string(properties.PropertyFailed) &&
		!slices.ContainsFunc(options.Properties, func(p check.Property) bool { return p.Name == entry.Subject })
}

// compares reports whether the entry's check needs a rendering with a marker to see a fault.
func (r *rerun) compares() bool { return r.sus.check.Vary != nil && r.sus.check.Inspect == nil }

// checkOf returns the check that runs an entry, or nil if this run lacks it.
func (s *Search) checkOf(entry corpus.Entry) *check.Check {
	name := entry.Check
	if owner, ok := lo.Find(checks.All, func(c *check.Check) bool { return c.Owns != nil && c.Owns(entry) }); ok && name == "" {
		name = owner.Name
	}
	return lo.FindOrElse(s.options.Checks, nil, func(c *check.Check) bool { return c.Name == name })
}

// faultsOf returns all that the entry's check finds in a case, or all that the judge
// sees where the check would need a rendering to compare with.
func (r *rerun) faultsOf(ctx context.Context, c check.Case) ([]judge.Fault, error) {
	if !r.compares() {
		verdict, err := r.sus.check.Judge(ctx, r.Pass, c)
		if c.Exact {
			r.doubt = verdict.Doubt
		}
		return verdict.Faults, err
	}
	rendering, err := r.Render(ctx, c.Request())
	if err != nil {
		return nil, err
	}
	refused, err := r.Judge.Submit(ctx, rendering, nil)
	return append(r.Judge.Inspect(rendering, nil), refused...), err
}

func (r *rerun) render(ctx context.Context) (err error) {
	entry, needs := r.entry, r.existing(r.entry.Needs)
	r.idle = len(needs) < len(entry.Needs)
	r.sus.Case.Case = judge.Case{Needs: needs, Input: r.Inputs.Input(entry.Input), Value: entry.Value, Via: entry.Via, Exact: true}
	r.sus.blamed = entry.Domain == ""
	for _, step := range entry.Before {
		if step.Revision != "" {
			step.Revision = cmp.Or(r.UpgradeFrom, step.Revision)
		}
		r.sus.Before = append(r.sus.Before, properties.Step{Values: step.Values, Revision: step.Revision})
	}
	// The search names only the other ways of delivery, and the judge asks more of those.
	if slices.Index(r.Description.Deliveries, entry.Via) == 0 {
		r.sus.Via = ""
	}
	// An entry that is written by hand is meant to count.
	r.sus.rule = rank.Saved(cmp.Or(properties.Severity(entry.Severity), properties.Medium))
	if r.actual, err = r.Render(ctx, r.sus.Request()); err != nil {
		return err
	}
	if r.control, err = r.Render(ctx, pipelines.Request{Values: needs}); err != nil || entry.Domain == "" {
		return err
	}
	// Some targets render only while the input has a value.
	domain, _ := properties.DomainNamed(entry.Domain)
	for _, value := range slices.Concat(domain.Harmless(), []any{"example"}) {
		if r.control.Err == nil {
			break
		}
		filled, err := r.Render(ctx, pipelines.Request{Values: needs.With(entry.Input, value)})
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
	faults, err := r.faultsOf(ctx, r.sus.Case)
	if err != nil {
		return err
	}
	if r.entry.Input == "" {
		// The defaults have many findings. Their files tell them apart, unless the entry's was renamed.
		renamed := r.actual.Err == nil && !slices.ContainsFunc(r.actual.Output.Files, func(file pipelines.File) bool {
			return r.id("", judge.Fault{Cause: properties.Cause(r.entry.Cause), Subject: r.entry.Subject, Place: judge.Place{File: file.Name}}) == r.entry.ID
		})
		r.sus.faults = only(faults, func(f judge.Fault) bool {
			if r.id("", f) == r.entry.ID {
				return r.samePlace(f) || !isDoubtful(f) || r.sus.rule.Then == properties.Low
			}
			return renamed && r.sameMatter(f) && r.samePlace(f) && !f.StopsOutput()
		})
		return nil
	}
	anyway, err := r.faultsOf(ctx, check.Case{Case: judge.Case{Needs: r.control.Request.Values}, Before: r.sus.Before})
	if err != nil {
		return err
	}
	added := judge.Without(slices.Clone(faults), anyway)
	r.settle(slices.Concat(
		only(faults, func(f judge.Fault) bool { return r.sameMatter(f) && r.samePlace(f) && !f.StopsOutput() }),
		only(added, func(f judge.Fault) bool { return f.StopsOutput() || !r.sameMatter(f) || !r.samePlace(f) }),
	), func(f judge.Fault) *rank.Rule {
		// The needs held in the search, so the entry's input alone decides.
		alone := r.sus.trial
		alone.Needs, alone.blamed = nil, r.sus.blamed || r.compares()
		return r.rank(alone, f)
	})
	if r.compares() && !r.savedStop() {
		r.doubt = "the target does not render with a harmless value, so there is nothing to compare with"
	}
	return nil
}

// compare judges an entry whose value has to be held against a marker.
func (r *rerun) compare(ctx context.Context) error {
	for _, input := range r.Inputs.Scalars(r.sus.Needs) {
		if input.Name == r.entry.Input {
			r.sus.Input = input
		}
	}
	traced, err := r.Trace(ctx, r.control, r.sus.Input)
	if err != nil {
		return err
	}
	// Some checks choose a plain word whatever the domain, and need no sink.
	plain := !r.sus.check.AnyValue
	if traced.Certainty == choose.Declared && !plain && !traced.Domain.Legal(r.entry.Value) {
		// To declare the value illegal mends the fault as a refusal does.
		r.actual, r.entry.Stage = r.control, ""
		return nil
	}
	r.sus.Domain, r.sus.Certainty = traced.Domain, traced.Certainty
	if domain, ok := properties.DomainNamed(r.entry.Domain); ok {
		r.sus.Domain = domain
	}
	if r.entry.Cause == string(properties.CauseInvalid) {
		// The search saw more sinks than this small case has, and was sure of the domain.
		r.sus.Certainty = max(r.sus.Certainty, choose.FromName)
	}
	c, differs := r.sus.Case, false
	c.Trace = traced.Trace
	if r.entry.Cause == string(properties.CauseZeroAsUnset) && model.IsNumber(c.Value) && (c.Input.Default == nil || judge.IsZero(c.Input.Default)) {
		// The zero took the place of a number that the search had given, and that shrinking left out.
		c.Input.Default = int64(1)
	}
	c.Skip = func(f judge.Fault) bool {
		differs = differs || r.sameMatter(f) && r.samePlace(f)
		return false
	}
	verdict, err := r.sus.check.Judge(ctx, r.Pass, c)
	r.settle(verdict.Faults, func(f judge.Fault) *rank.Rule {
		if r.sameMatter(f) && !isDoubtful(f) {
			return r.sus.rule
		}
		found := trial{Case: traced.With(traced.Trace, r.entry.Value, r.sus.Via), check: r.sus.check}
		return rank.Of(rank.Fault{Kind: f.Kind, Evidence: r.evidence(found, f)})
	})
	// A template that tests the value's type may ignore the marker alone.
	reached := traced.Trace.Reached || r.actual.Differs(r.control)
	r.idle = r.idle || !reached && !plain
	switch {
	case slices.ContainsFunc(verdict.Faults, func(f judge.Fault) bool {
		return r.sameMatter(f) && (f.Evidence.Has(evidence.Unheard) || r.samePlace(f))
	}):
		r.doubt = "the value still arrives changed, but nothing tells whether that is meant"
	case differs && r.lacksServer():
		r.doubt = "the value still arrives changed, and only a server that knows the kind can tell whether that matters"
	case !r.idle && !plain && !traced.Trace.HasSinks() && r.entry.Field != "" && !r.arrives():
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
func (r *rerun) settle(faults []judge.Fault, ruleOf func(judge.Fault) *rank.Rule) {
	r.sus.faults = only(faults, func(f judge.Fault) bool {
		saved := (r.entry.Domain == "" || !r.compares()) && r.samePlace(f)
		return r.sameMatter(f) && (saved || f.StopsOutput() || ruleOf(f).Then.Rank() >= min(r.sus.rule.Then.Rank(), properties.Medium.Rank()))
	})
	if len(r.sus.faults) > 0 {
		return
	}
	others := only(faults, func(f judge.Fault) bool { return f.StopsOutput() || ruleOf(f).Then.Rank() > properties.Low.Rank() })
	if len(others) > 0 {
		r.sus.faults = only(others, func(f judge.Fault) bool { return matterOf(f) == matterOf(others[0]) })
		if !others[0].StopsOutput() {
			r.sus.rule = ruleOf(others[0])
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
	faults, err := r.Judge.Submit(ctx, r.actual, nil)
	if err == nil && r.lacksServer() {
		heeds := r.isAboutForm()
		if heeds {
			heeds, err = r.Judge.HeedsForm(ctx, r.actual, r.entry.Object, r.entry.Field)
		}
		if !heeds {
			r.doubt = "the server has no definition of " + r.entry.Object + " (--crds supplies it)"
		}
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

func (r *rerun) isAboutForm() bool {
	return r.entry.Cause == string(properties.CauseWrongType) || r.entry.Kind == string(properties.FieldPruned)
}

// lacksServer reports whether no server knows the entry's field. All kinds share their metadata.
func (r *rerun) lacksServer() bool {
	return r.options.Server == nil || !strings.HasPrefix(r.entry.Field, "metadata.") &&
		slices.ContainsFunc(r.Judge.Unserved(), func(kind string) bool { return strings.HasPrefix(kind, r.entry.Object+" (") })
}

func (r *rerun) sameMatter(f judge.Fault) bool {
	return r.entry.Cause == "" || string(f.Cause) == r.entry.Cause && r.Judge.Guard().Text(f.Subject) == r.entry.Subject
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (r *rerun) samePlace(f judge.Fault) bool {
	return f.Place.Object == r.entry.Object &&
		(r.entry.Field == "" || listIndex.ReplaceAllString(r.Judge.Guard().Text(f.Field.Field()), "") == listIndex.ReplaceAllString(r.entry.Field, ""))
}

func (r *rerun) savedStop() bool {
	return judge.Fault{Kind: properties.Kind(r.entry.Kind)}.StopsOutput()
}

func only(faults []judge.Fault, keep func(judge.Fault) bool) []judge.Fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f judge.Fault) bool { return !keep(f) })
}
