package helm_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

func TestAFileDependencyIsReadFromItsFolder(t *testing.T) {
	const db = "{name: db, version: ^1.0.0, repository: 'file://../db'"
	needs := func(name, version, dependencies string) string {
		return "{apiVersion: v2, name: " + name + ", version: " + version + ", dependencies: [" + dependencies + "]}"
	}
	app := func(dependencies string) string { return needs("app", "1.0.0", dependencies) }
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"plain":   {files{"app/Chart.yaml": app(db + "}")}, "db 1.2.0 small"},
		"aliases": {files{"app/Chart.yaml": app(db + ", alias: a}, " + db + ", alias: b}"), "app/values.yaml": "b: {size: big}"}, "a 1.2.0 small b 1.2.0 big"},
		"two versions": {files{
			"app/Chart.yaml": app(db + "}, {name: db, version: 2.x, alias: next, repository: 'file://../db2'}"),
			"db2/Chart.yaml": needs("db", "2.0.0", ""), "db2/templates/a.yaml": "{{ .Chart.Name }} {{ .Chart.Version }}",
		}, "db 1.2.0 small next 2.0.0"},
		"nested": {files{
			"app/Chart.yaml": app(db + "}"), "db/Chart.yaml": needs("db", "1.2.0", "{name: lib, version: 1.0.0, repository: 'file://../libs/lib'}"),
			"db/templates/a.yaml": `{{ include "greet" . }}`,
			"libs/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}", "libs/lib/templates/_a.tpl": `{{ define "greet" }}hello{{ end }}`,
		}, "hello"},
		"already built": {files{
			"app/Chart.yaml": app(db + "}"), "app/charts/db/Chart.yaml": needs("db", "1.1.0", ""), "app/charts/db/templates/a.yaml": "built",
		}, "built"},
		"another version": {files{"app/Chart.yaml": app(db + "}"), "db/Chart.yaml": needs("db", "2.0.0", "")}, `its version is 2.0.0, and Chart.yaml asks for "^1.0.0"`},
		"another name":    {files{"app/Chart.yaml": app(db + "}"), "db/Chart.yaml": needs("store", "1.0.0", "")}, "the chart there is named store"},
		"no folder":       {files{"app/Chart.yaml": app("{name: db, version: 1.0.0, repository: 'file://../gone'}")}, "no such file or directory"},
		"a cycle": {files{
			"app/Chart.yaml": app(db + "}"), "db/Chart.yaml": needs("db", "1.2.0", "{name: app, version: 1.0.0, repository: 'file://../app'}"),
		}, "the dependency app (file://../app): the dependencies form a cycle"},
		"a remote one below": {files{
			"app/Chart.yaml": app(db + "}"), "db/Chart.yaml": needs("db", "1.2.0", "{name: far, version: 1.0.0, repository: 'oci://registry.example'}"),
		}, "charts/ lacks far, which Chart.yaml depends on; run: helm dependency build ROOT/db"},
	} {
		all := files{
			"db/Chart.yaml": needs("db", "1.2.0", ""), "db/values.yaml": "size: small",
			"db/templates/a.yaml": "{{ .Chart.Name }} {{ .Chart.Version }} {{ .Values.size }} ",
		}
		maps.Copy(all, c.files)
		root := all.write(t)
		for _, exact := range []bool{false, true} {
			got := strings.ReplaceAll(outcome(t, helm.Chart(root+"/app"), pipelines.Request{Exact: exact}), root, "ROOT")
			if got = strings.Join(strings.Fields(got), " "); got != c.want && !strings.HasSuffix(got, ": "+c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}
