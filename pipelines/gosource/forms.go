package gosource

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A form returns a text that the server takes in a field, or "" if any word will do.
type form func(object pipelines.Object, field pipelines.Path) string

// fit mends the made-up texts that fill a field with a form of its own.
func (p *part) fit(values pipelines.Values, open []pipelines.Input, needed form) {
	const marker = "zqmarkerqz"
	for _, input := range open {
		if _, isText := values[input.Name].(string); !isText {
			continue
		}
		for _, object := range p.objects(values.With(input.Name, marker)) {
			model.Walk(object.Content, func(field pipelines.Path, value any) {
				if value == marker && needed(object, field) != "" {
					values[input.Name] = needed(object, field)
				}
			})
		}
	}
}

// prefixFields holds the kinds whose name is the value of one field, a dot, and the group.
var prefixFields = map[string]string{"APIService": "spec.version", "CustomResourceDefinition": "spec.names.plural"}

func formOf(object pipelines.Object, field pipelines.Path) string {
	top, _ := field[0].Key()
	prefixField, composed := prefixFields[object.Kind()]
	prefix, group, named := strings.Cut(object.Name(), ".")
	if !named {
		prefix, group = "v1", "example.com"
	}
	switch {
	case field.LastKey() == "caBundle", top == "binaryData", top == "data" && object.Kind() == "Secret":
		return base64.StdEncoding.EncodeToString([]byte("example"))
	case composed && field.Field() == prefixField:
		return prefix
	case composed && field.Field() == "spec.group":
		return group
	}
	return ""
}

func composedName(object pipelines.Object, field pipelines.Path) string {
	prefixPath, err := pipelines.ParsePath(prefixFields[object.Kind()])
	if err != nil || field.Field() != "metadata.name" {
		return ""
	}
	prefix, hasPrefix := prefixPath.Get(object.Content)
	group, hasGroup := pipelines.Path{}.Key("spec").Key("group").Get(object.Content)
	if !hasPrefix || !hasGroup {
		return ""
	}
	return fmt.Sprintf("%v.%v", prefix, group)
}
