package newpipeline_test

import (
	"os"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/examples/newpipeline"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func account(namespace string) newpipeline.Tokens {
	return newpipeline.Tokens{
		File:     "account.yaml",
		Text:     "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n  namespace: " + namespace + "\n",
		Defaults: map[string]any{"NAMESPACE": "shop"},
	}
}

func TestQuoted(t *testing.T) { fuzz.Check(t, account(`"@NAMESPACE@"`), fuzz.Corpus(t.TempDir())) }

func TestUnquoted(t *testing.T) {
	findings, err := fuzz.Find(t.Context(), account("@NAMESPACE@"))
	if err != nil || len(findings) != 1 || findings[0].Input != "NAMESPACE" || findings[0].Cause != properties.CauseUnquoted {
		t.Errorf("got %+v, %v", findings, err)
	}
}

func TestTheManualShowsThisCode(t *testing.T) {
	code, err := os.ReadFile("tokens.go")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/new-pipeline.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), string(code)) {
		t.Error("docs/new-pipeline.md does not hold tokens.go")
	}
}
