package localchart

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// parsedFiles are those that Helm's loader reads as YAML, in a chart and in each subchart.
var parsedFiles = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

// deepestSubchart ends a link that leads back to its own chart.
const deepestSubchart = 20

var errTooDeep = fmt.Errorf("subcharts are nested more than %d deep", deepestSubchart)

// vet refuses YAML that the loader would expand beyond all bounds. What cannot
// be read is for the loader to report.
func vet(root, name string, depth int) error {
	if depth > deepestSubchart {
		return errTooDeep
	}
	full := filepath.Join(root, name)
	if data, err := userfile.Read(full); err == nil {
		return vetArchive(name, data, depth)
	}
	for _, file := range parsedFiles {
		data, _ := userfile.Read(filepath.Join(full, file))
		if err := aliases.Check(string(data)); err != nil {
			return fmt.Errorf("%s: %w", path.Join(name, file), err)
		}
	}
	subcharts, _ := os.ReadDir(filepath.Join(full, "charts"))
	for _, sub := range subcharts {
		if err := vet(root, path.Join(name, "charts", sub.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func vetArchive(name string, data []byte, depth int) error {
	if depth > deepestSubchart {
		return errTooDeep
	}
	files, _ := archive.LoadArchiveFiles(bytes.NewReader(data))
	for _, file := range files {
		if slices.Contains(parsedFiles, path.Base(file.Name)) && !strings.Contains("/"+file.Name, "/templates/") {
			if err := aliases.Check(string(file.Data)); err != nil {
				return fmt.Errorf("%s: %w", path.Join(name, file.Name), err)
			}
		} else if path.Ext(file.Name) == ".tgz" {
			if err := vetArchive(path.Join(name, file.Name), file.Data, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
