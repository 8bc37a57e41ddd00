package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func ExampleTemplate() {
	type Params struct{ Namespace string }
	store := pipelines.Template("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  namespace: {{ .Namespace }}", Params{Namespace: "shop"})

	output, err := store.Render(context.Background(), pipelines.Request{Values: pipelines.Values{"Namespace": "no"}})
	if err != nil {
		log.Fatal(err)
	}
	objects, err := pipelines.Decode(output)
	fmt.Println(objects[0].Content["metadata"], err)
	// Output: map[namespace:false] <nil>
}

func ExampleObjects() {
	type Params struct{ Name string }
	accounts := pipelines.Objects(Params{Name: "shop"}, func(p Params) ([]corev1.ServiceAccount, error) {
		if p.Name == "default" {
			return nil, pipelines.Refuse("every namespace has that account already")
		}
		return []corev1.ServiceAccount{{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta: metav1.ObjectMeta{Name: p.Name},
		}}, nil
	})

	_, err := accounts.Render(context.Background(), pipelines.Request{Values: pipelines.Values{"Name": "default"}})
	fmt.Println(errors.Is(err, pipelines.ErrRefused))
	// Output: true
}
