package references

import (
	"context"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// knowledge is what the target's other renderings tell. Each part is learned when it is first needed.
type knowledge struct {
	baseOnce, namesOnce, scenesOnce sync.Once

	base   placement.Wiring
	names  map[string]bool
	scenes []scene
	err    error
}

type scene struct {
	placement.Wiring
	// bare is true if the scene has none of our content.
	bare bool
}

func (k *knowledge) defaults(p *check.Pass) placement.Wiring {
	k.baseOnce.Do(func() { k.base = wiringOf(p, p.Defaults) })
	return k.base
}

// isDefault reports whether an input holds just this name, so that it is the user's to choose.
func (k *knowledge) isDefault(p *check.Pass, name string) bool {
	k.namesOnce.Do(func() {
		k.names = map[string]bool{}
		for _, input := range p.Inputs.Listed() {
			model.Walk(input.Default, func(_ pipelines.Path, value any) {
				if text, _ := value.(string); text != "" && input.Domain == "" {
					k.names[text] = true
				}
			})
		}
	})
	return k.names[name]
}

// others returns enough scenes to run every branch that any does, with switches alone where they can.
func (k *knowledge) others(ctx context.Context, p *check.Pass) ([]scene, error) {
	k.scenesOnce.Do(func() {
		if p.Scenes != nil {
			k.scenes = []scene{{k.defaults(p), true}}
		}
		covered := map[int]bool{}
		for _, branch := range p.Base.Covered {
			covered[branch] = true
		}
		for _, bare := range []bool{true, false} {
			for _, sc := range p.Scenes {
				if bare != (len(p.Content(p.Own(sc.Values))) == 0) {
					continue
				}
				before := len(covered)
				for _, branch := range sc.Covered {
					covered[branch] = true
				}
				if len(covered) == before && !bare {
					continue
				}
				var wiring placement.Wiring
				if wiring, k.err = wire(ctx, p, sc.Values); k.err != nil {
					return
				}
				k.scenes = append(k.scenes, scene{wiring, bare})
			}
		}
	})
	return k.scenes, k.err
}

func wire(ctx context.Context, p *check.Pass, values pipelines.Values) (placement.Wiring, error) {
	r, err := p.Render(ctx, pipelines.Request{Values: values})
	if err != nil {
		return placement.Wiring{}, err
	}
	return wiringOf(p, r), nil
}

// wiringOf takes a rendering that fails for one without objects.
func wiringOf(p *check.Pass, r *judge.Rendering) placement.Wiring {
	if r.Err != nil {
		return placement.Wire(placement.Rendering{})
	}
	return placement.Wire(p.Judge.Placed(r))
}
