// Package placement checks that names and namespaces move together.
package placement

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check gives a plain word to each input that names or places an object.
var Check = &check.Check{
	Name:  "placement",
	Doc:   "When an input renames or moves objects, the references to them follow, and none stays behind or collides.",
	Kinds: check.Kinds(properties.NameCollision, properties.DanglingReference, properties.WrongNamespace, properties.NameDrift),
	Vary:  vary,
	Run:   run,
	Owns: func(entry corpus.Entry) bool {
		return entry.Domain != "" && (entry.Cause == string(properties.CausePlacement) || entry.Kind == string(properties.NameCollision))
	},
}

func vary(p *check.Pass, traced check.Traced) []check.Case {
	word, moves := traced.Trace.Mover()
	// A word in the place of an address, say, breaks more than names.
	if !moves || !traced.Domain.Legal(word) {
		return nil
	}
	return lo.Map(append([]any{word}, ownWords(p, traced)...), func(word any, _ int) check.Case { return traced.With(traced.Trace, word, "") })
}

// ownWords returns the target's own names that people give to an input. They name a
// release after its chart, and give the release's namespace as one to watch.
func ownWords(p *check.Pass, traced check.Traced) []any {
	var word any
	switch traced.Domain.Name() {
	case properties.ReleaseNames.Name():
		word = p.Description.Name
	case properties.Namespaces.Name():
		word = traced.Trace.Scene().Output.Namespace
	}
	return lo.Ternary(traced.Domain.Legal(word) && word != traced.Input.Default, []any{word}, nil)
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	trace, err := p.TraceOf(ctx, c)
	if trace == nil || err != nil {
		return judge.Verdict{}, err
	}
	faults, err := p.Judge.Move(ctx, trace, c.Case, ordered(p, c))
	if err != nil {
		return judge.Verdict{}, err
	}
	faults = slices.DeleteFunc(faults, func(f judge.Fault) bool { return isContrived(p, c.Needs, f) })
	follows, err := ownOverrides(ctx, p, c, faults)
	if err != nil {
		return judge.Verdict{}, err
	}
	for i, f := range faults {
		fixed, err := hardwired(ctx, p, c, trace, f)
		if err != nil {
			return judge.Verdict{}, err
		}
		faults[i].Evidence = f.Evidence.If(supplies(c.Needs, f.Place.Object, f.Name) || wrote(p.Content(p.Own(c.Needs)), trace.Scene(), f), evidence.UsersObject).
			If(follows(f), evidence.OwnOverride).If(fixed, evidence.Hardwired)
	}
	return judge.Verdict{Faults: faults}, nil
}

// isContrived reports whether a reference held only by a name that we gave to two inputs, to reach a branch.
func isContrived(p *check.Pass, needs pipelines.Values, f judge.Fault) bool {
	if f.Kind != properties.DanglingReference {
		return false
	}
	names := lo.Filter(lo.Values(p.Content(p.Own(needs))), func(value any, _ int) bool { return model.TypeOf(value) == model.String })
	return slices.ContainsFunc(lo.FindDuplicates(names), func(name any) bool { return strings.Contains(f.Message, judge.Printed(name)) })
}

// ownOverrides returns a test for the objects that stay behind because their
// component has an override of the same name, which moves them.
func ownOverrides(ctx context.Context, p *check.Pass, c check.Case, faults []judge.Fault) (func(judge.Fault) bool, error) {
	var moved []judge.Object
	stays := func(f judge.Fault) bool { return f.Kind == properties.WrongNamespace }
	follows := func(f judge.Fault) bool {
		return stays(f) && slices.ContainsFunc(moved, func(o judge.Object) bool {
			return o.File == f.Place.File && o.Name() == f.Name && o.Namespace() == c.Value
		})
	}
	if !strings.HasSuffix(c.Input.Name, "Override") || !slices.ContainsFunc(faults, stays) {
		return follows, nil
	}
	values := lo.Assign(c.Needs)
	for _, other := range p.Inputs.Listed() {
		if lastKey(other.Name) == lastKey(c.Input.Name) {
			values[other.Name] = c.Value
		}
	}
	all, err := p.Render(ctx, pipelines.Request{Values: values})
	if err == nil {
		moved = all.Objects()
	}
	return follows, err
}

func lastKey(name string) string {
	path, _ := pipelines.ParsePath(name)
	return path.LastKey()
}

// supplies reports whether the inputs hold a whole object of this kind and name,
// which is then the user's to place. A name that is a template may be any.
func supplies(values pipelines.Values, kind, name string) (found bool) {
	document := map[string]any(values)
	model.Walk(document, func(path pipelines.Path, value any) {
		text, _ := value.(string)
		mayBe := strings.Contains(text, name) || strings.Contains(text, "{{")
		found = found || name == "" && path.LastKey() == "kind" && text == kind
		if strings.HasSuffix(path.Field(), "metadata.name") && len(path) > 2 {
			itsKind, _ := path[:len(path)-2].Key("kind").Get(document)
			found = found || mayBe && itsKind == kind
		}
		found = found || mayBe && strings.Contains(text, "kind: "+kind)
	})
	return found
}

// wrote reports whether a block that we passed in holds the reference, which is then ours to keep up.
func wrote(content pipelines.Values, scene *judge.Rendering, f judge.Fault) bool {
	return f.Kind == properties.DanglingReference && slices.ContainsFunc(scene.Objects(), func(o judge.Object) bool {
		for end := len(f.Field); end > 0 && o.File == f.Place.File && o.Kind() == f.Place.Object; end-- {
			block, _ := f.Field[:end].Get(o.Content)
			if !model.IsScalar(block) && !model.IsEmpty(block) && slices.ContainsFunc(lo.Values(content), func(value any) bool { return reflect.DeepEqual(value, block) }) {
				return true
			}
		}
		return false
	})
}
