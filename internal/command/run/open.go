package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/shlex"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/command"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
	"github.com/manifestfuzz/manifestfuzz/pipelines/gosource"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// open returns a target's pipeline, for a cluster with these versions.
func (o *Options) open(t discover.Target, kubeVersion string, apiVersions []string) (pipelines.Pipeline, error) {
	switch t.Pipeline {
	case discover.Helm:
		return helm.Chart(t.Path, helm.KubeVersion(kubeVersion), helm.APIVersions(apiVersions...), helm.APIVersions(o.APIVersions...),
			helm.ValuesFiles(o.ValuesFiles...), helm.Set(o.Set...)), nil
	case discover.Kustomize:
		return kustomize.Dir(t.Path), nil
	case discover.Template:
		return pipelines.TemplateDir(t.Path), nil
	case discover.GoSource:
		return gosource.Dir(t.Path), nil
	case discover.Envsubst:
		return envsubst.Dir(t.Path), nil
	case discover.CRD:
		return crd.Dir(t.Path), nil
	case discover.Command:
		return o.command(t.Dir())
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
