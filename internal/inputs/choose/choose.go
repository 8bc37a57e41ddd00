// Package choose tells the domain of an input that declares none.
package choose

import (
	"github.com/manifestfuzz/manifestfuzz/internal/model"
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

// A rule is one way to tell a domain.
type rule struct {
	name, why string
	choose    func(*evidence) choice
	// stated rules repeat what somebody said, and so hold whatever the input's types are.
	stated bool
}

// rules are in the order of their trust. The first that answers decides.
var rules = []rule{
	{name: "declared", why: "The user, the pipeline or a struct tag names the domain.", choose: chooseDeclared, stated: true},
	{name: "enum", why: "A schema or a Go type lists the only values.", choose: chooseEnum, stated: true},
	{name: "collection", why: "A list or a map has no domain; its items have.", choose: chooseNone, stated: true},
	{name: "switch", why: "A boolean default, or a name such as enabled, leaves two values.", choose: chooseSwitch},
	{name: "namespace", why: "Every namespace is legal wherever one is asked for.", choose: chooseNamespace},
	{name: "number", why: "A number's name, field and default tell its range.", choose: chooseNumber},
	{name: "answer", why: "The author or the field offers a word that YAML reads as a boolean, such as Off.", choose: chooseAnswer},
	{name: "author", why: "What the author wrote beats a guess: a comment lists the choices, or shows a UUID.", choose: chooseByAuthor},
	{name: "field", why: "Kubernetes fixes the meaning of the field that the input fills.", choose: chooseByField},
	{name: "item", why: "Labels, annotations, variables and arguments take whatever the user likes.", choose: chooseItem},
	{name: "look", why: "The default can be only one sort of thing, such as a URL.", choose: chooseByLook},
	{name: "image-part", why: "The last word of the name is a part of an image's reference.", choose: byName(chooseImagePart)},
	{name: "credential", why: "The last word of the name is a password, a token or an account.", choose: byName(chooseSecret)},
	{name: "object-name", why: "The name says that the value names an object.", choose: byName(chooseObjectName)},
	{name: "location", why: "The last word of the name is a place, a time or an amount.", choose: byName(chooseLocation)},
	{name: "prose", why: "The name or the description says that people write the value freely.", choose: byName(chooseProse)},
	{name: "shown", why: "The author shows a value that needs quotes, and the input fills a field for text.", choose: chooseShown},
	{name: "place", why: "The sort of field that the value lands in is all that is known.", choose: chooseByPlace},
	{name: "guess", why: "Nothing is known, so only plain words are taken for legal.", choose: chooseWords, stated: true},
}

// Domain returns the domain of a scalar input. sinks may be nil. A list or a map
// gets the zero Domain.
func Domain(in pipelines.Input, sinks []Sink) (properties.Domain, Certainty) {
	_, c := decide(newEvidence(in, sinks))
	return c.domain, c.certainty
}

// DomainOfNamed is like [Domain], for an input whose name the author has written, with or without a default.
func DomainOfNamed(in pipelines.Input, sinks []Sink) (properties.Domain, Certainty) {
	e := newEvidence(in, sinks)
	e.named = true
	_, c := decide(e)
	return c.domain, c.certainty
}

// MeansUnset reports whether a default of [], {} or false is only the author's way to write "not set": the name
// is that of one value of another type, the templates print it as one, and no schema or example says otherwise.
func MeansUnset(in pipelines.Input) bool {
	written := model.TypeOf(in.Default)
	if written&(model.Collections|model.Boolean) == 0 || model.IsTruthy(in.Default) || in.Types != 0 || len(in.Examples) > 0 ||
		in.Uses&(model.Printed|model.Serialized|model.Ranged|model.Keyed) != model.Printed || model.IsPlural(in.Name) {
		return false
	}
	in.Default = ""
	domain, certainty := Domain(in, nil)
	if written == model.Boolean {
		// Switches are printed too, under names such as createNamespace and hostPort.
		return domain == properties.Names && certainty == FromName
	}
	return certainty > Guessed
}

func decide(e *evidence) (rule, choice) {
	for _, r := range rules {
		if c := r.choose(e); c.none || c.domain.Name() != "" && (r.stated || e.allows(c.domain)) {
			return r, c
		}
	}
	return rule{}, choice{}
}

func chooseDeclared(e *evidence) choice {
	d, _ := properties.DomainNamed(e.Domain)
	return choice{domain: d, certainty: Declared}
}

func chooseEnum(e *evidence) choice {
	if d := properties.OneOf(e.Enum...); len(d.Common()) > 0 {
		return choice{domain: d, certainty: Declared}
	}
	return choice{}
}

func chooseNone(e *evidence) choice { return choice{none: e.isCollection()} }
func chooseWords(*evidence) choice  { return guess(properties.Words) }

// byName is for a rule that goes by the last word of the name, so that passwordKey
// is a key and portName a name. A default that does not fit overrules it.
func byName(choose func(*evidence) choice) func(*evidence) choice {
	return func(e *evidence) choice {
		if c := choose(e); e.fits(c.domain) {
			return c
		}
		return choice{}
	}
}

// A choice is a rule's answer. The zero choice leaves the input to the next rule.
type choice struct {
	domain    properties.Domain
	certainty Certainty
	// none says that the input has no domain.
	none bool
}

func likely(d properties.Domain) choice  { return choice{domain: d, certainty: FromSinks} }
func certain(d properties.Domain) choice { return choice{domain: d, certainty: FromName} }
func guess(d properties.Domain) choice   { return choice{domain: d, certainty: Guessed} }
