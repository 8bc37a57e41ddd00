package gitops

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// resourceSetSpec is what the chain needs of a ResourceSet of the Flux Operator.
type resourceSetSpec struct {
	resourceTemplates
	Steps         []resourceTemplates `json:"steps"`
	Inputs        []parameters        `json:"inputs"`
	InputsFrom    []providerRef       `json:"inputsFrom"`
	InputStrategy struct {
		Name                  string `json:"name"`
		IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
	CommonMetadata commonMetadata `json:"commonMetadata"`
}

type resourceTemplates struct {
	Resources         []map[string]any `json:"resources"`
	ResourcesTemplate string           `json:"resourcesTemplate"`
}

// resourceSet fills the templates with each set of inputs that the repository holds.
func (d *Deployment) resourceSet() {
	var spec resourceSetSpec
	if !d.read(&spec) {
		return
	}
	d.applies, d.suspended = true, d.declared.isDisabled()
	d.step = func(_ context.Context, p patience) bool {
		// Any other deployment may bring a provider.
		if len(spec.InputsFrom) > 0 && p < withoutData {
			return false
		}
		sets := d.inputsOf(spec)
		made := d.fillAll(spec.resourceTemplates, at("spec"), sets)
		for i, step := range spec.Steps {
			made = append(made, d.fillAll(step, at("spec", "steps").Index(i), sets)...)
		}
		made = lo.UniqBy(lo.Reject(made, func(o *object, _ int) bool { return o.isDisabled() }), (*object).id)
		d.cluster.blind = d.cluster.blind || len(d.slips)+len(d.unchecked) > 0
		d.deliver(lo.Map(made, func(o *object, _ int) *object { return spec.CommonMetadata.applied(o) }))
		return true
	}
}

func (o *object) isDisabled() bool { return o.is("fluxcd.controlplane.io/reconcile", "disabled") }

// fillAll returns the objects of the templates below a field.
func (d *Deployment) fillAll(t resourceTemplates, field model.Path, sets []parameters) (made []*object) {
	for i, resource := range t.Resources {
		// Decoded content can be encoded. The operator fills this text too, and not the author's.
		text, _ := toYAML(resource)
		locate := d.declared.locate.below(field.Key("resources").Index(i))
		for _, o := range d.fill(text, locate(nil).down(0), sets) {
			o.locate = locate
			made = append(made, o)
		}
	}
	return append(made, d.fill(t.ResourcesTemplate, d.declared.locate(field.Key("resourcesTemplate")), sets)...)
}

var failedLine = regexp.MustCompile(`^template: :(\d+)`)

// fill returns the objects of a template that starts at a place.
func (d *Deployment) fill(text string, start place, sets []parameters) (made []*object) {
	for _, inputs := range sets {
		t := template.New("").Delims("<<", ">>").Option("missingkey=error").Funcs(fluxFuncs)
		filled, err := execute(t.Funcs(template.FuncMap{"inputs": func() any { return inputs }}), text, nil)
		if err != nil {
			line, _ := strconv.Atoi(lo.LastOrEmpty(failedLine.FindStringSubmatch(err.Error())))
			d.templateFails(start.down(line), err)
			return made
		}
		written := strings.Split(text, "\n")
		rendered := strings.Split(filled, "\n")
		moved := func(p place) place {
			if p.line-start.inner < 0 || start.inner == 0 {
				return p
			}
			return start.down(1 + twinLine(written, rendered, p.line-start.inner))
		}
		for _, document := range documentsIn(filled, start) {
			if document.Err != nil && document.Err.Stage == pipelines.StageYAML {
				message := "the template's output is not YAML: " + yamlLine.ReplaceAllString(secret.OfYAML(document.Err.Err).Error(), "")
				d.slipAt(properties.ParseError, properties.CauseLayout, "", moved(document.start.down(document.Err.Line)), message, "")
			}
			for _, o := range objectsIn(document) {
				locate := o.locate
				o.File, o.locate = d.File, func(field model.Path) place { return moved(locate(field)) }
				made = append(made, o)
			}
		}
	}
	return made
}

// twinLine returns the index of the written line behind a rendered one: the nearest that starts with the same key.
func twinLine(written, rendered []string, i int) int {
	keyOf := func(line string) string { key, _, _ := strings.Cut(line, ":"); return key }
	for distance := range max(len(written), i+1) {
		for _, n := range []int{i - distance, i + distance} {
			if n >= 0 && n < len(written) && keyOf(written[n]) == keyOf(lo.NthOrEmpty(rendered, i)) {
				return n
			}
		}
	}
	return 0
}
