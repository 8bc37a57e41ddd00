package pipelines

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "gopkg.in/yaml.v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
)

// A Document is one YAML document of a [File], decoded as Kubernetes does it.
type Document struct {
	Text string
	// Err is set if the yaml or the unstructured stage failed. Its Line counts
	// from the start of Text.
	Err *Error
	// Duplicates are the keys that a mapping holds twice.
	Duplicates []Duplicate

	objects []Object
	tree    func() *yamlv3.Node
}

// A Duplicate is the second of two equal keys in a mapping.
type Duplicate struct {
	Field Path
	// Line counts from the start of the document's text.
	Line int
}

// Decode runs the yaml and unstructured stages on a rendering. The error is an [*Error].
func Decode(output *Output) ([]Object, error) {
	var objects []Object
	for _, file := range output.Files {
		for _, part := range Split(file.Text) {
			document := DecodeDocument(part.Text)
			if document.Err != nil {
				failure := *document.Err
				failure.File, failure.Line = file.Name, 0
				return nil, &failure
			}
			objects = append(objects, document.Objects(file.Name)...)
		}
	}
	return objects, nil
}

// A Part is the text of one document, and the line of the file that it starts on.
type Part struct {
	Text string
	Line int
}

// Split cuts a file at each line that starts with ---, as Helm and kubectl do.
func Split(text string) []Part {
	var parts []Part
	for line := 1; text != ""; {
		text = strings.TrimPrefix(text, "---")
		end := strings.Index(text, "\n---") + 1
		if end == 0 {
			end = len(text)
		}
		if strings.TrimSpace(text[:end]) != "" {
			parts = append(parts, Part{Text: text[:end], Line: line})
		}
		line += strings.Count(text[:end], "\n")
		text = text[end:]
	}
	return parts
}

// DecodeDocument runs the yaml and unstructured stages on one document.
func DecodeDocument(text string) *Document {
	document := alive(text)
	if document == nil {
		document = decodeAnew(text)
		keepWhileAlive(document)
	}
	return document
}

func decodeAnew(text string) *Document {
	document := newDocument(text)
	content, strict, err := decodeYAML(text)
	if err != nil {
		document.Err = &Error{Stage: StageYAML, Line: lineOf(err), Err: err}
		return document
	}
	if !strict {
		document.Duplicates = duplicates(nil, document.tree())
	}
	if content != nil {
		document.Err = document.collect(nil, content)
	}
	return document
}

func newDocument(text string) *Document {
	return &Document{Text: text, tree: sync.OnceValue(func() *yamlv3.Node { return parseTree(text) })}
}

// Objects returns the document's objects, with each List unpacked.
func (d *Document) Objects(file string) []Object {
	objects := make([]Object, len(d.objects))
	for i, object := range d.objects {
		object.File = file
		objects[i] = object
	}
	return objects
}

// decodeYAML also reports whether a strict reader takes the text. Nearly all
// text passes, which spares a second parse in search of duplicate keys.
func decodeYAML(text string) (content any, strict bool, err error) {
	if err := aliases.Check(text); err != nil {
		return nil, true, err
	}
	content, err = decodeWith(yaml.YAMLToJSONStrict, text)
	// Any value fits into an any, so only a doubled key gives a type error.
	if _, doubled := errors.AsType[*yamlv2.TypeError](err); !doubled {
		return content, true, err
	}
	content, err = decodeWith(yaml.YAMLToJSON, text)
	return content, false, err
}

func decodeWith(toJSON func([]byte) ([]byte, error), text string) (content any, err error) {
	data, err := toJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(data, &content)
	}
	return content, err
}

var errorLine = regexp.MustCompile(`line (\d+):`)

func lineOf(err error) int {
	match := errorLine.FindStringSubmatch(err.Error())
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1])
	return line
}

func (d *Document) collect(item Path, content any) *Error {
	fields, ok := content.(map[string]any)
	if !ok {
		return &Error{Stage: StageUnstructured, Field: item.Field(), Err: errors.New("the document is not a mapping")}
	}
	if len(fields) == 0 {
		return nil
	}
	object := Object{Content: fields, Document: d, Item: item}
	if items, ok := fields["items"]; ok && strings.HasSuffix(object.Kind(), "List") {
		list, _ := items.([]any)
		for i, content := range list {
			if err := d.collect(item.Key("items").Index(i), content); err != nil {
				return err
			}
		}
		return nil
	}
	for _, key := range []string{"kind", "apiVersion"} {
		if object.text(key) == "" {
			return &Error{Stage: StageUnstructured, Field: item.Key(key).Field(), Err: fmt.Errorf("the object has no %s", key)}
		}
	}
	d.objects = append(d.objects, object)
	return nil
}
