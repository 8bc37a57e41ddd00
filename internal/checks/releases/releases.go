// Package releases checks that two releases of a target can live side by side.
package releases

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check renders a second release under another name, and one in another namespace.
var Check = &check.Check{
	Name:      "releases",
	Doc:       "A second release takes none of the first one's names, and selects none of its pods.",
	Kinds:     check.Kinds(properties.NameCollision, properties.SelectorOverlap),
	Cases:     cases,
	Run:       run,
	Reproduce: reproduce,
}

func cases(_ context.Context, p *check.Pass) (all []check.Case, _ error) {
	inputs := p.Inputs.Listed()
	domains := []properties.Domain{properties.ReleaseNames, properties.Namespaces}
	if p.Description.Controller != nil {
		// A reconciler's releases are its resources.
		domains[0] = properties.ResourceNames
	}
	// Only a target that has releases can have a second one, and whoever gives their values installs one.
	if p.AsGiven || !slices.ContainsFunc(inputs, func(input pipelines.Input) bool { return input.Domain == domains[0].Name() }) {
		return nil, nil
	}
	for _, domain := range domains {
		input, ok := lo.Find(inputs, func(input pipelines.Input) bool { return input.Domain == domain.Name() })
		if !ok {
			continue
		}
		for _, needs := range p.BareStages() {
			all = append(all, check.Case{
				Case: judge.Case{
					Needs: needs.Without(input.Name), Input: input, Value: lo.Ternary(input.Default == "second", "third", "second"),
					Domain: domain, Certainty: choose.Declared,
				},
				Before: []properties.Step{{Values: pipelines.Values{input.Name: nil}}},
			})
		}
	}
	return all, nil
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	if c.Input.Name == "" {
		return judge.Verdict{}, nil
	}
	verdict, err := meet(ctx, p, c)
	for i, f := range verdict.Faults {
		if f.Evidence.Has(evidence.OneInstall) || c.Input.Domain == properties.Namespaces.Name() {
			continue
		}
		chosen, err := switchedTo(ctx, p, c, f)
		if err == nil && !chosen && f.Kind == properties.NameCollision {
			chosen, err = renamable(ctx, p, c.Needs, f)
		}
		if err != nil {
			return verdict, err
		}
		verdict.Faults[i].Evidence = f.Evidence.If(chosen, evidence.Renamable)
	}
	return verdict, err
}

// switchedTo reports whether a switch has taken the release out of a name or a selector that has it by default.
func switchedTo(ctx context.Context, p *check.Pass, c check.Case, f judge.Fault) (bool, error) {
	makes := func(o judge.Object) bool { return o.File == f.Place.File && o.Kind() == f.Place.Object }
	r, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil || len(p.Own(c.Needs)) == 0 || lo.CountBy(p.Defaults.Objects(), makes) != lo.CountBy(r.Objects(), makes) {
		return false, err
	}
	c.Needs = p.Base.Values
	plain, err := meet(ctx, p, c)
	return plain.Judged && len(judge.Without([]judge.Fault{f}, plain.Faults)) > 0, err
}

// meet returns the faults between the first release and the second.
func meet(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	first, err := p.Render(ctx, pipelines.Request{Values: c.Needs, Exact: c.Exact})
	if err != nil {
		return judge.Verdict{}, err
	}
	second, err := p.Render(ctx, c.Request())
	if err != nil || first.Failure() != nil || second.Failure() != nil {
		return judge.Verdict{}, err
	}
	objects := second.Plain()
	found := placement.Wire(p.Judge.Placed(second)).Beside(placement.Wire(p.Judge.Placed(first)), func(i int) bool {
		if p.Description.Installer.Fate == nil {
			// What a resource does not control, an operator may well share between them.
			return p.Description.Controller == nil || metav1.GetControllerOf(&unstructured.Unstructured{Object: objects[i].Content}) != nil
		}
		fate := p.Description.Installer.Fate(second.Request, objects[i])
		// A hook's Job has done its work by the time that another release replaces it.
		return !fate.Skipped && !fate.Transient && (fate.Owned || objects[i].Kind() != "Job" && objects[i].Kind() != "Pod")
	})
	return judge.Verdict{Judged: true, Faults: second.Faults(found...)}, nil
}

// renamable reports whether an object's name comes from the value of an input, which the second release can set.
func renamable(ctx context.Context, p *check.Pass, needs pipelines.Values, f judge.Fault) (bool, error) {
	if check.Holds(p.Content(needs), f.Name) {
		return true, nil
	}
	for _, input := range p.Inputs.ScalarDefaults() {
		if text, _ := input.Default.(string); text == "" || input.Ambient || input.Domain != "" || !strings.Contains(f.Name, text) {
			continue
		}
		r, err := p.Render(ctx, pipelines.Request{Values: needs.With(input.Name, "renamed")})
		if err != nil {
			return false, err
		}
		if r.Failure() == nil && !slices.ContainsFunc(r.Objects(), func(o judge.Object) bool { return o.Kind() == f.Place.Object && o.Name() == f.Name }) {
			return true, nil
		}
	}
	return false, nil
}

func reproduce(_ context.Context, p *check.Pass, c check.Case) (string, error) {
	install := p.Description.Installer.Command
	if install == nil {
		return "", nil
	}
	return install(pipelines.Request{Values: c.Needs}) + " && " + install(c.Request()), nil
}
