package ignored

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// unreadCases proposes the largest offered blocks that no template uses.
func unreadCases(p *check.Pass) (cases []check.Case) {
	if p.Description.MayUse == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, input := range p.Inputs.Listed() {
		path, _ := pipelines.ParsePath(input.Name)
		// A subchart's own defaults are its author's affair, and an empty global is there for subcharts.
		if input.Origin.File == "" || strings.Contains(input.Origin.File, "/") || input.Name == "global" || p.Description.MayUse(path) {
			continue
		}
		block := path
		for len(block) > 1 && !p.Description.MayUse(block[:len(block)-1]) {
			block = block[:len(block)-1]
		}
		if name := block.String(); !seen[name] {
			seen[name] = true
			offered := p.Inputs.Input(name)
			offered.Origin, offered.Doc = input.Origin, input.Doc
			// A schema may allow only a few values.
			other := lo.FindOrElse(input.Enum, check.Others(input.Default)[0], func(choice any) bool { return model.IsScalar(choice) && choice != input.Default })
			value := path[len(block):].With(nil, other)
			cases = append(cases, check.Case{Case: judge.Case{Needs: p.Base.Values, Input: offered, Value: value}})
		}
	}
	return cases
}

// forOthers matches a description that explains why no template reads a key.
var forOthers = regexp.MustCompile(`(?i)deprecat|no longer|not (yet )?(used|supported|implemented)|unused|ignored|has no effect|obsolete|reserved|backward`)

func unreadFaults(ctx context.Context, p *check.Pass, c check.Case) ([]judge.Fault, error) {
	path, _ := pipelines.ParsePath(c.Input.Name)
	if p.Description.MayUse == nil || p.Description.MayUse(path) {
		return nil, nil
	}
	// A target that does not render shows no effect of anything.
	request := pipelines.Request{Values: c.Needs, Exact: c.Exact}
	if r, _, err := p.Control(ctx, request); err != nil || r.Err != nil {
		return nil, err
	}
	if effect, err := p.HasEffect(ctx, request, c.Input.Name, c.Value); err != nil || effect {
		return nil, err
	}
	advice := "Use it in a template, or remove it."
	// What the templates read and nobody offers is the likeliest slip.
	unoffered := lo.Filter(p.Inputs.Listed(), func(in pipelines.Input, _ int) bool { return in.Uses != 0 && in.Origin.File == "" && in.Default == nil })
	if meant, ok := catalogue.NamesOf(unoffered).Nearest(c.Input.Name); ok {
		advice = fmt.Sprintf("The templates read %s, which is not offered. Use one spelling for both.", meant)
	}
	origin, first := c.Input.Origin, lo.FindOrElse(p.Inputs.Listed(), c.Input, func(in pipelines.Input) bool { return catalogue.Below(in.Name, c.Input.Name) })
	if origin.File == "" {
		origin = first.Origin
	}
	f := fault(unread, c.Input.Name+" is offered, but no template reads it, and another value changes nothing", advice).At(origin)
	f.Evidence = f.Evidence.If(forOthers.MatchString(first.Doc), evidence.SaidUnused).If(isShared(path), evidence.ForOtherCharts)
	return []judge.Fault{f}, nil
}

// isShared reports whether a key is also there for the charts around this one.
func isShared(path model.Path) bool { return slices.Equal(path[:1], model.Path{}.Key("global")) }
