package given

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// mangled finds a value that has an effect, and not the one that was written. What
// the server refuses is the install's fault, so only the silent ones are here.
func (v value) mangled(ctx context.Context) ([]judge.Fault, error) {
	arrival, err := v.arrival(ctx)
	if err != nil {
		return nil, err
	}
	retypable, err := v.mayBeMeantAsText(ctx)
	if err != nil {
		return nil, err
	}
	for _, way := range []struct {
		possible bool
		find     func(studied, context.Context) ([]judge.Fault, error)
	}{
		{retypable, studied.readOtherwise},
		{v.isFalseInQuotes(), studied.quotedSwitch},
		{v.showsInGoNotation(), studied.printedByGo},
	} {
		if !way.possible {
			continue
		}
		if faults, err := v.studied(ctx, way.find); err != nil || len(faults) > 0 {
			return faults, err
		}
	}
	if !isFragile(v.Value) || arrival == judge.Intact {
		return nil, nil
	}
	return v.changedOnTheWay(ctx)
}

func (v value) retyped(message, advice string) []judge.Fault {
	return []judge.Fault{judge.Fault{
		Kind: properties.TypeChanged, Stage: pipelines.StageYAML, Cause: retyped, Message: message, Advice: advice, Evidence: evidence.Set{evidence.Silent},
	}.Given(v.Origin)}
}

// mayBeMeantAsText reports whether a number or a switch is spelt otherwise than it prints, and lands where text belongs.
func (v value) mayBeMeantAsText(ctx context.Context) (bool, error) {
	wantsText := v.Holder != v.Input || v.Preset == nil || model.TypeOf(v.Preset) == model.String
	if !wantsText || model.TypeOf(v.Value)&(model.Numbers|model.Boolean) == 0 || v.Spelling == "" || v.Spelling == judge.Printed(v.Value) {
		return false, nil
	}
	input := v.Inputs.Input(v.Input)
	input.Default = v.Spelling
	traced, err := v.Trace(ctx, v.rendering, input)
	return err == nil && traced.Trace.HasSinks() && !traced.Trace.ReadsAsNumber() && !traced.Trace.ReadsAsBoolean(), err
}

// readOtherwise finds text that YAML took for something else before any template saw it: 1.10, 0123, on.
func (v studied) readOtherwise(ctx context.Context) ([]judge.Fault, error) {
	input := v.known.Input(v.Input)
	input.Default = v.Spelling
	traced, err := v.Trace(ctx, v.rendering, input)
	// In these domains both spellings mean the same.
	if err != nil || !slices.ContainsFunc(traced.Domain.Harmless(), func(value any) bool { return model.TypeOf(value) == model.String }) ||
		traced.Domain.Name() == properties.Quantities.Name() || traced.Certainty == choose.Guessed && model.TypeOf(v.Preset) != model.String {
		return nil, err
	}
	message := fmt.Sprintf("YAML reads %s as %s, %s, before any template sees it", v.Spelling, model.TypeName(v.Value), judge.Printed(v.Value))
	return v.retyped(message, "Put it in quotes."), nil
}

func (v value) isFalseInQuotes() bool {
	text, _ := v.Value.(string)
	meant, err := strconv.ParseBool(text)
	return err == nil && !meant && model.TypeOf(v.Preset) == model.Boolean
}

// quotedSwitch finds a "false" in quotes, which is true to a template.
func (v studied) quotedSwitch(ctx context.Context) ([]judge.Fault, error) {
	if v.known.Input(v.Input).Uses&model.Tested == 0 {
		return nil, nil
	}
	// A template may read the text itself.
	if apart, err := v.HasEffect(ctx, v.request, v.Input, false); err != nil || !apart {
		return nil, err
	}
	return v.retyped(v.Input+" is text, and a template takes any text for true", "Write false without quotes."), nil
}

// showsInGoNotation reports whether the value is part of a map in the place of a scalar, and the output has that as map[a:b].
func (v value) showsInGoNotation() bool {
	path, _ := pipelines.ParsePath(v.Holder)
	given, _ := path.Get(v.Inputs.Defaults())
	if model.TypeOf(given) != model.Map || !model.IsTruthy(given) || !model.IsScalar(v.Preset) {
		return false
	}
	// All the values of a map have one answer.
	type question struct {
		holder    string
		rendering *judge.Rendering
	}
	shows, _ := check.State[memo.Once[question, bool]](v.Pass).Do(question{v.Holder, v.rendering}, func() (bool, error) {
		text := fmt.Sprint(given)
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		return slices.ContainsFunc(v.rendering.Output.Files, func(f pipelines.File) bool {
			return strings.Contains(f.Text, text) || strings.Contains(f.Text, encoded)
		}), nil
	})
	return shows
}

// printedByGo finds a map that the templates print as if it were text.
func (v studied) printedByGo(context.Context) ([]judge.Fault, error) {
	if v.known.Input(v.Holder).Uses&model.Printed == 0 {
		return nil, nil
	}
	return v.retyped(v.Holder+" is a mapping, and the target prints it as text, in Go's notation", "Give it a plain value."), nil
}

// isFragile reports whether a careless template could change a value that it prints.
func isFragile(value any) bool {
	if text, isText := value.(string); isText {
		return text != "" && !judge.Harmless(text) && !model.HasTemplateSyntax(text)
	}
	return value != nil && value != true
}

// changedOnTheWay holds the value against a marker, as the search does with one of its own.
func (v value) changedOnTheWay(ctx context.Context) ([]judge.Fault, error) {
	input := v.Inputs.Input(v.Input)
	if input.Default = v.Value; v.Holder == v.Input && model.TypeOf(v.Preset) == model.TypeOf(v.Value) {
		input.Default = v.Preset
	}
	traced, err := v.Trace(ctx, v.rendering, input)
	if err != nil || !traced.Trace.HasSinks() {
		return nil, err
	}
	c := traced.With(traced.Trace, v.Value, v.Via)
	c.Exact = v.request.Exact
	verdict, err := v.Judge.Compare(ctx, traced.Trace, c.Case)
	return lo.FilterMap(verdict.Faults, func(f judge.Fault, _ int) (judge.Fault, bool) {
		// A report hides the value and all that comes of it.
		if f.Cause == properties.CauseNumberFormat && strings.Contains(judge.Printed(f.Got), "e+") {
			f.Message = v.Input + " arrives as a number with an exponent, like 1e+06"
		}
		return f, f.Evidence.Has(evidence.Silent)
	}), err
}
