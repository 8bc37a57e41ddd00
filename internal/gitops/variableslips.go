package gitops

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// This file tells what is wrong with a Kustomization's variables, and where.

var variableUse = regexp.MustCompile(`\$\{#?(\w+)`)

// Setters returns the lines that set the variables which a line of the deployment uses.
func (d *Deployment) Setters(line pipelines.Origin) (all []pipelines.Origin) {
	given := d.given
	if d.release != nil && d.maker != nil {
		given = d.maker.given
	}
	for _, use := range variableUse.FindAllStringSubmatch(d.cluster.quote(place{file: line.File, line: line.Line}).Text, -1) {
		if last, _, ok := lo.FindLastIndexOf(given, func(g model.Given) bool { return g.Place == variablePlace(use[1]) }); ok {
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
	if v.unseen {
		return
	}
	use := regexp.MustCompile(`(^|[^$])(\$\$)*\$\{#?` + name + `\W`)
	meant := nearest(name, lo.Keys(v.values))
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
			lo.Ternary(meant == "", "Remove it.", "Did you mean "+meant+"?")).Evidence = evidence.Set{}.If(meant == "", evidence.Harmless)
	}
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
			return slices.ContainsFunc(other.given, func(g model.Given) bool { return g.Place == variablePlace(name) })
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
			slip := d.slipAt(properties.ValueIgnored, unset, use[1], o.locate(field), "the variable "+use[1]+" stays as it is written, because the "+d.title+" has no variables",
				"Give it a postBuild that sets one: Flux substitutes nothing otherwise, and no parent's counts.")
			slip.Origins = append(slip.Origins, d.declared.locate(at("spec", "postBuild")).origin())
		})
	}
}
