package check

import (
	"sync"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Property is one that the user has written.
type Property struct {
	Name string
	// Breaches returns where it does not hold, and whether it applied to any object.
	// An error means that the harness broke.
	Breaches func(Outcome) (breaches []Breach, applied bool, err error)
}

// An Outcome is one rendering, as a property sees it.
type Outcome struct {
	Description *pipelines.Description
	// Values holds the inputs that differ from Defaults.
	Values   pipelines.Values
	Defaults map[string]any
	// Objects are as they were rendered.
	Objects []pipelines.Object
	// Stored returns the i'th object as the server stores it, or nil if it is refused.
	Stored func(i int) (map[string]any, error)
}

// A Breach says why a property does not hold.
type Breach struct {
	// Object is an index into the outcome's objects.
	Object  int
	Message string
}

// applied holds the names of the properties that have met an object.
type applied struct{ sync.Map }

// Applied notes that a property has met an object.
func (p *Pass) Applied(property Property) { State[applied](p).Store(property.Name, true) }

// IdleProperties returns the names of those that have met none.
func (p *Pass) IdleProperties() (names []string) {
	for _, property := range p.Properties {
		if _, met := State[applied](p).Load(property.Name); !met {
			names = append(names, property.Name)
		}
	}
	return names
}
