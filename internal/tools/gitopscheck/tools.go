package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

var errRemoteSchema = errors.New("helm would fetch a schema")

// tools runs the real ones, and counts the time of the first run for each deployment.
type tools struct {
	store           *localchart.Store
	scratch         string
	wall, processor time.Duration
	// builtIn lists what a cluster serves. By itself, helm template knows the groups and not their kinds.
	builtIn []string
}

// learnAPIs asks a chart what it is told.
func (t *tools) learnAPIs(ctx context.Context) error {
	probe := &chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "probe", Version: "1.0.0"},
		Templates: []*common.File{{Name: "templates/apis.yaml", Data: []byte(`{{ join " " .Capabilities.APIVersions }}`)}},
	}
	if err := chartutil.SaveDir(probe, t.scratch); err != nil {
		return err
	}
	output, err := helm.Preview(ctx, filepath.Join(t.scratch, probe.Name()), pipelines.Request{}, helm.KubeVersion(kubeVersion))
	if err == nil {
		t.builtIn = strings.Fields(output.Files[0].Text)
	}
	return err
}

// compare returns the fields that differ. Those that differ between two runs of the tool are random, and do not count.
func (t *tools) compare(ctx context.Context, d *gitops.Deployment, r *gitops.Recipe) (differences []string, err error) {
	prepare := lo.Ternary(r.Dir != "", t.kustomize, t.helm)
	command, undo, err := prepare(d, r)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, undo()) }()
	first, err := t.run(ctx, command, true)
	ours := fieldsOf(r.Made...)
	if err != nil || reflect.DeepEqual(ours, first) {
		return nil, err
	}
	second, err := t.run(ctx, command, false)
	for _, field := range lo.Union(lo.Keys(ours), lo.Keys(first)) {
		if reflect.DeepEqual(first[field], second[field]) && !reflect.DeepEqual(ours[field], first[field]) {
			differences = append(differences, field)
		}
	}
	slices.Sort(differences)
	return differences[:min(len(differences), 3)], err
}

func (t *tools) run(ctx context.Context, words []string, timed bool) (map[string]string, error) {
	var complaints bytes.Buffer
	command, began := exec.CommandContext(ctx, words[0], words[1:]...), time.Now()
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.300s", words[0], err, complaints.String())
	}
	if timed {
		t.wall, t.processor = t.wall+time.Since(began), t.processor+command.ProcessState.UserTime()+command.ProcessState.SystemTime()
	}
	return fieldsOf(string(output)), nil
}

func fieldsOf(texts ...string) map[string]string {
	fields := map[string]string{}
	for _, text := range texts {
		for _, o := range gitops.ObjectsIn(text, "") {
			model.Walk(o.Content, func(field model.Path, value any) {
				fields[fmt.Sprintf("%s %s/%s %s", model.GroupKind(o.Content), o.Namespace(), o.Name(), field)] = fmt.Sprintf("%#v", value)
			})
		}
	}
	return fields
}

func (t *tools) kustomize(_ *gitops.Deployment, r *gitops.Recipe) (command []string, undo func() error, err error) {
	for local, source := range r.Pulled {
		if _, err := t.unpack(source, filepath.Dir(local)); err != nil {
			return nil, nil, err
		}
	}
	file := filepath.Join(r.Dir, "kustomization.yaml")
	if others, _ := filepath.Glob(filepath.Join(r.Dir, "kustomization.yml")); len(others) > 0 {
		file = others[0]
	}
	k, undo := &types.Kustomization{}, func() error { return os.Remove(file) }
	if written, err := os.ReadFile(file); err == nil {
		undo = func() error { return os.WriteFile(file, written, 0o666) }
		if err := k.Unmarshal(written); err != nil {
			return nil, nil, err
		}
	}
	r.Edit(k)
	edited, err := json.Marshal(k)
	command = []string{"kustomize", "build", r.Dir, "--load-restrictor", "LoadRestrictionsNone"}
	if len(r.Pulled) > 0 {
		command = append(command, "--enable-helm", "--helm-kube-version", kubeVersion)
		command = append(command, lo.Map(slices.Concat(t.builtIn, r.APIVersions), func(api string, _ int) string { return "--helm-api-versions=" + api })...)
	}
	return command, undo, errors.Join(err, os.WriteFile(file, edited, 0o666))
}

func (t *tools) helm(d *gitops.Deployment, r *gitops.Recipe) (command []string, undo func() error, err error) {
	dir := filepath.Join(t.scratch, "release")
	path, err := t.unpack(d.Chart, dir)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	values, err := json.Marshal(r.Values)
	command = slices.Concat([]string{"helm", "template", r.Name, path, "--namespace", r.Namespace, "--kube-version", kubeVersion, "-f", filepath.Join(dir, "given.json")}, r.Flags)
	command = append(command, "--api-versions", strings.Join(slices.Concat(t.builtIn, r.APIVersions), ","))
	return command, func() error { return os.RemoveAll(dir) }, errors.Join(err, os.WriteFile(filepath.Join(dir, "given.json"), values, 0o666))
}

var outsideRef = regexp.MustCompile(`"\$ref"\s*:\s*"[^#]`)

// unpack writes a chart with its dependencies below a folder, so that no tool fetches anything.
func (t *tools) unpack(source, dir string) (string, error) {
	loaded, err := t.store.Load(source)
	if err != nil {
		return "", err
	}
	for all := []*chart.Chart{loaded.Chart}; len(all) > 0; all = append(all[1:], all[0].Dependencies()...) {
		if outsideRef.Match(all[0].Schema) {
			return "", errRemoteSchema
		}
	}
	return filepath.Join(dir, loaded.Name()), errors.Join(os.MkdirAll(dir, 0o777), chartutil.SaveDir(loaded.Chart, dir))
}
