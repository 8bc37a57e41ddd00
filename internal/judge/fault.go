package judge

import (
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Fault is one thing that went wrong in one place, in one case.
type Fault struct {
	Kind  properties.Kind
	Cause properties.Cause
	Stage pipelines.Stage
	Place Place
	// Name is the object's.
	Name string
	// Field is Place.Field with its list indexes.
	Field     pipelines.Path
	Want, Got any
	Message   string
	// Server is what the server said or did, and Reason the class of its complaint.
	Server string
	Reason properties.Reason
	// Silent is true where the install succeeds, and stores something else.
	Silent bool
	// Doubtful is true where the judge cannot tell a fault from an intention.
	Doubtful bool
	// Unheard is true where the scene's own faults hide the server's answer. A
	// smaller scene may get one.
	Unheard bool
	// Blocks is true where the install fails. It is set only for what a rendering shows by itself.
	Blocks bool
	// NeedsInstall is true where no dry run shows the fault.
	NeedsInstall bool

	object objectID
	// rendering and at say which output line to trace back to the source. For a
	// field, at is the start of its document.
	rendering *Rendering
	at        position
	// part is the text whose action is wanted. Where it is a marker, pasted is
	// the value that took its place.
	part, pasted string
	// actual is the file's text for the pasted value.
	actual string
	// source is set where the engine names the line itself.
	source pipelines.Origin
	// offline is true where the server cannot see the fault.
	offline bool
	// ifRefused is true where the fault counts only if the server refuses the object.
	ifRefused bool
	// leftOut is true for a zero whose field is not printed at all.
	leftOut bool
}

// A Place is a field of a kind of object in a file. It has no list indexes and
// no names, so it stays the same while other inputs change.
type Place struct{ File, Object, Field string }

// A Key tells faults apart across cases.
type Key struct {
	Cause properties.Cause
	Place Place
}

// Key returns what must stay the same while a case is shrunk.
func (f Fault) Key() Key { return Key{f.Cause, f.Place} }

// ServerHasSay reports whether a server could overturn the fault.
func (f Fault) ServerHasSay() bool { return f.pasted != "" || f.Reason != "" }

func placeOf(id objectID, field pipelines.Path) Place {
	return Place{File: id.file, Object: id.kind, Field: unindexed(field)}
}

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

// in returns the fault, placed at a field of an object.
func (f Fault) in(r *Rendering, object Object, field pipelines.Path) Fault {
	f.Place, f.Name, f.Field = placeOf(object.id, field), object.Name(), field
	f.object, f.rendering, f.at = object.id, r, object.at
	return f
}

// Without returns the faults whose key is not among the old ones.
func Without(faults, old []Fault) []Fault {
	return slices.DeleteFunc(faults, func(fault Fault) bool {
		return slices.ContainsFunc(old, func(other Fault) bool { return other.Key() == fault.Key() })
	})
}
