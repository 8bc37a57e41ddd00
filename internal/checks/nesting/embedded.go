package nesting

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A file is YAML or JSON that a ConfigMap or a Secret carries. The server stores any text there.
type file struct {
	field pipelines.Path
	text  string
}

func filesOf(object judge.Object) (files []file) {
	for _, holder := range []string{"data", "stringData"} {
		entries, _ := object.Content[holder].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			text, _ := entries[name].(string)
			field := pipelines.Path{}.Key(holder).Key(name)
			if !judge.HoldsFile(field) {
				continue
			}
			if object.Kind() == "Secret" && holder == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			files = append(files, file{field, text})
		}
	}
	return files
}

func (f file) read() (content any, err error) {
	err = yaml.Unmarshal([]byte(f.text), &content)
	return content, err
}

// mishap says what has become of a block in a file, if that is not what the author meant.
// bare is the rendering without the block.
func (f file) mishap(b block, bare func() *judge.Rendering) string {
	if !strings.Contains(f.text, b.telltale()+":") {
		return ""
	}
	content, err := f.read()
	if err == nil {
		if key, landed := b.beside(content); landed != nil {
			return fmt.Sprintf("inside %s, %s stays empty, and the content of %s lands beside it", f.field.LastKey(), key.Field(), b.input)
		}
		return ""
	}
	if b.looped {
		return ""
	}
	// A file that is no YAML anyway is a template, which the program fills first.
	for _, object := range bare().Objects() {
		for _, other := range filesOf(object) {
			if _, broken := other.read(); broken == nil && slices.Equal(other.field, f.field) {
				return fmt.Sprintf("with %s, the embedded %s no longer parses", b.input, f.field.LastKey())
			}
		}
	}
	return ""
}
