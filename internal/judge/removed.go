package judge

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// builtInTypes knows the versions that servers have dropped too.
var builtInTypes = typedServer{&pipelines.Typed{Scheme: scheme.Scheme}}

// withOldTypes adds what Kubernetes' own Go type makes of an object whose API the server lacks.
// The server has not read it, and its other faults would outlast a change of apiVersion.
func withOldTypes(ctx context.Context, verdict properties.Verdict, content map[string]any, mode properties.Mode) (properties.Verdict, error) {
	if !verdict.Has(properties.ReasonUnknownAPI) && !verdict.Has(properties.ReasonOptionalAPI) {
		return verdict, nil
	}
	decoded, err := builtInTypes.Submit(ctx, content, mode)
	for i, complaint := range decoded.Complaints {
		decoded.Complaints[i].Message = fmt.Sprintf("%s, by the Go type of %s, which this server lacks", complaint.Message, kindOf(content))
	}
	verdict.Complaints = slices.Concat(decoded.Complaints, verdict.Complaints)
	return verdict, err
}
