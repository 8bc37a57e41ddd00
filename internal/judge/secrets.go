package judge

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/content"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Guard knows the user's secrets. Errors of the judge have passed it, and faults have not.
func (j *Judge) Guard() *secret.Guard { return j.guard.Load() }

// GuardOf returns the guard of what the user gave a pipeline, and of more.
func GuardOf(description *pipelines.Description, more ...model.Given) *secret.Guard {
	return secret.New(slices.Concat(description.Given, more), description.Public+content.Vocabulary())
}

// learnSecrets adds those that the defaults' objects hold. A template's own text
// is its author's, but a Secret among plain manifests is the user's.
func (j *Judge) learnSecrets(defaults *Rendering) {
	inputs := j.description.Inputs
	if slices.ContainsFunc(inputs, func(input pipelines.Input) bool { return input.Uses != 0 }) {
		return
	}
	var stored []model.Given
	for _, object := range defaults.Objects() {
		stored = append(stored, secret.InObject(object.Content)...)
		if len(object.Document.Duplicates) > 0 {
			stored = append(stored, secret.InBrokenObject(object.Document.Text)...)
		}
	}
	for _, document := range defaults.broken {
		stored = append(stored, secret.InBrokenObject(document.Text)...)
	}
	// The pipeline has said which of its inputs the user gave.
	stored = slices.DeleteFunc(stored, func(given model.Given) bool {
		return model.IsScalar(given.Value) && slices.ContainsFunc(inputs, func(input pipelines.Input) bool { return input.Default == given.Value })
	})
	j.guard.Store(GuardOf(j.description, stored...))
}
