package search

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/corpus"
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
	// Stale entries set an input that no longer exists, and so check nothing.
	Stale Status = "stale"
)

// Replayed is the outcome of one corpus entry.
type Replayed struct {
	Entry  corpus.Entry
	Status Status
	// Finding is set if the entry fails.
	Finding properties.Finding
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
		// A field that holds more than our value may hold one of the user's secrets.
		if want, isText := site.Want.(string); f.Input != "" && model.IsScalar(f.Value) && (site.Want == f.Value || isText && want == judge.Printed(f.Value)) {
			entry.Want, entry.Got = site.Want, site.Got
		}
	}
	return entry
}

// Replay runs saved findings on the unmodified pipeline.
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
		r, err := s.judge.Render(ctx, pipelines.Request{Values: entry.Needs}, s.base.rendering)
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

func (s *Search) replay(ctx context.Context, entry corpus.Entry) (Replayed, error) {
	values := pipelines.Values(entry.Needs)
	if entry.Input != "" {
		values = values.With(entry.Input, entry.Value)
	}
	if slices.ContainsFunc(values.Names(), func(name string) bool { return !s.inputs.exists(name) }) {
		return Replayed{Entry: entry, Status: Stale}, nil
	}
	sus, judged, err := s.reexamine(ctx, entry, values)
	if err != nil || !judged {
		return Replayed{Entry: entry, Status: Stale}, err
	}
	if len(sus.faults) == 0 {
		return Replayed{Entry: entry, Status: Passes}, nil
	}
	finding, err := s.finding(ctx, sus, nil)
	return Replayed{Entry: entry, Status: Fails, Finding: finding}, err
}

// reexamine judges an entry in the way that found it. It reports false if the
// entry's input no longer has any effect.
func (s *Search) reexamine(ctx context.Context, entry corpus.Entry, values pipelines.Values) (sus suspect, judged bool, err error) {
	sus.Case = judge.Case{Needs: entry.Needs, Input: s.inputs.input(entry.Input), Value: entry.Value, Via: entry.Via, Exact: true}
	sus.severity = properties.Severity(entry.Severity)
	actual, err := s.judge.Render(ctx, pipelines.Request{Values: values, Via: entry.Via, Exact: true}, s.base.rendering)
	if err != nil || actual.Refused() {
		// To refuse the value is one way to mend the fault.
		return sus, true, err
	}
	stage, err := s.judge.Render(ctx, pipelines.Request{Values: entry.Needs}, s.base.rendering)
	if err != nil {
		return sus, false, err
	}
	if entry.Domain == "" || stage.Failure() != nil {
		faults, err := s.inspect(ctx, actual, nil)
		sus.faults = slices.DeleteFunc(faults, func(f judge.Fault) bool {
			// An entry whose value never gets through has not passed.
			stops := f.Kind == properties.RenderError || f.Kind == properties.ParseError
			return !stops && (string(f.Cause) != entry.Cause || f.Place.Object != entry.Object)
		})
		return sus, true, err
	}
	for _, input := range s.inputs.scalars(entry.Needs) {
		if input.Name == entry.Input {
			sus.Input = input
		}
	}
	subject, err := s.trace(ctx, stage, sus.Input)
	if err != nil {
		return sus, false, err
	}
	sus.Domain, sus.Certainty = subject.Domain, subject.certainty
	if domain, ok := properties.DomainNamed(entry.Domain); ok {
		sus.Domain = domain
	}
	verdict, err := s.judge.Compare(ctx, subject.trace, sus.Case)
	sus.faults = verdict.Faults
	if err == nil && len(sus.faults) == 0 && (entry.Cause == string(properties.CausePlacement) || entry.Cause == string(properties.CauseRepeated)) {
		sus.faults, err = s.judge.Move(ctx, subject.trace, sus.Case)
	}
	// Another cause is another finding, with an entry of its own.
	sus.faults = slices.DeleteFunc(sus.faults, func(f judge.Fault) bool {
		return string(f.Cause) != entry.Cause && f.Kind != properties.RenderError && f.Kind != properties.ParseError ||
			(f.Doubtful || f.Unheard) && sus.severity != properties.Low
	})
	return sus, subject.trace.Reached || entry.Cause == string(properties.CausePlacement), err
}
