package reconciler_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/fuzz/reconciler"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// workers has two faults: all its Deployments select each other's pods, and the two
// switches together change the selector. Debug alone would too, but then the old selector is kept.
func workers(ctx context.Context, c client.Client, shop *operator.Shop) error {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: shop.Name, Namespace: shop.Namespace}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, d, func() error {
		if d.Spec.Selector == nil || shop.Spec.Metrics {
			d.Spec.Template.Labels = map[string]string{"app": "shop"}
			if shop.Spec.Debug {
				d.Spec.Template.Labels["debug"] = "on"
			}
			d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
		}
		if d.Spec.Template.Spec.Containers == nil {
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "shop", Stdin: shop.Spec.Metrics}}
		}
		return controllerutil.SetControllerReference(shop, d, c.Scheme())
	})
	if err != nil {
		return err
	}
	// All shops share this Service, and the operator would label the leader among the pods.
	leader := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "leader", Namespace: shop.Namespace}}
	_, err = controllerutil.CreateOrUpdate(ctx, c, leader, func() error {
		if leader.Spec.Ports == nil {
			leader.Spec = corev1.ServiceSpec{ClusterIP: "None", Selector: map[string]string{"app": "shop", "role": "leader"}, Ports: []corev1.ServicePort{{Port: 80}}}
		}
		return nil
	})
	return err
}

func TestASecondResourceAndAnEditBesideAnotherFeature(t *testing.T) {
	// What the reconciler does not read only takes time.
	switchesOnly := reconciler.Webhook(func(_, resource client.Object) error {
		spec := resource.(*operator.Shop).Spec
		if spec.Metrics, spec.Debug = false, false; !reflect.DeepEqual(spec, sample.Spec) {
			return errors.New("only the switches may change")
		}
		return nil
	})
	findings, err := fuzz.Find(t.Context(), shops(workers, switchesOnly), fuzz.Cases(0), fuzz.Domain("Namespace", properties.OneOf("default")))
	var got []string
	for _, f := range findings {
		if f.Severity != properties.Low {
			got = append(got, string(f.Kind)+" "+f.Input)
		}
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, []string{"selector-overlap Name", "upgrade-rejected Spec.Debug"}) {
		t.Errorf("got %q, %v, in %+v", got, err, findings)
	}
}
