package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// embeddedFault looks inside a YAML or JSON file that a field carries. The
// server stores any text there, and only the program that reads it is hurt.
func (c comparison) embeddedFault(s sink, got any) (Fault, bool) {
	value, isText := c.Value.(string)
	// A value of several lines, or one that is indented, is itself a piece of the file.
	if !isText || !HoldsFile(s.field) || Harmless(value) || strings.Contains(value, "\n") || c.Input.Uses&model.Indented != 0 {
		return Fault{}, false
	}
	marked, _ := readYAML(Printed(s.marked))
	if model.TypeOf(marked) != model.Map {
		return Fault{}, false
	}
	inner := &Trace{marker: c.marker}
	inner.find(objectID{}, nil, marked)
	if len(inner.sinks) == 0 {
		return Fault{}, false
	}
	file := s.field.LastKey()
	fault := Fault{Stage: pipelines.StageYAML, Cause: properties.CauseUnquoted, Want: value, heard: offline}
	actual, ok := readYAML(Printed(got))
	if !ok {
		fault.Kind, fault.Message = properties.ParseError, fmt.Sprintf("with %s, the embedded %s no longer parses", shown(value), file)
		return fault, true
	}
	for _, s := range inner.sinks {
		want := Printed(s.predict(c.marker, value))
		got, present := s.field.Get(actual)
		if s.key || !present || model.SameScalar(want, got) {
			continue
		}
		fault.Want, fault.Got = want, got
		fault.Message = fmt.Sprintf("inside %s, %s at %s reads as %s", file, shown(want), s.field.Field(), shown(got))
		switch text, isText := got.(string); {
		case isText:
			fault.Kind, fault.Evidence = properties.ValueChanged, evidence.Set{evidence.Silent}
			return fault, misread(want, text)
		case model.IsScalar(got):
			// Many programs take a number or a boolean where they want text.
			fault.Kind, fault.Evidence = properties.TypeChanged, evidence.Set{evidence.InsideFile}
		default:
			fault.Kind = properties.StructureChanged
		}
		return fault, true
	}
	return Fault{}, false
}

// HoldsFile reports whether a field is named as a YAML or JSON file.
func HoldsFile(field pipelines.Path) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(field.LastKey()))
}
