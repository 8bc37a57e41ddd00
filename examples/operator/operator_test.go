package operator_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/fuzz/reconciler"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func shops(faults ...operator.Fault) pipelines.Pipeline {
	sample := &operator.Shop{Spec: operator.ShopSpec{Image: "shop/web:1.4", Replicas: new(int32(2)), Hosts: []string{"shop.example.com"}}}
	return reconciler.New(operator.Scheme, "crd.yaml", sample, func(c client.Client) reconcile.Reconciler {
		return &operator.Reconciler{Client: c, Faults: faults}
	})
}

var limited = fuzz.Holds("memory-limit", func(_ *operator.Shop, deployments []*appsv1.Deployment) error {
	if deployments[0].Spec.Template.Spec.Containers[0].Resources.Limits.Memory().IsZero() {
		return fmt.Errorf("%s has no memory limit", deployments[0].Name)
	}
	return nil
})

func TestOperator(t *testing.T) { fuzz.Check(t, shops(), limited) }
func FuzzOperator(f *testing.F) { fuzz.Run(f, shops(), limited) }
