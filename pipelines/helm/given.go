package helm

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/samber/lo"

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
		for _, given := range model.GivenIn(nil, asInput(values), func(model.Path) string { return name }) {
			path, _ := model.ParsePath(given.Input)
			spelling, _ := written.Spelling(path)
			if given.Origin = (model.Origin{File: name, Line: spelling.Line}); spelling.Line > 0 {
				given.Place = fmt.Sprintf("%s:%d", name, spelling.Line)
			}
			if model.TypeOf(given.Value) != model.String {
				given.Spelling = spelling.Text
			}
			t.secrets = append(t.secrets, given)
		}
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
			for _, given := range model.GivenIn(path, value, func(path model.Path) string { return "--set " + path.String() }) {
				given.Origin, given.Via = model.Origin{File: given.Place}, lo.Ternary(model.IsNumber(value), viaSet, "")
				t.secrets = append(t.secrets, given)
			}
		}
	})
	return nil
}

// relateGiven notes what each of the user's values replaces among the chart's own, and what replaces it.
func (t *target) relateGiven(presets map[string]any) {
	last := lo.KeyBy(t.secrets, func(given model.Given) string { return given.Input })
	for i := range t.secrets {
		given := &t.secrets[i]
		path, _ := model.ParsePath(given.Input)
		if _, stays := path.Get(t.given); !stays {
			given.OverriddenBy = "a later value"
		} else if winner := last[given.Input]; winner.Origin != given.Origin {
			given.OverriddenBy = winner.Place
		}
		// Maps merge, so only a key that the chart lacks can be taken back from one. A list goes whole.
		var preset any = presets
		holder := 0
		for ; holder < len(path) && model.TypeOf(preset) == model.Map && model.IsTruthy(preset); holder++ {
			preset, _ = path[holder : holder+1].Get(preset)
		}
		if given.Holder, given.Preset = path[:max(holder, 1)].String(), asInput(preset); model.TypeOf(preset) == model.Map && !model.IsTruthy(preset) {
			given.Preset = nil
		}
	}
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
		text.WriteString(p.valuesText())
	}
	return text.String()
}
