package helm

import (
	"context"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// addLocators sets each file's Locate. A file is traced at the first call.
func (t *target) addLocators(output *pipelines.Output, r *release, results []*rendered) {
	for i, f := range t.outputs {
		traced := sync.OnceValue(func() instrument.Printed { return t.trace(r, f, results) })
		output.Files[i].Locate = func(line int, part string) []model.Origin {
			if f.trees != nil {
				return traced().Locate(line, part)
			}
			if lines := strings.Split(f.text, "\n"); line >= 1 && line <= len(lines) {
				return []model.Origin{{File: f.name, Line: line, Text: strings.TrimSuffix(lines[line-1], "\r")}}
			}
			return nil
		}
	}
}

// trace runs one file again, after those before it that may change the values.
// The same release has rendered once. If it fails now, the places are unknown.
func (t *target) trace(r *release, wanted *file, results []*rendered) (printed instrument.Printed) {
	_ = t.withWorker(func(w *worker) error {
		l, err := w.begin(context.Background(), r)
		for i, f := range t.files {
			switch {
			case err != nil || !f.runs || !l.has(f.part):
			case f == wanted:
				w.startRun(context.Background(), true)
				printed, err = w.execute(f)
				return err
			case results[i].key == 0 || len(results[i].patches) > 0:
				_, err = w.render(i, results[i])
			}
		}
		return err
	})
	return printed
}
