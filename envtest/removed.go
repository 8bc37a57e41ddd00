package envtest

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// builtInTypes knows the versions that servers have dropped too.
var builtInTypes = serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()

// typeComplaints returns what Kubernetes' own Go type makes of an object whose API the server lacks.
// The server would not read it, and these faults would outlast a change of its apiVersion.
func typeComplaints(sub submission) ([]properties.Complaint, error) {
	if !scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(at[string](sub.object, "apiVersion"), at[string](sub.object, "kind"))) {
		return nil, nil
	}
	data, err := json.Marshal(sub.object)
	if err != nil {
		return nil, err
	}
	_, _, refusal := builtInTypes.Decode(data, nil, nil)
	if refusal == nil || runtime.IsStrictDecodingError(refusal) && sub.mode == properties.Warn {
		return nil, nil
	}
	complaints := decodeComplaints(refusal.Error())
	for i := range complaints {
		complaints[i].Message += fmt.Sprintf(", by the Go type of %v, which this server lacks", sub.object["apiVersion"])
	}
	return complaints, nil
}
