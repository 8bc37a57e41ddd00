package fuzz_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
)

type cluster struct {
	metav1.ObjectMeta
	TLS, Metrics bool
	Policy       corev1.PullPolicy
	Disk         resource.Quantity
	Timeout      time.Duration
	Backup       *struct{ Targets []string }
	Zones        []string
}

var sampleCluster = cluster{ObjectMeta: metav1.ObjectMeta{Name: "shop", Generation: 1}, Policy: corev1.PullAlways, Zones: []string{"a"}}

func checkCluster(holds func(cluster) bool) *gopter.TestResult {
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 1000
	return prop.ForAll(holds, fuzz.Gen(sampleCluster)).Check(parameters)
}

func TestGenFindsAndShrinksAFaultByItself(t *testing.T) {
	for name, c := range map[string]struct {
		fails func(cluster) bool
		least func(*cluster)
	}{
		"two switches":   {func(c cluster) bool { return c.TLS && c.Metrics }, func(c *cluster) { c.TLS, c.Metrics = true, true }},
		"an empty slice": {func(c cluster) bool { return len(c.Zones) == 0 }, func(c *cluster) { c.Zones = []string{} }},
		"a longer slice": {func(c cluster) bool { return len(c.Zones) > 1 }, func(c *cluster) { c.Zones = []string{"a", "a2"} }},
		"a new block":    {func(c cluster) bool { return c.Backup != nil }, func(c *cluster) { c.Backup = &struct{ Targets []string }{} }},
	} {
		want := sampleCluster
		c.least(&want)
		result := checkCluster(func(value cluster) bool { return !c.fails(value) })
		if result.Status != gopter.TestFailed || !reflect.DeepEqual(result.Args[0].Arg, want) {
			t.Errorf("%s: got %v with %+v", name, result.Status, result.Args)
		}
	}
}

func TestGenMakesOnlyLegalValues(t *testing.T) {
	policies := map[corev1.PullPolicy]bool{}
	result := checkCluster(func(c cluster) bool {
		policies[c.Policy] = true
		return slices.Contains([]corev1.PullPolicy{corev1.PullAlways, corev1.PullNever, corev1.PullIfNotPresent}, c.Policy) &&
			c.Generation == 1 && c.Name != "" && c.Disk.Sign() >= 0 && c.Timeout >= 0
	})
	if !result.Passed() || len(policies) != 3 {
		t.Errorf("got %v with %+v, and the policies %v", result.Status, result.Args, policies)
	}
}
