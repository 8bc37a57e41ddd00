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
// file. A folder with a kustomization is built first and substituted afterwards,
// as Flux does it. The pipeline is also a [pipelines.Reproducer].
func Dir(path string) pipelines.Pipeline {
	return &pipeline{load: sync.OnceValues(func() (*target, error) { return load(path) })}
}

type pipeline struct{ load func() (*target, error) }

func (p *pipeline) Describe() (*pipelines.Description, error) {
	t, err := p.load()
	if err != nil {
		return nil, err
	}
	return &pipelines.Description{Kind: "envsubst", Name: t.name, Inputs: t.inputs, Notes: t.notes}, nil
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

// lookup takes a variable that is not set for an empty one, as Flux does by default.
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
		case t.built && strings.Contains(text, "\n"):
			return nil, pipelines.Refuse("%s: Flux takes no line breaks in a variable", name)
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

// Reproduce returns a command that substitutes with Flux's own program.
func (p *pipeline) Reproduce(req pipelines.Request) string {
	t, err := p.load()
	if err != nil {
		return ""
	}
	env, err := t.environment(req)
	if err != nil {
		return ""
	}
	words := []string{"env"}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+env[name])
	}
	return shellescape.QuoteCommand(t.printer) + " | " + shellescape.QuoteCommand(append(words, "flux", "envsubst"))
}
