// Package envsubst is the pipeline for manifests with ${VAR} in them, as Flux
// and Cluster API substitute it.
//
// The variables come from a vars.env beside the manifests, or are found in the
// text. The environment of the process is never read.
package envsubst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Dir returns the pipeline for the manifests directly in a folder, or for one
// file. It does as the tool that the manifests are for: Flux, clusterctl, or a
// filter over their text. The pipeline is also a [pipelines.Reproducer].
func Dir(path string) pipelines.Pipeline {
	return &pipeline{load: sync.OnceValues(func() (*target, error) { return load(path) })}
}

type pipeline struct{ load func() (*target, error) }

func (p *pipeline) Describe() (*pipelines.Description, error) {
	t, err := p.load()
	if err != nil {
		return nil, err
	}
	return &pipelines.Description{
		Kind: "envsubst", Name: t.name, Inputs: t.inputs, Notes: t.notes, Installer: t.tool.installer, Given: t.vars.given(), Public: t.vars.path,
		Unmatched: t.unused,
	}, nil
}

func (p *pipeline) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	t, err := p.load()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	env, err := t.environment(req)
	if err != nil {
		return nil, err
	}
	if t.refusal != nil {
		return nil, t.refusal
	}
	output := &pipelines.Output{Files: make([]pipelines.File, len(t.sources))}
	for i, s := range t.sources {
		if output.Files[i], err = s.render(env); err != nil {
			return nil, err
		}
		if req.Trace {
			output.Files[i].Locate = s.locator(env)
		}
	}
	return output, nil
}

// An environment holds the variables that are set.
type environment map[string]string

// lookup takes a variable that is not set for an empty one. What a tool refuses is known beforehand.
func (e environment) lookup(name string) (string, bool) { return e[name], true }

func (t *target) environment(req pipelines.Request) (environment, error) {
	env := maps.Clone(t.defaults)
	for _, name := range req.Values.Names() {
		i := slices.IndexFunc(t.inputs, func(in pipelines.Input) bool { return in.Name == name })
		if i < 0 {
			return nil, pipelines.Refuse("there is no variable %s", name)
		}
		value := req.Values[name]
		text, err := spell(value)
		switch {
		case err != nil:
			return nil, pipelines.Refuse("%s: %w", name, err)
		case value != nil && !req.Loose && !t.inputs[i].Types.Allows(value):
			return nil, pipelines.Refuse("%s does not stand for a %T", name, value)
		case t.tool.oneLine && strings.Contains(text, "\n"):
			return nil, pipelines.Refuse("%s: %s takes no line breaks in a variable", name, t.tool.name)
		}
		env[name] = text
	}
	return env, nil
}

// spell returns a value as a user would write it in a variable.
func spell(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case string, int64, bool:
		return fmt.Sprint(value), nil
	}
	return "", errors.New("a variable holds no list or map")
}

// Reproduce returns a command that substitutes with the tool's own program. It
// reads the user's values from their file. There is none if a shell would misread that.
func (p *pipeline) Reproduce(req pipelines.Request) string {
	t, err := p.load()
	if err != nil {
		return ""
	}
	env, err := t.environment(req)
	if err != nil || t.vars.values != nil && !t.vars.forShell {
		return ""
	}
	var unset, set []string
	for _, v := range variablesOf(t.sources) {
		_, given := t.vars.values[v.name]
		_, changed := req.Values[v.name]
		switch text, ok := env[v.name]; {
		case !ok:
			unset = append(unset, "-u", v.name)
		case !given || changed && text != t.defaults[v.name]:
			set = append(set, v.name+"="+text)
		}
	}
	command := shellescape.QuoteCommand(slices.Concat([]string{"env"}, unset, set, t.tool.command))
	if t.vars.values != nil {
		command = "(set -a && . " + operand(t.vars.path) + " && " + command + ")"
	}
	return t.printer + " | " + command
}

// Advise says how a fault is usually mended here.
func (*pipeline) Advise(cause, _ string) string {
	return map[string]string{
		"unquoted": `Put the quotes in a variable, as in ${quote}${NAME}${quote}. "${NAME}" does it too, but not under Flux, whose build drops them.`,
	}[cause]
}
