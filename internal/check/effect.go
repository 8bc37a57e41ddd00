package check

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// HasEffect reports whether some value of an input changes what a request renders.
// A failure is a change too. An exact request compares only the objects that come
// out the same twice, since random functions are live in it.
func (p *Pass) HasEffect(ctx context.Context, request pipelines.Request, input string, values ...any) (bool, error) {
	control, again, err := p.Control(ctx, request)
	if err != nil {
		return false, err
	}
	for _, value := range values {
		other := request
		// A schema may refuse the value, and that says nothing of the templates.
		other.Values, other.Loose = request.Values.With(input, value), true
		if differs, err := p.differs(ctx, other, control, again); err != nil || differs {
			return differs, err
		}
	}
	return false, nil
}

// steadyTries is how often an exact rendering must differ. The engine may take a map in a rare order, in it or in both controls.
const steadyTries = 6

func (p *Pass) differs(ctx context.Context, request pipelines.Request, control, again *judge.Rendering) (bool, error) {
	for try := 1; ; try++ {
		changed, err := p.Render(ctx, request)
		switch {
		case err != nil:
			return false, err
		case (changed.Err == nil) != (control.Err == nil):
			return true, nil
		case !changed.DiffersWhere(control, again):
			return false, nil
		case !request.Exact || try == steadyTries:
			return true, nil
		}
		if again, err = p.Render(ctx, control.Request); err != nil {
			return false, err
		}
	}
}

// Control returns two renderings of a request, which differ only where an exact one is random.
// Those of the base are made once.
func (p *Pass) Control(ctx context.Context, request pipelines.Request) (control, again *judge.Rendering, err error) {
	twice := func() (pair [2]*judge.Rendering, err error) {
		if pair[0], err = p.Render(ctx, request); err != nil || !request.Exact {
			return [2]*judge.Rendering{pair[0], pair[0]}, err
		}
		pair[1], err = p.Render(ctx, request)
		return pair, err
	}
	var pair [2]*judge.Rendering
	switch {
	case len(request.Values) != len(p.Base.Values) || len(p.Own(request.Values)) > 0 || request.Loose || request.Via != "":
		pair, err = twice()
	case request.Exact:
		pair, err = State[memo.Once[struct{}, [2]*judge.Rendering]](p).Do(struct{}{}, twice)
	default:
		pair = [2]*judge.Rendering{p.Defaults, p.Defaults}
	}
	return pair[0], pair[1], err
}

// Others returns values that differ from one, and that a template would tell from it.
func Others(value any) []any {
	others := []any{"another-value", int64(113), true, false, "", int64(0)}
	switch value := value.(type) {
	case map[string]any:
		return []any{map[string]any{"another-key": "another-value"}}
	case []any:
		return []any{[]any{"another-value"}, []any{}}
	case nil:
		return others[:1]
	case float64:
		return []any{value + 1, int64(0)}
	}
	return slices.DeleteFunc(others, func(other any) bool { return other == value || model.TypeOf(other) != model.TypeOf(value) })
}

// OriginOf returns the file and line that gave an input its value: the user's, or
// else the target's own. It is the zero Origin where that is not known.
func (p *Pass) OriginOf(input string) pipelines.Origin {
	for _, given := range slices.Backward(p.Description.Given) {
		if given.Input == input {
			return given.Origin
		}
	}
	return p.Inputs.Input(input).Origin
}
