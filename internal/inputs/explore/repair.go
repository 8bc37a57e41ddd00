package explore

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// How many renders may go into answering refusals.
const (
	baseRepairs  = 200
	sceneRepairs = 6
)

// settle renders a draft, and adds what refusals ask for without breaking the
// demands to keep. If nothing renders, it returns the first failure, or else the
// last refusal on its first line of repairs.
func (t *task) settle(d draft, keep []demand, budget int) trial {
	r := t.repair(t.observe(d), keep, &budget, nil)
	if _, set := r.values[d.last]; set {
		r.last = d.last
	}
	return r
}

func (t *task) repair(r trial, keep []demand, budget *int, answered []string) trial {
	if !r.refused() || *budget <= 0 {
		return r
	}
	stuck := r
	answered = append(slices.Clip(answered), r.err.Error())
	for _, want := range t.remedies(r) {
		for _, option := range t.options(r.draft, want, keep) {
			broken := func(k demand) bool { return t.met(r.draft, k) && !t.met(option, k) }
			if *budget <= 0 || slices.ContainsFunc(keep, broken) {
				continue
			}
			*budget--
			next := t.observe(option)
			if next.refused() && slices.Contains(answered, next.err.Error()) && len(t.remedies(next)) >= len(t.remedies(r)) {
				continue
			}
			switch next = t.repair(next, append(slices.Clip(keep), want), budget, answered); {
			case next.err == nil, !next.refused() && !t.choosy:
				return next
			case !stuck.refused():
			case !next.refused(), len(stuck.values) == len(r.values) && !bySchema(next.err):
				stuck = next
			}
		}
	}
	return stuck
}

// complete returns the fewest values with which failing defaults render. Their users
// give those too, and then meet the faults that the failure hides.
func (t *task) complete(broken trial) (trial, bool) {
	if broken.err == nil {
		return trial{}, false
	}
	filled := broken.draft
	for _, in := range t.description.Inputs {
		want := demand{model.Condition{Input: in.Name, Test: model.Truthy}, pathOf(in.Name)}
		isUsed := func(way []model.Condition) bool { return !needsLookup(way) && len(t.unmet(broken.draft, way)) == 0 }
		isText := in.Uses&(model.Printed|model.Serialized) == model.Printed || strings.Contains(broken.err.Error(), "."+in.Name+">")
		if in.Ambient || !isText || model.TypeOf(in.Default)&^model.String != 0 ||
			slices.ContainsFunc(want.path, model.Step.Wildcard) || t.met(filled, want) || !slices.ContainsFunc(in.Ways, isUsed) {
			continue
		}
		if options := t.options(filled, want, nil); len(options) > 0 && !options[0].blind {
			filled = options[0]
		}
	}
	renders := func(r trial) bool { return r.err == nil }
	for _, d := range append([]draft{filled}, lo.Map(t.description.Starts, func(start pipelines.Values, _ int) draft {
		return draft{values: lo.Assign(broken.values, leaves(start)), guessed: broken.guessed}
	})...) {
		if r := t.render(d); renders(r) {
			return t.cut(r, broken.values, renders), true
		}
	}
	return trial{}, false
}

// observe renders a draft. A refusal shows which branches ran on the way to it.
func (t *task) observe(d draft) trial {
	r := t.render(d)
	if !r.refused() {
		return r
	}
	if len(r.covered) == 0 {
		if guards := t.guards(r); len(guards) == 1 && guards[0].message != "" {
			r.covered = model.BranchSetOf(guards[0].branch)
		}
	}
	t.trials = append(t.trials, r)
	return r
}

// A guard is a branch that calls fail, and a way to it that a draft takes.
type guard struct {
	branch  int
	message string
	way     []model.Condition
}

// guards returns the branches that may have made a refusal.
func (e *explorer) guards(r trial) []guard {
	if bySchema(r.err) {
		return nil
	}
	text := r.err.Error()
	var quoted, named []guard
	for i, branch := range e.description.Branches {
		if message, refuses := refusalOf(branch); refuses && quotes(text, message) && (len(r.covered) == 0 || r.covers(i)) {
			quoted = append(quoted, guard{branch: i, message: message})
			// Some engines name the file, which tells copies of one guard apart.
			if strings.Contains(text, " "+branch.File+":") {
				named = append(named, guard{branch: i, message: message})
			}
		}
	}
	if len(named) > 0 {
		quoted = named
	}
	var found []guard
	for _, g := range quoted {
		ways := e.description.Branches[g.branch].Ways
		if at := slices.IndexFunc(ways, func(way []model.Condition) bool {
			return !needsLookup(way) && len(e.unmet(r.draft, way)) == 0
		}); at >= 0 {
			g.way = ways[at]
			found = append(found, g)
		}
	}
	return found
}

// quotes reports whether an error's text holds the first line of a message.
func quotes(text, message string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return strings.Contains(text, line)
}

// remedies returns the changes of which any one may end a refusal, likeliest first.
func (e *explorer) remedies(r trial) []demand {
	var wants []demand
	add := func(c model.Condition, pattern model.Path) {
		for _, path := range e.expand(r.draft, pattern) {
			want := demand{c, path}
			want.Input = path.String()
			if len(path) > 0 && !e.met(r.draft, want) && !slices.ContainsFunc(wants, func(o demand) bool { return o.Condition == want.Condition }) {
				wants = append(wants, want)
			}
		}
	}
	filled, text := model.Condition{Test: model.Truthy}, r.err.Error()
	for _, in := range e.description.Inputs {
		if slices.ContainsFunc(in.Demands, func(message string) bool { return message != "" && quotes(text, message) }) {
			add(filled, pathOf(in.Name))
		}
	}
	for _, g := range e.guards(r) {
		for _, c := range slices.Backward(g.way) {
			c.Not = !c.Not
			add(c, pathOf(c.Input))
		}
	}
	for _, path := range e.schemaFaults(r) {
		add(filled, path)
	}
	if bySchema(r.err) {
		return wants
	}
	guarded := len(wants) > 0
	words := strings.FieldsFunc(strings.ReplaceAll(text, ".Values.", " "), func(c rune) bool { return strings.ContainsRune(" \n\t'\"`,:()", c) })
	isNamed := func(name string) bool { return slices.Contains(words, name) || slices.Contains(words, name+".") }
	for _, in := range e.description.Inputs {
		// A helper that is handed a block can name only that, and any text in it may do.
		block := in.Name[:max(strings.LastIndexByte(in.Name, '.'), 0)]
		if !guarded && (isNamed(in.Name) || slices.Contains(in.Demands, "")) || in.Default == "" && strings.Contains(block, ".") && isNamed(block) {
			add(filled, pathOf(in.Name))
		}
	}
	return wants
}

// schemaFile precedes a schema's complaints in a refusal. They read "path: cause; path: cause".
const schemaFile = "values.schema.json: "

var complaint = regexp.MustCompile(`^(?:(\S+): )?(?:missing propert(?:y|ies) (.*))?`)

func bySchema(err error) bool { return err != nil && strings.Contains(err.Error(), schemaFile) }

// schemaFaults returns the inputs that a schema complains of, deepest first.
func (e *explorer) schemaFaults(r trial) []model.Path {
	_, causes, _ := strings.Cut(r.err.Error(), schemaFile)
	var paths []model.Path
	for cause := range strings.SplitSeq(causes, "; ") {
		match := complaint.FindStringSubmatch(cause)
		var path model.Path
		for _, step := range pathOf(match[1]) {
			key, _ := step.Key()
			if i, err := strconv.Atoi(key); err == nil && i >= 0 && model.TypeOf(e.valueAt(r.draft, path)) == model.List {
				path = path.Index(i)
			} else {
				path = append(slices.Clip(path), step)
			}
		}
		if match[2] == "" {
			paths = append(paths, path)
			continue
		}
		for name := range strings.SplitSeq(match[2], ",") {
			paths = append(paths, path.Key(strings.Trim(name, " '")))
		}
	}
	slices.SortStableFunc(paths, func(a, b model.Path) int { return len(b) - len(a) })
	return paths
}

// wanted names the inputs that a refusal seems to ask for.
func (e *explorer) wanted(r trial) []string {
	var names []string
	for _, want := range e.remedies(r) {
		if !want.Not || model.IsTruthy(e.valueAt(r.draft, want.path)) {
			names = append(names, want.Input)
		}
	}
	for _, path := range e.schemaFaults(r) {
		names = append(names, path.String())
	}
	names = slices.DeleteFunc(append(names, r.values.Names()...), func(name string) bool { return name == "" })
	slices.Sort(names)
	return slices.Compact(names)
}

// sameFailure reports whether two errors come from the same stage and file.
func sameFailure(a, b error) bool {
	x, isX := errors.AsType[*pipelines.Error](a)
	y, isY := errors.AsType[*pipelines.Error](b)
	return isX && isY && x.Stage == y.Stage && x.File == y.File
}
