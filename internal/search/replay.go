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
		Stage: string(f.Stage), Cause: string(f.Cause), Check: f.Check, Subject: f.Subject,
		Input: f.Input, Value: f.Value, Via: f.Via, Domain: f.Domain, Needs: f.Needs,
	}
	for _, step := range f.Before {
		entry.Before = append(entry.Before, corpus.Step{Values: step.Values, Revision: step.Revision})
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
			return s.mine(model.Spread(entry.ID))
		}
		family := s.Inputs.Family(entry.Input)
		i := slices.IndexFunc(s.Inputs.ScalarDefaults(), func(input pipelines.Input) bool { return input.Name == family })
		if i < 0 {
			i = model.Spread(family)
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
	if s.Defaults, err = s.Render(ctx, pipelines.Request{}); err != nil {
		return nil, err
	}
	objects := s.Defaults.Plain()
	for _, entry := range entries {
		r, err := s.Render(ctx, pipelines.Request{Values: s.existing(entry.Needs)})
		if err != nil {
			return nil, err
		}
		objects = append(objects, slices.DeleteFunc(r.Plain(), func(o pipelines.Object) bool { return !judge.IsDefinition(o) })...)
	}
	release, err := s.Judge.Define(ctx, objects)
	if err != nil {
		return nil, err
	}
	defer release()
	return s.Replay(ctx, entries)
}

// Replay runs saved findings in a search that is open anyway.
func (s *Search) Replay(ctx context.Context, entries []corpus.Entry) ([]Replayed, error) {
	replayed := make([]Replayed, len(entries))
	return replayed, s.each(ctx, "entries", len(entries), func(ctx context.Context, i int) (err error) {
		replayed[i], err = s.replay(ctx, entries[i])
		return err
	})
}

// existing leaves out the inputs that the pipeline no longer has.
func (s *Search) existing(values pipelines.Values) pipelines.Values {
	return values.Without(slices.DeleteFunc(values.Names(), s.Inputs.Exists)...)
}
