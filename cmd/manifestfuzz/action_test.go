package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestEachMatrixEntryOfTheActionHasItsOwnName(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run       string
				Env, With map[string]string
			}
		}
	}
	text, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range action.Runs.Steps {
		for _, key := range []string{"category", "key", "restore-keys"} {
			value := step.With[key]
			if (key == "category" && value != "" || strings.Contains(value, "corpus")) && !strings.Contains(value, "steps.entry.outputs.name") {
				t.Errorf("the %s %q lacks the entry's name", key, value)
			}
		}
	}

	type contexts = map[string]string
	nameOf := func(given contexts) string {
		values := contexts{"toJSON(matrix)": "null"}
		for name, input := range action.Inputs {
			values["inputs."+name] = input.Default
		}
		maps.Copy(values, given)
		step, output := action.Runs.Steps[0], filepath.Join(t.TempDir(), "output")
		bash := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
		bash.Env = append(os.Environ(), "GITHUB_JOB=lint", "GITHUB_OUTPUT="+output)
		for name, expression := range step.Env {
			bash.Env = append(bash.Env, name+"="+values[strings.Trim(expression, "${} ")])
		}
		out, err := bash.CombinedOutput()
		name, unread := os.ReadFile(output)
		if err != nil || unread != nil {
			t.Fatal(err, unread, string(out))
		}
		return string(name)
	}
	// Code scanning keeps the alerts of a category that is no longer sent.
	if name := nameOf(contexts{"inputs.args": "--base\n../base"}); name != "name=lint-1/1\n" {
		t.Errorf("a job without a matrix has the %s", name)
	}
	seen := map[string]bool{}
	for _, given := range []contexts{
		{}, {"toJSON(matrix)": "{\n\"env\": \"prod\"\n}"}, {"toJSON(matrix)": "{\n\"env\": \"test\"\n}"},
		{"inputs.targets": "a\nb"}, {"inputs.kube-version": "1.33"}, {"inputs.shard": "1/2"}, {"inputs.name": "prod"},
	} {
		name := nameOf(given)
		if seen[name] || strings.Count(name, "\n") != 1 || name != nameOf(given) {
			t.Errorf("%v gives the %s", given, name)
		}
		seen[name] = true
	}
}
