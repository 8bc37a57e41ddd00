package given

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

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
	for switched, words := range v.switchings {
		on := v.request
		on.Values, on.Loose = lo.Assign(on.Values, switched), true
		if effect, err := v.HasEffect(ctx, on, v.Input, v.others()...); err != nil {
			return nil, err
		} else if !effect {
			continue
		}
		f := ignored(v.Given, waiting, fmt.Sprintf("%s has no effect until %s", v.Input, strings.Join(words, " and ")), "Set that too, or remove this.")
		f.Evidence = f.Evidence.If(v.repeatsDefault() || !model.IsTruthy(v.Value), evidence.Harmless).If(!v.isForgotten(switched) || v.isFallback(), evidence.Layered)
		return []judge.Fault{f}, nil
	}
	return []judge.Fault{ignored(v.Given, needless, v.Input+" changes no object with these values", "", evidence.Harmless)}, nil
}

// isForgotten reports whether all that a value waits for are plain switches that the user has left alone. A cluster may have
// an API, a choice may be meant, and a switch that is on and has nothing to work on loses nothing.
func (v studied) isForgotten(switched pipelines.Values) bool {
	return !lo.SomeBy(switched.Names(), func(name string) bool {
		_, isSwitch := v.known.Input(name).Default.(bool)
		return switched[name] != true || v.known.IsAmbient(name) || v.Value == true && !isSwitch || len(writtenBelow(v.Pass, name)) > 0
	})
}

// isFallback reports whether the user gives the same setting for a part of the value's block too, which then comes first.
func (v studied) isFallback() bool {
	own, _ := pipelines.ParsePath(strings.TrimPrefix(v.Input, "global."))
	return v.Value != true && slices.ContainsFunc(v.Description.Given, func(g pipelines.Given) bool {
		other, _ := pipelines.ParsePath(g.Input)
		return len(other) == len(own)+1 && slices.ContainsFunc(lo.Range(len(own)), func(part int) bool {
			return slices.Equal(slices.Concat(other[:part], other[part+1:]), own)
		})
	})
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
