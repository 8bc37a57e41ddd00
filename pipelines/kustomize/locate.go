package kustomize

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// locator finds the field on a line of a built resource, and then that field,
// or the nearest above it, in the resource's own file. Patches are not followed.
func (t *target) locator(file pipelines.File) func(int, string) []pipelines.Origin {
	built := sync.OnceValue(func() []pipelines.Object { return pipelines.DecodeDocument(file.Text).Objects(file.Name) })
	return func(line int, _ string) []pipelines.Origin {
		origin := pipelines.Origin{File: file.Name}
		data, err := t.disk.ReadFile(resolve(t.dir, filepath.FromSlash(file.Name)))
		if err != nil || len(built()) == 0 {
			return []pipelines.Origin{origin}
		}
		if source, start, ok := sourceOf(built()[0], string(data)); ok {
			spelling, _ := source.Spelling(fieldOn(built()[0], line))
			origin.Line = start + max(spelling.Line, 1) - 1
			if lines := strings.Split(string(data), "\n"); origin.Line <= len(lines) {
				origin.Text = strings.TrimRight(lines[origin.Line-1], "\r")
			}
		}
		return []pipelines.Origin{origin}
	}
}

// fieldOn returns the last field that starts on a line or above it.
func fieldOn(object pipelines.Object, line int) pipelines.Path {
	var field pipelines.Path
	best := 0
	model.Walk(object.Content, func(path pipelines.Path, _ any) {
		if spelling, _ := object.Spelling(path); spelling.Line > best && spelling.Line <= line {
			field, best = append(field[:0], path...), spelling.Line
		}
	})
	return field
}

// sourceOf returns the object of a file that a built one came from, and the
// line that its document starts on. Prefixes and suffixes keep the name inside.
func sourceOf(built pipelines.Object, text string) (source pipelines.Object, start int, ok bool) {
	best := -1
	for _, part := range pipelines.Split(text) {
		if !strings.Contains(part.Text, built.Kind()) {
			continue
		}
		for _, object := range pipelines.DecodeDocument(part.Text).Objects(built.File) {
			score := 0
			if strings.Contains(built.Name(), object.Name()) {
				score = len(object.Name())
			}
			if object.Kind() == built.Kind() && score > best {
				source, start, best = object, part.Line, score
			}
		}
	}
	return source, start, best >= 0
}
