package given

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// dead reports a key that no template reads.
func (v studied) dead(ctx context.Context) ([]judge.Fault, error) {
	// To be there at all may be its effect, where a template tests the map around it.
	for input, others := range map[string][]any{v.Input: check.Others(v.Value), v.Holder: {v.Preset}} {
		if effect, err := v.HasEffect(ctx, v.request, input, others...); err != nil || effect && (input == v.Input || v.isAloneIn(input)) {
			return nil, err
		}
	}
	f := ignored(v.Given, deadKey, "no template reads "+v.name, v.suggestion())
	f.Evidence = f.Evidence.If(v.repeatsDefault() || v.Value == nil, evidence.Harmless).If(catalogue.Below(v.Input, "global") && f.Advice == "", evidence.ForOtherCharts)
	if f.Advice == "" {
		f.Advice = "Remove it, or look up what the chart calls it now."
	}
	return []judge.Fault{f}, nil
}

// isAloneIn reports whether the value's block is all that the user gave below a map, and is not the map itself.
func (v studied) isAloneIn(holder string) bool {
	return holder != v.name && v.known.Input(holder).Uses == model.Tested && !slices.ContainsFunc(v.Description.Given, func(g pipelines.Given) bool {
		return catalogue.Below(g.Input, holder) && !catalogue.Below(g.Input, v.name)
	})
}

func (v studied) suggestion() string {
	real := lo.Filter(v.known.Listed(), func(input pipelines.Input, _ int) bool {
		return !input.Ambient && (input.Origin.File != "" || input.Uses != 0) && v.known.mayRead(input.Name)
	})
	for _, name := range lo.Uniq([]string{v.name, v.Input}) {
		if meant, ok := catalogue.Nearest(name, real); ok {
			return "Did you mean " + meant + "?"
		}
	}
	return ""
}

// The bounds on the conditions that are tried together, and on the ways that are tried.
const mostSwitches, mostWays = 3, 12

// idle explains a key that a template may read, and that changes nothing here.
func (v studied) idle(ctx context.Context) ([]judge.Fault, error) {
	// The templates may tell only a few values from all others.
	if compared := v.known.Input(v.Input).Compared; len(compared) > 0 {
		if effect, err := v.HasEffect(ctx, v.request, v.Input, compared...); err != nil {
			return nil, err
		} else if effect {
			return v.arrived(ctx)
		}
	}
	harmless := evidence.Set{}.If(v.repeatsDefault() || !model.IsTruthy(v.Value), evidence.Harmless)
	for switched, words := range v.switchings {
		on := v.request
		on.Values, on.Loose = lo.Assign(on.Values, switched), true
		if effect, err := v.HasEffect(ctx, on, v.Input, v.others()...); err != nil {
			return nil, err
		} else if !effect {
			continue
		}
		chosen := slices.ContainsFunc(v.Description.Given, func(g pipelines.Given) bool { _, ok := switched[g.Input]; return ok })
		f := ignored(v.Given, waiting, fmt.Sprintf("%s has no effect until %s", v.Input, strings.Join(words, " and ")), "Set that too, or remove this.")
		// Only a plain switch is surely the user's slip. A cluster may have the API, and a choice may be meant.
		plain := !slices.ContainsFunc(lo.Values(switched), func(value any) bool { return value != true })
		f.Evidence = harmless.If(chosen || !plain || slices.ContainsFunc(switched.Names(), v.known.IsAmbient), evidence.Layered)
		return []judge.Fault{f}, nil
	}
	// Where the templates are too free to prove anything, a key that the target has never heard of is still a slip.
	if input := v.known.Input(v.Input); input.Uses == 0 && input.Origin.File == "" {
		if advice := v.suggestion(); advice != "" {
			return []judge.Fault{ignored(v.Given, deadKey, v.Input+" changes nothing, and the target does not offer it", advice, harmless...)}, nil
		}
	}
	return []judge.Fault{ignored(v.Given, needless, v.Input+" changes no object with these values", "", evidence.Harmless)}, nil
}

// switchings yields each set of a few switches under which the value may be used, and its words.
func (v studied) switchings(yield func(pipelines.Values, []string) bool) {
	if v.known.description.WaysTo == nil {
		return
	}
	path, _ := pipelines.ParsePath(v.Input)
	var tried [][]string
	for way := range v.known.description.WaysTo(path) {
		switched, words := v.switchesFor(way)
		if len(switched) == 0 || len(switched) > mostSwitches || slices.ContainsFunc(tried, func(old []string) bool { return slices.Equal(old, words) }) {
			continue
		}
		if tried = append(tried, words); !yield(switched, words) || len(tried) == mostWays {
			return
		}
	}
}

// switchesFor returns values for the conditions of a way that do not hold, and each in words.
func (v studied) switchesFor(way []model.Condition) (switched pipelines.Values, words []string) {
	switched = pipelines.Values{}
	for _, c := range way {
		path, err := pipelines.ParsePath(c.Input)
		now, _ := path.Get(v.known.Defaults())
		if err != nil || catalogue.Related(c.Input, v.Input) || strings.Contains(c.Input, "*") || survey.Holds(c, now) {
			continue
		}
		_, isSwitch := now.(bool)
		switch {
		case c.Test == model.Truthy && (isSwitch || now == nil):
			switched[c.Input], words = !c.Not, append(words, lo.Ternary(isSwitch || c.Not, fmt.Sprintf("%s is %t", c.Input, !c.Not), c.Input+" is set"))
		case c.Test == model.Equals && !c.Not:
			switched[c.Input], words = c.Value, append(words, fmt.Sprintf("%s is %v", c.Input, c.Value))
		case c.Input == survey.APIVersions && !c.Not:
			switched[c.Input], words = []any{c.Value}, append(words, fmt.Sprintf("the cluster has %v", c.Value))
		}
	}
	return switched, words
}
