package repeat_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/repeat"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

const lister = `
-- Chart.yaml --
{apiVersion: v2, name: lister, version: 1.0.0}
-- values.yaml --
hosts: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1, j: 1}
-- templates/hosts.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: hosts}
data:
  hosts: {{ if .Values.listed }}{{ keys .Values.hosts | join "," }}{{ else }}none{{ end }}
`

func TestOnlyARenderingThatListsAMapIsRepeated(t *testing.T) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(lister)), dir); err != nil {
		t.Fatal(err)
	}
	for assignment, want := range map[string]int{"listed=true": 1, "listed=false": 0} {
		pipeline := helm.Chart(dir, helm.Set(assignment), helm.AsGiven(true))
		result, err := search.Check(t.Context(), pipeline, search.Options{Server: envtest.Shared(t), AsGiven: true, Checks: []*check.Check{repeat.Check}})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Findings) != want || want == 0 && result.Stats.Renders > 3 {
			t.Errorf("with %s, %d renderings find %+v", assignment, result.Stats.Renders, result.Findings)
		}
	}
}
