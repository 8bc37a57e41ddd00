package search

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// This file is the gate between a user's secrets and all that is printed or stored.
// Cases lose them before they are judged, so what is saved is what was proved.
// Findings lose them as they are made, so no format has to know of them.

// withoutSecrets returns a case's inputs without what they have copied from the user's own values.
func (s *scenery) withoutSecrets(values pipelines.Values) pipelines.Values {
	if s.Judge.Guard() == nil {
		return values
	}
	defaults := s.Inputs.Defaults()
	return lo.MapValues(values, func(value any, name string) any {
		path, _ := pipelines.ParsePath(name)
		preset, _ := path.Get(defaults)
		return s.ownPart(path, value, preset)
	})
}

// ownPart leaves out the entries and items that only repeat a secret default, and
// gives any other secret a stand-in.
func (s *scenery) ownPart(path pipelines.Path, value, preset any) any {
	if len(s.Judge.Guard().In(value)) == 0 {
		return value
	}
	repeats := func(part, preset any) bool {
		return reflect.DeepEqual(part, preset) && len(s.Judge.Guard().In(part)) > 0
	}
	switch value := value.(type) {
	case map[string]any:
		presets, _ := preset.(map[string]any)
		own := map[string]any{}
		for key, entry := range value {
			if !repeats(entry, presets[key]) {
				own[key] = s.ownPart(path.Key(key), entry, presets[key])
			}
		}
		return own
	case []any:
		presets, _ := preset.([]any)
		own := []any{}
		for _, item := range value {
			if !slices.ContainsFunc(presets, func(preset any) bool { return repeats(item, preset) }) {
				own = append(own, s.ownPart(path.Index(len(own)), item, nil))
			}
		}
		return own
	}
	return s.standIn(path.String(), value)
}

// standIn returns a harmless value that suits an input as well as its secret does.
func (s *scenery) standIn(name string, value any) any {
	input := s.Inputs.Input(name)
	input.Default = value
	domain, _ := choose.Domain(input, nil)
	candidates := slices.Concat(lo.Filter([]any{"placeholder"}, func(word any, _ int) bool { return domain.Legal(word) }), domain.Harmless(), []any{int64(1), "x"})
	for _, candidate := range candidates {
		if model.IsNumber(candidate) == model.IsNumber(value) && len(s.Judge.Guard().In(candidate)) == 0 {
			return candidate
		}
	}
	return nil
}

// outline keeps of a text what YAML goes by: its punctuation, and which characters are digits.
func (s *scenery) outline(name string, value any) any {
	text, _ := value.(string)
	outline := strings.Map(func(r rune) rune {
		return lo.If(unicode.IsLetter(r), 'x').ElseIf(unicode.IsDigit(r), '1').Else(r)
	}, text)
	if outline == "" || len(s.Judge.Guard().In(outline)) > 0 {
		return s.standIn(name, value)
	}
	return outline
}

// reproduce returns the command that shows a fault. Where it would have to spell
// out a value of the user's, it sets a placeholder under which the fault stays.
func (s *prover) reproduce(ctx context.Context, sus suspect, request pipelines.Request) (string, error) {
	guard, lead := s.Judge.Guard(), sus.faults[0]
	command, err := s.command(ctx, sus, request)
	shown := guard.In(command)
	if err != nil || len(shown) == 0 {
		return command, err
	}
	placed, err := s.placeholders(ctx, request.Values, shown, lead)
	if err != nil {
		return "", err
	}
	request.Values = lo.Assign(placed, request.Values)
	if command, err = s.command(ctx, sus, request); err != nil {
		return "", err
	}
	// What still reads like a short value of an input is a word of the command's own.
	command = guard.Replace(command, func(given model.Given) string {
		return lo.Ternary(given.Input == "" || len(judge.Printed(given.Value)) > len("namespace"), "hidden", "")
	})
	if command != "" && len(placed) > 0 {
		command += " # with placeholders for " + strings.Join(lo.Map(placed.Names(), func(name string, _ int) string { return oneLine(name) }), ", ")
	}
	return command, nil
}

// command asks the check first. The judge has none for a case of several steps.
func (s *prover) command(ctx context.Context, sus suspect, request pipelines.Request) (string, error) {
	switch c := sus.Case; {
	case sus.check.Reproduce != nil:
		c.Needs = lo.Assign(c.Needs, request.Values.Without(c.Input.Name))
		return sus.check.Reproduce(ctx, s.Pass, c)
	case len(c.Before) == 0:
		return s.Judge.Reproduce(ctx, request, sus.faults[0])
	}
	return "", nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// placeholders returns values for the inputs whose secrets a command shows.
func (s *prover) placeholders(ctx context.Context, values pipelines.Values, shown []model.Given, lead judge.Fault) (pipelines.Values, error) {
	places := lo.SliceToMap(shown, func(given model.Given) (string, bool) { return given.Place, true })
	// Two inputs may hold one secret.
	shown = lo.Filter(s.Description.Given, func(given model.Given, _ int) bool {
		_, set := values[given.Input]
		return given.Input != "" && !set && !catalogue.Replaced(values, given.Input) &&
			slices.ContainsFunc(s.Judge.Guard().In(given.Value), func(other model.Given) bool { return places[other.Place] })
	})
	faultsWith := func(values pipelines.Values) ([]judge.Key, error) {
		r, err := s.Render(ctx, pipelines.Request{Values: values})
		if err != nil {
			return nil, err
		}
		refused, err := s.Judge.SubmitAbout(ctx, r, lead)
		return lo.Map(append(s.Judge.Inspect(r, nil), refused...), func(f judge.Fault, _ int) judge.Key { return f.Key() }), err
	}
	want, err := faultsWith(values)
	if err != nil {
		return nil, err
	}
	var plainest pipelines.Values
	for _, choose := range []func(string, any) any{s.standIn, s.outline} {
		placed := pipelines.Values{}
		for _, given := range shown {
			placed[given.Input] = choose(given.Input, given.Value)
		}
		if got, err := faultsWith(lo.Assign(placed, values)); err != nil || slices.Equal(got, want) {
			return placed, err
		}
		if plainest == nil {
			plainest = placed
		}
	}
	return plainest, nil
}

// concealed returns a finding whose texts hold no secret.
func (s *prover) concealed(f properties.Finding) properties.Finding {
	guard := s.Judge.Guard()
	f.Message, f.Advice, f.Server, f.Subject = guard.Text(f.Message), guard.Text(f.Advice), guard.Text(f.Server), guard.Text(f.Subject)
	// An entry of an earlier version may bring secrets of its own.
	f.Needs = s.withoutSecrets(f.Needs)
	for i := range f.Sites {
		site := &f.Sites[i]
		site.Field, site.Rendered, site.Source = guard.Text(site.Field), guard.Text(site.Rendered), guard.Text(site.Source)
		// The witness is ours, though the user may have had the same idea.
		if !model.IsScalar(f.Value) || site.Want != f.Value {
			site.Want = guard.Value(site.Want)
		}
		site.Got = guard.Value(site.Got)
	}
	return f
}
