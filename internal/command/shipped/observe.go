// Package shipped proves the claims of the shipped corpus on the real engines,
// decoders and API server.
package shipped

import (
	"context"
	"fmt"
	htmltemplate "html/template"
	"reflect"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Observe sends a value through both templates of a pattern, and on to the
// server. broke is true if the mended template works for the value and the
// broken one does not. An error means that the harness broke.
func Observe(ctx context.Context, server properties.Server, p corpus.Pattern, domain string, value any) (seen corpus.Value, broke bool, err error) {
	seen = corpus.Value{Domain: domain, Value: value}
	field, err := pipelines.ParsePath(p.Field)
	if err != nil {
		return seen, false, fmt.Errorf("pattern %s: %w", p.Name, err)
	}
	mended, failure := build(p.Engine, "", p.Mended, value)
	if failure != "" {
		return seen, false, nil
	}
	intended, err := server.Submit(ctx, mended, properties.Strict)
	if err != nil || !intended.Accepted() {
		return seen, false, err
	}
	seen.Want, _ = field.Get(mended)
	// A name that the server would refuse has to be changed; all else must arrive intact.
	derived := properties.Cause(p.Family) == properties.CauseInvalid
	if !derived && !strings.Contains(fmt.Sprint(seen.Want), corpus.Text(value)) {
		return seen, false, nil
	}

	broken, failure := build(p.Engine, p.Decoder, p.Broken, value)
	if failure != "" {
		seen.Kind = string(failure)
		return seen, true, nil
	}
	actual, err := server.Submit(ctx, broken, properties.Strict)
	if err != nil {
		return seen, false, err
	}
	seen.Got, _ = field.Get(broken)
	seen.Silent = actual.Accepted()
	seen.Kind = string(kindOf(p, seen))
	return seen, !seen.Silent || !derived && !reflect.DeepEqual(intended.Stored, actual.Stored), nil
}

func kindOf(p corpus.Pattern, seen corpus.Value) properties.Kind {
	switch properties.Cause(p.Family) {
	case properties.CauseZeroAsUnset:
		return properties.ValueDropped
	case properties.CauseDecoder:
		return properties.DecoderMismatch
	case properties.CauseInvalid:
		return properties.ServerRejected
	}
	switch seen.Got.(type) {
	case []any, map[string]any:
		return properties.StructureChanged
	}
	switch {
	case reflect.DeepEqual(seen.Got, seen.Want):
		return properties.StructureChanged
	case reflect.TypeOf(seen.Got) != reflect.TypeOf(seen.Want):
		return properties.TypeChanged
	}
	return properties.ValueChanged
}

// build returns a template's one object, or the way in which it fails to give one.
func build(engineName, decoder, template string, value any) (map[string]any, properties.Kind) {
	text, err := render(engineName, template, value)
	if err != nil {
		return nil, properties.RenderError
	}
	if decoder == "struct" {
		var typed corev1.ConfigMap
		if yaml.UnmarshalStrict([]byte(text), &typed) != nil {
			return nil, properties.ParseError
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
		if err != nil {
			return nil, properties.DecoderMismatch
		}
		return object, ""
	}
	var objects []pipelines.Object
	for _, part := range pipelines.Split(text) {
		document := pipelines.DecodeDocument(part.Text)
		if document.Err != nil && document.Err.Stage == pipelines.StageYAML {
			return nil, properties.ParseError
		} else if document.Err != nil {
			return nil, properties.StructureChanged
		}
		objects = append(objects, document.Objects("")...)
	}
	if len(objects) != 1 {
		return nil, properties.StructureChanged
	}
	return objects[0].Content, ""
}

func render(engineName, template string, value any) (string, error) {
	switch engineName {
	case "helm":
		return renderHelm(template, value)
	case "html/template":
		verbatim := func(text string) htmltemplate.HTML { return htmltemplate.HTML(text) }
		parsed, err := htmltemplate.New("").Funcs(htmltemplate.FuncMap{"verbatim": verbatim}).Parse(template)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		err = parsed.Execute(&text, map[string]any{"Values": map[string]any{"value": value}})
		return text.String(), err
	}
	return "", fmt.Errorf("unknown engine %q", engineName)
}

// renderHelm passes the value through a values file, as most users do.
func renderHelm(template string, value any) (string, error) {
	file, err := yaml.Marshal(map[string]any{"value": value})
	if err != nil {
		return "", err
	}
	values, err := common.ReadValues(file)
	if err != nil {
		return "", err
	}
	files, err := engine.Render(&chart.Chart{
		Metadata:  &chart.Metadata{Name: "sample", Version: "1.0.0"},
		Templates: []*common.File{{Name: "templates/object.yaml", Data: []byte(template)}},
	}, common.Values{"Values": values})
	return files["sample/templates/object.yaml"], err
}
