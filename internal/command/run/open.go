package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/samber/lo"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/reader"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/command"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
)

// open returns a target's pipeline, for a cluster with these versions.
func (o *Options) open(t discover.Target, kubeVersion string, apiVersions []string) (pipelines.Pipeline, error) {
	if t.Pipeline == discover.Command {
		return o.command(t.Dir())
	}
	if t.Path == discover.Stdin && o.Stdin != nil {
		return crd.Stream(t.Path, o.Stdin), nil
	}
	if open := t.Reader().Open; open != nil {
		return open(t.Path, reader.Settings{
			KubeVersion: kubeVersion, APIVersions: slices.Concat(apiVersions, o.APIVersions), ValuesFiles: o.ValuesFiles, Set: o.Set,
			Charts: o.store(), AsGiven: o.AsGiven, Deployed: lo.SomeBy(lo.Values(o.chains), func(c *chain) bool { return c.deploys(t.Home()) }),
		}), nil
	}
	return nil, fmt.Errorf("unknown pipeline %q", t.Pipeline)
}

func (o *Options) command(dir string) (pipelines.Pipeline, error) {
	args, err := shlex.Split(o.Exec)
	if err != nil {
		return nil, fmt.Errorf("--exec: %w", err)
	}
	if len(args) == 0 {
		return nil, errors.New("--exec names no program")
	}
	spec := command.Spec{Args: args, Dir: dir, RefusalStatus: o.RefusalStatus}
	for i, declared := range o.Inputs {
		name, text, ok := strings.Cut(declared, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--input number %d is not name=default", i+1)
		}
		var value any
		if kjson.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		spec.Inputs = append(spec.Inputs, pipelines.Input{Name: name, Default: value})
	}
	return command.New(spec), nil
}

// adviser returns the pipeline's own words on how to mend a fault, or nil.
func (o *Options) adviser(t discover.Target) advice.Adviser {
	// A target that cannot be opened has no findings to advise on.
	pipeline, _ := o.open(t, "", nil)
	adviser, _ := pipeline.(advice.Adviser)
	return adviser
}
