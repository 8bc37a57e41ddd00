package judge

import (
	"encoding/base64"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A sink is a field in which the marker shows.
type sink struct {
	object objectID
	field  pipelines.Path
	// marked is the field's value, or the decoded text of an encoded one.
	marked any
	// key is true if the marker is in the field's last key, and not in its value.
	key     bool
	encoded bool
	upper   bool
}

func sinkOf(value, marker any) (sink, bool) {
	text, ok := value.(string)
	if !ok {
		return sink{marked: value}, model.SameScalar(value, marker)
	}
	word := Printed(marker)
	switch {
	case model.IsNumber(marker) && checksum.MatchString(text):
		return sink{}, false
	case strings.Contains(text, word):
		return sink{marked: text}, true
	case strings.Contains(text, strings.ToUpper(word)):
		return sink{marked: text, upper: true}, true
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	return sink{marked: string(decoded), encoded: true}, err == nil && strings.Contains(string(decoded), word)
}

// predict returns what the sink should hold for a value, before any encoding.
func (s sink) predict(marker, value any) any {
	text, ok := s.marked.(string)
	if !ok {
		return value
	}
	old, new := Printed(marker), Printed(value)
	if s.upper {
		old, new = strings.ToUpper(old), strings.ToUpper(new)
	}
	// The marker itself may have met the wrong verb.
	text = badVerb.ReplaceAllStringFunc(text, func(verb string) string {
		if badVerb.FindStringSubmatch(verb)[1] == old {
			return old
		}
		return verb
	})
	return strings.ReplaceAll(text, old, new)
}

func (s sink) whole(marker any) bool { return Printed(s.marked) == Printed(marker) }

// written is like predict, with the encoding.
func (s sink) written(marker, value any) any {
	want := s.predict(marker, value)
	if s.encoded {
		return base64.StdEncoding.EncodeToString([]byte(Printed(want)))
	}
	return want
}

// read returns what an object holds at the sink, without the encoding.
func (s sink) read(object Object) (any, bool) {
	got, present := s.field.Get(object.Content)
	if text, ok := got.(string); ok && s.encoded {
		decoded, _ := base64.StdEncoding.DecodeString(text)
		got = string(decoded)
	}
	return got, present
}
