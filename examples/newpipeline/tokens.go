// Package newpipeline shows a whole pipeline: one for manifests in which a
// script replaces tokens such as @NAMESPACE@.
package newpipeline

import (
	"context"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Tokens is a manifest with tokens in it.
type Tokens struct {
	File, Text string
	// Defaults holds the text for each token, by its name.
	Defaults map[string]any
}

// Describe lists the inputs.
func (t Tokens) Describe() (*pipelines.Description, error) {
	inputs := pipelines.InputsOf(t.Defaults)
	for i := range inputs {
		inputs[i].Types = pipelines.String
	}
	return &pipelines.Description{Kind: "tokens", Name: t.File, Inputs: inputs}, nil
}

// Render replaces the tokens.
func (t Tokens) Render(_ context.Context, req pipelines.Request) (*pipelines.Output, error) {
	values, err := req.Values.Over(t.Defaults)
	if err != nil {
		return nil, err
	}
	var pairs []string
	for _, name := range pipelines.Values(values).Names() {
		text, ok := values[name].(string)
		if !ok {
			return nil, pipelines.Refuse("%s takes text", name)
		}
		pairs = append(pairs, "@"+name+"@", text)
	}
	text := strings.NewReplacer(pairs...).Replace(t.Text)
	return &pipelines.Output{Files: []pipelines.File{{Name: t.File, Text: text}}}, nil
}
