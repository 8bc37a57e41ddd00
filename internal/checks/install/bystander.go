package install

import (
	"context"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// settleParse tries whether our content has any part in a parse error. It has none if
// the templates only paste its plain words into values, where YAML is not expected.
func settleParse(ctx context.Context, p *check.Pass, given pipelines.Values) (evidence.Set, error) {
	r, err := p.Render(ctx, pipelines.Request{Values: given})
	if err != nil || r.Err != nil {
		return nil, err
	}
	for name, value := range catalogue.Leaves(p.Content(p.Own(given))) {
		word := judge.Printed(value)
		if p.Inputs.PassedThrough(name) || strings.ContainsAny(word, " \n\"'[]{}") ||
			slices.ContainsFunc(r.Output.Files, func(f pipelines.File) bool { return standsForYAML(f.Text, word) }) {
			return nil, nil
		}
	}
	return evidence.Set{evidence.Regardless}, nil
}

// standsForYAML reports whether a word starts a line or an item, or shows in Go's notation of a list or a map.
func standsForYAML(text, word string) bool {
	for line := range strings.Lines(text) {
		before, _, shows := strings.Cut(line, word)
		if shows && (strings.Trim(before, " -") == "" || strings.Contains(before, "[")) {
			return true
		}
	}
	return false
}
