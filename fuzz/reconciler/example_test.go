package reconciler_test

import (
	"context"
	"fmt"
	"log"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz/reconciler"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func ExampleNew() {
	sample := &operator.Shop{Spec: operator.ShopSpec{Image: "shop/web:1.4"}}
	shops := reconciler.New(operator.Scheme, "../../examples/operator/crd.yaml", sample, func(c client.Client) reconcile.Reconciler {
		return &operator.Reconciler{Client: c}
	})

	// A test calls fuzz.Check(t, shops), which runs hundreds of cases like this one.
	output, err := shops.Render(context.Background(), pipelines.Request{Values: pipelines.Values{"Spec.Backup.Schedule": "@weekly"}})
	if err != nil {
		log.Fatal(err)
	}
	objects, err := pipelines.Decode(output)
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range objects {
		fmt.Println(object.Kind(), object.Name())
	}
	// Output:
	// CronJob sample-backup
	// Deployment sample-web
	// Service sample-web
}
