package gitops

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The causes of slips.
const (
	namesNothing = properties.CauseNamesNothing
	twoOwners    = properties.CauseTwoOwners
	unbuilt      = properties.CauseUnbuilt
	unset        = properties.CauseUnset
)

// slip reports a fault at a field of the object that declares the deployment.
func (d *Deployment) slip(kind properties.Kind, cause properties.Cause, field model.Path, message, advice string) {
	subject, _ := model.JSON(d.declared.get(field))
	if strings.Contains(field.String(), "ubstitute.") || !model.IsScalar(d.declared.get(field)) {
		subject = ""
	}
	d.slipAt(kind, cause, strings.TrimSpace(field.LastKey()+" "+subject), d.declared.locate(field), message, advice)
}

// slipAt reports a fault at a place. The result can be changed until the next one.
func (d *Deployment) slipAt(kind properties.Kind, cause properties.Cause, subject string, p place, message, advice string) *model.Slip {
	d.slips = append(d.slips, model.Slip{
		Kind: string(kind), Cause: string(cause), Subject: subject, Message: message, Advice: advice, Origins: []pipelines.Origin{p.origin()},
	})
	return &d.slips[len(d.slips)-1]
}

// leave notes something that goes unchecked.
func (d *Deployment) leave(what, why string) {
	d.unchecked = lo.Uniq(append(d.unchecked, model.Unchecked{What: what, Why: why}))
}

// giveUp leaves the whole deployment unchecked.
func (d *Deployment) giveUp(why string) {
	d.leave(d.title, why)
	d.step = nil
}

// guard knows the secrets among what the deployment has read.
func (d *Deployment) guard() *secret.Guard {
	given := slices.Clone(d.given)
	if d.release != nil {
		given = append(given, d.release.values.Given...)
	}
	for _, path := range d.reads {
		for _, document := range d.cluster.documents(path) {
			for _, o := range document.Objects("") {
				given = append(given, secret.InObject(o.Content)...)
			}
			if document.Err != nil || len(document.Duplicates) > 0 {
				given = append(given, secret.InBrokenObject(document.Text)...)
			}
		}
	}
	return secret.New(given, d.publicText())
}

// publicText holds the names that a report shows anyway.
func (d *Deployment) publicText() string {
	words := lo.Map(d.reads, func(path string, _ int) string { return d.cluster.relative(path) })
	for _, s := range d.slips {
		if s.Cause == string(unset) || s.Cause == string(properties.CauseUnusedVariable) {
			words = append(words, s.Subject)
		}
	}
	if d.release != nil {
		words = append(words, lo.Map(d.release.values.Given, func(g model.Given, _ int) string { return g.Input })...)
	}
	return strings.Join(append(words, d.Name(), d.File, d.namespace), "\n") + "\n"
}
