package search

import (
	"context"
	"maps"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A role is one input's part in the stages that can give it a scalar.
type role struct {
	// input has its own default.
	input pipelines.Input
	parts []part
	// own is a scene that is about the input, for when no stage shows it. It may be nil.
	own *scene
}

type part struct {
	stage *stage
	// value is what the input holds there.
	value any
}

// in returns the input as it stands in one of its parts.
func (r role) in(p part) pipelines.Input {
	r.input.Default = p.value
	return r.input
}

func (s *scenery) roles() []role {
	var roles []role
	index := map[string]int{}
	find := func(name string) *role {
		if _, ok := index[name]; !ok {
			index[name], roles = len(roles), append(roles, role{input: s.Inputs.Input(name)})
		}
		return &roles[index[name]]
	}
	for _, st := range s.stages {
		for _, input := range s.Inputs.Scalars(st.Values) {
			r := find(input.Name)
			r.parts = append(r.parts, part{st, input.Default})
		}
	}
	for _, sc := range s.scenes {
		if !sc.changed || sc.Apart || slices.ContainsFunc(sc.faults, judge.Fault.Hides) || s.OnOtherCluster(sc.Values) {
			continue
		}
		for _, input := range s.Inputs.SetScalars(sc.Values) {
			if r := find(input.Name); r.own == nil && catalogue.Below(input.Name, sc.Last) {
				r.own = sc
			}
		}
	}
	for _, r := range roles {
		// Where an input is filled, its marker changes no shape, and can share a rendering.
		slices.SortStableFunc(r.parts, func(a, b part) int {
			return rankOf(model.IsEmpty(a.value)) - rankOf(model.IsEmpty(b.value))
		})
	}
	return s.sampled(slices.DeleteFunc(roles, func(r role) bool { return s.options.SpareBorrowed && r.input.Borrowed || s.surplus[r.input.Name] }))
}

// blockSample is the number of inputs that stand for a block which is only passed through.
const blockSample = 40

// sampled thins out such blocks. One function prints all their inputs alike, and each
// rendering takes as long as the block is large. Those that a template tests all stay.
func (s *scenery) sampled(roles []role) []role {
	if s.options.Exhaustive {
		return roles
	}
	taken := map[string]int{}
	return slices.DeleteFunc(roles, func(r role) bool {
		block := s.Inputs.BlockOf(r.input.Name)
		if block == "" || r.input.Uses&model.Tested != 0 {
			return false
		}
		taken[block]++
		return taken[block] > blockSample
	})
}

func rankOf(later bool) int {
	if later {
		return 1
	}
	return 0
}

// Traces traces every input, and returns it once for each stage in which it
// shows in a new place.
func (s *scenery) Traces(ctx context.Context) ([]check.Traced, error) {
	roles := s.roles()
	if err := s.findSway(ctx, roles); err != nil {
		return nil, err
	}
	all := make([][]check.Traced, len(roles))
	err := s.each(ctx, "traces", len(roles), func(ctx context.Context, i int) error {
		return s.traceRole(ctx, roles[i], func(traced check.Traced) error {
			if traced.Fresh != nil {
				all[i] = append(all[i], traced)
			}
			return nil
		})
	})
	return slices.Concat(all...), err
}

// A tracing is what is known of where one input shows.
type tracing struct {
	// traces holds those that have not been handed on.
	traces []check.Traced
	// shown is true once a trace has had a sink.
	shown bool

	// seen holds the sinks by domain, which may follow the value that a stage gives the input.
	seen map[string]map[judge.Leaf]bool
	// printers holds the branches that print the input, and tried what each did in the traced stages.
	printers []int
	tried    map[outcome]bool
	// muffled holds the files in which the input shows, and whose defaults the server
	// refuses anyway. Any other stage may get an answer there.
	muffled map[string]bool
	// switches holds the guards of the input that a traced stage has set.
	switches map[string]bool
	// displaced holds the texts that stand where the input would show.
	displaced            []string
	moves, passedThrough bool
	// movedUnset is true once it has moved something that stood where it does without the input.
	movedUnset bool
}

// An outcome says whether a branch ran. Either may change how a value is written:
// the branch may add quotes, or take them away.
type outcome struct {
	branch int
	ran    bool
}

// untried returns the outcomes in a stage that no traced stage has had.
func (t *tracing) untried(stage *judge.Rendering) (fresh []outcome) {
	for _, branch := range t.printers {
		if o := (outcome{branch, runs(stage, branch)}); !t.tried[o] {
			fresh = append(fresh, o)
		}
	}
	return fresh
}

func (t *tracing) handOn(use func(check.Traced) error) error {
	traces := t.traces
	t.traces = nil
	for _, traced := range traces {
		if err := use(traced); err != nil {
			return err
		}
	}
	return nil
}

// traceRole hands each trace on as soon as it can, for that of a name or a namespace holds the whole target.
func (s *scenery) traceRole(ctx context.Context, r role, use func(check.Traced) error) error {
	t := tracing{
		seen: map[string]map[judge.Leaf]bool{}, switches: map[string]bool{},
		printers: s.Inputs.Printers(r.input.Name), tried: map[outcome]bool{}, muffled: map[string]bool{},
		passedThrough: s.Inputs.PassedThrough(r.input.Name),
	}
	// The base comes early whatever its turn, for it tells what an empty input falls back on.
	parts := slices.Clone(r.parts)
	if i := slices.IndexFunc(parts, func(p part) bool { return p.stage.rendering == s.Defaults }); i > 1 {
		parts = slices.Insert(slices.Delete(parts, i, i+1), 1, r.parts[i])
	}
	for i, p := range parts {
		if opens := t.opens(r.input, p); !s.options.Exhaustive && i > 0 && !s.mayShowAnew(&t, r.input.Name, p) && !opens {
			continue
		}
		err := s.traceIn(ctx, &t, p.stage.rendering, r.in(p))
		if err == nil && t.shown {
			err = t.handOn(use)
		}
		if err != nil {
			return err
		}
	}
	if !t.shown && r.own != nil {
		own, err := s.Render(ctx, pipelines.Request{Values: r.own.Values})
		if err != nil {
			return err
		}
		inputs := s.Inputs.SetScalars(r.own.Values)
		i := slices.IndexFunc(inputs, func(input pipelines.Input) bool { return input.Name == r.input.Name })
		if err := s.traceIn(ctx, &t, own, inputs[i]); err != nil {
			return err
		}
	}
	// An input that shows nowhere can still stop the engine, and compiled code may have stopped at the marker.
	sure := choose.FromName
	if s.Space != nil {
		sure = choose.FromSinks
	}
	if i := slices.IndexFunc(t.traces, func(traced check.Traced) bool { return traced.Certainty >= sure }); i >= 0 && !t.shown {
		t.traces[i].Fresh = t.traces[i].Trace
	}
	return t.handOn(use)
}

// opens reports whether a stage is the first to set a switch that guards a use of
// an empty input. Nothing in the stage's output tells of such a use.
func (t *tracing) opens(input pipelines.Input, p part) (first bool) {
	if !model.IsEmpty(p.value) {
		return false
	}
	for _, way := range input.Ways {
		for _, condition := range way {
			value, isSwitch := p.stage.Values[condition.Input].(bool)
			needed := condition.Value != false
			if condition.Not {
				needed = !needed
			}
			if isSwitch && value == needed && !t.switches[condition.Input] {
				t.switches[condition.Input], first = true, true
			}
		}
	}
	return first
}

// mayShowAnew reports whether a stage is worth a trace. An input can only show
// in a new place if that place holds its value, or what stands in for it.
func (s *scenery) mayShowAnew(t *tracing, name string, p part) bool {
	switch {
	case t.shown && t.passedThrough:
		// What toYaml prints in one place, it prints as well in any other.
		return false
	case p.stage.rendering == s.Defaults, len(t.untried(p.stage.rendering)) > 0, len(t.muffled) > 0:
		return true
	case !t.shown && p.stage == s.stages[min(1, len(s.stages)-1)]:
		return true
	case t.moves && (p.stage.hasObject || p.stage.holds(judge.Printed(p.value))):
		// What spells out its value and does not follow it is left behind when it moves.
		return true
	case t.moves && !t.movedUnset && model.IsEmpty(p.value):
		// Where a stage has filled it, what it leaves behind is gone already.
		return true
	}
	return p.stage.swayedBy[name] || slices.ContainsFunc(t.displaced, p.stage.holds)
}

func (s *scenery) traceIn(ctx context.Context, t *tracing, stage *judge.Rendering, input pipelines.Input) error {
	// Another branch may write the input in another way, where all looks the same.
	rewritten := maps.Clone(t.muffled)
	for _, o := range t.untried(stage) {
		t.tried[o], rewritten[s.Description.Branches[o.branch].File] = true, true
	}
	traced, err := s.Trace(ctx, stage, input)
	if err != nil || !traced.Trace.Matters() {
		return err
	}
	for _, fault := range s.base.faults {
		if fault.Reason != "" && traced.Trace.ShowsIn(fault.Place.File) {
			t.muffled[fault.Place.File] = true
		}
	}
	if traced.Trace.Reached {
		s.ledger.reach(input.Name)
	}
	if model.IsEmpty(input.Default) {
		t.displaced = append(t.displaced, traced.Trace.Displaced()...)
	}
	_, moves := traced.Trace.Mover()
	t.movedUnset = t.movedUnset || moves && model.IsEmpty(input.Default)
	domain := traced.Domain.Name()
	if t.seen[domain] == nil {
		t.seen[domain] = map[judge.Leaf]bool{}
	}
	if traced.Fresh = traced.Trace.Narrow(t.seen[domain], rewritten); s.options.Exhaustive && traced.Trace.HasSinks() {
		traced.Fresh = traced.Trace
	}
	t.traces, t.moves, t.shown = append(t.traces, traced), t.moves || moves, t.shown || traced.Fresh != nil
	return nil
}
