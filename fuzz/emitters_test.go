package fuzz_test

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/command"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestAProgramThatQuotesAllButAnOctalIsFound(t *testing.T) {
	for bare, want := range map[string]int{"0o17": 1, "web": 0} {
		script := `case $1 in ` + bare + `) q= ;; *) q='"' ;; esac
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: %s}' "$q$1$q"`
		findings := aboveLow(t, command.New(command.Spec{
			Args:   []string{"sh", "-c", script, "sh", "{{namespace}}"},
			Inputs: []pipelines.Input{{Name: "namespace", Default: "shop", Domain: "namespace"}},
		}))
		if len(findings) != want || want == 1 && (findings[0].Kind != properties.TypeChanged || findings[0].Value != "0o17") {
			t.Errorf("%s: got %+v", bare, findings)
		}
	}
}
