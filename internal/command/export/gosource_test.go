package export_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/export"
)

func TestGoSourceRunsInAnOldModuleThatRequiresNothing(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string][]byte{
		"go.mod":     []byte("module example.com/old\n\ngo 1.16\n"),
		"shipped.go": must(export.GoSource("main")),
		"main.go":    []byte("package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Printf(\"%q\", shippedStrings(\"file\")) }\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir = dir
	if got, err := run.CombinedOutput(); err != nil || string(got) != fmt.Sprintf("%q", corpus.Strings("file")) {
		t.Errorf("got %s, %v", got, err)
	}
}
