package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
)

// The parser counts the nodes that aliases add, and not their size.
func TestEveryReaderRefusesAliasesOfALongText(t *testing.T) {
	const (
		object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		chart  = "{apiVersion: v2, name: a, version: 1.0.0}"
	)
	bomb := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 200) + "]\n"
	for name, c := range map[string]struct {
		files map[string]string
		flags []string
	}{
		"a manifest":          {files: map[string]string{"a.yaml": object + bomb}},
		"envsubst":            {files: map[string]string{"a.yaml": object + bomb + "c: ${C}\n", "vars.env": "C=c"}},
		"a template's values": {files: map[string]string{"a.yaml.tmpl": object, "values.yaml": bomb}},
		"the configuration":   {files: map[string]string{"a.yaml": object, "manifestfuzz.yaml": bomb}},
		"a chart's output":    {files: map[string]string{"Chart.yaml": chart, "templates/a.yaml": object + bomb}},
		"a values file":       {map[string]string{"Chart.yaml": chart, "templates/a.yaml": object, "f.yaml": bomb}, []string{"-f", "f.yaml"}},
		"fromYaml":            {files: map[string]string{"Chart.yaml": chart, "b": bomb, "templates/a.yaml": `{{ fail (.Files.Get "b" | fromYaml).Error }}`}},
	} {
		files := fstest.MapFS{}
		for file, text := range c.files {
			files[file] = &fstest.MapFile{Data: []byte(text)}
		}
		command := exec.CommandContext(t.Context(), "manifestfuzz", append([]string{"check", ".", "--server", "off"}, c.flags...)...)
		command.Dir = t.TempDir()
		if err := os.CopyFS(command.Dir, files); err != nil {
			t.Fatal(err)
		}
		if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), "excessive aliasing") {
			t.Errorf("%s: got %v, %.300s", name, err, out)
		}
	}
}
