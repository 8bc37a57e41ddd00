package envsubst_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
)

const (
	forFlux    = "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n"
	repository = "-- .git/HEAD --\n-- clusters/prod/apps.yaml --\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\n"
	cluster    = "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: a}\n"
)

func TestFluxDropsQuotesWithoutAKustomization(t *testing.T) {
	const file, data = "-- apps/shop/a.yaml --\n" + head, "data:\n  tenant: \"${ID}\"\n"
	for name, row := range map[string]struct {
		archive string
		dropped bool
	}{
		"no sign of a tool":        {file + data, false},
		"an annotation":            {file + forFlux + data, true},
		"a Flux object":            {file + data + "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\n", true},
		"named by Flux":            {repository + "spec: {path: ./apps/shop, postBuild: {substitute: {A: b}}}\n" + file + data, true},
		"below what Flux names":    {repository + "spec: {path: apps, postBuild: {substitute: {A: b}}}\n" + file + data, true},
		"beside what Flux names":   {repository + "spec: {path: ./apps/sho, postBuild: {substitute: {A: b}}}\n" + file + data, false},
		"Flux substitutes none":    {repository + "spec: {path: ./apps/shop}\n" + file + data, false},
		"a template of clusterctl": {"-- apps/shop/cluster-template.yaml --\n" + head + forFlux + data, false},
	} {
		dir := filepath.Join(unpack(t, row.archive), "apps", "shop")
		got := render(t, envsubst.Dir(dir), pipelines.Values{"ID": "0042"})[0]
		if strings.Contains(got.Text, "tenant: 0042\n") != row.dropped || strings.Contains(got.Text, `tenant: "0042"`) == row.dropped {
			t.Errorf("%s: got %s", name, got.Text)
		}
		line := 1 + strings.Count(got.Text[:strings.Index(got.Text, "tenant:")], "\n")
		source, err := os.ReadFile(filepath.Join(dir, got.Name))
		if at := got.Locate(line, "0042")[0]; err != nil || string(source[at.Start:at.End]) != "${ID}" {
			t.Errorf("%s: located at %+v, %v", name, at, err)
		}
	}
}

func TestWhatEachToolRefuses(t *testing.T) {
	const (
		listed = "-- vars.env --\nSET=a\n"
		flux   = "-- a.yaml --\n" + head + forFlux + "data:\n"
		ctl    = "-- a.yaml --\n" + cluster + "spec:\n"
		filter = "-- a.yaml --\n" + head + "data:\n"
	)
	// Each row has the line that is refused, or 0.
	for archive, want := range map[string]int{
		listed + flux + "  a: ${UNSET}":                         8,
		listed + flux + "  a: ${SET:=${UNSET}}":                 8,
		listed + flux + "  a: ${UNSET:=x}\n  b: ${UNSET}":       9,
		listed + flux + "  a: ${UNSET:=}":                       0,
		listed + flux + "  a: ${SET} # ${UNSET}":                0,
		listed + flux + "  a: ${ SET }":                         8,
		flux + "  a: ${UNSET}":                                  0,
		flux + "  a.sh: DIR=/; ls ${DIR}":                       8,
		flux + "  a.sh: DIR=/; ls $${DIR}":                      0,
		listed + ctl + "  a: ${UNSET}":                          5,
		listed + ctl + "  a: ${SET:=${UNSET}}":                  0,
		listed + ctl + "  a: ${UNSET:=x}\n  b: ${UNSET}":        0,
		listed + ctl + "  a: ${UNSET:=}":                        5,
		listed + ctl + "  a: ${SET} # ${UNSET}":                 5,
		listed + ctl + "  a: ${ SET }":                          0,
		listed + ctl + "  a: ${CLUSTER_NAME}":                   0,
		ctl + "  a: ${UNSET}":                                   0,
		listed + filter + "  a: ${UNSET}":                       0,
		listed + filter + "  a: ${SET}\n  b.js: f(`${ name }`)": 7,
	} {
		_, err := envsubst.Dir(unpack(t, archive)).Render(t.Context(), pipelines.Request{})
		if failure, ok := errors.AsType[*pipelines.Error](err); want == 0 && err != nil || want > 0 && (!ok || failure.File != "a.yaml" || failure.Line != want) {
			t.Errorf("%s\ngot %v, want line %d", archive, err, want)
		}
	}
}

func TestClusterctlTakesSpacesInTheBraces(t *testing.T) {
	file := render(t, envsubst.Dir(unpack(t, "-- a.yaml --\n"+head+"data:\n  a: \"${ REGION }-${ZONE }\"\n")), pipelines.Values{"REGION": "north", "ZONE": "b"})[0]
	if at := file.Locate(6, "north")[0]; !strings.Contains(file.Text, `"north-b"`) || at.End-at.Start != len("${ REGION }") {
		t.Errorf("got %s, located at %+v", file.Text, at)
	}
}

func TestABadLineOfVariablesIsNumberedAndNotQuoted(t *testing.T) {
	for vars, want := range map[string]string{
		"Canary LINE!\nA=Canary\n":                  "vars.env:1: ",
		"# note\r\n\r\nA=Canary\r\nCanary\r\nB=1":   "vars.env:4: ",
		"A=\"Canary\nmore\"\nB='Canary\nC=Canary\n": "vars.env:3: ",
	} {
		_, err := envsubst.Dir(unpack(t, "-- vars.env --\n"+vars+"\n-- a.yaml --\n"+head)).Describe()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Canary") {
			t.Errorf("%q gives %v", vars, err)
		}
	}
}

func TestReproduceReadsTheUsersFile(t *testing.T) {
	reproduce := func(vars string) string {
		dir := unpack(t, "-- vars.env --\n"+vars+"\n-- a.yaml --\n"+head+"data: {a: '${NS}', b: '${PASSWORD}', c: '${ZONE:=z}'}")
		return envsubst.Dir(dir).(pipelines.Reproducer).Reproduce(pipelines.Request{Values: pipelines.Values{"NS": "111"}})
	}
	// In place of flux, this shows what flux would be handed.
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "flux"), []byte("#!/bin/sh\necho \"$NS|$PASSWORD|${ZONE-unset}\""), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("ZONE", "from-the-shell")
	command := reproduce("# ours\nNS=shop # the team's\nexport PASSWORD='Canary $(x)'")
	got, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
	if strings.Contains(command, "Canary") || string(got) != "111|Canary $(x)|unset\n" {
		t.Errorf("%s prints %q, %v", command, got, err)
	}
	for _, vars := range []string{"PASSWORD=a b", "PASSWORD=$(x)", "PASSWORD=a;b", "PASSWORD=\"`x`\"", "PASSWORD=a\r", "PASSWORD: a"} {
		if command := reproduce(vars); command != "" {
			t.Errorf("a shell is given %q: %s", vars, command)
		}
	}
}
