package helm

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// readGiven reads the user's -f and --set. Its errors quote none of their text.
func (t *target) readGiven() error {
	fromFiles := map[string]any{}
	for _, name := range t.valuesFiles {
		data, err := userfile.Read(name)
		if err != nil {
			return err
		}
		if err := aliases.Check(string(data)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		values, err := loader.LoadValues(bytes.NewReader(data))
		if err != nil {
			return fmt.Errorf("%s: %w", name, secret.OfYAML(err))
		}
		fromFiles = loader.MergeMaps(fromFiles, values)
		written := pipelines.Object{Document: pipelines.DecodeDocument(string(data))}
		t.secrets = append(t.secrets, model.GivenIn(nil, asInput(values), func(path model.Path) string {
			if spelling, found := written.Spelling(path); found {
				return fmt.Sprintf("%s:%d", name, spelling.Line)
			}
			return name
		})...)
	}
	t.given, t.assigned = copyMap(fromFiles), pipelines.Values{}
	for i, assignment := range t.sets {
		if err := strvals.ParseInto(assignment, t.given); err != nil {
			return fmt.Errorf(`--set number %d is not key=value, or does not fit the values before it; a comma in a value is written \,`, i+1)
		}
	}
	model.Walk(t.given, func(path model.Path, value any) {
		if old, ok := path.Get(fromFiles); len(path) > 0 && (!ok || !reflect.DeepEqual(old, value)) {
			t.assigned[path.String()] = value
			t.secrets = append(t.secrets, model.GivenIn(path, value, func(path model.Path) string { return "--set " + path.String() })...)
		}
	})
	return nil
}

// publicText returns what anyone who has the chart and the command line can read.
func (t *target) publicText() string {
	if len(t.secrets) == 0 {
		return ""
	}
	var text strings.Builder
	for _, word := range slices.Concat(t.valuesFiles, []string{t.path, t.name, t.namespace}) {
		text.WriteString(word + "\n")
	}
	for _, p := range t.parts {
		text.WriteString(p.chart.Name() + "\n")
		text.Write(p.chart.Schema)
		for _, f := range p.chart.Templates {
			text.Write(f.Data)
		}
		// The user's file may lie in the chart's folder, so the other files do not count.
		for _, f := range p.chart.Raw {
			if f.Name == "values.yaml" {
				text.Write(f.Data)
			}
		}
	}
	return text.String()
}
