package examples_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

func TestThePythonScriptReadsAsKubernetesDoes(t *testing.T) {
	shipped, err := json.Marshal(corpus.Shipped())
	if err != nil {
		t.Fatal(err)
	}
	script := exec.CommandContext(t.Context(), "python3", "python/check_namespaces.py")
	script.Stdin = bytes.NewReader(shipped)
	if out, err := script.CombinedOutput(); err != nil || !strings.Contains(string(out), "dumped: '0o17' arrives as 15") {
		t.Errorf("got %v, and:\n%s", err, out)
	}
}
