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

	base  placement.Wiring
	names map[string]bool
	made  offers
	err   error
}

// offers are what the scenes render: those without any of our content, and the rest.
type offers struct{ bySwitch, byContent placement.Wiring }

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

// offers pools enough scenes to run every branch that any does, with switches alone where they can.
func (k *knowledge) offers(ctx context.Context, p *check.Pass) (offers, error) {
	k.scenesOnce.Do(func() {
		var bySwitch, byContent placement.Pool
		if p.Scenes != nil {
			bySwitch.Add(k.defaults(p))
		}
		var covered model.BranchSet
		covered.Join(p.Base.Covered)
		for _, pool := range []*placement.Pool{&bySwitch, &byContent} {
			for _, sc := range p.Scenes {
				if bare := pool == &bySwitch; bare != (len(p.Content(p.Own(sc.Values))) == 0) || !covered.Join(sc.Covered) && !bare {
					continue
				}
				var wiring placement.Wiring
				if wiring, k.err = wire(ctx, p, sc.Values); k.err != nil {
					return
				}
				pool.Add(wiring)
			}
		}
		k.made = offers{bySwitch.Wiring(), byContent.Wiring()}
	})
	return k.made, k.err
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
