package model

import "testing"

func TestFailsForAnyValue(t *testing.T) {
	for message, want := range map[string]bool{
		"at <toYaml>: wrong number of args for toYaml: want 1 got 2":             true,
		"at <.Values.name>: can't evaluate field Values in type string":          true,
		"at <.Release.Namespace>: nil pointer evaluating interface {}.Namespace": true,
		"at <.Values.image.tag>: nil pointer evaluating interface {}.image":      true,
		"at <.Values.image.tag>: nil pointer evaluating interface {}.tag":        false,
		"at <.name>: can't evaluate field name in type string":                   false,
		"at <b64enc>: wrong type for value; expected string; got float64":        false,
	} {
		if got := FailsForAnyValue(message); got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}
