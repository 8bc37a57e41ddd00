package gitops

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"text/template"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type applicationSetSpec struct {
	GoTemplate        bool             `json:"goTemplate"`
	GoTemplateOptions []string         `json:"goTemplateOptions"`
	Generators        []map[string]any `json:"generators"`
	Template          map[string]any   `json:"template"`
	TemplatePatch     string           `json:"templatePatch"`
}

type applicationSet struct {
	*Deployment
	spec applicationSetSpec
}

// parameters are what a generator gives one Application.
type parameters = map[string]any

// applicationSet makes the Applications of the generators that need only the repository.
func (d *Deployment) applicationSet() {
	s := &applicationSet{Deployment: d}
	if !d.read(&s.spec) {
		return
	}
	d.namespace, d.destination = d.declared.id().namespace, ""
	d.step = func(context.Context, patience) bool {
		var made []*object
		for i, generator := range s.spec.Generators {
			field := at("spec", "generators").Index(i)
			all, err := s.generate(generator, field)
			if err != nil {
				d.leave(fmt.Sprintf("the Applications of generator %d of the %s", i+1, d.title), err.Error())
				s.claimCharts()
			}
			for _, p := range all {
				if o := s.instantiate(generator, p); o != nil {
					made = append(made, o)
				}
			}
		}
		for _, name := range lo.FindDuplicates(lo.Map(made, func(o *object, _ int) string { return o.Name() })) {
			d.slipAt(properties.NameCollision, twoOwners, name, d.declared.locate(at("spec", "template", "metadata", "name")),
				"two of its Applications are named "+name+", so Argo CD makes only one", "Build the name from something that tells them apart.")
		}
		d.deliver(lo.UniqBy(made, func(o *object) string { return o.Name() }))
		return true
	}
}

// claimCharts counts the charts to which the template gives values as deployed. Their defaults alone are nothing that a cluster gets.
func (s *applicationSet) claimCharts() {
	one, _ := at("spec", "source").Get(s.spec.Template)
	several, _ := at("spec", "sources").Get(s.spec.Template)
	sources, _ := several.([]any)
	for _, source := range append([]any{one}, sources...) {
		fields, _ := source.(map[string]any)
		if dir, _ := fields["path"].(string); fields["helm"] != nil {
			for _, chart := range s.cluster.glob(path.Join(tag.ReplaceAllString(dir, "*"), chartutil.ChartfileName), false) {
				s.use(s.cluster.Path(chart))
			}
		}
	}
}

func (s *applicationSet) instantiate(generator map[string]any, p parameters) *object {
	template := s.spec.Template
	for _, settings := range generator {
		if own, _ := at("template").Get(settings); model.TypeOf(own) == model.Map {
			template = loader.MergeMaps(template, withoutEmpty(own).(map[string]any))
		}
	}
	filled, field, err := s.fill(template, p)
	if err == nil && s.spec.TemplatePatch != "" {
		var patch string
		var changes map[string]any
		if patch, err = s.replace(s.spec.TemplatePatch, p); err == nil && strings.TrimSpace(patch) != "" && parse(patch).Decode(&changes) != nil {
			err = errors.New("the templatePatch is no YAML")
		}
		filled, field = loader.MergeMaps(filled.(map[string]any), changes), nil
	}
	if err != nil {
		where := s.declared.locate(lo.Ternary(field == nil, at("spec", "templatePatch"), append(at("spec", "template"), field...)))
		s.templateFails(where, err)
		return nil
	}
	content := lo.Assign(filled.(map[string]any), map[string]any{"apiVersion": s.declared.APIVersion(), "kind": "Application"})
	if s.namespace != "" {
		content = at("metadata", "namespace").With(content, s.namespace).(map[string]any)
	}
	o := (&object{Object: pipelines.Object{File: s.File}, locate: s.declared.locate.below(at("spec", "template"))}).with(content)
	// The text has the numbers as Kubernetes reads them.
	for _, plain := range o.Document.Objects(s.File) {
		o.Object = plain
	}
	return o
}

// withoutEmpty drops the fields that a generator's template has only because they are required.
func withoutEmpty(value any) any {
	fields, ok := value.(map[string]any)
	if !ok {
		return value
	}
	return lo.MapValues(lo.OmitBy(fields, func(_ string, inner any) bool { return model.IsEmpty(inner) }), func(inner any, _ string) any { return withoutEmpty(inner) })
}

// fill replaces the parameters in each text and key of a value. On an error it returns the field.
func (s *applicationSet) fill(value any, p parameters) (filled any, field model.Path, err error) {
	filled = map[string]any{}
	model.Walk(value, func(leaf model.Path, value any) {
		var target model.Path
		for _, step := range leaf {
			if key, isKey := step.Key(); isKey && err == nil {
				key, err = s.replace(key, p)
				step = at(key)[0]
			}
			target = append(target, step)
		}
		if text, isText := value.(string); isText && err == nil {
			value, err = s.replace(text, p)
		}
		if err == nil {
			filled = target.With(filled, value)
		} else if field == nil {
			field = append(model.Path{}, leaf...)
		}
	})
	return filled, field, err
}

var tag = regexp.MustCompile(`\{\{(.*?)\}\}`)

func (s *applicationSet) replace(text string, p parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !s.spec.GoTemplate {
		return tag.ReplaceAllStringFunc(text, func(whole string) string {
			value, known := p[strings.TrimSpace(whole[2:len(whole)-2])].(string)
			return lo.Ternary(known, value, whole)
		}), nil
	}
	t := template.New("").Funcs(argoFuncs)
	if lo.Contains(s.spec.GoTemplateOptions, "missingkey=error") {
		t = t.Option("missingkey=error")
	}
	return execute(t, text, p)
}
