package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

var (
	placeholder = regexp.MustCompile(`\{\{(json )?([^{}]+)\}\}`)
	envName     = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

const (
	jsonFile = "values.json"
	yamlFile = "values.yaml"
	// fileMark stands for the folder of the values files until there is one. No argument can hold it.
	fileMark = "\x00"
)

// A call is one run of the program.
type call struct {
	args, env []string
	// files holds the text of the values files, by name.
	files map[string]string
}

// checkPlaceholders also hands the inputs that have no other way to the environment.
func (p *pipeline) checkPlaceholders() error {
	used := map[string]bool{}
	for _, word := range slices.Concat(p.Args, p.Env) {
		for _, match := range placeholder.FindAllStringSubmatch(word, -1) {
			name := match[2]
			if _, declared := p.input(name); !declared && name != jsonFile && name != yamlFile {
				return fmt.Errorf("%s names no declared input", match[0])
			}
			used[name] = true
		}
	}
	for _, entry := range p.Env {
		if name, _, ok := strings.Cut(entry, "="); !ok || !envName.MatchString(name) {
			return fmt.Errorf("%q is no NAME=VALUE for the environment", entry)
		}
	}
	for _, in := range p.Inputs {
		switch {
		case used[in.Name] || used[jsonFile] || used[yamlFile]:
		case envName.MatchString(in.Name):
			p.Env = append(slices.Clip(p.Env), in.Name+"={{"+in.Name+"}}")
		default:
			return fmt.Errorf("the input %s never reaches the command: use {{%[1]s}} or {{%s}} in an argument", in.Name, jsonFile)
		}
	}
	return nil
}

func (p *pipeline) input(name string) (pipelines.Input, bool) {
	i := slices.IndexFunc(p.Inputs, func(in pipelines.Input) bool { return in.Name == name })
	if i < 0 {
		return pipelines.Input{}, false
	}
	return p.Inputs[i], true
}

func (p *pipeline) callFor(req pipelines.Request) (call, error) {
	for _, name := range req.Values.Names() {
		if in, ok := p.input(name); ok && !req.Loose && !in.Types.Allows(req.Values[name]) {
			return call{}, pipelines.Refuse("%s does not take a %T", name, req.Values[name])
		}
	}
	document, err := req.Values.Over(p.defaults)
	if err != nil {
		return call{}, err
	}
	c := call{files: map[string]string{}}
	expand := func(words []string) []string {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = placeholder.ReplaceAllStringFunc(word, func(found string) string {
				text, failure := c.fill(placeholder.FindStringSubmatch(found), document)
				err = errors.Join(err, failure)
				return text
			})
		}
		return words
	}
	c.args, c.env = expand(p.Args), expand(p.Env)
	return c, err
}

// fill returns the text for one match of placeholder.
func (c call) fill(match []string, document map[string]any) (string, error) {
	name := match[2]
	if name == jsonFile || name == yamlFile {
		text, err := encode(document)
		if err == nil && name == yamlFile {
			var data []byte
			if data, err = yaml.Marshal(document); err != nil {
				return "", pipelines.Refuse("the values cannot be written as YAML: %w", err)
			}
			text = string(data)
		}
		c.files[name] = text
		return fileMark + "/" + name, err
	}
	path, err := pipelines.ParsePath(name)
	if err != nil {
		return "", err
	}
	value, _ := path.Get(document)
	text, isText := value.(string)
	switch {
	case match[1] != "" || !isText && value != nil:
		return encode(value)
	case strings.Contains(text, "\x00"):
		return "", pipelines.Refuse("%s: no argument or variable can hold a NUL", name)
	}
	return text, nil
}

func encode(value any) (string, error) {
	text, err := model.JSON(value)
	if err != nil {
		return "", pipelines.Refuse("the value cannot be written as JSON: %w", err)
	}
	return text, nil
}

// normalize turns a Go value, such as an int, into a decoded one.
func normalize(value any) (decoded any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	err = kjson.Unmarshal(data, &decoded)
	return decoded, err
}

func typesOf(value any) pipelines.Type {
	if types := model.TypeOf(value); types != pipelines.Float {
		return types
	}
	return pipelines.Integer | pipelines.Float
}

// jsonValues returns the text of each value in a stream of JSON, with lists unpacked.
func jsonValues(text string) ([]string, bool) {
	var values []string
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		items := []json.RawMessage{value}
		if bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(bytes.Clone(value), &items) != nil {
			return nil, false
		}
		for _, item := range items {
			values = append(values, string(item))
		}
	}
}

// Reproduce returns the call as a shell command.
func (p *pipeline) Reproduce(req pipelines.Request) string {
	if p.check() != nil {
		return ""
	}
	c, err := p.callFor(req)
	if err != nil {
		return ""
	}
	var steps, words []string
	if len(c.files) > 0 {
		steps = append(steps, "values=$(mktemp -d)")
	}
	for _, name := range []string{jsonFile, yamlFile} {
		if text, ok := c.files[name]; ok {
			steps = append(steps, "printf %s "+shellescape.Quote(text)+` >"$values"/`+name)
		}
	}
	if p.Dir != "" && p.Dir != "." {
		steps = append(steps, "cd -- "+shellescape.Quote(p.Dir))
	}
	if len(c.env) > 0 {
		words = append(words, "env")
	}
	for _, word := range slices.Concat(c.env, c.args) {
		pieces := strings.Split(word, fileMark)
		for i, piece := range pieces {
			if piece != "" || len(pieces) == 1 {
				pieces[i] = shellescape.Quote(piece)
			}
		}
		words = append(words, strings.Join(pieces, `"$values"`))
	}
	if len(steps) == 0 {
		return strings.Join(words, " ")
	}
	return "(" + strings.Join(append(steps, strings.Join(words, " ")), " && ") + ")"
}
