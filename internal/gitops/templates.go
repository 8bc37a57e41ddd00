package gitops

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// This file runs the Go templates of ApplicationSets and ResourceSets.

func execute(t *template.Template, text string, data any) (string, error) {
	t, err := t.Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, data)
	return out.String(), err
}

var templateNoise = regexp.MustCompile(`^template: [^ ]* (executing "[^"]*" )?`)

func (d *Deployment) templateFails(where place, err error) {
	d.slipAt(properties.RenderError, unbuilt, "template", where, "the template fails: "+templateNoise.ReplaceAllString(err.Error(), ""), "")
}

var notInName, notInSlug = regexp.MustCompile(`[^-a-z0-9.]`), regexp.MustCompile(`[^a-z0-9_]+`)

func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

func slugify(text string, longest int) string {
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-_")
	return strings.Trim(slug[:min(len(slug), max(longest, 0))], "-_")
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

func fromYAML(text string) (value any, err error) {
	err = parse(text).Decode(&value)
	return value, err
}

// withSprig adds the functions of sprig that reach nothing outside, and stay within the limits.
func withSprig(own template.FuncMap) template.FuncMap {
	funcs := lo.OmitByKeys(sprig.GenericFuncMap(), []string{"env", "expandenv", "getHostByName"})
	return lo.Assign(funcs, instrument.Guard(funcs, userfile.MaxOutput), own)
}

var argoFuncs = withSprig(template.FuncMap{
	"normalize": normalize, "fromYaml": fromYAML, "fromYamlArray": fromYAML,
	"slugify": func(args ...any) string {
		longest, ok := lo.FirstOrEmpty(args).(int)
		return slugify(fmt.Sprint(lo.LastOrEmpty(args)), lo.Ternary(ok, longest, 50))
	},
	"toYaml": func(value any) (string, error) {
		text, err := toYAML(value)
		return strings.TrimSuffix(text, "\n"), err
	},
})

var fluxFuncs = withSprig(template.FuncMap{"toYaml": toYAML, "mustToYaml": toYAML, "slugify": func(text string) string { return slugify(text, 63) }})
