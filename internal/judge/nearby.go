package judge

import (
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Nearby returns the scalars in the field of a fault, one to a line. Where the document does not parse,
// it returns the last lines up to where the parser stumbles, and where the engine fails, the action.
func (f Fault) Nearby() string {
	if f.rendering == nil {
		return f.action
	}
	if f.Kind == properties.ParseError {
		const reach = 3
		line := f.stumble()
		return strings.Join(lo.Slice(strings.Split(f.rendering.file(f.at).Text, "\n"), line-reach, line), "\n")
	}
	object, _ := f.rendering.object(f.object)
	node, _ := f.Field.Get(object.Content)
	var text strings.Builder
	model.Walk(node, func(_ pipelines.Path, value any) { text.WriteString(Printed(value) + "\n") })
	return text.String()
}

// Garbles reports whether the line of a parse error holds a text in another rendering, and is no YAML even by itself.
func (f Fault) Garbles(other *Rendering, text string) bool {
	if f.rendering == nil || other.Err != nil || len(other.Output.Files) != len(f.rendering.Output.Files) {
		return false
	}
	line, _ := lo.Nth(strings.Split(other.file(f.at).Text, "\n"), f.stumble()-1)
	_, parses := readYAML(line)
	return !parses && strings.Contains(line, text)
}

// Broken returns the number of documents that do not parse.
func (r *Rendering) Broken() int { return len(r.broken) }
