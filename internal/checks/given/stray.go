package given

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// This file is about keys that the target has no use for, whatever else is set.

// writtenBelow returns the user's values in a block. The empty name is that of them all.
func writtenBelow(p *check.Pass, name string) []pipelines.Given {
	return lo.Filter(p.Description.Given, func(g pipelines.Given, _ int) bool {
		return g.Origin.File != "" && (name == "" || catalogue.Below(g.Input, name))
	})
}

// filedUnder returns the input of a value's finding. The values of a stray block make one.
func filedUnder(ctx context.Context, p *check.Pass, g pipelines.Given) (string, error) {
	block, err := strayBlock(ctx, p, g)
	return cmp.Or(block, g.Input), err
}

// layersOf returns the user's values that are filed under a name.
func layersOf(ctx context.Context, p *check.Pass, name string) (layers []pipelines.Given, err error) {
	for _, g := range lo.Ternary(name == "", nil, writtenBelow(p, name)) {
		if own, err := filedUnder(ctx, p, g); err != nil {
			return nil, err
		} else if own == name {
			layers = append(layers, g)
		}
	}
	return layers, nil
}

// strayBlock returns the largest block around a value that no template reads, or "". Where the templates are too free
// to prove that, it takes one that the target does not offer, that changes nothing, and that looks like a slip.
func strayBlock(ctx context.Context, p *check.Pass, g pipelines.Given) (string, error) {
	renders := p.Defaults.Failure() == nil
	if p.Description.Study != nil && renders {
		// That spares the study.
		if effect, err := anyEffect(ctx, p, g); err != nil || effect {
			return "", err
		}
	}
	known, err := studyOf(p)
	if err != nil {
		return "", err
	}
	blocks := blocksAround(g.Input)
	if !mayRead(known.description, g.Input) {
		// A map may be in use, though nothing in it is.
		_, read, _ := lo.FindLastIndexOf(blocks, func(block string) bool { return mayRead(known.description, block) })
		return blocks[read+1], nil
	}
	for _, block := range lo.Filter(blocks, func(block string, _ int) bool { return renders && !known.offered.Has(block) }) {
		if effect, err := anyEffect(ctx, p, writtenBelow(p, block)...); err != nil {
			return "", err
		} else if !effect && known.suggestion(block) != "" {
			return block, nil
		}
	}
	respelt, err := respell(ctx, p, g)
	return respelt.block, err
}

func anyEffect(ctx context.Context, p *check.Pass, all ...pipelines.Given) (effect bool, err error) {
	for _, g := range all {
		if g.OverriddenBy == "" && !effect && err == nil {
			effect, err = value{Pass: p, Given: g}.hasEffect(ctx)
		}
	}
	return effect, err
}

// stray reports the block that the value is filed under.
func (v studied) stray(ctx context.Context) ([]judge.Fault, error) {
	// To be there at all may be its effect, where a template tests the map around it.
	tries := map[string][]any{v.Input: v.others()}
	if v.isAloneIn(v.Holder) {
		tries[v.Holder] = []any{v.Preset}
	}
	for input, others := range tries {
		if effect, err := v.HasEffect(ctx, v.request, input, others...); err != nil || effect {
			return nil, err
		}
	}
	message := lo.Ternary(mayRead(v.known.description, v.name), v.name+" changes nothing, and the target does not offer it", "no template reads "+v.name)
	f := ignored(v.Given, deadKey, message, v.known.suggestion(v.name, v.Input))
	if f.Advice == "" {
		respelt, err := respell(ctx, v.Pass, v.Given)
		if err != nil {
			return nil, err
		}
		f.Advice = lo.Ternary(respelt.meant == "", "", "Did you mean "+respelt.meant+"?")
	}
	f.Evidence = f.Evidence.If(v.repeatsDefault() || v.Value == nil, evidence.Harmless).If(catalogue.Below(v.Input, "global") && f.Advice == "", evidence.ForOtherCharts)
	f.Advice = cmp.Or(f.Advice, "Remove it, or look up what the chart calls it now.")
	return []judge.Fault{f}, nil
}

// isAloneIn reports whether the value's block is all that the user gave below a map, and is not the map itself.
func (v studied) isAloneIn(holder string) bool {
	return holder != v.name && v.known.Input(holder).Uses == model.Tested && len(writtenBelow(v.Pass, holder)) == len(writtenBelow(v.Pass, v.name))
}
