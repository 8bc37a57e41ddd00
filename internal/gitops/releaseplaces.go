package gitops

import (
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// This file finds the line that a field of a release's object comes from.

// valueOf returns the user's value that a field of a rendered object most likely comes from: the
// one that it equals, and whose keys end most alike.
func (d *Deployment) valueOf(rendered pipelines.Object, field model.Path) (found place, ok bool) {
	most := 0
	value, _ := field.Get(rendered.Content)
	model.Walk(value, func(below model.Path, leaf any) {
		whole := slices.Concat(field, below)
		for _, given := range slices.Backward(d.release.values.Given) {
			input, _ := model.ParsePath(given.Input)
			alike := 0
			for alike < min(len(input), len(whole)) && input[len(input)-1-alike] == whole[len(whole)-1-alike] {
				alike++
			}
			// A word is seldom equal by chance, and a switch or a number often.
			text, _ := leaf.(string)
			if points := alike - len(below) + lo.Ternary(len(text) > 3 && len(below) == 0, 1, 0); given.Value == leaf && points > most {
				found, most = place{file: given.Origin.File, line: given.Origin.Line}, points
			}
		}
	})
	return found, most > 0
}

// placeOf returns the line of the user's behind a field of a rendered object, or else the release's own.
func (d *Deployment) placeOf(rendered pipelines.Object, field model.Path) place {
	if found, ok := d.valueOf(rendered, field); ok && !isIdentity(field) {
		return found
	}
	return d.declared.locate(at("metadata", "name"))
}

// placeIn is placeOf for a template of the repository's own.
func (d *Deployment) placeIn(template string, rendered pipelines.Object, field model.Path) place {
	if found, ok := d.valueOf(rendered, field); ok && !isIdentity(field) {
		return found
	}
	// It has been rendered, so it can be read.
	text, _ := userfile.ReadText(d.cluster.Path(template))
	return place{file: template, line: lineWith(text, field.LastKey()+":")}
}
