package envsubst

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A variable is a name, with every expression that reads it.
type variable struct {
	name string
	uses []*use
	// fallback is the first default that the text gives.
	fallback string
	// needed is true if some expression has no default to fall back on.
	needed bool
}

var defaultOperators = []string{"=", ":=", ":-", ":+", ":?"}

func variablesOf(sources []*source) []*variable {
	byName := map[string]*variable{}
	var note func(node *parse.FuncNode, u *use, spare bool)
	note = func(node *parse.FuncNode, u *use, spare bool) {
		if byName[node.Param] == nil {
			byName[node.Param] = &variable{name: node.Param}
		}
		v := byName[node.Param]
		v.uses = append(v.uses, u)
		hasDefault := slices.Contains(defaultOperators, node.Name)
		v.needed = v.needed || !hasDefault && !spare
		for _, arg := range node.Args {
			switch arg := arg.(type) {
			case *parse.FuncNode:
				note(arg, u, spare)
			case *parse.TextNode:
				if hasDefault && len(node.Args) == 1 && v.fallback == "" {
					v.fallback = arg.Value
				}
			}
		}
	}
	for _, s := range sources {
		for _, u := range s.uses {
			note(u.FuncNode, u, strings.HasPrefix(strings.TrimSpace(u.origin.Text), "#") && u.field == nil)
		}
	}
	var variables []*variable
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		variables = append(variables, byName[name])
	}
	return variables
}

// describe works out the inputs and their defaults.
func (t *target) describe() {
	t.defaults = environment{}
	kept := map[string]bool{}
	var guessed, structured []string
	variables, listed := variablesOf(t.sources), t.vars.values != nil
	demanded := t.refuseUnset(variables)
	for _, v := range variables {
		text, set := t.vars.values[v.name]
		if t.tool.oneLine {
			text = strings.ReplaceAll(text, "\n", "")
		}
		fragment := slices.ContainsFunc(v.uses, func(u *use) bool { return u.fragment })
		switch {
		case set:
		case slices.Contains(t.unset, v.name):
			continue
		case !v.needed:
			text = v.fallback
		case v.forContainer(listed):
			kept[v.name], t.defaults[v.name] = true, ""
			continue
		case v.fallback != "" && v.fallback != `""`:
			text, set = v.fallback, true
		case !fragment:
			text, set, guessed = v.guess(), true, append(guessed, v.name)
		}
		if set {
			t.defaults[v.name] = text
		} else if demanded[v.name] {
			t.defaults[v.name] = ""
		}
		if match := quotedText.FindStringSubmatch(text); match != nil && !set && v.standsBare() && !fragment {
			// The quotes of ${NAME:="a"} protect the default alone, and not the user's value.
			t.inputs = append(t.inputs, v.textInput(match[1]+match[2]))
			continue
		}
		if fragment || v.standsBare() && yamlText.MatchString(text) {
			structured = append(structured, v.name)
			continue
		}
		input := v.input(text)
		input.MadeUp = slices.Contains(guessed, v.name)
		t.inputs = append(t.inputs, input)
	}
	for _, s := range t.sources {
		s.keep(kept)
	}
	if len(guessed) > 0 {
		t.notes = append(t.notes, "These variables have no value, and get a made-up one; set them in "+varsFile+": "+strings.Join(guessed, ", ")+".")
	}
	if len(structured) > 0 {
		t.notes = append(t.notes, "These variables hold YAML, and are not varied: "+strings.Join(structured, ", ")+".")
	}
}

// refuseUnset finds the variables that the tool demands, and notes those that
// are known to be unset: the list lacks them, or they are the container's own.
func (t *target) refuseUnset(variables []*variable) (demanded map[string]bool) {
	demanded = map[string]bool{}
	listed := t.vars.values != nil
	var first pipelines.Origin
	var escaped []string
	for _, s := range t.sources {
		for _, d := range t.tool.demands(s.uses) {
			demanded[d.name] = true
			v := variables[slices.IndexFunc(variables, func(v *variable) bool { return v.name == d.name })]
			if _, set := t.vars.values[d.name]; set || !listed && !v.forContainer(false) || slices.Contains(t.tool.supplies, d.name) {
				continue
			}
			if len(t.unset) == 0 {
				if first = s.literal(d.use.origin.Line); d.use.written != nil {
					first = d.use.written.origin
				}
			}
			if t.unset = append(t.unset, d.name); v.forContainer(listed) {
				escaped = append(escaped, "$"+d.use.expression)
			}
		}
	}
	if t.unset = lo.Uniq(t.unset); len(t.unset) > 0 {
		message := t.tool.name + " refuses a variable that is not set: " + strings.Join(t.unset, ", ") + ". Give it a value in " + varsFile
		if len(escaped) > 0 {
			message += ", or write " + strings.Join(lo.Uniq(escaped), ", ") + " for the container's own"
		}
		t.refusal = &pipelines.Error{Stage: pipelines.StageRender, File: first.File, Line: first.Line, Err: errors.New(message)}
	}
	return demanded
}

// forContainer reports whether a variable without a value is the container's
// own. Without a list of the variables, it takes proof that the container sets it.
func (v *variable) forContainer(listed bool) bool {
	if slices.ContainsFunc(v.uses, func(u *use) bool { return !u.scripted() }) {
		return false
	}
	return listed || slices.ContainsFunc(v.uses, func(u *use) bool { return u.declared || u.assigned() })
}

// standsBare reports whether the author wrote the variable as a whole scalar without quotes.
func (v *variable) standsBare() bool {
	return slices.ContainsFunc(v.uses, func(u *use) bool { return u.bare && (u.written == nil || u.written.bare) })
}

var (
	// yamlText matches a value that is written as YAML, and not as the text that is meant.
	yamlText = regexp.MustCompile(`^(?:[\[{"']|null$|~$)`)
	// quotedText matches a scalar in quotes that has no escapes.
	quotedText = regexp.MustCompile(`^(?:"([^"\\]*)"|'([^']*)')$`)
	// textName matches the names of what is text even when it looks like a number.
	textName = regexp.MustCompile(`(?i)(?:^|_)(?:version|tag|id|password|namespace|name)$`)
)

func (v *variable) textInput(text string) pipelines.Input {
	in := pipelines.Input{Name: v.name, Default: text, Types: pipelines.String}
	for _, u := range v.uses {
		if key := u.field.LastKey(); u.whole && !token.MatchString(key) && !slices.Contains(in.Keys, key) {
			in.Keys = append(in.Keys, key)
		}
	}
	return in
}

// input takes a number or a boolean that stands bare for what it looks like.
func (v *variable) input(text string) pipelines.Input {
	in := v.textInput(text)
	if !v.standsBare() || textName.MatchString(v.name) {
		return in
	}
	if text == "true" || text == "false" {
		in.Default, in.Types = text == "true", pipelines.Boolean
	} else if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(whole, 10) == text {
		in.Default, in.Types = whole, pipelines.Integer
	} else if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(number, 'f', -1, 64) == text {
		in.Default, in.Types = number, pipelines.Integer|pipelines.Float
	}
	return in
}
