package envsubst_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
)

const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"

func unpack(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func render(t *testing.T, p pipelines.Pipeline, values pipelines.Values) []pipelines.File {
	t.Helper()
	output, err := p.Render(t.Context(), pipelines.Request{Values: values, Trace: true})
	if err != nil {
		t.Fatal(err)
	}
	return output.Files
}

func describe(t *testing.T, p pipelines.Pipeline) (inputs []string, notes string) {
	t.Helper()
	description, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	for _, in := range description.Inputs {
		inputs = append(inputs, fmt.Sprintf("%s=%#v", in.Name, in.Default))
		if !in.Types.Allows(in.Default) {
			t.Errorf("%s does not allow its default", in.Name)
		}
	}
	return inputs, strings.Join(description.Notes, "\n")
}

func TestInputs(t *testing.T) {
	t.Setenv("TEAM", "from-the-process")
	p := envsubst.Dir(unpack(t, "-- vars.env --\n\ufeffCOUNT=3\r\nexport QUOTED='4'\r\nZEROS=007\nAPP_VERSION=1.5\nUNUSED=x\n-- a.yml --\n"+head+`  labels:
    port: ${LABEL_PORT}
spec:
  replicas: ${COUNT}
  quoted: "${QUOTED}"
  zeros: ${ZEROS}
  version: ${APP_VERSION}
  debug: ${DEBUG:=false}
  ratio: ${RATIO:=0.5}
  key: ${KEY:=""}
  zones: ${ZONES:=[]}
  nested: ${OUTER:=${TEAM}}
  port: ${LISTEN}
  escaped: $${SHELL} $HOME
${MORE}
-- settings.yaml --
color: ${COLOR}
`))
	inputs, notes := describe(t, p)
	want := []string{
		`APP_VERSION="1.5"`, "COUNT=3", "DEBUG=false", `KEY=""`, `LABEL_PORT="my-label-port"`, "LISTEN=8080",
		`OUTER=""`, `QUOTED="4"`, "RATIO=0.5", `TEAM="my-team"`, `ZEROS="007"`,
	}
	if diff := cmp.Diff(want, inputs); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(notes, "vars.env: LABEL_PORT, LISTEN, TEAM.") || !strings.Contains(notes, "not varied: MORE, ZONES.") {
		t.Errorf("notes: %s", notes)
	}
	files := render(t, p, pipelines.Values{"COUNT": int64(1000000), "ZEROS": "0042"})
	for _, line := range []string{"replicas: 1000000\n", "zeros: 0042\n", "nested: my-team\n", "escaped: ${SHELL} $HOME\n", "zones: []\n"} {
		if len(files) != 1 || !strings.Contains(files[0].Text, line) {
			t.Errorf("no %q in %v", line, files)
		}
	}
	for _, values := range []pipelines.Values{{"COUNT": "3"}, {"QUOTED": []any{}}, {"COLOR": "red"}} {
		if _, err := p.Render(t.Context(), pipelines.Request{Values: values}); !errors.Is(err, pipelines.ErrRefused) {
			t.Errorf("%v gives %v", values, err)
		}
	}
}

func TestAVariableOfTheContainer(t *testing.T) {
	const listed = "-- vars.env --\nOTHER=1\n"
	for name, row := range map[string]struct {
		vars, body string
		emptied    bool
	}{
		"in a script":            {listed, "data: {run: \"#!/bin/sh\\nls ${DIR}\"}", true},
		"in an argument":         {listed, "spec: {args: ['ls ${DIR}']}", true},
		"escaped":                {listed, "spec: {args: ['ls $${DIR}']}", false},
		"with a default":         {listed, "spec: {args: ['ls ${DIR:=/}']}", false},
		"listed":                 {listed + "DIR=/\n", "spec: {args: ['ls ${DIR}']}", false},
		"used elsewhere too":     {listed, "spec: {args: ['ls ${DIR}'], path: '${DIR}'}", false},
		"without a list":         {"", "spec: {args: ['ls ${DIR}']}", false},
		"set by the script":      {"", "spec: {args: ['DIR=/; ls ${DIR}']}", true},
		"set by a loop":          {"", "spec: {args: ['for DIR in a; do ls ${DIR}; done']}", true},
		"set for the container":  {"", "spec: {args: ['ls ${DIR}'], env: [{name: DIR, value: /}]}", true},
		"handed to the script":   {"", "spec: {args: ['export DIR=${DIR}; ls']}", false},
		"handed to the variable": {"", "spec: {args: ['ls ${DIR}'], env: [{name: DIR, value: '${DIR}'}]}", false},
	} {
		file := render(t, envsubst.Dir(unpack(t, row.vars+"-- a.yaml --\n"+head+row.body)), nil)[0]
		if strings.Contains(file.Meant, "ls ${DIR}") != row.emptied || row.emptied && strings.Contains(file.Text, "${DIR}") || !row.emptied && file.Meant != "" {
			t.Errorf("%s: meant %q, got %q", name, file.Meant, file.Text)
		}
	}
}

func TestLocate(t *testing.T) {
	text := head + "data:\n  a: ${FIRST}\n  b: $$ ${LEFT}:${RIGHT}\n  c: plain\n"
	file := render(t, envsubst.Dir(unpack(t, "-- a.yaml --\n"+text)), pipelines.Values{"FIRST": "x\n   y", "LEFT": "one", "RIGHT": "two"})[0]
	start := strings.Index(text, "${RIGHT}")
	want := []pipelines.Origin{{File: "a.yaml", Line: 7, Start: start, End: start + len("${RIGHT}"), Lead: "  b: $ one:", Text: "  b: $$ ${LEFT}:${RIGHT}"}}
	if diff := cmp.Diff(want, file.Locate(8, "two")); diff != "" {
		t.Error(diff)
	}
	for line, want := range map[int]int{1: 1, 6: 6, 7: 6, 9: 8} {
		if got := file.Locate(line, ""); got[0].Line != want {
			t.Errorf("line %d comes from %+v, want line %d", line, got, want)
		}
	}
}

func TestBesideAKustomizationTheQuotesAreLost(t *testing.T) {
	t.Chdir(unpack(t, `
-- vars.env --
ID=12
-- kustomization.yaml --
resources: [a.yaml, b.yaml]
-- a.yaml --
`+head+`data:
  tenant: "${ID}"
-- b.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: b, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
data: {run.sh: "ls ${DIR} ${a.b}"}
`))
	p := envsubst.Dir(".")
	if inputs, _ := describe(t, p); !cmp.Equal(inputs, []string{`ID="12"`}) {
		t.Errorf("inputs: %v", inputs)
	}
	files := render(t, p, pipelines.Values{"ID": "0042"})
	if !strings.Contains(files[0].Text, "tenant: 0042\n") || !strings.Contains(files[1].Text, "ls ${DIR} ${a.b}") || files[1].Meant != "" {
		t.Errorf("got %v", files)
	}
	source, err := os.ReadFile("a.yaml")
	if at := files[0].Locate(3, "0042")[0]; err != nil || at.File != "a.yaml" || at.Line != 6 || string(source[at.Start:at.End]) != "${ID}" {
		t.Errorf("got %+v, %v", at, err)
	}
	if _, err := p.Render(t.Context(), pipelines.Request{Values: pipelines.Values{"ID": "a\nb"}}); !errors.Is(err, pipelines.ErrRefused) {
		t.Errorf("a line break gives %v", err)
	}
	const want = "kustomize build --load-restrictor LoadRestrictionsNone -- . | (set -a && . ./vars.env && env 'ID=a b' flux envsubst --strict)"
	if got := p.(pipelines.Reproducer).Reproduce(pipelines.Request{Values: pipelines.Values{"ID": "a b"}}); got != want {
		t.Errorf("got %s", got)
	}
}

func TestABadExpressionIsARenderError(t *testing.T) {
	_, err := envsubst.Dir(unpack(t, "-- a.yaml --\n"+head+"data:\n  a: ${OK}\n  b: ${not.ok}\n")).Render(t.Context(), pipelines.Request{})
	var failure *pipelines.Error
	if !errors.As(err, &failure) || failure.Stage != pipelines.StageRender || failure.File != "a.yaml" || failure.Line != 7 {
		t.Errorf("got %v", err)
	}
}

func TestFlavoursAreNotAppliedTogether(t *testing.T) {
	const cluster = "{apiVersion: v1, kind: Cluster, metadata: {name: '${NAME}'}}\n"
	dir := unpack(t, "-- template-ha.yaml --\n"+cluster+"-- template.yaml --\n"+cluster)
	p := envsubst.Dir(dir)
	_, notes := describe(t, p)
	if files := render(t, p, nil); len(files) != 1 || files[0].Name != "template.yaml" || !strings.Contains(notes, "template-ha.yaml") {
		t.Errorf("got %v, with notes %q", files, notes)
	}
	if files := render(t, envsubst.Dir(filepath.Join(dir, "template-ha.yaml")), nil); files[0].Name != "template-ha.yaml" {
		t.Errorf("got %v", files)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for archive, want := range map[string]string{
		"-- vars.env --\nA=1\n":                          "holds no manifests",
		"-- vars.env --\nA='open\n-- a.yaml --\n" + head: "vars.env:1: ",
	} {
		if _, err := envsubst.Dir(unpack(t, archive)).Describe(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHolds(t *testing.T) {
	for archive, want := range map[string]bool{
		"-- vars.env --\n-- a.yaml --\n" + head:                           true,
		"-- a.yaml --\n" + head + "  namespace: ${ns}":                    true,
		"-- a.yaml --\n" + head + "spec: {region: '${REGION}'}":           true,
		"-- a.yaml --\n" + head:                                           false,
		"-- a.yaml --\n" + head + "data: {board: '${SOURCE}'}":            false,
		"-- a.yaml --\n" + head + "spec: {command: [sh, -c, '${START}']}": false,
		"-- vars.env --\n-- compose.yaml --\nimage: ${IMAGE}":             false,
	} {
		if got := envsubst.Holds(unpack(t, archive)); got != want {
			t.Errorf("%s: got %v", archive, got)
		}
	}
}
