package install

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// retyped holds the scenes in which the server has said what an input without a default takes.
// Our word was wrong there, and a template that quotes the right value is wrong too.
type retyped struct {
	mu    sync.Mutex
	cases map[string]check.Case
}

var wantedType = regexp.MustCompile(`(?:expected|of type) (numeric|int|bool)`)

func (r *retyped) note(p *check.Pass, scene check.Scene) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, fault := range scene.Faults {
		word, isText := fault.Got.(string)
		wanted := wantedType.FindStringSubmatch(fault.Server)
		if fault.Reason != properties.ReasonWrongType || !isText || wanted == nil {
			continue
		}
		value := lo.Ternary[any](wanted[1] == "bool", true, int64(3))
		for name, given := range p.Content(p.Own(scene.Request.Values)) {
			if input := p.Inputs.Input(name); given == word && input.Default == nil && input.Types.Allows(value) {
				values := scene.Request.Values.With(name, value)
				r.cases = lo.Assign(r.cases, map[string]check.Case{fmt.Sprint(values): {Case: judge.Case{Needs: values}, About: &fault}})
			}
		}
	}
}

func retypedCases(_ context.Context, p *check.Pass) ([]check.Case, error) {
	cases := check.State[retyped](p).cases
	return lo.Map(slices.Sorted(maps.Keys(cases)), func(key string, _ int) check.Case { return cases[key] }), nil
}
