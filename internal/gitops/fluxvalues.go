package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type valuesRef struct {
	reference
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

// mergeFlux takes the steps of ChartValuesFromReferences in github.com/fluxcd/pkg/chartutil: the references in
// their order, and then the inline values. Those also come before each targetPath, which so changes them in place
// and wins, unless it is a key at the top or an earlier reference has its block too.
func (d *Deployment) mergeFlux(spec helmReleaseSpec) bool {
	values, inline := &d.release.values, asHelmReads(spec.Values)
	for i, ref := range spec.ValuesFrom {
		field := at("spec", "valuesFrom").Index(i)
		switch entry, ok := d.datumOf(ref, field); {
		case !ok:
			return false
		case entry == nil:
		case ref.TargetPath == "":
			if !d.layerText(entry.text, entry.place(), nil) {
				return false
			}
		default:
			values.Merged = loader.MergeMaps(values.Merged, inline)
			if !d.assignFlux(ref, entry.text, d.declared.locate(field.Key("targetPath"))) {
				return false
			}
		}
	}
	values.Merged = loader.MergeMaps(values.Merged, inline)
	referred := values.Given
	values.Given = nil
	d.giveAll(spec.Values, d.declared.locate.below(at("spec", "values")))
	// The last one that is given for an input counts as the one that stays.
	lost, kept := lo.FilterReject(values.Given, func(g model.Given, _ int) bool {
		path, _ := model.ParsePath(g.Input)
		stays, _ := path.Get(inline)
		return !model.SameScalar(stays, g.Value)
	})
	values.Given = slices.Concat(lost, referred, kept)
	return true
}

// datumOf returns what a reference gives, or nil. ok is false if Flux gives up on the release.
func (d *Deployment) datumOf(ref valuesRef, field model.Path) (_ *datum, ok bool) {
	wanted, key := d.idOf(ref.reference, "."), cmp.Or(ref.ValuesKey, "values.yaml")
	data := d.cluster.dataOf(wanted)
	if entry, has := data[key]; has {
		return &entry, true
	}
	if data != nil && !ref.Optional {
		advice := "Name one of its keys in valuesKey: " + strings.Join(slices.Sorted(maps.Keys(data)), ", ") + "."
		d.slipAt(properties.DanglingReference, namesNothing, key, d.declared.locate(field.Key("valuesKey")),
			fmt.Sprintf("the %s has no key %s, so the release is not installed", wanted, key), advice)
	}
	if data != nil {
		return nil, ref.Optional
	}
	d.expectData(wanted, field.Key("name"), lo.Ternary(ref.Optional, "its values are left out", "the release is not installed"))
	if ref.TargetPath != "" {
		return &datum{text: unknown.StandIn(ref.TargetPath)}, true
	}
	d.lack("the values in the " + wanted.String())
	return nil, true
}

// setSyntax matches what --set would not take as it stands.
var setSyntax = regexp.MustCompile(`[\\,\[\]{}]`)

func (d *Deployment) assignFlux(ref valuesRef, value string, where place) bool {
	parse := strvals.ParseIntoString
	switch {
	case ref.Literal:
		value = setSyntax.ReplaceAllString(value, `\$0`)
	case value != "" && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `'"`):
		value = strings.Trim(value, `'"`)
	default:
		parse = strvals.ParseInto
	}
	return d.assign(parse, ref.TargetPath+"="+value, where)
}
