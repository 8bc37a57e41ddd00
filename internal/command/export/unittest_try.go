package export

import (
	"context"
	"errors"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

var errUnreached = errors.New("its inputs alone do not show it in this chart; it may need the values or definitions that the check was given")

// A trial is a chart's output for an entry, as helm-unittest reads it.
type trial struct {
	output    *pipelines.Output
	documents []any
	// broken is true if the chart does not render, or helm-unittest cannot parse it.
	broken bool
}

func try(ctx context.Context, chart pipelines.Pipeline, values pipelines.Values) (t trial, err error) {
	t.output, err = chart.Render(ctx, pipelines.Request{Values: values, Exact: true})
	if _, t.broken = errors.AsType[*pipelines.Error](err); t.broken {
		return t, nil
	}
	if errors.Is(err, pipelines.ErrRefused) {
		return t, errors.New("the chart refuses its inputs")
	}
	if err != nil {
		return t, err
	}
	for _, file := range t.output.Files {
		if !slices.Contains([]string{".yaml", ".yml", ".tpl"}, path.Ext(file.Name)) || !strings.Contains(file.Name, "templates/") {
			continue
		}
		for decoder := yamlv3.NewDecoder(strings.NewReader(file.Text)); ; {
			var document map[string]any
			if err := decoder.Decode(&document); err != nil {
				t.broken = t.broken || !errors.Is(err, io.EOF)
				break
			}
			items, _ := document["items"].([]any)
			t.documents = append(append(t.documents, document), items...)
		}
	}
	return t, nil
}

// holds reports whether an object of the entry's kind has a value in the entry's field.
func (t trial) holds(e corpus.Entry, value any) (found bool) {
	for _, document := range t.documents {
		if object, _ := document.(map[string]any); object["kind"] == e.Object {
			model.Walk(object, func(field model.Path, leaf any) { found = found || field.Field() == e.Field && sameScalar(leaf, value) })
		}
	}
	return found
}

// showsFailure returns nil if the entry breaks the chart in a way that
// helm-unittest sees, or has its effect and breaks nothing any more.
func showsFailure(ctx context.Context, chart pipelines.Pipeline, e corpus.Entry) error {
	with, err := try(ctx, chart, inputsOf(e))
	if err != nil || with.broken {
		return err
	}
	if _, err := pipelines.Decode(with.output); err != nil {
		return errors.New("helm-unittest does not refuse the output that Kubernetes refuses")
	}
	without, err := try(ctx, chart, e.Needs)
	if err == nil && reflect.DeepEqual(with.documents, without.documents) {
		return errUnreached
	}
	return err
}
