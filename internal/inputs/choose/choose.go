// Package choose tells the domain of an input that declares none.
package choose

import (
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Sink is a field in which an input's marker showed.
type Sink struct {
	// Kind is the kind of the object.
	Kind  string
	Field pipelines.Path
	// Whole is true where the field holds the marker and nothing else.
	Whole bool
	// Block is true where the field is written as a block scalar.
	Block bool
	// Key is true where the marker is in the field's key.
	Key bool
	// Encoded is true where the field holds base64.
	Encoded bool
	// Before and After are the field's text on each side of the marker.
	Before, After string
}

// Certainty says how far an input's domain can be trusted. Greater is surer.
type Certainty uint8

// The degrees of certainty.
const (
	// Guessed domains give findings of low severity only.
	Guessed Certainty = iota
	// FromSinks domains hold as far as the server accepts the intended object.
	FromSinks
	// FromName domains hold whatever the pipeline builds from the value, so the
	// server's refusal of that is a finding.
	FromName
	// Declared domains come from the user, the pipeline or a schema.
	Declared
)

// Domain returns the domain of a scalar input. It goes by what is
// declared, then by the fields that the input fills, its name, its default and
// its description. sinks may be nil. A list or a map gets the zero Domain.
func Domain(in pipelines.Input, sinks []Sink) (properties.Domain, Certainty) {
	if d, ok := properties.DomainNamed(in.Domain); ok {
		return d, Declared
	}
	if d := properties.OneOf(in.Enum...); len(d.Common()) > 0 {
		return d, Declared
	}
	e := newEvidence(in, sinks)
	if e.isCollection() {
		return properties.Domain{}, Guessed
	}
	for _, rule := range []func(*evidence) choice{
		chooseSwitch, chooseNamespace, chooseNumber, chooseByField, chooseItem, chooseByLook, chooseByName, chooseByPlace,
	} {
		if c := rule(e); c.domain.Name() != "" && e.allows(c.domain) {
			return c.domain, c.certainty
		}
	}
	return properties.Words, Guessed
}

// A choice is a rule's answer. The zero choice leaves the input to the next rule.
type choice struct {
	domain    properties.Domain
	certainty Certainty
}

func likely(d properties.Domain) choice  { return choice{d, FromSinks} }
func certain(d properties.Domain) choice { return choice{d, FromName} }
func guess(d properties.Domain) choice   { return choice{d, Guessed} }
