package upgrade

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// basesOf returns the inputs to install first: the defaults, each scene that brings an
// object or a Secret's key, and the stages, which between them show all else. withSecrets
// holds the other switches under which there is a Secret: any may decide whether it is kept.
func basesOf(ctx context.Context, p *check.Pass) (bases, withSecrets []pipelines.Values, err error) {
	// No flag of an installer changes the cluster, and a guess may be what is at fault.
	plain := func(values pipelines.Values, guessed []string) pipelines.Values {
		kept := lo.OmitBy(values, func(name string, _ any) bool {
			top, _, _ := strings.Cut(name, "[")
			return p.Inputs.IsAmbient(top) || slices.Contains(guessed, name) && !slices.Contains(p.Base.Guessed, name)
		})
		// The scene's own map leads to its outline.
		return lo.Ternary(len(kept) == len(values), values, kept)
	}
	scenes := lo.Map(append([]explore.Scene{p.Base}, p.Scenes...), func(scene explore.Scene, _ int) pipelines.Values { return plain(scene.Values, scene.Guessed) })
	outlines, err := check.Map(ctx, p, scenes, func(ctx context.Context, values pipelines.Values) (outline, error) { return outlineOf(ctx, p, values) })
	if err != nil {
		return nil, nil, err
	}
	seen := lo.Keyify(shapesOf(current(p).stateOf(p.Defaults, nil)))
	for i, values := range scenes {
		known := len(seen)
		maps.Copy(seen, lo.Keyify(outlines[i].shapes))
		if len(seen) > known || i == 0 && known > 0 {
			bases = append(bases, values)
		} else if len(p.Content(p.Own(values))) == 0 && outlines[i].hasSecret {
			withSecrets = append(withSecrets, values)
		}
	}
	for _, stage := range p.Stages {
		values := plain(stage.Values, stage.Guessed)
		if !slices.ContainsFunc(bases, func(base pipelines.Values) bool { return reflect.DeepEqual(base, values) }) {
			bases = append(bases, values)
		}
	}
	return bases, withSecrets, nil
}

// A shape is what decides how an object fares in an upgrade.
type shape struct {
	file, kind             string
	phase, claims, secrets int
	immutable, claimsPort  bool
}

// An outline tells whether a scene is worth an install.
type outline struct {
	// shapes are those of the objects that differ from the defaults'.
	shapes    []shape
	hasSecret bool
}

func noteOutline(_ context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	if p.Server != nil && scene.Base != nil {
		check.State[memory](p).outlines.Put(scene, outlineIn(p, scene.Rendering))
	}
	return nil, nil
}

func outlineOf(ctx context.Context, p *check.Pass, values pipelines.Values) (outline, error) {
	if noted, ok := check.State[memory](p).outlines.Get(values); ok {
		return noted, nil
	}
	r, err := p.Render(ctx, pipelines.Request{Values: values})
	if err != nil {
		return outline{}, err
	}
	return outlineIn(p, r), nil
}

func outlineIn(p *check.Pass, r *judge.Rendering) outline {
	return outline{shapesOf(current(p).stateOf(r, p.Defaults)), r.HasKind("Secret")}
}

func shapesOf(s *state) []shape {
	return lo.Map(lo.Ternary(s.Failure() == nil, s.objects, nil), func(o *object, _ int) shape {
		return shape{o.File, o.Kind(), o.fate.Phase, len(o.claims()), len(o.secrets()), o.sent["immutable"] == true, o.claimsPort()}
	})
}
