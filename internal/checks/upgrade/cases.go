package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A planner tries many steps cheaply, and proposes those that show a fault for the first time.
type planner struct {
	*check.Pass
	cases []check.Case
	seen  map[sighting]bool
	// awkward holds the inputs whose change has gone amiss, and would spoil every batch.
	awkward map[string]bool
}

type sighting struct {
	input string
	judge.Key
}

func cases(ctx context.Context, p *check.Pass) ([]check.Case, error) {
	// A reconciler has its own way from one state to the next, which the check reconcile follows.
	if p.Server == nil || p.Description.Controller != nil {
		return nil, nil
	}
	bases, withSecrets, err := basesOf(ctx, p)
	if err != nil {
		return nil, err
	}
	plan := &planner{Pass: p, seen: map[sighting]bool{}, awkward: map[string]bool{}}
	changes, err := plan.sound(ctx, everydayChanges(p))
	if err != nil {
		return nil, err
	}
	same := lo.Map(slices.Concat(bases, withSecrets), func(base pipelines.Values, _ int) check.Case {
		return check.Case{Case: judge.Case{Needs: base}, Before: []properties.Step{{}}}
	})
	verdicts, err := check.Map(ctx, p, same, func(ctx context.Context, c check.Case) (judge.Verdict, error) {
		verdict, err := run(ctx, p, c)
		verdict.Faults = judge.Detached(verdict.Faults)
		return verdict, err
	})
	if err != nil {
		return nil, err
	}
	for i, c := range same {
		plan.note(c, verdicts[i])
	}
	if err := plan.tryAll(ctx, lo.Filter(bases, func(_ pipelines.Values, i int) bool { return verdicts[i].Judged }), changes); err != nil {
		return nil, err
	}
	if p.UpgradeFrom != "" {
		err = plan.tryEarlier(ctx, bases)
	}
	return plan.cases, err
}

// sound leaves out the changes that the target does not render with.
func (plan *planner) sound(ctx context.Context, changes []change) ([]change, error) {
	renders, err := check.Map(ctx, plan.Pass, changes, func(ctx context.Context, c change) (bool, error) {
		r, err := plan.Render(ctx, pipelines.Request{Values: plan.Base.Values.With(c.input.Name, c.value)})
		return err == nil && r.Failure() == nil, err
	})
	return lo.Filter(changes, func(_ change, i int) bool { return renders[i] }), err
}

func (plan *planner) try(ctx context.Context, c check.Case) (judge.Verdict, error) {
	verdict, err := run(ctx, plan.Pass, c)
	plan.note(c, verdict)
	return verdict, err
}

func (plan *planner) note(c check.Case, verdict judge.Verdict) {
	known := len(plan.seen)
	for _, fault := range verdict.Faults {
		seen := sighting{c.Input.Name, fault.Key()}
		if fault.Place.Object == "Job" || fault.Place.Object == "Pod" {
			// Every change is refused alike, so the first stands for all.
			seen.input, seen.Place.Field = "", ""
		}
		plan.seen[seen] = true
	}
	if len(plan.seen) > known {
		plan.cases = append(plan.cases, c)
	}
}

// basesAtOnce is fixed, so that the number of workers decides nothing.
const basesAtOnce = 6

// tryAll makes the changes over each base. The first goes alone, since it finds most of the awkward ones.
func (plan *planner) tryAll(ctx context.Context, bases []pipelines.Values, changes []change) error {
	for size := 1; len(bases) > 0; size = basesAtOnce {
		batches := lo.PartitionBy(changes, func(c change) string { return lo.Ternary(plan.awkward[c.input.Name], c.input.Name, "") })
		tries, err := check.Map(ctx, plan.Pass, lo.Slice(bases, 0, size), func(ctx context.Context, base pipelines.Values) ([]tried, error) {
			return tryBatches(ctx, plan.Pass, base, batches)
		})
		if err != nil {
			return err
		}
		for _, t := range slices.Concat(tries...) {
			plan.note(t.Case, t.verdict)
			plan.awkward[t.Input.Name] = plan.awkward[t.Input.Name] || amiss(t.verdict)
		}
		bases = lo.Drop(bases, size)
	}
	return nil
}

// A tried is the case of one change, and what became of it.
type tried struct {
	check.Case
	verdict judge.Verdict
}

func tryBatches(ctx context.Context, p *check.Pass, base pipelines.Values, batches [][]change) (all []tried, _ error) {
	for _, batch := range batches {
		some, err := tryChanges(ctx, p, base, batch)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// tryChanges makes all the changes at once, and halves them while anything is amiss.
func tryChanges(ctx context.Context, p *check.Pass, base pipelines.Values, changes []change) ([]tried, error) {
	if len(changes) == 1 {
		c := check.Case{
			Case:   judge.Case{Needs: base, Input: changes[0].input, Value: changes[0].over(base)},
			Before: []properties.Step{{Values: pipelines.Values{changes[0].input.Name: nil}}},
		}
		verdict, err := run(ctx, p, c)
		verdict.Faults = judge.Detached(verdict.Faults)
		return []tried{{c, verdict}}, err
	}
	if !p.Exhaustive {
		after := lo.Assign(base, lo.SliceToMap(changes, func(c change) (string, any) { return c.input.Name, c.over(base) }))
		verdict, err := step{Pass: p, from: current(p), before: base, after: after}.ownFaults(ctx)
		if err != nil || !amiss(verdict) {
			return nil, err
		}
	}
	return tryBatches(ctx, p, base, lo.Chunk(changes, (len(changes)+1)/2))
}

func amiss(verdict judge.Verdict) bool { return len(verdict.Faults) > 0 || verdict.Doubt != "" }

// tryEarlier upgrades from the version that users have now, with the inputs that both versions have.
func (plan *planner) tryEarlier(ctx context.Context, bases []pipelines.Values) error {
	earlier, err := open(plan.Pass, plan.UpgradeFrom)
	if err != nil {
		return fmt.Errorf("--upgrade-from: %w", err)
	}
	note := func(format string, args ...any) {
		kept := check.State[memory](plan.Pass)
		kept.notes = append(kept.notes, plan.Judge.Guard().Text(earlier.judge.Guard().Text(fmt.Sprintf(format, args...))))
	}
	shared := func(values pipelines.Values) pipelines.Values {
		return lo.PickBy(values, func(name string, _ any) bool {
			_, required := plan.Base.Values[name]
			return required || earlier.inputs.Exists(name)
		})
	}
	installed, err := step{Pass: plan.Pass}.install(ctx, earlier, plan.Base.Values)
	if err != nil {
		return fmt.Errorf("--upgrade-from: %w", err)
	}
	if installed.refusal != "" {
		note("the upgrade from %s was skipped, because that version does not install: %s", earlier.revision, installed.refusal)
		return nil
	}
	if len(installed.retired) > 0 {
		note("the upgrade from %s was skipped for what this server can no longer install: %s", earlier.revision, strings.Join(lo.Uniq(installed.retired), ", "))
	}
	for i, base := range bases {
		verdict, err := plan.try(ctx, check.Case{Case: judge.Case{Needs: shared(base)}, Before: []properties.Step{{Revision: earlier.revision}}})
		if err != nil {
			return err
		}
		if i == 0 && !verdict.Judged {
			note("the upgrade from %s was not judged with the defaults, because %s", earlier.revision, verdict.Doubt)
		}
	}
	retired, err := retiredCases(ctx, plan.Pass, earlier)
	plan.cases = append(plan.cases, retired...)
	return err
}
