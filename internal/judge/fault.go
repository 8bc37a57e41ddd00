package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Fault is one thing that went wrong in one place, in one case.
type Fault struct {
	Kind  properties.Kind
	Cause properties.Cause
	Stage pipelines.Stage
	// Subject says what the fault is about where that is no input. It is part of the
	// finding's id, so it must not hold a name that an input changes.
	Subject string
	Place   Place
	// Name is the object's.
	Name string
	// Field is Place.Field with its list indexes.
	Field           pipelines.Path
	Want, Got       any
	Message, Advice string
	// Server is what the server said or did, and Reason the class of its complaint.
	Server   string
	Reason   properties.Reason
	Evidence evidence.Set
	// Was is the place in an earlier version, for a fault between two.
	Was *properties.Site
	// Other is placed at the other end, for a fault between two objects.
	Other *Fault

	// inUndefinedSpec is true if the server has refused a spec whose definition it lacks.
	inUndefinedSpec bool
	spot
	heard hearingRule
}

// A spot says which line of the output to trace back to the source.
type spot struct {
	object    objectID
	rendering *Rendering
	// at is the start of the document, for a field.
	at position
	// part is the text whose action is wanted. Where it is a marker, pasted is
	// the value that took its place, and actual the file's text with that.
	part, pasted, actual string
	// source is set where the line is known without a trace.
	source pipelines.Origin
	// action is the one at which the engine failed.
	action string
	// given is true if that is a line of the user's.
	given bool
}

// A hearingRule says what the server's answer means for a fault. By the zero rule, it
// holds if the server refuses the object, or stores something else.
type hearingRule uint8

const (
	// offline faults are ones that the server cannot see.
	offline hearingRule = iota + 1
	// ifRefused faults hold only if the server refuses the object.
	ifRefused
	// ifDefaulted faults are zeros that are left out. They hold if a default takes effect.
	ifDefaulted
)

// A Place is a field of a kind of object in a file. It has no list indexes and
// no names, so it stays the same while other inputs change.
type Place struct{ File, Object, Field string }

// A Key tells faults apart across cases.
type Key struct {
	Cause   properties.Cause
	Place   Place
	Subject string
}

// Key returns what must stay the same while a case is shrunk.
func (f Fault) Key() Key { return Key{f.Cause, f.Place, f.Subject} }

// ServerHasSay reports whether a server could overturn the fault.
func (f Fault) ServerHasSay() bool { return f.pasted != "" || f.Reason != "" }

func placeOf(id objectID, field pipelines.Path) Place {
	return Place{File: id.file, Object: id.kind, Field: unindexed(field)}
}

// Place returns the place of one of the object's fields.
func (o Object) Place(field pipelines.Path) Place { return placeOf(o.id, field) }

func unindexed(field pipelines.Path) string {
	var text strings.Builder
	for _, step := range field {
		if key, ok := step.Key(); ok {
			if text.Len() > 0 {
				text.WriteByte('.')
			}
			text.WriteString(key)
		}
	}
	return text.String()
}

// At returns the fault, placed at a line of a file that makes no object.
func (f Fault) At(source pipelines.Origin) Fault {
	f.Place.File, f.source = source.File, source
	return f
}

// Given returns the fault, placed at a line of the user's own values.
func (f Fault) Given(origin pipelines.Origin) Fault {
	f.given = true
	return f.At(origin)
}

// In returns the fault, placed at a field of an object.
func (f Fault) In(r *Rendering, object Object, field pipelines.Path) Fault {
	f.Place, f.Name, f.Field = placeOf(object.id, field), object.Name(), field
	f.object, f.rendering, f.at = object.id, r, object.at
	return f
}

// Detached returns copies that let go of their renderings, and so can be compared and ranked, but not located.
func Detached(faults []Fault) []Fault {
	return lo.Map(faults, func(f Fault, _ int) Fault {
		if f.rendering, f.actual = nil, ""; f.Other != nil {
			f.Other = &Detached([]Fault{*f.Other})[0]
		}
		return f
	})
}

// Cropped returns copies whose renderings hold only the files that the faults are in. They can still be located.
func Cropped(faults []Fault) []Fault {
	crops := map[*Rendering]*Rendering{}
	return lo.Map(faults, func(f Fault, _ int) Fault {
		if whole := f.rendering; whole != nil && whole.Output != nil {
			if crops[whole] == nil {
				crops[whole] = whole.emptied()
			}
			f.rendering = crops[whole]
			f.rendering.files[f.at.file], f.rendering.Output.Files[f.at.file] = whole.files[f.at.file], whole.Output.Files[f.at.file]
		}
		return f
	})
}

// StopsOutput reports whether the fault leaves no object to look at.
func (f Fault) StopsOutput() bool {
	return f.Kind == properties.RenderError || f.Kind == properties.ParseError
}

// Hides reports whether the fault keeps the judge from seeing others in its object.
// A spec without its definition is compared offline anyway.
func (f Fault) Hides() bool {
	return f.StopsOutput() || f.Reason == properties.ReasonWrongType && !f.inUndefinedSpec
}

var digits = regexp.MustCompile(`^\d+$`)

// RefusesQuotes reports whether the server refuses digits in a field that takes a number, or else a name or a share.
func (f Fault) RefusesQuotes() bool {
	text, _ := f.Got.(string)
	return f.Reason == properties.ReasonInvalid && digits.MatchString(text) && isIntOrString(f.Field)
}

func isIntOrString(field pipelines.Path) bool {
	return slices.Contains([]string{"port", "targetPort", "minAvailable", "maxUnavailable", "maxSurge"}, field.LastKey()) &&
		!slices.ContainsFunc([]string{"data", "stringData", "labels", "annotations"}, func(text string) bool { return field[:len(field)-1].LastKey() == text })
}

// Without returns the faults whose key is not among the old ones.
func Without(faults, old []Fault) []Fault {
	return slices.DeleteFunc(faults, func(fault Fault) bool {
		return slices.ContainsFunc(old, func(other Fault) bool { return other.Key() == fault.Key() })
	})
}
