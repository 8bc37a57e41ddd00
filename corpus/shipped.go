package corpus

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

//go:embed values.json
var shippedValues []byte

// A Catalog is a set of values that break pipelines, grouped by cause.
type Catalog struct {
	Version int `json:"version"`
	// Patterns are the faulty templates on which the claims are proved.
	Patterns []Pattern `json:"patterns"`
	Causes   []Cause   `json:"causes"`
}

// A Pattern is one mistake in a template, and its repair. Both templates read .Values.value.
type Pattern struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Family is the [Entry.Cause] that a finding of this mistake has.
	Family string `json:"family"`
	// Engine is "helm", which gets the value from a values file, or "html/template".
	Engine string `json:"engine"`
	// Decoder is empty for Kubernetes' own, or "struct" where the broken template's
	// output goes into a Go struct through sigs.k8s.io/yaml.
	Decoder string `json:"decoder,omitempty"`
	Broken  string `json:"broken"`
	Mended  string `json:"mended"`
	// Field is where the value is meant to arrive.
	Field string `json:"field"`
}

// A Cause is one reason why values break a [Pattern], with a few such values.
type Cause struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
	Why     string `json:"why"`
	// Report is the address of a public report, where there is one.
	Report string  `json:"report,omitempty"`
	Values []Value `json:"values"`
}

// A Value is legal in its domain, and breaks the [Pattern] of its [Cause].
type Value struct {
	// Domain is the name of a domain of package properties: "namespace", "image-tag".
	Domain string `json:"domain"`
	// Value is a string, an int64, a float64 or a bool.
	Value any `json:"value"`
	// Kind is the kind of finding: "type-changed", "parse-error".
	Kind string `json:"kind"`
	// Want is the pattern's field from the mended template, and Got from the
	// broken one. Got is nil where the field is null or there is no object.
	Want any `json:"want"`
	Got  any `json:"got"`
	// Silent is true where the API server accepts the broken template's object.
	Silent bool `json:"silent"`
}

// UnmarshalJSON reads whole numbers as int64.
func (v *Value) UnmarshalJSON(data []byte) error {
	type plain Value
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode((*plain)(v))
	v.Value, v.Want, v.Got = withNumbers(v.Value), withNumbers(v.Want), withNumbers(v.Got)
	return err
}

// ParseCatalog reads a catalog from its JSON form.
func ParseCatalog(data []byte) (Catalog, error) {
	var catalog Catalog
	err := decodeVersioned(data, &catalog)
	return catalog, err
}

// Shipped returns a fresh copy of the catalog that comes with this module.
func Shipped() Catalog {
	catalog, err := ParseCatalog(shippedValues)
	if err != nil {
		panic("corpus: the embedded values.json is damaged: " + err.Error())
	}
	return catalog
}

// Values returns the shipped values of a domain. It panics if there are none,
// so that a misspelled name cannot make a test pass by checking nothing.
func Values(domain string) []Value {
	var values []Value
	for _, cause := range Shipped().Causes {
		for _, value := range cause.Values {
			if value.Domain == domain {
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		panic(fmt.Sprintf("corpus: no values in the domain %q; there are %s", domain, strings.Join(Domains(), ", ")))
	}
	return values
}

// Domains returns the sorted names of the domains that have shipped values.
func Domains() []string {
	var names []string
	for _, cause := range Shipped().Causes {
		for _, value := range cause.Values {
			names = append(names, value.Domain)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Strings returns the [Values] of a domain in their [Text] form, each once.
func Strings(domain string) []string {
	var texts []string
	for _, value := range Values(domain) {
		if text := Text(value.Value); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// Seed adds the [Strings] of a domain to a *testing.F whose target takes one string.
func Seed(f interface{ Add(args ...any) }, domain string) {
	for _, text := range Strings(domain) {
		f.Add(text)
	}
}

// Text returns a string as it is, and any other value as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}
