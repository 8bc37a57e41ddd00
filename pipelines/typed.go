package pipelines

import "k8s.io/apimachinery/pkg/runtime"

// Typed is the typed stage. It decodes an object into its Go type as the API
// server does, and holds other decoders and converters to the same result.
type Typed struct {
	// Scheme knows the Go types. Objects of other kinds are not checked.
	Scheme *runtime.Scheme
	// Decode is a decoder of your own, for a document of YAML or JSON. It may be nil.
	Decode func(data []byte, into runtime.Object) error
	// Convert turns unstructured content into a typed object.
	// Nil means apimachinery's default converter.
	Convert func(content map[string]any, into any) error
}
