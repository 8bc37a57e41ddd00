// Package command is the pipeline for any program that prints manifests.
//
// The program is started directly, never through a shell, once for each
// rendering. It runs with the caller's rights, so name only one that you trust.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Spec says how to run a program, and which inputs it takes.
//
// In Args and Env, {{NAME}} stands for the value of the input NAME: text as it
// is, anything else as JSON. {{json NAME}} is JSON for text too. {{values.json}}
// and {{values.yaml}} stand for the path of a temporary file with all the inputs.
type Spec struct {
	// Args holds the program and its arguments.
	Args []string
	// Dir is the working directory. Empty means the caller's.
	Dir string
	// Env holds NAME=VALUE entries that are added to the caller's environment.
	Env []string
	// Inputs need a Name and a Default, and may have a Domain. Without Types, an
	// input takes only the type of its Default. An input that no placeholder and
	// no values file hands over goes into the environment, under its own name.
	Inputs []pipelines.Input
	// Name tells the target from others. Empty means the program's base name.
	Name string
	// Timeout limits one run. Zero means 20 seconds.
	Timeout time.Duration
	// MaxOutput limits the bytes that one run prints. Zero means 64 MiB.
	MaxOutput int
	// RefusalStatus is the exit status with which the program turns its inputs
	// down on purpose. Zero means that it has none, and every failure is a fault.
	RefusalStatus int
}

// New returns the pipeline for a program that prints YAML or JSON to its standard
// output. The pipeline is also a [pipelines.Reproducer].
func New(spec Spec) pipelines.Pipeline {
	spec.Timeout = cmp.Or(spec.Timeout, userfile.RenderTimeout)
	spec.MaxOutput = cmp.Or(spec.MaxOutput, userfile.MaxOutput)
	spec.Inputs = slices.Clone(spec.Inputs)
	p := &pipeline{Spec: spec}
	p.check = sync.OnceValue(p.prepare)
	return p
}

type pipeline struct {
	Spec
	check    func() error
	defaults map[string]any
}

func (p *pipeline) prepare() error {
	switch {
	case len(p.Args) == 0:
		return errors.New("the command is empty")
	case placeholder.MatchString(p.Args[0]):
		return fmt.Errorf("an input must not choose the program, as in %s", p.Args[0])
	case p.Timeout < 0 || p.MaxOutput < 0:
		return errors.New("the command's limits must not be negative")
	}
	defaults := pipelines.Values{}
	for i, in := range p.Inputs {
		if _, repeated := defaults[in.Name]; repeated {
			return fmt.Errorf("the input %s is declared twice", in.Name)
		}
		value, err := normalize(in.Default)
		if err != nil {
			return fmt.Errorf("the default of %s: %w", in.Name, err)
		}
		p.Inputs[i].Default, p.Inputs[i].Types = value, cmp.Or(in.Types, typesOf(value))
		defaults[in.Name] = value
	}
	var err error
	if p.defaults, err = defaults.Over(map[string]any{}); err != nil {
		return err
	}
	return p.checkPlaceholders()
}

func (p *pipeline) Describe() (*pipelines.Description, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	// The program inherits the environment, and may print any of it.
	given := secret.InEnvironment(slices.Concat(os.Environ(), slices.DeleteFunc(slices.Clone(p.Env), placeholder.MatchString)))
	return &pipelines.Description{
		Kind: "command", Name: cmp.Or(p.Name, filepath.Base(p.Args[0])), Inputs: p.Inputs, Repeats: 4, Emits: true,
		Given:  append(model.GivenIn(nil, p.defaults, func(path model.Path) string { return "--input " + path.String() }), given...),
		Public: strings.Join(append([]string{p.Dir}, p.Args...), " "),
	}, nil
}

func (p *pipeline) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	call, err := p.callFor(req)
	if err != nil {
		return nil, err
	}
	text, err := p.run(ctx, call)
	if err != nil {
		return nil, err
	}
	return &pipelines.Output{Files: []pipelines.File{{Text: asDocuments(text)}}}, nil
}

// asDocuments rewrites the two shapes that JSON tools print and that are no YAML
// stream of objects: a list of objects, and objects one after another.
func asDocuments(text string) string {
	values, ok := jsonValues(text)
	if !ok {
		return text
	}
	return strings.Join(values, "\n---\n") + "\n"
}
