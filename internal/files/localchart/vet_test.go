package localchart_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
)

func TestAnAliasBombIsRefusedWhereHelmWouldParseIt(t *testing.T) {
	const metadata = "apiVersion: v2\nname: a\nversion: 1.0.0\n"
	bomb := []byte(metadata + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 200) + "]\n")
	path, saveErr := chartutil.Save(&chart.Chart{
		Metadata: &chart.Metadata{APIVersion: "v2", Name: "a", Version: "1.0.0"}, Raw: []*common.File{{Name: "values.yaml", Data: bomb}},
	}, t.TempDir())
	packed, readErr := os.ReadFile(path)
	if err := errors.Join(saveErr, readErr); err != nil {
		t.Fatal(err)
	}
	for name, refused := range map[string]bool{
		"Chart.yaml": true, "values.yaml": true, "charts/b/values.yaml": true, "charts/a.tgz": true, "files/values.yaml": false,
	} {
		dir, files := t.TempDir(), fstest.MapFS{"Chart.yaml": {Data: []byte(metadata)}, "charts/b/Chart.yaml": {Data: []byte(metadata)}}
		if files[name] = (&fstest.MapFile{Data: bomb}); filepath.Ext(name) == ".tgz" {
			files[name].Data = packed
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		if _, err := localchart.Load(dir); errors.Is(err, aliases.ErrExcessive) != refused || !refused && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
