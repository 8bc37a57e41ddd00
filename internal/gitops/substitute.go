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

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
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
	return p != nil && slices.ContainsFunc(p.SubstituteFrom, func(ref reference) bool { return d.cluster.find(d.idOf(ref, ".")) == nil })
}

// variables are those of one Kustomization.
type variables struct {
	values map[string]string
	// unseen lists the sources that are not in the repository. They may set any variable.
	unseen []string
	// asked holds those that some object uses.
	asked map[string]bool
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// variablesOf reads them as Flux does: inline ones win, and line breaks go.
func (d *Deployment) variablesOf(p *postBuild) *variables {
	v := &variables{values: map[string]string{}, asked: map[string]bool{}}
	set := func(name, value string, where place) {
		v.values[name] = strings.ReplaceAll(value, "\n", "")
		if !variableName.MatchString(name) {
			d.slipAt(properties.RenderError, unbuilt, name, where, "Flux refuses to substitute, because "+name+" is no name for a variable", "Use letters, digits and _.")
		}
		if !unknown.In(value) {
			d.given = append(d.given, model.Given{Value: v.values[name], Place: "variable " + name, Origin: where.origin()})
		}
	}
	for i, ref := range p.SubstituteFrom {
		wanted := d.idOf(ref, ".")
		o := d.cluster.find(wanted)
		if o == nil {
			v.unseen = append(v.unseen, "the "+wanted.String())
			d.expectData(wanted, at("spec", "postBuild", "substituteFrom").Index(i).Key("name"), lo.Ternary(ref.Optional, "its variables are not set", "the build fails"))
			continue
		}
		data := o.data()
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
	if len(v.values)+len(v.unseen) == 0 && (p == nil || p.SubstituteStrategy != "Always") {
		d.cluster.later = append(d.cluster.later, func() { d.findUnsubstituted(p != nil) })
		return objects
	}
	for _, o := range objects {
		if o.isLeftAlone() || !strings.Contains(o.Document.Text, "$") {
			done = append(done, o)
		} else if next := d.substituteIn(o, v); next != nil {
			done = append(done, next)
		}
	}
	if len(done) == len(objects) {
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

var variableUse = regexp.MustCompile(`\$\{#?(\w+)`)

// Setters returns the lines that set the variables which a line of the deployment uses.
func (d *Deployment) Setters(line pipelines.Origin) (all []pipelines.Origin) {
	given := d.given
	if d.release != nil && d.maker != nil {
		given = d.maker.given
	}
	for _, use := range variableUse.FindAllStringSubmatch(d.cluster.quote(place{file: line.File, line: line.Line}).Text, -1) {
		if last, _, ok := lo.FindLastIndexOf(given, func(g model.Given) bool { return g.Place == "variable "+use[1] }); ok {
			all = append(all, last.Origin)
		}
	}
	return all
}

// placeOf returns the first line of the object's texts that passes a test.
func (o *object) placeOf(test func(string) bool) place {
	var found []place
	model.Walk(o.Content, func(field model.Path, value any) {
		text, _ := value.(string)
		if len(found) == 0 && len(field) > 0 && (test(text) || test(field.LastKey())) {
			found = append(found, o.locate(field).down(1+slices.IndexFunc(strings.Split(text, "\n"), test)))
		}
	})
	return append(found, o.locate(nil))[0]
}

func (d *Deployment) reportUnset(o *object, name string, v *variables) {
	use := regexp.MustCompile(`(^|[^$])(\$\$)*\$\{#?` + name + `\W`)
	meant := nearest(name, lo.Keys(v.values))
	if len(v.unseen) > 0 {
		return
	}
	advice := fmt.Sprintf("Set it in the %s, or write $${%s} if it is not meant for Flux.", d.title, name)
	if meant != "" {
		advice = "Did you mean " + meant + "?"
	}
	where := o.placeOf(use.MatchString)
	d.slipAt(properties.RenderError, unset, name, where, "nothing sets the variable "+name+", so Flux fails the build, or in older versions puts in nothing", advice)
}

// findRetyped reports text that YAML reads as a number of another spelling, as 1.10 and 0123. A server takes
// that in silence where a field holds anything. A release's values are judged with its chart.
func (d *Deployment) findRetyped(raw, done *object) {
	if done.kind() == helmReleaseKind || IsBuiltIn(done.APIVersion()) {
		return
	}
	model.Walk(raw.Content, func(field model.Path, value any) {
		if text, _ := value.(string); !strings.Contains(text, "${") || !model.IsNumber(done.get(field)) {
			return
		}
		printed, _ := model.JSON(done.get(field))
		if where := done.locate(field); where.spelling != printed && raw.locate(field).spelling == "" && !strings.Contains(strings.ToLower(field.LastKey()), "mode") {
			d.slipAt(properties.TypeChanged, properties.CauseUnquoted, field.LastKey(), where,
				"Flux's build drops the quotes, so the variable at "+field.Field()+" is read as a number, and loses its spelling", "Put the quotes into the variable's value.")
		}
	})
}

// findUnused reports the inline variables that no object uses. One that looks like a slip for another counts.
func (d *Deployment) findUnused(p *postBuild, v *variables) {
	lacking := lo.Filter(lo.Keys(v.asked), func(name string, _ int) bool { _, isSet := v.values[name]; return !isSet })
	for _, name := range slices.Sorted(maps.Keys(p.Substitute)) {
		if v.asked[name] {
			continue
		}
		meant := nearest(name, lacking)
		where := d.declared.locate(at("spec", "postBuild", "substitute", name))
		if i := slices.IndexFunc(d.slips, func(s model.Slip) bool { return s.Cause == string(unset) && s.Subject == meant }); i >= 0 {
			// One of the two is misspelt, and nothing tells which.
			d.slips[i].Origins = append(d.slips[i].Origins, where.origin())
			continue
		}
		d.slipAt(properties.ValueIgnored, properties.CauseUnusedVariable, name, where, "no object uses the variable "+name,
			lo.Ternary(meant == "", "Remove it.", "Did you mean "+meant+"?"))
		d.slips[len(d.slips)-1].Evidence = evidence.Set{}.If(meant == "", evidence.Harmless)
	}
}

func (o *object) isLeftAlone() bool {
	return o.is("kustomize.toolkit.fluxcd.io/substitute", "disabled")
}

var (
	unescapedUse = regexp.MustCompile(`(?:^|[^$])\$\{(\w+)(:=)?`)
	// programsOwn matches the fields whose text a shell or another program may expand.
	programsOwn = regexp.MustCompile(`(?i)(^|\.)(data|stringData|args|command|script|patches|postBuild)\b`)
)

// findUnsubstituted reports, where Flux substitutes nothing, the variables that are surely meant for
// it: those that the cluster's other Kustomizations set, or that count on a postBuild for their default.
func (d *Deployment) findUnsubstituted(hasPostBuild bool) {
	isSet := func(name string) bool {
		return slices.ContainsFunc(d.cluster.deployments, func(other *Deployment) bool {
			return slices.ContainsFunc(other.given, func(g model.Given) bool { return g.Place == "variable "+name })
		})
	}
	for _, o := range d.objects {
		if o.isLeftAlone() || !strings.Contains(o.Document.Text, "${") || o.Kind() == model.DefinitionKind {
			continue
		}
		model.Walk(o.Content, func(field model.Path, value any) {
			text, _ := value.(string)
			use := unescapedUse.FindStringSubmatch(text)
			if use == nil || strings.Contains(text, "\n") || programsOwn.MatchString(field.String()) || !isSet(use[1]) && (!hasPostBuild || use[2] == "") {
				return
			}
			d.slipAt(properties.ValueIgnored, unset, use[1], o.locate(field), "the variable "+use[1]+" stays as it is written, because the "+d.title+" has no variables",
				"Give it a postBuild that sets one: Flux substitutes nothing otherwise, and no parent's counts.")
			d.slips[len(d.slips)-1].Origins = append(d.slips[len(d.slips)-1].Origins, d.declared.locate(at("spec", "postBuild")).origin())
		})
	}
}
