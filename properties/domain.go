package properties

import (
	"math"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Domain is the set of legal values of an input. A value is a string, an
// int64, a float64 or a bool. The zero Domain has no values.
//
// A domain that is narrowed to fit an input keeps its name, so tell domains
// apart by [Domain.Name].
type Domain struct{ *domain }

type domain struct {
	name string

	// Each says which values of one type are legal; nil allows none.
	text     func(string) bool
	whole    *wholeRange
	fraction func(float64) bool
	// closed is true where only the listed values are legal.
	closed bool
	// numeric is true where text is legal only as the spelling of a number.
	numeric bool

	common, rare, harmless []any
	// usual extends common to values that are not listed.
	usual func(any) bool

	// alphabet and longest shape random and repaired text. Without an alphabet,
	// text has a grammar, and new values come from editing the listed ones.
	alphabet string
	longest  int
}

// A wholeRange is a range of whole numbers, ends included.
type wholeRange struct{ low, high int64 }

func (s *wholeRange) has(n int64) bool { return s != nil && s.low <= n && n <= s.high }

// Domains returns every named domain.
func Domains() []Domain {
	return []Domain{
		Namespaces, ReleaseNames, Names, ResourceNames, DNSLabels, NamePrefixes, NameSuffixes, LabelKeys, LabelValues, Annotations,
		Integers, Counts, Sizes, Floats, Ratios, Booleans, Quantities, Percentages, Durations, CronLines,
		Images, Repositories, ImageTags, Digests, Versions,
		Ports, Hosts, IngressHosts, Addresses, Endpoints, CIDRs, Paths, URLs,
		Passwords, Identifiers, Arguments, EnvValues, Files, Text, Words,
	}
}

// DomainNamed returns the domain that has this [Domain.Name].
func DomainNamed(name string) (Domain, bool) {
	for _, d := range Domains() {
		if d.name == name {
			return d, true
		}
	}
	return Domain{}, false
}

// OneOf returns the domain "one-of", whose values are just these, all common.
// It leaves out nil, and turns Go's integer types into int64.
func OneOf(values ...any) Domain {
	d := &domain{name: "one-of", closed: true}
	for _, value := range values {
		if value = model.WidenInt(value); value != nil && !isListed(d.common, value) {
			d.common = append(d.common, value)
		}
	}
	d.harmless = d.common
	return Domain{d}
}

// Name returns the name by which configuration and reports know the domain.
// It is empty for the zero Domain.
func (d Domain) Name() string {
	if d.domain == nil {
		return ""
	}
	return d.name
}

// String returns the domain's name.
func (d Domain) String() string { return d.Name() }

// Legal reports whether the value is in the domain.
func (d Domain) Legal(value any) bool {
	if d.domain == nil {
		return false
	}
	if value = model.WidenInt(value); d.closed {
		return isListed(d.common, value) || isListed(d.rare, value)
	}
	switch value := value.(type) {
	case string:
		return d.text != nil && d.text(value)
	case int64:
		return d.whole.has(value)
	case float64:
		return d.fraction != nil && !math.IsNaN(value) && !math.IsInf(value, 0) && d.fraction(value)
	}
	return false
}

// Common returns values that people really give, the most telling first.
func (d Domain) Common() []any {
	if d.domain == nil {
		return nil
	}
	return slices.Clone(d.common)
}

// Rare returns values that are legal and unlikely.
func (d Domain) Rare() []any {
	if d.domain == nil {
		return nil
	}
	return slices.Clone(d.rare)
}

// Harmless returns plain values that no pipeline should mangle, and that seldom
// turn up in a manifest by chance. They serve as markers.
func (d Domain) Harmless() []any {
	if d.domain == nil {
		return nil
	}
	return slices.Clone(d.harmless)
}

// IsCommon reports whether people really give such a value. That holds for
// [Domain.Common] and [Domain.Harmless], and in some domains for more: every
// legal namespace is common.
func (d Domain) IsCommon(value any) bool {
	if value = model.WidenInt(value); !d.Legal(value) {
		return false
	}
	return isListed(d.common, value) || isListed(d.harmless, value) || d.usual != nil && d.usual(value)
}

func isListed(list []any, value any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, value) })
}

// valueList lets a table spell whole numbers without a conversion.
func valueList(values ...any) []any {
	for i, value := range values {
		values[i] = model.WidenInt(value)
	}
	return values
}

func anyValue(any) bool { return true }
