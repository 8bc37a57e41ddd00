package operator_test

import (
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestEachFaultIsFoundAndNothingElse(t *testing.T) {
	for fault, want := range map[operator.Fault]struct {
		kind  properties.Kind
		input string
	}{
		operator.NilPointer:     {properties.RenderError, "Spec.Replicas"},
		operator.EmptySlice:     {properties.RenderError, "Spec.Hosts"},
		operator.TwoSwitches:    {properties.ServerRejected, "Spec.Metrics"},
		operator.LongName:       {properties.ServerRejected, "Name"},
		operator.MapOrder:       {properties.UnstableOutput, "Spec.Env"},
		operator.EndlessWrite:   {properties.EndlessWrite, ""},
		operator.ImmutableField: {properties.UpgradeRejected, "Spec.Tier"},
		operator.NoMemoryLimit:  {properties.PropertyFailed, "Spec.Tier"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			findings, err := fuzz.Find(t.Context(), shops(fault), limited)
			findings = slices.DeleteFunc(findings, func(f properties.Finding) bool { return f.Severity == properties.Low })
			if err != nil || len(findings) != 1 || findings[0].Kind != want.kind || findings[0].Input != want.input {
				t.Errorf("got %+v, %v", findings, err)
			}
		})
	}
}
