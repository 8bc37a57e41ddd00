package fuzz_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	corev1 "k8s.io/api/core/v1"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func ExampleFind() {
	type Params struct{ Namespace string }
	store := pipelines.Template("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\n  namespace: {{ .Namespace }}", Params{Namespace: "shop"})

	findings, err := fuzz.Find(context.Background(), store)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Kind, f.Input, f.Message)
	}
	// Output: type-changed Namespace "111" arrives as a number: 111
}

func ExampleHolds() {
	type Params struct{ Debug bool }
	service := pipelines.Template(`
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
  {{ if .Debug }}type: NodePort{{ end }}`, Params{})
	private := fuzz.Holds("private", func(_ Params, services []*corev1.Service) error {
		if services[0].Spec.Type != corev1.ServiceTypeClusterIP {
			return errors.New("the Service is open to the outside")
		}
		return nil
	})

	findings, err := fuzz.Find(context.Background(), service, private)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Printf("%s=%v: %s\n", f.Input, f.Value, f.Message)
	}
	// Output: Debug=true: private does not hold: the Service is open to the outside
}

func ExampleGen() {
	type Spec struct {
		TLS, Metrics, Debug bool
		Zones               []string
	}
	property := prop.ForAll(func(s Spec) bool { return !s.TLS || len(s.Zones) > 0 }, fuzz.Gen(Spec{Zones: []string{"a"}}))

	result := property.Check(gopter.DefaultTestParametersWithSeed(1))
	fmt.Printf("%s for %+v", result.Status, result.Args[0].Arg)
	// Output: FAILED for {TLS:true Metrics:false Debug:false Zones:[]}
}
