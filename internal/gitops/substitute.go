package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type postBuild struct {
	Substitute         map[string]string `json:"substitute"`
	SubstituteFrom     []reference       `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

// waits reports whether a source of variables has yet to show up.
func (p *postBuild) waits(d *Deployment) bool {
	return p != nil && slices.ContainsFunc(p.SubstituteFrom, func(ref reference) bool { return d.cluster.dataOf(d.idOf(ref, ".")) == nil })
}

// variables are those of one Kustomization.
type variables struct {
	values map[string]string
	// unseen is true if a source is not in the repository. That may set any variable.
	unseen bool
	// asked holds those that some object uses.
	asked map[string]bool
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// variablePlace is the [model.Given.Place] of a variable.
func variablePlace(name string) string { return "variable " + name }

// variablesOf reads them as Flux does: inline ones win, and line breaks go.
func (d *Deployment) variablesOf(p *postBuild) *variables {
	v := &variables{values: map[string]string{}, asked: map[string]bool{}}
	set := func(name, value string, where place) {
		v.values[name] = strings.ReplaceAll(value, "\n", "")
		if !variableName.MatchString(name) {
			d.slipAt(properties.RenderError, unbuilt, name, where, "Flux refuses to substitute, because "+name+" is no name for a variable", "Use letters, digits and _.")
		}
		if !unknown.In(value) {
			d.given = append(d.given, model.Given{Value: v.values[name], Place: variablePlace(name), Origin: where.origin()})
		}
	}
	for i, ref := range p.SubstituteFrom {
		wanted := d.idOf(ref, ".")
		data := d.cluster.dataOf(wanted)
		if data == nil {
			v.unseen = true
			d.expectData(wanted, at("spec", "postBuild", "substituteFrom").Index(i).Key("name"), lo.Ternary(ref.Optional, "its variables are not set", "the build fails"))
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(data)) {
			set(name, data[name].text, data[name].place())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Substitute)) {
		set(name, p.Substitute[name], d.declared.locate(at("spec", "postBuild", "substitute", name)))
	}
	return v
}

var notSet = regexp.MustCompile(`not set.*"(\w+)"$`)

// expand substitutes strictly, as Flux does by default. It goes on with a stand-in for each variable that is missing.
func (v *variables) expand(text string) (expanded string, missing []string, err error) {
	for {
		expanded, err = envsubst.Eval(text, func(name string) (string, bool) {
			value, isSet := v.values[name]
			if v.asked[name] = true; !isSet && slices.Contains(missing, name) {
				return unknown.StandIn(name), true
			}
			return value, isSet
		})
		name := notSet.FindStringSubmatch(fmt.Sprint(err))
		if name == nil || slices.Contains(missing, name[1]) {
			return expanded, missing, err
		}
		missing = append(missing, name[1])
	}
}

// withStandIns substitutes in an object whose variables nobody knows.
func withStandIns(o *object) *object {
	if !strings.Contains(o.Document.Text, "${") {
		return o
	}
	text, _, err := (&variables{asked: map[string]bool{}}).expand(o.Document.Text)
	if objects := pipelines.DecodeDocument(text).Objects(o.File); err == nil && len(objects) == 1 {
		return &object{Object: objects[0], locate: o.locate}
	}
	return o
}

// substitute works on each object's text as the build gives it, so the author's quotes are gone.
func (d *Deployment) substitute(p *postBuild, objects []*object) (done []*object) {
	v := d.variablesOf(cmp.Or(p, &postBuild{}))
	if len(v.values) == 0 && !v.unseen && (p == nil || p.SubstituteStrategy != "Always") {
		if d.cluster.rewritten {
			return d.leftToRewriter(objects)
		}
		d.cluster.later = append(d.cluster.later, func() { d.findUnsubstituted(p != nil) })
		return objects
	}
	v.unseen = v.unseen || d.cluster.rewritten
	for _, o := range objects {
		if o.isLeftAlone() || !strings.Contains(o.Document.Text, "$") {
			done = append(done, o)
		} else if next := d.substituteIn(o, v); next != nil {
			done = append(done, next)
		}
	}
	// Under a rewriter, a parent may have filled in what this one's patches use.
	if len(done) == len(objects) && !d.cluster.rewritten {
		d.findUnused(p, v)
	}
	return done
}

func (d *Deployment) substituteIn(o *object, v *variables) *object {
	text, missing, err := v.expand(o.Document.Text)
	if err != nil {
		where := o.placeOf(func(text string) bool { _, _, err := v.expand(text); return err != nil })
		d.slipAt(properties.RenderError, unbuilt, o.id().String(), where, "Flux cannot substitute in the "+o.id().String()+": "+err.Error(),
			"Write $${ for what is not Flux's, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled.")
		return nil
	}
	for _, name := range missing {
		d.reportUnset(o, name, v)
	}
	document := pipelines.DecodeDocument(text)
	objects := document.Objects(o.File)
	if len(objects) != 1 {
		where := o.placeOf(func(text string) bool {
			expanded, _, _ := v.expand(text)
			return expanded != text && pipelines.DecodeDocument("kind: A\napiVersion: a\nfield: "+expanded).Err != nil
		})
		d.slipAt(properties.ParseError, properties.CauseUnquoted, o.id().String(), where, "a variable's value breaks the YAML of the "+o.id().String(),
			"Put quotes into the value: Flux's build drops those around the variable.")
		return nil
	}
	next := &object{Object: objects[0]}
	next.locate = func(field model.Path) place {
		where := o.locate(field)
		if raw, _ := o.get(field).(string); strings.Contains(raw, "${") {
			spelling, _ := next.Spelling(field)
			where.spelling = spelling.Text
		}
		return where
	}
	d.findRetyped(o, next)
	if unknown.In(next.Content) && !unknown.In(o.Content) {
		d.leave("the fields of the "+o.id().String()+" that variables fill", "their values are encrypted, or only the cluster has them")
	}
	return next
}

func (o *object) isLeftAlone() bool {
	return o.is("kustomize.toolkit.fluxcd.io/substitute", "disabled")
}
