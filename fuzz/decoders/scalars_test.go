package decoders

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	yamlv3 "gopkg.in/yaml.v3"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// A reading is what one library makes of a scalar.
type reading struct {
	value any
	err   error
}

type readings struct{ kubernetes, sigs, v3 reading }

func readAll(document string) readings {
	read := func(unmarshal func([]byte, any) error) reading {
		var fields map[string]any
		err := unmarshal([]byte(document), &fields)
		// yaml.v3 gives an int where the others give an int64.
		if whole, ok := fields["v"].(int); ok {
			return reading{int64(whole), err}
		}
		return reading{fields["v"], err}
	}
	return readings{
		kubernetes: read(kyaml.Unmarshal),
		sigs:       read(func(data []byte, into any) error { return yaml.Unmarshal(data, into) }),
		v3:         read(yamlv3.Unmarshal),
	}
}

// same compares numbers by value, and takes any two errors for the same.
func (r reading) same(other reading) bool {
	if r.err != nil || other.err != nil {
		return r.err != nil && other.err != nil
	}
	whole, isWhole := r.value.(int64)
	float, isFloat := other.value.(float64)
	if isWhole && isFloat {
		return float64(whole) == float && math.Abs(float) < math.MaxInt64 && int64(float) == whole
	}
	return r.value == other.value
}

func (r readings) agree() bool { return r.kubernetes.same(r.sigs) && r.kubernetes.same(r.v3) }

// A disagreement is a known way in which the libraries differ.
type disagreement struct {
	name     string
	examples []string
	explains func(text string, r readings) bool
}

var signAfterBase = regexp.MustCompile(`^0o[-+][0-7]+$`)

var scalarDisagreements = []disagreement{
	{"YAML 1.1 booleans", []string{"y", "N", "yes", "No", "on", "OFF"}, func(text string, r readings) bool {
		_, isBoolean := r.kubernetes.value.(bool)
		return isBoolean && r.kubernetes.same(r.sigs) && r.v3.value == text
	}},
	{"timestamps", []string{"2001-01-01", "2001-01-01T01:02:03Z"}, func(text string, r readings) bool {
		_, isTime := r.v3.value.(time.Time)
		return isTime && r.kubernetes.value == text && r.sigs.value == text
	}},
	{"numbers that JSON lacks", []string{".inf", "-.Inf", ".nan"}, func(_ string, r readings) bool {
		float, _ := r.v3.value.(float64)
		return (math.IsInf(float, 0) || math.IsNaN(float)) && r.kubernetes.err != nil && r.sigs.err != nil
	}},
	{"whole numbers above 2^53", []string{"9007199254740993", "9223372036854775808", "-9007199254740993"}, func(_ string, r readings) bool {
		float, _ := r.sigs.value.(float64)
		return math.Abs(float) >= 1<<53 && nearest(r.kubernetes.value) == float && nearest(r.v3.value) == float
	}},
	{"a sign after 0o", []string{"0o-1", "0o+1"}, func(text string, r readings) bool {
		return signAfterBase.MatchString(strings.ReplaceAll(text, "_", "")) && r.kubernetes.value == text && r.sigs.value == text
	}},
}

func nearest(number any) float64 {
	switch number := number.(type) {
	case int64:
		return float64(number)
	case uint64:
		return float64(number)
	}
	float, _ := number.(float64)
	return float
}

// isPlainScalar reports whether the text stands for itself after a key.
func isPlainScalar(text string) bool {
	var fields map[string]yamlv3.Node
	if yamlv3.Unmarshal([]byte("v: "+text+"\n"), &fields) != nil {
		return false
	}
	return fields["v"].Kind == yamlv3.ScalarNode && fields["v"].Style == 0 && fields["v"].Value == text
}

func isNews(known []disagreement, text string, r readings) bool {
	return !slices.ContainsFunc(known, func(d disagreement) bool { return d.explains(text, r) })
}

func FuzzScalars(f *testing.F) {
	for _, text := range []string{"111", "0123", "089", "0x1f", "0b11", "1e3", "1e999", "1_000", "1.10", "True", "null", "~", "12:30", "<<", "word"} {
		f.Add(text)
	}
	for _, known := range scalarDisagreements {
		f.Add(known.examples[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !isPlainScalar(text) {
			return
		}
		if r := readAll("v: " + text + "\n"); !r.agree() && isNews(scalarDisagreements, text, r) {
			t.Errorf("the libraries read %q in a new way: %#v", text, r)
		}
	})
}

// Each example fails the target without its entry, so none outlives its library's fault.
func TestScalarDisagreementsAreReal(t *testing.T) {
	for i, known := range scalarDisagreements {
		others := slices.Delete(slices.Clone(scalarDisagreements), i, i+1)
		for _, text := range known.examples {
			r := readAll("v: " + text + "\n")
			if !isPlainScalar(text) || r.agree() || !known.explains(text, r) || !isNews(others, text, r) {
				t.Errorf("%s: %q is read as %#v", known.name, text, r)
			}
		}
	}
}
