package model

// DeployedValues are the values of a release, as a controller hands them to Helm.
type DeployedValues struct {
	// Templated is true where the tool runs helm template, which asks no cluster, and applies the result itself.
	Templated bool
	Merged    map[string]any
	// Given holds the scalars of each layer, the weakest first.
	Given []Given
	// Replaces reports whether Merged takes the place of a block of the chart's values.yaml. It may be nil.
	Replaces func(key string) bool
}
