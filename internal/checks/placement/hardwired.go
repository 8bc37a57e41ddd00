package placement

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// hardwired reports whether a reference or a namespace that the user might be meant to keep up
// is out of their reach: no other input changes it.
func hardwired(ctx context.Context, p *check.Pass, c check.Case, trace *judge.Trace, f judge.Fault) (bool, error) {
	if f.Kind == properties.WrongNamespace {
		return grantsOnlyInDefault(p, c, trace.Scene(), f), nil
	}
	if f.Kind != properties.DanglingReference || !f.Evidence.Has(evidence.WiredByHand) || f.Other == nil || renamesItem(p, c) ||
		f.Field.LastKey() == "namespace" || check.Holds(p.Content(c.Needs), f.Got) {
		return false, nil
	}
	// A monitor's namespaceSelector, say, may be an input beside its namespace.
	block := p.Inputs.Input(strings.TrimSuffix(c.Input.Name, lastKey(c.Input.Name)) + f.Field.LastKey())
	if model.TypeOf(block.Default) == model.Map && !p.Inputs.IsUnread(block) {
		return false, nil
	}
	try := func() (bool, error) {
		others := lo.Filter(p.Inputs.Scalars(c.Request().Values), func(input pipelines.Input, _ int) bool {
			return input.Name != c.Input.Name && mayFill(input, judge.Printed(f.Got), f)
		})
		mended, err := anyMends(ctx, p, c, trace, f, others)
		return !mended, err
	}
	// The search meets the same reference in many stages. A finding's own case is tried by itself.
	if c.Trace == nil {
		return try()
	}
	return check.State[memo.Once[wire, bool]](p).Do(wire{c.Input.Name, judge.Printed(f.Got), f.Place}, try)
}

// A wire is a reference that stays behind when an input changes.
type wire struct {
	input, got string
	place      judge.Place
}

// grantsOnlyInDefault reports whether rights stay in the namespace that the author happened to
// install into. Kubernetes itself keeps nothing there but its own Service.
func grantsOnlyInDefault(p *check.Pass, c check.Case, scene *judge.Rendering, f judge.Fault) bool {
	if f.Got != "default" || f.Place.Object != "Role" && f.Place.Object != "RoleBinding" {
		return false
	}
	return !slices.ContainsFunc(scene.Objects(), func(o judge.Object) bool {
		return o.Kind() == f.Place.Object && o.Namespace() != "default" || o.Kind() == "Role" && strings.Contains(o.Document.Text, "endpoint")
	}) && !slices.ContainsFunc(p.Inputs.Listed(), func(input pipelines.Input) bool {
		return input.Name != c.Input.Name && (input.Default == "default" || strings.Contains(strings.ToLower(input.Name), "namespace"))
	})
}

// renamesItem reports whether the case renames an item that the author has put into a list. A
// list is replaced whole, and whoever copies it keeps the names by which the target knows its items.
func renamesItem(p *check.Pass, c check.Case) bool {
	path, _ := pipelines.ParsePath(c.Input.Name)
	name, _ := path.Get(p.Inputs.Defaults())
	return model.TypeOf(name) == model.String && slices.ContainsFunc(path, func(step pipelines.Step) bool { _, ok := step.Index(); return ok })
}

// anyMends reports whether one of the inputs, given the case's value, makes the reference follow.
// It gives the value to all at once, and halves them unless the reference stays as it is.
func anyMends(ctx context.Context, p *check.Pass, c check.Case, trace *judge.Trace, f judge.Fault, inputs []pipelines.Input) (bool, error) {
	if len(inputs) == 0 {
		return false, nil
	}
	values := lo.Assign(c.Request().Values, lo.SliceToMap(inputs, func(input pipelines.Input) (string, any) { return input.Name, c.Value }))
	r, err := p.Judge.Render(ctx, pipelines.Request{Values: values}, trace.Scene())
	if err != nil {
		return false, err
	}
	follows, stays := false, false
	for _, o := range r.Objects() {
		if o.File != f.Place.File || o.Kind() != f.Place.Object {
			continue
		}
		now, _ := f.Field.Get(o.Content)
		stays = stays || judge.Printed(now) == judge.Printed(f.Got)
		follows = follows || strings.Contains(judge.Printed(now), judge.Printed(c.Value)) &&
			(o.Name() == f.Name || slices.ContainsFunc(trace.Scene().Objects(), func(old judge.Object) bool { return old.Name() == o.Name() }))
	}
	if len(inputs) == 1 || stays && !follows {
		return follows, nil
	}
	for half := range slices.Chunk(inputs, (len(inputs)+1)/2) {
		if mended, err := anyMends(ctx, p, c, trace, f, half); mended || err != nil {
			return mended, err
		}
	}
	return false, nil
}

var numbers = regexp.MustCompile(`[0-9]+`)

// mayFill reports whether an input is worth a try: it holds what the reference says,
// or it is empty and has the name of such a field.
func mayFill(input pipelines.Input, got string, f judge.Fault) bool {
	if model.IsNumber(input.Default) {
		// A count of 1 is no part of the port 8081, and a template may print an object for each of 8081.
		return slices.Contains(numbers.FindAllString(got, -1), judge.Printed(input.Default))
	}
	if !model.IsEmpty(input.Default) {
		return model.TypeOf(input.Default) != model.Boolean && strings.Contains(got, judge.Printed(input.Default))
	}
	name := strings.ToLower(input.Name)
	return slices.ContainsFunc([]string{"port", "name", "existing", strings.ToLower(f.Other.Place.Object), strings.ToLower(f.Field.LastKey())},
		func(word string) bool { return strings.Contains(name, word) })
}

// ordered reports whether the input is a name beside a switch "create" that is on.
func ordered(p *check.Pass, c check.Case) bool {
	parent, isName := strings.CutSuffix(c.Input.Name, ".name")
	create, isSet := c.Needs[parent+".create"]
	return isName && (create == true || !isSet && p.Inputs.Input(parent+".create").Default == true)
}
