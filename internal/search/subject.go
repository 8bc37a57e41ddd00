package search

import (
	"context"
	"maps"
	"math/rand"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Subject is an input, in a stage where it shows.
type Subject struct {
	Input  pipelines.Input
	Domain properties.Domain

	certainty choose.Certainty
	trace     *judge.Trace
}

func (sub Subject) with(value any, via string) judge.Case {
	return judge.Case{
		Needs: sub.trace.Scene().Request.Values, Input: sub.Input, Value: value, Via: via,
		Domain: sub.Domain, Certainty: sub.certainty,
	}
}

// Spliced returns a legal value that starts as this one does, and ends as a random one does.
func (sub Subject) Spliced(random *rand.Rand, value any) any {
	start, end := judge.Printed(value), judge.Printed(sub.Domain.Draw(random))
	return sub.Domain.FromText(start[:random.Intn(len(start)+1)] + end[random.Intn(len(end)+1):])
}

// A role is one input's part in the stages that can give it a scalar.
type role struct {
	name  string
	parts []part
	// own is a scene that is about the input, for when no stage shows it. It may be nil.
	own *scene
}

type part struct {
	stage *stage
	input pipelines.Input
}

func isEmpty(value any) bool { return value == nil || value == "" }

func (s *Search) roles() []role {
	var roles []role
	index := map[string]int{}
	find := func(name string) *role {
		if _, ok := index[name]; !ok {
			index[name], roles = len(roles), append(roles, role{name: name})
		}
		return &roles[index[name]]
	}
	for _, st := range s.stages {
		for _, input := range s.inputs.scalars(st.Values) {
			r := find(input.Name)
			r.parts = append(r.parts, part{st, input})
		}
	}
	for _, sc := range s.scenes {
		if !sc.changed || slices.ContainsFunc(sc.faults, hides) || s.onOtherCluster(sc.Values) {
			continue
		}
		for _, input := range s.inputs.setScalars(sc.Values) {
			if r := find(input.Name); r.own == nil && below(input.Name, sc.Last) {
				r.own = sc
			}
		}
	}
	for _, r := range roles {
		// Where an input is filled, its marker changes no shape, and can share a rendering.
		slices.SortStableFunc(r.parts, func(a, b part) int { return rankOf(isEmpty(a.input.Default)) - rankOf(isEmpty(b.input.Default)) })
	}
	return roles
}

func rankOf(later bool) int {
	if later {
		return 1
	}
	return 0
}

// Subjects traces every input, and returns it once for each stage in which it
// shows in a new place.
func (s *Search) Subjects(ctx context.Context) ([]Subject, error) {
	roles := s.roles()
	subjects := make([][]Subject, len(roles))
	err := s.each(ctx, "traces", len(roles), func(ctx context.Context, i int) (err error) {
		var t tracing
		t, err = s.traceRole(ctx, roles[i])
		subjects[i] = t.subjects
		return err
	})
	return slices.Concat(subjects...), err
}

// A tracing is what is known of where one input shows.
type tracing struct {
	subjects []Subject
	// moved holds the references and namespaces that the input breaks.
	moved []suspect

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
	displaced []string
	moves     bool
	// hidden is a subject that changes the output and shows nowhere.
	hidden []Subject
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

func (s *Search) traceRole(ctx context.Context, r role) (tracing, error) {
	t := tracing{
		seen: map[string]map[judge.Leaf]bool{}, switches: map[string]bool{},
		printers: s.inputs.printers(r.name), tried: map[outcome]bool{}, muffled: map[string]bool{},
	}
	// The base comes early whatever its turn, for it tells what an empty input falls back on.
	parts := slices.Clone(r.parts)
	if i := slices.IndexFunc(parts, func(p part) bool { return p.stage.rendering == s.base.rendering }); i > 1 {
		parts = slices.Insert(slices.Delete(parts, i, i+1), 1, r.parts[i])
	}
	for i, p := range parts {
		if opens := t.opens(p); !s.options.Exhaustive && i > 0 && !s.mayShowAnew(&t, p) && !opens {
			continue
		}
		if err := s.traceIn(ctx, &t, p.stage.rendering, p.input); err != nil {
			return t, err
		}
	}
	if len(t.subjects) == 0 && r.own != nil {
		own, err := s.judge.Render(ctx, pipelines.Request{Values: r.own.Values}, s.base.rendering)
		if err != nil {
			return t, err
		}
		inputs := s.inputs.setScalars(r.own.Values)
		i := slices.IndexFunc(inputs, func(input pipelines.Input) bool { return input.Name == r.name })
		if err := s.traceIn(ctx, &t, own, inputs[i]); err != nil {
			return t, err
		}
	}
	// An input that shows nowhere can still stop the engine.
	if len(t.subjects) == 0 {
		t.subjects = t.hidden[:min(len(t.hidden), 1)]
	}
	return t, nil
}

// opens reports whether a stage is the first to set a switch that guards a use of
// an empty input. Nothing in the stage's output tells of such a use.
func (t *tracing) opens(p part) (first bool) {
	if !isEmpty(p.input.Default) {
		return false
	}
	for _, way := range p.input.Ways {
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
func (s *Search) mayShowAnew(t *tracing, p part) bool {
	switch {
	case len(t.subjects) > 0 && s.inputs.passedThrough(p.input.Name):
		// What toYaml prints in one place, it prints as well in any other.
		return false
	case p.stage.rendering == s.base.rendering, len(t.untried(p.stage.rendering)) > 0, len(t.muffled) > 0:
		return true
	case len(t.subjects) == 0 && p.stage == s.stages[min(1, len(s.stages)-1)]:
		return true
	case t.moves && p.stage.rendering.HasOtherObjects(s.base.rendering):
		return true
	}
	holds := func(text string) bool { return strings.Contains(p.stage.fresh, strings.ToLower(text)) }
	return !isEmpty(p.input.Default) && holds(judge.Printed(p.input.Default)) || slices.ContainsFunc(t.displaced, holds)
}

func (s *Search) traceIn(ctx context.Context, t *tracing, stage *judge.Rendering, input pipelines.Input) error {
	// Another branch may write the input in another way, where all looks the same.
	rewritten := maps.Clone(t.muffled)
	for _, o := range t.untried(stage) {
		t.tried[o], rewritten[s.description.Branches[o.branch].File] = true, true
	}
	subject, err := s.trace(ctx, stage, input)
	if err != nil || !subject.trace.Reached {
		return err
	}
	for _, fault := range s.base.faults {
		if fault.Reason != "" && subject.trace.ShowsIn(fault.Place.File) {
			t.muffled[fault.Place.File] = true
		}
	}
	s.ledger.reach(input.Name)
	if isEmpty(input.Default) {
		t.displaced = append(t.displaced, subject.trace.Displaced()...)
	}
	if mover, ok := subject.trace.Mover(); ok {
		t.moves = true
		c := subject.with(mover, "")
		faults, err := s.judge.Move(ctx, subject.trace, c)
		if err != nil {
			return err
		}
		faults = slices.DeleteFunc(faults, func(f judge.Fault) bool { return supplies(c.Needs, f.Place.Object, f.Name) })
		if faults, err = s.withoutOwnOverrides(ctx, stage, c, faults); err != nil {
			return err
		}
		t.moved = append(t.moved, s.suspectsOf(moving, c, faults)...)
	}
	domain := subject.Domain.Name()
	if t.seen[domain] == nil {
		t.seen[domain] = map[judge.Leaf]bool{}
	}
	narrow := subject.trace.Narrow(t.seen[domain], rewritten)
	switch {
	case s.options.Exhaustive && subject.trace.HasSinks():
		t.subjects = append(t.subjects, subject)
	case narrow != nil:
		subject.trace = narrow
		t.subjects = append(t.subjects, subject)
	case !subject.trace.HasSinks() && subject.certainty >= choose.FromName:
		t.hidden = append(t.hidden, subject)
	}
	return nil
}

// withoutOwnOverrides drops the objects that stay behind because their component
// has an override of the same name, which moves them.
func (s *Search) withoutOwnOverrides(ctx context.Context, stage *judge.Rendering, c judge.Case, faults []judge.Fault) ([]judge.Fault, error) {
	stays := func(f judge.Fault) bool { return f.Kind == properties.WrongNamespace }
	if !strings.HasSuffix(c.Input.Name, "Override") || !slices.ContainsFunc(faults, stays) {
		return faults, nil
	}
	values := union(c.Needs, nil)
	for _, other := range s.inputs.listed {
		if other.path.LastKey() == s.inputs.byName[c.Input.Name].path.LastKey() {
			values[other.Name] = c.Value
		}
	}
	all, err := s.judge.Render(ctx, pipelines.Request{Values: values}, stage)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(faults, func(f judge.Fault) bool {
		return stays(f) && slices.ContainsFunc(all.Objects(), func(o judge.Object) bool {
			return o.File == f.Place.File && o.Name() == f.Name && o.Namespace() == c.Value
		})
	}), nil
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

func (s *Search) trace(ctx context.Context, stage *judge.Rendering, input pipelines.Input) (Subject, error) {
	trace, err := s.judge.Trace(ctx, stage, input)
	if err != nil || !trace.Reached {
		return Subject{trace: trace}, err
	}
	domain, certainty := s.inputs.domain(input, trace.Sinks())
	// Only its sinks tell that an empty input wants a number, and so a number for a marker.
	// A default in quotes tells nothing either, where the quotes are gone in the output.
	untyped := isEmpty(input.Default) || trace.ReadsAsNumber()
	if plain := domain.Harmless(); untyped && len(plain) > 0 && model.IsNumber(plain[0]) && input.Types.Allows(plain[0]) {
		numeric := input
		numeric.Default = plain[0]
		counted, err := s.judge.Trace(ctx, stage, numeric)
		if err != nil {
			return Subject{}, err
		}
		if isEmpty(input.Default) || counted.HasSinks() {
			trace = counted
		}
	}
	return Subject{Input: input, Domain: domain, certainty: certainty, trace: trace}, err
}
