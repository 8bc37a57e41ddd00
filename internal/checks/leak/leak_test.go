package leak_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks/leak"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

// Helm renders web.yaml before api.yaml.
const shop = `
-- Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- values.yaml --
labels: {team: shop}
web: {labels: {}}
api: {labels: {}}
-- templates/web.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {{ WEB | toJson }}}}
-- templates/api.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: api, labels: {{ API | toJson }}}}
`

func TestOnlyAChangeOfASharedMapIsALeak(t *testing.T) {
	const own = "merge dict .Values.api.labels .Values.labels"
	for name, c := range map[string]struct {
		web, api string
		want     int
	}{
		"a merge into the shared map":  {"merge .Values.labels .Values.web.labels", own, 1},
		"a merge into a copy":          {"merge (deepCopy .Values.labels) .Values.web.labels", own, 0},
		"a merge into the own map":     {"merge .Values.web.labels .Values.labels", own, 0},
		"one inherits from the other":  {"merge .Values.web.labels .Values.labels", "merge dict .Values.api.labels .Values.web.labels", 0},
		"a merge that only hands over": {"merge .Values.labels .Values.web.labels | and false | default dict", own, 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := txtar.Write(txtar.Parse([]byte(strings.NewReplacer("WEB", c.web, "API", c.api).Replace(shop))), dir); err != nil {
				t.Fatal(err)
			}
			result, err := search.Check(t.Context(), helm.Chart(dir), search.Options{Checks: []*check.Check{leak.Check}})
			if err != nil {
				t.Fatal(err)
			}
			if found := result.Findings; len(found) != c.want || c.want > 0 && (found[0].Input != "web.labels" || found[0].Sites[0].File != "templates/api.yaml") {
				t.Errorf("got %+v, want %d", found, c.want)
			}
		})
	}
}
