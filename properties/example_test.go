package properties_test

import (
	"fmt"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

func ExampleDomain_Gen() {
	fitsInALabel := prop.ForAll(func(namespace string) bool {
		return len(namespace+"-reader") <= 63
	}, properties.Namespaces.Gen())

	result := fitsInALabel.Check(gopter.DefaultTestParametersWithSeed(1))
	fmt.Println(result.Status, len(result.Args[0].Arg.(string)))
	// Output: FAILED 57
}

func ExampleDomain_Legal() {
	fmt.Println(properties.Namespaces.Legal("111"), properties.Namespaces.Legal("Shop"))
	// Output: true false
}
